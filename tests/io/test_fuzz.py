"""Garbled files are read or refused: no traceback, hang or crash. EXAMPLES=long tries many more."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from limbwise.core.model_header import read_header
from limbwise.errors import LimbwiseError
from limbwise.io.formats.coco import rle
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.io.formats.keypoints_npz import read_keypoints_2d
from limbwise.io.formats.roster import read_roster
from limbwise.io.safe_read import InvalidDataError
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.io.test_other_tools import openpose_person, save, studio_region
from tests.support.helpers import CLIP, CLIPS, DATA, finish, label_two_people, read_frames, run_cli

COCO_FILE = "annotations/person_keypoints_default.json"
DELETED = object()
ODD_VALUES = st.sampled_from(
    [
        *(DELETED, None, True, 0, -1, 1, 2.5, 16384, 10**9, 10**30, -1e308, float("nan"), float("inf")),
        *("", "x", "7", "../x", "/", ".", "\0", "\ud800", "x" * 300, "left_knee", "left_leg"),
        *([], {}, [[]], [None], [1, 2, 3], [[1, 2], [3]], {"x": 1}, [[0, 0, 9, 0, 9, 9, 1]]),
    ]
)
BYTE_EDITS = st.lists(
    st.tuples(
        st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4) | st.text(',;"\n-e9.[:&*', max_size=4).map(str.encode)
    ),
    min_size=1,
    max_size=4,
)


def garble_bytes(data, edits):
    for share, length, new in edits:
        at = int(share * len(data))
        data = data[:at] + new + data[at + length :]
    return data


def iter_json_slots(value):
    """Of a long list, only the first few items, so that every field gets its turn."""
    for key, child in value.items() if isinstance(value, dict) else list(enumerate(value))[:3]:
        yield value, key
        if isinstance(child, dict | list):
            yield from iter_json_slots(child)


def garble_json(path, data):
    document = json.loads(path.read_bytes())
    chance = data.draw(st.randoms(use_true_random=True))
    for _ in range(chance.randint(1, 2)):
        if places := list(iter_json_slots(document)):
            parent, key = chance.choice(places)
            if (new := data.draw(ODD_VALUES)) is DELETED:
                del parent[key]
            else:
                parent[key] = json.loads(json.dumps(new))
    path.write_text(json.dumps(document))


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    with Project(folder / "project", writable=True) as project:
        label_two_people(
            project, project.people.track(project.people.new_track(project.videos.add(finish(open_source(CLIP))).id))
        )
    for kind in ("coco", "inclusivevidpose", "posetrack", "labelme", "yolo", "cvat", "deeplabcut"):
        assert run_cli("export", project.folder, folder / kind, "--format", kind, "--images", "--every", 3) == 0
    assert run_cli("release", project.folder, "v1") == 0
    poses = json.loads((folder / "coco" / COCO_FILE).read_bytes())["annotations"]
    results = [{key: pose[key] for key in ("image_id", "category_id", "keypoints", "score", "bbox")} for pose in poses]
    (folder / "coco/.results.json").write_text(json.dumps(results))
    box = studio_region("box", "rectanglelabels", "Person", 5, 5, width=20, height=80, rotation=5)
    result = [box, studio_region("a", "keypointlabels", "nose", 10, 12.5, parent="box")]
    save(
        folder / "label-studio/a.json", [{"data": {"img": "/data/upload/1/a.jpg"}, "annotations": [{"result": result}]}]
    )
    save(folder / "openpose/a_000000000003_keypoints.json", {"people": [openpose_person(40)]})
    shutil.copy(CLIP, folder / "openpose/a.mp4")
    shutil.make_archive(folder / "zip/labels", "zip", folder / "labelme")
    return folder


@contextmanager
def copy_of(folder):
    with tempfile.TemporaryDirectory() as scratch:
        yield shutil.copytree(folder, Path(scratch, "a/b/given"))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("coco", COCO_FILE),
        ("label-studio", "*.json"),
        ("openpose", "*.json"),
        ("inclusivevidpose", "pose_mask.json"),
        ("posetrack", "*.json"),
        ("labelme", "*.json"),
    ],
)
@given(data=st.data())
def test_garbled_json_is_imported_or_refused(exports, kind, name, data):
    with copy_of(exports / kind) as folder:
        garble_json(min(folder.rglob(name)), data)
        if run_cli("import", project := folder.parent / "project", folder) == 0:
            assert run_cli("export", project, folder.parent / "again.json", "--proposals") == 0
        else:
            assert not project.exists()


@pytest.mark.parametrize("name", [COCO_FILE, ".results.json"])
@given(data=st.data())
def test_garbled_json_is_scored_and_trained_on_or_refused(exports, name, data):
    with copy_of(exports / "coco") as folder:
        garble_json(folder / name, data)
        truth, results = folder / COCO_FILE, folder / ".results.json"
        assert run_cli("evaluate", truth, results, "--json") in (0, 1)
        assert run_cli("import", folder / "project", results, "--dataset", truth) in (0, 1)
        with suppress(LimbwiseError):
            assert all(entry.example.picture().ndim == 3 for entry in read_dataset(truth))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("yolo", "*.txt"),
        ("yolo", "data.yaml"),
        ("yolo", "*.jpg"),
        ("zip", "*.zip"),
        ("cvat", "*.xml"),
        ("deeplabcut", "*.csv"),
    ],
)
@given(edits=BYTE_EDITS)
def test_garbled_bytes_are_imported_or_refused(exports, kind, name, edits):
    with copy_of(exports / kind) as folder:
        (path := min(folder.rglob(name))).write_bytes(garble_bytes(path.read_bytes(), edits))
        assert run_cli("import", folder.parent / "project", path if kind == "zip" else folder) in (0, 1)


@given(data=st.data())
def test_a_garbled_manifest_is_read_or_refused(exports, data):
    with copy_of(exports / "project") as folder:
        garble_json(folder / "releases/v1/release.json", data)
        assert run_cli("stats", folder) in (0, 1)


@given(
    edits=st.lists(
        st.tuples(st.randoms(use_true_random=True), st.binary(min_size=1, max_size=3)), min_size=1, max_size=20
    )
)
def test_a_garbled_store_is_read_or_refused_and_never_changed(exports, edits):
    with copy_of(exports / "project") as folder:
        data = bytearray((folder / FILE_NAME).read_bytes())
        for chance, new in edits:
            at = chance.choice(np.flatnonzero(np.frombuffer(data, np.uint8)[:-3]))
            data[at : at + len(new)] = new
        (folder / FILE_NAME).write_bytes(data)
        if run_cli("check", folder) == 0:
            assert run_cli("export", folder, folder.parent / "labels.json", "--proposals") in (0, 1)
        assert (folder / FILE_NAME).read_bytes() == data


@given(edits=BYTE_EDITS)
def test_a_garbled_roster_npz_or_model_is_read_or_refused(tmp_path, edits):
    np.savez(tmp_path / "joints.npz", keypoints=np.ones((1, 17, 2), np.float16), size=[9, 9], fps=30)
    clean = {
        "roster.csv": (b'Title\nname,left leg,gender\nP-1,below,f\n"P,2",transfemoral,\n', read_roster),
        "joints.npz": ((tmp_path / "joints.npz").read_bytes(), read_keypoints_2d),
        "model.safetensors": (
            (DATA / "format-2/model/model.safetensors").read_bytes(),
            lambda _: read_header(tmp_path),
        ),
    }
    for name, (data, read) in clean.items():
        (tmp_path / name).write_bytes(garble_bytes(data[:1500], edits) + data[1500:])
        with suppress(LimbwiseError):
            assert read(tmp_path / name)


@given(
    name=st.sampled_from(["h264_bframes.mp4", "camcorder.MTS", "odd_size.webm", "mpeg4_bframes.avi"]), edits=BYTE_EDITS
)
def test_a_garbled_video_is_read_or_refused(tmp_path, name, edits):
    (tmp_path / name).write_bytes(garble_bytes((CLIPS / name).read_bytes(), edits))
    with suppress(LimbwiseError):
        source = finish(open_source(tmp_path / name))
        for picture in read_frames(source, [len(source.index) - 1, 0]):
            assert picture.shape[1::-1] == source.index.size(0)


@given(seed=st.integers(0, 99), edits=BYTE_EDITS | st.just([]))
def test_run_lengths_are_read_as_pycocotools_reads_them_or_refused(seed, edits):
    bitmap = np.random.default_rng(seed).random((40, 30)) < seed / 100
    counts = garble_bytes(coco_mask.encode(np.asfortranarray(bitmap, np.uint8))["counts"], edits).decode(
        errors="replace"
    )
    try:
        mask = rle.decode_mask(given := {"size": [40, 30], "counts": counts}, (30, 40))
    except InvalidDataError:
        assert edits
    else:
        assert (mask.crop_bitmap((0, 0, 30, 40)) == coco_mask.decode(given)).all()


@given(st.lists(st.lists(st.floats() | st.integers(-9, 99), max_size=13), max_size=3))
def test_any_polygons_are_drawn_or_refused(polygons):
    with suppress(InvalidDataError):
        assert rle.decode_mask(polygons, (30, 40)).area <= 1200


@pytest.mark.parametrize(
    "change",
    [
        "CREATE TRIGGER t AFTER INSERT ON step BEGIN DELETE FROM point_label; END",
        "ALTER TABLE point_label RENAME TO other; CREATE VIEW point_label AS SELECT * FROM other",
        'ALTER TABLE prompt RENAME COLUMN box TO "1 FROM video --"',
    ],
)
def test_a_store_with_triggers_views_or_odd_columns_is_refused(project, change):
    project.close()
    with closing(sqlite3.connect(project.folder / FILE_NAME)) as connection:
        connection.executescript(change)
    with pytest.raises(LimbwiseError, match="tables are not as Limbwise writes them"):
        Project(project.folder, writable=True)
