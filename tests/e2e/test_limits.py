"""Input past a stated limit is refused under a cap on memory and on processor time."""

import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import av
import numpy as np
import pytest

from limbwise.core.skeleton import COCO_SKELETON

CAPPED = """
import json, os, resource, sys
from limbwise.app.cli.main import main
for line in sys.stdin:
    folder, errors, *sys.argv[1:] = json.loads(line)
    if os.fork() == 0:
        os.chdir(folder)
        file = os.open(errors, os.O_WRONLY | os.O_CREAT)
        for stream in (1, 2):
            os.dup2(file, stream)
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        main()
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""
"""Runs each command that it is sent in a capped copy of itself, which saves starting Python again."""
IMPORT, FRAMES = ("import", "project", "{}"), ("frames", "{}", "--out", "pictures")


@pytest.fixture(scope="module")
def run_capped(tmp_path_factory):
    """Return a function that runs a command in a folder, and gives its exit status and what it printed."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", CAPPED], **pipes, text=True, env=environment) as runner:

        def run(folder, arguments):
            errors = tmp_path_factory.mktemp("printed") / "errors.txt"
            print(json.dumps([str(folder), str(errors), *arguments]), file=runner.stdin, flush=True)
            return int(runner.stdout.readline()), errors.read_text("utf-8")

        yield run


def sparse(size):
    def write(path):
        with path.open("wb") as file:
            file.truncate(size)

    return write


def picture(width, height):
    """Only its header, which is all that may be read."""

    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    chunks = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT", b"IEND"
    return lambda path: path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))


def wide_video(path):
    with av.open(path, "w") as file:
        stream = file.add_stream("ffv1", 30)
        stream.width, stream.height = 16400, 16
        file.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16400, 3), np.uint8))))
        file.mux(stream.encode())


def bomb(path):
    """Its list of contents gives each member 4 GB."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("labels.json", "keypoints.npy"):
            archive.writestr(name, "")
            archive.getinfo(name).file_size = 4_000_000_000


def coco(side, outline):
    pose = {"image_id": 1, "category_id": 1, "keypoints": [1] * 51, "segmentation": outline}
    image = {"id": 1, "file_name": "a.jpg", "width": side, "height": side}
    document = {"images": [image], "annotations": [pose], "categories": [{"id": 1, "keypoints": COCO_SKELETON.names}]}
    return lambda path: path.write_text(json.dumps(document))


def aliases(path):
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    path.write_text("\n".join(["kpt_shape: [17, 3]", "a0: &a0 x", *lines, "names: [*a12]"]))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")
@pytest.mark.parametrize(
    ("name", "write", "arguments"),
    [
        ("large.json", sparse(3 << 30), IMPORT),
        ("deep.json", lambda path: path.write_text("[" * 1_000_000), IMPORT),
        ("frame.json", coco(10**6, []), IMPORT),
        ("outline.json", coco(16000, [[0, 0, 16000, 16000] * 50_000]), IMPORT),
        ("data.yaml", aliases, IMPORT),
        ("bomb.zip", bomb, IMPORT),
        ("set.zip", bomb, ("evaluate", "{}", "{}")),
        ("bomb.npz", bomb, ("lift", "{}", "--out", "out.npz")),
        ("large.trc", sparse(1 << 30), ("gait", "{}")),
        ("large.csv", sparse(1 << 30), ("roster", "project", "{}")),
        ("wide.png", picture(20_000, 9), FRAMES),
        ("huge.png", picture(100_000, 100_000), FRAMES),
        ("wide.mkv", wide_video, FRAMES),
    ],
)
def test_it_is_refused_by_its_limit(run_capped, tmp_path, name, write, arguments):
    write(tmp_path / name)
    status, printed = run_capped(tmp_path, [argument.format(name) for argument in arguments])
    assert (status, printed.count("\n")) == (1, 1)
    assert name in printed
    assert "limit" in printed.replace(str(tmp_path), "")
    assert [path.name for path in tmp_path.iterdir()] == [name]
