"""Undo and redo, also while a job is running."""

import tempfile
from collections import ChainMap
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, PointProposal, Prompt
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.store.db import backups, history
from limbwise.store.db.history import Step
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals, Spread
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, finish, make_proposals, propose, rectangle_mask

FRAMES = range(3)
ON_THE_LEG = {
    "left_knee": (Level.INTACT, Level.BELOW),
    "left_ankle": (Level.INTACT,),
    "below_left_knee_end": (Level.BELOW,),
    "above_left_knee_end": (Level.ABOVE,),
}


def nose(value):
    return {"nose": PointProposal((value, 1), 0.5, 1, "made-up")} if value else {}


class HistoryAgainstLayers(RuleBasedStateMachine):
    """The reference: a stack of dictionaries, with a running job's laid on top."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(Path(self.folder.name), writable=True)
        video = self.project.videos.add(finish(open_source(CLIP)))
        self.track = self.project.people.track(self.project.people.new_track(video.id))
        self.done = []
        self.undone = []
        self.layer = {}
        self.run = None
        self.count = 0

    def teardown(self):
        self.project.close()
        self.folder.cleanup()

    def expected(self):
        return {key: value for key, value in ChainMap(self.layer, *reversed(self.done)).items() if value}

    def fresh(self):
        self.count += 1
        return self.count

    def edited(self, layer):
        self.done.append(layer)
        self.undone.clear()
        self.layer = {key: value for key, value in self.layer.items() if key not in layer}

    @rule(frame=st.sampled_from(FRAMES))
    def place_a_point(self, frame):
        self.project.labelling("A").place_point(self.track, frame, "nose", (self.fresh(), 1))
        self.edited({("label", frame): self.count})

    @rule(frame=st.sampled_from(FRAMES))
    def click_a_mask(self, frame):
        value = self.fresh()
        self.project.labelling("A").set_mask(
            self.track, frame, BODY, rectangle_mask(value, 0, value + 1, 1), Prompt(), points=nose(value)
        )
        self.edited({("mask", frame): value, ("proposal", frame): value})

    @rule()
    def rename(self):
        self.project.people.rename(self.track, str(self.fresh()))
        self.edited({"name": self.count})

    @rule(level=st.sampled_from(Level))
    def set_the_left_leg(self, level):
        track = self.project.people.track(self.track.id)
        self.project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, level)]), "A")
        if level != self.expected().get("leg"):
            self.edited({"leg": level})

    @rule(frame=st.sampled_from(FRAMES), name=st.sampled_from(list(ON_THE_LEG)))
    def place_on_the_leg(self, frame, name):
        track = self.project.people.track(self.track.id)
        labels = self.project.labelling("A")
        if self.has(name):
            labels.place_point(track, frame, name, (self.fresh(), 1))
            self.edited({(name, frame): self.count})
        else:
            with pytest.raises(LimbwiseError, match="has no"):
                labels.place_point(track, frame, name, (1, 1))

    @rule(frame=st.sampled_from(FRAMES))
    def accept(self, frame):
        self.project.labelling("A").accept(self.project.people.track(self.track.id), frame)
        if (value := self.expected().get(("proposal", frame))) and ("label", frame) not in self.expected():
            self.edited({("label", frame): value})

    def has(self, name):
        return self.expected().get("leg", Level.INTACT) in ON_THE_LEG[name]

    @rule(frame=st.sampled_from(FRAMES), there=st.booleans())
    def a_job_proposes(self, frame, there):
        self.run = self.run or self.project.start_run(Step("Track"))
        value = self.fresh() if there else None
        self.run.propose(self.track.id, frame, Proposals(points=nose(value)))
        if value != self.expected().get(("proposal", frame)):
            self.layer["proposal", frame] = value

    def job_is_over(self):
        if self.layer:
            self.done.append(self.layer)
        self.layer = {}
        self.run = None

    @precondition(lambda self: self.run)
    @rule()
    def the_job_ends(self):
        self.run.finish()
        self.job_is_over()

    @rule()
    def undo(self):
        assert bool(self.project.history.undo()) == bool(self.done)
        if self.done:
            self.undone.append(self.done.pop())

    @rule()
    def redo(self):
        assert bool(self.project.history.redo()) == bool(self.undone)
        if self.undone:
            self.done.append(self.undone.pop())

    @rule()
    def restart(self):
        self.project.close()
        self.project = Project(Path(self.folder.name), writable=True)
        self.job_is_over()

    @precondition(lambda self: self.count % 4 == 1)
    @rule()
    def back_up_edit_and_restore(self):
        backup = backups.make_backup(self.project.folder)
        self.project.people.rename(self.track, "0")
        self.project.close()
        backups.restore_backup(self.project.folder, backup)
        self.restart()

    @invariant()
    def a_pose_shows_labels_over_proposals_on_the_points_that_the_person_has(self):
        track = self.project.people.track(self.track.id)
        expected = self.expected()
        for frame in FRAMES:
            wanted = {name: expected.get((name, frame)) for name in filter(self.has, ON_THE_LEG)}
            wanted["nose"] = expected.get(("label", frame)) or expected.get(("proposal", frame))
            shown = {
                name: point.place[0]
                for name, point in self.project.poses.for_track(track, frame).points.items()
                if point.place
            }
            assert shown == {name: value for name, value in wanted.items() if value}

    @invariant()
    def the_store_matches(self):
        track = self.project.people.track(self.track.id)
        actual = {"name": int(track.name)} if track.name.isdigit() else {}
        actual |= {"leg": track.anatomy.level(Limb.LEFT_LEG)} if track.anatomy.declared else {}
        for frame in FRAMES:
            stored = self.project.poses.read_record(self.track.id, frame)
            for kind, points in (("label", stored.point_labels), ("proposal", stored.point_proposals)):
                actual |= {(kind if name == "nose" else name, frame): point.place[0] for name, point in points.items()}
            if stored.mask_labels:
                actual["mask", frame] = stored.mask_labels[BODY].mask.left
        assert actual == self.expected()


TestHistoryAgainstLayers = HistoryAgainstLayers.TestCase
TestHistoryAgainstLayers.settings = settings(max_examples=2 * settings().max_examples, stateful_step_count=40)


def test_undoing_a_job_keeps_what_was_labelled_while_it_ran(project, track):
    other = project.people.new_track(track.video)
    run = project.start_run(Step("Track"))
    run.propose(track.id, 0, make_proposals())
    project.labelling("A").accept(track, 0)
    run.propose(track.id, 1, make_proposals())
    run.propose(other, 1, make_proposals(100))
    run.finish()
    assert project.history.undo().title == "Track"
    assert project.people.tracks(track.video) == [track]
    assert project.poses.coverage(track.id, range(2)).tolist() == [2, 0]
    project.history.redo()
    assert len(project.people.tracks(track.video)) == 2


def test_removing_a_person_or_a_video_can_be_undone(project, track):
    propose(project, track, [0])
    project.people.remove_track(track)
    project.videos.remove(track.video)
    assert project.videos.all() == project.people.tracks(track.video) == []
    project.history.undo()
    project.history.undo()
    assert (len(project.videos.all()), project.people.tracks(track.video)) == (1, [track])


def test_only_the_last_steps_are_kept(project, track, monkeypatch):
    monkeypatch.setattr(history, "MAX_STEPS", 5)
    for x in range(12):
        project.labelling("A").place_point(track, 0, "nose", (x, 0))
    assert len(list(iter(project.history.undo, None))) == 5
    assert project.poses.for_track(track, 0).placed == {"nose": (6, 0)}
    assert project._database.value("SELECT count(*) FROM past_point_label") == 5


def test_listeners_hear_of_each_change_and_of_no_empty_step(project, track):
    calls = []
    project.history.listeners.append(lambda: calls.append(None))
    project.people.rename(track, track.name)
    assert not calls
    project.people.rename(track, "P7")
    project.labelling("A").store_propagated(
        track, Spread({(0, "nose"): nose(1)["nose"]}), after=project.history.latest()
    )
    project.history.undo()
    project.history.redo()
    assert len(calls) == 4
