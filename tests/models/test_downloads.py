"""Downloads, against a stand-in hub on this machine."""

import http.server
import os
import select
import socket
import socketserver
import threading

import huggingface_hub.constants
import huggingface_hub.file_download
import pytest

from limbwise import offline
from limbwise.app.jobs.library import sample_clip
from limbwise.errors import LimbwiseError
from limbwise.models import hub
from tests.support.helpers import finish

MODEL = hub.HubModel("Stand-in", "nobody/stand-in", "a" * 40)
HALF = 12 << 20


class Hub(http.server.BaseHTTPRequestHandler):
    """Sends half of the weights, and the rest when it is told to."""

    def do_HEAD(self):
        self.server.requests += 1
        if self.server.status:
            self.send_error(self.server.status)
            return
        self.is_weights = self.path.endswith("safetensors")
        self.send_response(200)
        self.send_header("X-Repo-Commit", MODEL.revision)
        self.send_header("ETag", f'"{"b" * 39}{int(self.is_weights)}"')
        self.send_header("Content-Length", str(2 * HALF if self.is_weights else 2))
        self.end_headers()

    def do_GET(self):
        if self.server.breaks and "Range" in self.headers:
            return
        self.do_HEAD()
        self.wfile.write(bytes(HALF) if self.is_weights else b"{}")
        if self.is_weights and not self.server.breaks and self.server.go_on.wait(30):
            self.wfile.write(bytes(HALF))

    def log_message(self, *_):
        pass


class SocksProxy(socketserver.BaseRequestHandler):
    """Speaks SOCKS5, and joins every client to the stand-in hub."""

    def handle(self):
        client = self.request
        client.recv(256)
        client.sendall(b"\x05\x00")  # No password is needed.
        client.recv(256)
        client.sendall(b"\x05\x00\x00\x01" + bytes(6))  # Connected.
        self.server.connections += 1
        with socket.create_connection(self.server.hub) as upstream:
            while ready := select.select([client, upstream], [], [], 5)[0]:
                if not (data := ready[0].recv(1 << 16)):
                    return
                (upstream if ready[0] is client else client).sendall(data)


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """The hub's client reads the environment once, when its session is made."""
    for kind in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{kind}_proxy", raising=False)
        monkeypatch.delenv(f"{kind}_proxy".upper(), raising=False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    huggingface_hub.close_session()
    yield
    huggingface_hub.close_session()


def point_hub_at(port, tmp_path, monkeypatch):
    template = f"http://127.0.0.1:{port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", f"http://127.0.0.1:{port}")
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.delenv(offline.VARIABLE, raising=False)


@pytest.fixture
def server(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.breaks, server.go_on = 0, False, threading.Event()
        server.status = None
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        point_hub_at(server.server_port, tmp_path, monkeypatch)
        yield server
        server.go_on.set()
        server.shutdown()


@pytest.fixture
def dead_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_download_shows_progress_can_be_cancelled_and_is_needed_once(server, tmp_path, qtbot):
    job, before = hub.fetch(MODEL), set(threading.enumerate())
    progress = next(progress for progress in job if progress.done > 1e6)
    assert progress.done < progress.total == 2 * HALF
    job.close()
    server.go_on.set()
    qtbot.waitUntil(lambda: not any(t.name == "download" for t in set(threading.enumerate()) - before))
    assert not list(tmp_path.rglob("model.safetensors"))

    folder = finish(hub.fetch(MODEL))
    assert (folder / "model.safetensors").stat().st_size == 2 * HALF
    requests = server.requests
    assert finish(hub.fetch(MODEL)) == folder
    assert server.requests == requests


def test_a_download_that_is_cut_off_says_so_and_is_done_the_next_time(server, tmp_path):
    server.breaks = True
    with pytest.raises(LimbwiseError, match=r"connection broke off.*try again"):
        finish(hub.fetch(MODEL))
    assert not hub.is_downloaded(MODEL)
    server.breaks = False
    server.go_on.set()
    assert (finish(hub.fetch(MODEL)) / "model.safetensors").stat().st_size == 2 * HALF


def test_no_network_before_the_first_download_gets_one_message(dead_port, tmp_path, monkeypatch, capfd):
    point_hub_at(dead_port, tmp_path, monkeypatch)
    with pytest.raises(LimbwiseError, match=r"nobody/stand-in.*connect to the internet"):
        finish(hub.fetch(MODEL))
    assert capfd.readouterr().err == ""


def test_a_download_goes_through_a_socks_proxy(server, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), SocksProxy) as proxy:
        proxy.hub, proxy.connections = server.server_address, 0
        threading.Thread(target=proxy.serve_forever, args=(0.02,)).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        try:
            folder = finish(hub.fetch(MODEL, ["config.json"]))
        finally:
            proxy.shutdown()
    assert (folder / "config.json").read_text() == "{}"
    assert proxy.connections


@pytest.mark.parametrize(
    ("scheme", "cause"),
    [("socks5", "proxy socks5://127.0.0.1"), ("http", "proxy http://127.0.0.1"), ("socks", "begins with socks://")],
)
def test_a_proxy_that_fails_is_named_without_its_password(server, dead_port, monkeypatch, scheme, cause):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@127.0.0.1:{dead_port}")
    with pytest.raises(LimbwiseError, match=cause) as failure:
        finish(hub.fetch(MODEL))
    assert "ALL_PROXY" in str(failure.value)
    assert "secret" not in str(failure.value)
    assert "internet" not in str(failure.value)


def test_offline_mode_is_named_as_the_cause(server, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(LimbwiseError, match="switched off by HF_HUB_OFFLINE"):
        finish(hub.fetch(MODEL))
    assert server.requests == 0


@pytest.mark.parametrize(("status", "cause"), [(404, "no such public model"), (403, "refused"), (503, "busy")])
def test_a_refusal_is_named_as_the_cause(server, status, cause):
    server.status = status
    with pytest.raises(LimbwiseError, match=f"{cause}.*HTTP {status}"):
        finish(hub.fetch(MODEL))


def test_a_cache_that_cannot_be_written_is_named_as_the_cause(server, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "file"))
    with pytest.raises(LimbwiseError, match=r"cannot be saved.*HF_HOME"):
        finish(hub.fetch(MODEL))


def test_a_folder_stands_in_for_the_hub(tmp_path, monkeypatch):
    monkeypatch.setenv(offline.VARIABLE, str(tmp_path))
    (tmp_path / "stand-in").mkdir()
    (tmp_path / "stand-in" / "config.json").touch()
    with pytest.raises(LimbwiseError, match=r"model\.safetensors: is missing"):
        finish(hub.fetch(MODEL))
    (tmp_path / "stand-in" / "model.safetensors").touch()
    assert finish(hub.fetch(MODEL)) == tmp_path / "stand-in"


def test_the_sample_without_a_network_gets_one_message(tmp_path, monkeypatch):
    monkeypatch.setattr(sample_clip, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(LimbwiseError, match="sample clip could not be downloaded"):
        finish(sample_clip.open_sample())
    assert list(tmp_path.iterdir()) == []


def test_the_sample_names_a_proxy_that_fails(dead_port, tmp_path, monkeypatch):
    monkeypatch.setattr(sample_clip, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{dead_port}/simple")
    for name in ("PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", offline.VARIABLE):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{dead_port}")
    with pytest.raises(LimbwiseError, match="the proxy"):
        finish(sample_clip.open_sample())
