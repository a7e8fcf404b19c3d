"""Exporting COCO and importing it again loses nothing."""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limbwise.app.jobs.exchange.read_import import read_import
from limbwise.app.jobs.exchange.requests import ReadImportRequest
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, PointState
from limbwise.core.skeleton import FULL_SKELETON, Limb
from limbwise.errors import LimbwiseError
from limbwise.io.importing.apply import ImportOptions, apply_import
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import (
    CLIP,
    CLIPS,
    export_coco,
    finish,
    label_two_people,
    propose,
    read_frames,
    rectangle_mask,
    run_cli,
)

frames = st.integers(0, 3)
limbs = st.sampled_from(Limb)
words = st.text(min_size=1, max_size=6)
names = st.sampled_from([name for limb in Limb for name in FULL_SKELETON.on_limb(limb)])
edits = st.one_of(
    st.tuples(st.just("place"), frames, names, st.tuples(st.floats(-30, 350), st.floats(-30, 200))),
    st.tuples(st.just("state"), frames, names, st.sampled_from(PointState)),
    st.tuples(st.just("anatomy"), st.dictionaries(limbs, st.sampled_from(Level)), st.booleans()),
    st.tuples(st.just("wear"), frames, limbs, st.sampled_from([True, True, False, None])),
    st.tuples(st.just("paint"), frames, st.sampled_from([BODY, *Limb]), st.integers(0, 40)),
    st.tuples(st.sampled_from(["propose", "accept", "gone", "box", "drop"]), frames),
    st.tuples(st.sampled_from(["name", "field"]), words),
)


def apply_edit(project, track, edit):
    labels = project.labelling("Ann ☂")

    def set_anatomy(levels, declared):
        project.people.set_anatomy(track, Anatomy(Anatomy.from_levels(levels.items()).present, declared), "B")

    def wear(frame, limb, worn):
        project.prostheses.set(
            track, limb, range(frame, frame + 50), worn=worn, kind="other" if worn and frame else None
        )

    def set_fields(value):
        project.people.set_fields(track, {"gender": value})
        project.curation.set_fields(track.video, {"source": value})

    prosthesis = rectangle_mask(60, 150, 70, 175)
    actions = {
        "place": lambda frame, name, place: labels.place_point(track, frame, name, place),
        "state": lambda frame, name, state: labels.set_state(track, frame, name, state),
        "anatomy": set_anatomy,
        "wear": wear,
        "paint": lambda frame, part, width: labels.paint_mask(
            track, frame, part, rectangle_mask(280, 0, 280 + width, 180), "Paint"
        ),
        "propose": lambda frame: propose(project, track, [frame], shift=70 * frame, left_leg=prosthesis),
        "accept": lambda frame: labels.accept(track, frame),
        "gone": lambda frame: project.pose_edits("C").mark_absent(track, range(frame, frame + 1)),
        "box": lambda frame: labels.set_box(track, frame, (1.1, 2.2, 33.3, 44.4)),
        "drop": lambda frame: project.curation.drop(project.videos.get(track.video), range(100 + frame, 110)),
        "name": lambda name: project.people.rename(track, name),
        "field": set_fields,
    }
    kind, *arguments = edit
    actions[kind](*arguments)


@given(st.lists(st.tuples(st.integers(0, 3), edits), min_size=12, max_size=40), st.booleans())
def test_our_coco_comes_back_the_same(steps, proposals):
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder, "a/project"), writable=True) as first:
        videos = [first.videos.add(finish(open_source(clip))).id for clip in (CLIP, CLIPS / "rotate_180.mp4")]
        tracks = [first.people.insert_track(videos[0], None, 2), *(first.people.new_track(videos[n]) for n in (0, 0))]
        tracks.append(first.people.new_track(videos[1], person=1))
        first.labelling("A").place_point(first.people.track(tracks[1]), 0, "nose", (1, 2))
        for row, edit in steps:
            at_its_frame = (edit[0], 2, *edit[2:]) if row == 0 and isinstance(edit[1], int) else edit
            with suppress(LimbwiseError):
                apply_edit(first, first.people.track(tracks[row]), at_its_frame)
        first.sharing.set_shared_names(["gender"])
        document, file = export_coco(first, proposals), Path(folder, "a/exported.json")
        with Project(Path(folder, "b/project"), writable=True) as second:
            second.sharing.set_shared_names(["gender"])
            for project in (second, second, first):
                finish(
                    apply_import(
                        project, finish(read_import(ReadImportRequest(project.folder, file))), ImportOptions("Other")
                    )
                )
                assert export_coco(project, proposals) == document
            assert len(list(iter(second.history.undo, None))) == 1


def test_the_video_is_found_again_after_a_round_trip(project, track, tmp_path):
    label_two_people(project, track)
    export_coco(project)
    assert run_cli("import", tmp_path / "new", tmp_path / "exported.json") == 0
    with Project(tmp_path / "new") as new, pytest.raises(LimbwiseError, match="relink"):
        new.videos.source(1)
    assert run_cli("relink", tmp_path / "new", CLIPS) == 0
    with Project(tmp_path / "new") as new:
        assert np.array_equal(*(read_frames(one.videos.source(1), [77])[0] for one in (new, project)))
        assert new.prostheses.spans(1, Limb.LEFT_LEG) == project.prostheses.spans(1, Limb.LEFT_LEG)
