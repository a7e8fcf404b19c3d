"""Users' text stays text, others' files stay in their folder, and nothing local leaves."""

import ast
import csv
import json
import re
import shutil
import socket
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import av
import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from limbwise.core.model_header import STARTER_FOLDER
from limbwise.errors import LimbwiseError
from limbwise.store.db import network_shares
from limbwise.store.project import Project
from limbwise.store.tables.videos import stored_paths
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, finish, label_two_people, read_all_files, run_cli
from tests.support.synthetic_walker import propose_walk
from tests.support.window_user import Key

ODD = """=<b>O'Neil</b> "$\\x^$" 5% {0} &amp; ../../out');--"""
FORMATS = (
    "coco",
    "inclusivevidpose",
    "mmpose",
    "yolo",
    "posetrack",
    "labelme",
    "cvat",
    "deeplabcut",
    "sleap",
    "csv",
    "mp4",
)


@pytest.fixture
def odd(project, track):
    propose_walk(project, track)
    project.people.rename(track, ODD)
    project.people.set_fields(track, {ODD: ODD, "gender": ODD})
    project.sharing.set_shared_names([ODD, "gender"])
    project.curation.set_fields(1, {"source": ODD, "licence": ODD})
    project._database.execute("UPDATE video SET name = ?", [ODD])
    project.pose_edits(ODD).accept([track], range(2))
    project.review.submit(1, range(120), ODD)
    project.set_setting("cuts in 1", [])
    project.close()
    return project.folder


def test_an_odd_name_stays_text_in_every_file(odd, tmp_path):
    (out := tmp_path / "a/b/out").mkdir(parents=True)
    for kind in FORMATS:
        assert run_cli("export", odd, out / kind, "--format", kind, "--every", 60) == 0
    assert run_cli("stats", odd, "--out", out / "stats.tex", "--plot", out / "stats.svg") == 0
    assert run_cli("stats", odd, "--out", out / "stats.csv") == run_cli("release", odd, "v1") == 0
    assert run_cli("release", odd, "../v2") == 1
    assert all(name.startswith(("project/", "a/b/out/")) for name in read_all_files(tmp_path))

    assert json.loads((out / "coco").read_bytes())["people"][0]["name"] == ODD
    for name in ("csv", "stats.csv"):
        cells = {cell for row in csv.reader((out / name).read_text("utf-8-sig").splitlines()) for cell in row}
        assert f"'{ODD}".lower() in map(str.lower, cells)
        assert not any(cell.startswith("=") for cell in cells)
    latex = (out / "stats.tex").read_text("utf-8")
    assert "Neil" in latex
    assert not re.search(r"(?<!\\)\$|(?<!\\)5%|\\x|(?<!\\)&amp", latex)
    assert "neil" in "".join(ElementTree.parse(out / "stats.svg").getroot().itertext()).lower()
    assert not re.search(r"(?<!\\)<b>", (odd / "releases/v1/DATASHEET.md").read_text("utf-8"))
    assert all(ast.literal_eval(line.value) for line in ast.parse((out / "mmpose/limbwise.py").read_bytes()).body)


@pytest.mark.models
def test_an_odd_name_stays_text_in_figures_and_reports(odd, tmp_path):
    assert run_cli("gait", odd, "--person", ODD, "--out", tmp_path / "report.pdf") == 0
    (model := tmp_path / "$\\x^$ <b>").mkdir()
    shutil.copy(STARTER_FOLDER / "model.safetensors", model)
    figure = (
        "--model",
        model,
        "--model",
        "starter",
        "--out",
        tmp_path / "figure.svg",
        "--arrays",
        tmp_path / "figure.npz",
    )
    assert run_cli("attention", odd, "--figure", "matrix", *figure) == 0
    assert model.name in "".join(ElementTree.parse(tmp_path / "figure.svg").getroot().itertext())
    with np.load(tmp_path / "figure.npz") as arrays:
        assert str(tmp_path) not in str(arrays["record"])


def test_an_odd_name_stays_text_in_the_window(user, odd):
    user.drop(odd)
    user.app.workers.models.stop()
    user.wait_for_frame()
    user.app.state.set_annotator(ODD)
    user.key(Key.Key_Return)
    shown = set()
    for action in (
        "rename",
        "review",
        "agreement",
        "video_details",
        "choose_video",
        "hand_out",
        "erase",
        "remove_person",
    ):
        user.app.actions[action].trigger()
        for widget in user.window.findChildren(QWidget):
            assert "<b>O" not in widget.toolTip()
            if isinstance(widget, QLabel) and "<b>O" in widget.text():
                shown.add(widget.textFormat())
    assert shown == {Qt.TextFormat.PlainText}
    assert ODD in user.app.actions["undo"].text().replace("&&", "&")


def test_nothing_that_leaves_holds_a_local_path_or_a_recordings_metadata(tmp_path):
    (home := tmp_path / "ward-9" / "videos").mkdir(parents=True)
    with av.open(CLIP) as source, av.open(home / "walk.mp4", "w") as file:
        file.metadata.update(title="SECRET", comment="SECRET", location="+48.1234+011.5678/")
        stream = file.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            file.mux(packet)
    (tags := PIL.Image.Exif())[PIL.ExifTags.Base.Artist] = "SECRET"
    PIL.Image.new("RGB", (320, 180)).save(home / "still.jpg", exif=tags)
    assert all(b"SECRET" in data for data in read_all_files(home).values())
    with Project(home.parent / "study", writable=True) as project:
        walk, still = (project.videos.add(finish(open_source(home / name))).id for name in ("walk.mp4", "still.jpg"))
        label_two_people(project, project.people.track(project.people.new_track(walk)))
        project.labelling("A").place_point(project.people.track(project.people.new_track(still)), 0, "nose", (5, 5))
    (out := tmp_path / "elsewhere" / "out").mkdir(parents=True)
    for kind in FORMATS:
        assert run_cli("export", project.folder, out / kind, "--format", kind, "--every", 4) == 0
    assert run_cli("handout", project.folder, out / "hand-out", "--video", "walk.mp4") == 0
    assert run_cli("frames", home / "still.jpg", "--out", out / "frames") == 0
    assert run_cli("release", project.folder, "v1", "--images") == 0
    for name, data in (read_all_files(out) | read_all_files(project.folder / "releases")).items():
        assert not [word for word in (b"SECRET", b"ward-9", tmp_path.name.encode()) if word in data], name


@pytest.mark.parametrize(
    "member",
    ["../out.json", "a/../../out.json", "..\\out.json", "C:/out.json", "a/D:/out.json", "ab:c/out.json", "{}/out.json"],
)
def test_a_zip_writes_nowhere_else(tmp_path, capfd, member):
    with zipfile.ZipFile(tmp_path / "labels.zip", "w") as archive:
        archive.writestr(member.format(tmp_path), "{}")
    assert run_cli("import", tmp_path / "project", tmp_path / "labels.zip") == 1
    assert "outside its folder" in capfd.readouterr().err
    assert list(read_all_files(tmp_path)) == ["labels.zip"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs the right to make links")
@pytest.mark.parametrize(
    "name", ["backups", "models", "models/unfinished/labels", "imported", "releases", "project.sqlite-wal"]
)
def test_a_project_with_a_link_out_of_it_is_refused(project, tmp_path, name):
    project.close()
    (tmp_path / "elsewhere").mkdir()
    (link := project.folder / name).parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(tmp_path / "elsewhere")
    for writable in (False, True):
        with pytest.raises(LimbwiseError, match="is a link"):
            Project(project.folder, writable=writable)


def test_no_name_or_playlist_makes_us_open_a_url(project, track, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(0)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/walk.ts"
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{url}\n#EXT-X-ENDLIST\n",
            f"ffconcat version 1.0\nfile {url}\n",
        ):
            for name in ("list.m3u8", "list.mp4"):
                (tmp_path / name).write_text(text)
                assert run_cli("frames", tmp_path / name, "--out", tmp_path / "frames") == 1
        label_two_people(project, track)
        project._database.execute("UPDATE video SET relative_path = ?1, absolute_path = ?1", [url.encode()])
        assert run_cli("export", project.folder, tmp_path / "out", "--images") == 1
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("name", "project", "is_allowed"),
    [
        (r"D:\clips\walk.mp4", r"C:\study", True),
        (r"\\clinic\video\walk.mp4", r"C:\study", False),
        ("//clinic/video/walk.mp4", r"C:\study", False),
        (r"\\?\UNC\clinic\video\walk.mp4", r"C:\study", False),
        (r"\\CLINIC\Video\walk.mp4", r"\\clinic\video\study", True),
        (r"\\other\video\walk.mp4", r"\\clinic\video\study", False),
    ],
)
def test_only_the_projects_own_share_is_followed_unasked(name, project, is_allowed):
    assert network_shares.is_allowed(Path(name), Path(project)) == is_allowed


@pytest.mark.skipif(sys.platform == "win32", reason="a local path stands in for a share by a second slash")
def test_a_share_is_followed_once_a_video_was_taken_from_it(project, track, tmp_path):
    project._database.execute("UPDATE video SET relative_path = NULL, absolute_path = ?", [f"/{CLIP}".encode()])
    with pytest.raises(LimbwiseError, match="network share that you have not used"):
        project.videos.source(track.video)
    with Project(tmp_path / "mine", writable=True) as mine:
        mine.team.apply(finish(mine.team.compare(project.team)), {})
        assert not any(one.is_available() for one in mine.videos.candidate_sources(1))
    stored_paths(tmp_path / "another", Path(f"/{CLIP.parent}/another.mp4"))
    assert project.videos.source(track.video).path.samefile(CLIP)
