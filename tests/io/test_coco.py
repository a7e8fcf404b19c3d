"""The COCO that we write: states, anatomies, masks and proposals."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

from limbwise.app.jobs.exchange.export import export
from limbwise.app.jobs.exchange.requests import ExportRequest
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, PointState, Prompt
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, ap_against_itself, export_coco, finish, keypoint_triple, propose, rectangle_mask

edits = st.tuples(
    st.sampled_from([PointState.VISIBLE, PointState.OCCLUDED, PointState.OUTSIDE]), st.floats(0, 319), st.floats(0, 179)
)


@given(
    st.dictionaries(st.sampled_from(Limb), st.sampled_from(Level)),
    st.dictionaries(st.sampled_from(BENCHMARK_SKELETON.names), edits),
)
def test_exported_points_agree_with_any_anatomy(levels, points):
    anatomy, points = Anatomy.from_levels(levels.items()), points | {"nose": (PointState.VISIBLE, 1.0, 2.0)}
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder, "project"), writable=True) as project:
        track = project.people.track(project.people.new_track(project.videos.add(finish(open_source(CLIP))).id))
        propose(project, track, [3])
        for name, (state, *place) in points.items():  # Labelled under whichever anatomy has the point.
            project.people.set_anatomy(track, Anatomy(frozenset([name]), declared=True), "A")
            project.labelling("A").place_point(project.people.track(track.id), 3, name, place)
            project.labelling("A").set_state(project.people.track(track.id), 3, name, state)
        project.people.set_anatomy(track, anatomy, "A")
        with_proposals, document = export_coco(project, proposals=True), export_coco(project)
        (entry,) = read_dataset(Path(folder, "exported.json"))

    (annotation,) = document["annotations"]
    for row, name in enumerate(BENCHMARK_SKELETON):
        state, *place = points.get(name, [PointState.UNLABELLED]) if name in anatomy.present else [PointState.ABSENT]
        assert annotation["keypoint_states"][row] == state
        assert keypoint_triple(annotation, name) == (
            [*place, 2 if state is PointState.VISIBLE else 1] if state.has_place else [0, 0, 0]
        )
        assert annotation["presence"][row] == (name in anatomy.present)
        assert (entry.example.placed[row], entry.example.absent[row]) == (state.has_place, state is PointState.ABSENT)
        assert bool(keypoint_triple(with_proposals["annotations"][0], name)[2]) == (
            state not in (PointState.ABSENT, PointState.OUTSIDE)
        )
    assert set(with_proposals["annotations"][0]["keypoint_sources"]) == anatomy.present
    assert ap_against_itself(document) == ap_against_itself(with_proposals) == pytest.approx(100)


def test_pycocotools_reads_the_masks_and_the_prosthesis(project, track):
    device = rectangle_mask(60, 150, 70, 175)
    propose(project, track, [6], left_leg=device)
    project.people.set_anatomy(
        track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW), (Limb.LEFT_ARM, Level.NONE)]), "A"
    )
    project.prostheses.set(track, Limb.LEFT_LEG, range(120), worn=True)
    track = project.people.track(track.id)
    project.labelling("A").place_point(track, 6, "left_device_ankle", (65, 170))
    project.labelling("A").accept(track, 6)
    export_coco(project)
    coco = COCO(project.folder.parent / "exported.json")
    annotation = coco.anns[1]
    assert coco.imgs[annotation["image_id"]] == {
        "id": annotation["image_id"],
        "file_name": "h264_bframes/000006.png",
        "width": 320,
        "height": 180,
        "video_id": 1,
        "frame_index": 6,
        "timestamp": 0.2002,
    }
    assert annotation["bbox"] == [40, 10, 50, 165]
    assert coco.annToMask(annotation).sum() == annotation["area"] == 7250
    drawn = coco.annToMask(annotation | {"segmentation": annotation["prosthesis_masks"]["left_leg"]})
    assert np.array_equal(drawn, device.crop_bitmap((0, 0, 320, 180)))
    assert annotation["prosthesis"] == {"left_arm": None, "right_arm": False, "left_leg": True, "right_leg": False}
    assert annotation["extra_keypoints"] == {"left_device_ankle": [65, 170, 2]}
    assert keypoint_triple(annotation, "left_ankle") == [0, 0, 0]


def test_proposals_leave_only_when_asked_for(project, track):
    propose(project, track, range(4))
    assert export_coco(project)["annotations"] == []
    project.labelling("A").place_point(track, 2, "nose", (5, 5))
    project.labelling("A").set_mask(track, 3, BODY, rectangle_mask(0, 0, 9, 9), Prompt(), points={})
    document = export_coco(project)
    assert [(a["num_keypoints"], bool(a["segmentation"])) for a in document["annotations"]] == [(1, False), (0, True)]
    assert ap_against_itself(document) == pytest.approx(100)
    assert len(export_coco(project, proposals=True)["annotations"]) == 4
    assert str(CLIP.parent) not in str(document)


def test_a_cancelled_export_leaves_the_old_file(project, track, tmp_path):
    propose(project, track, range(120))
    (tmp_path / "out").mkdir()
    out = tmp_path / "out" / "labels.json"
    out.write_text("old")
    job = export(ExportRequest(project.folder, out, proposals=True))
    assert [next(job).done, next(job).done] == [0, 100]
    job.close()
    assert [(path, path.read_text()) for path in out.parent.iterdir()] == [(out, "old")]
