"""A foot's angle comes from its picture: on drawn feet whose motion is known, and on the sample's real ones."""

import cv2
import numpy as np
import pytest

from limbwise.analysis.gait.foot_matching import turn
from limbwise.analysis.gait.reference import load_reference
from limbwise.analysis.gait.summary import format_text
from limbwise.app.jobs.gait import feet
from limbwise.app.jobs.gait.analyse import analyse_track
from limbwise.app.jobs.runtime.settings import ModelSettings
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskProposal, PointProposal
from limbwise.core.lengths import SCALE_FIELD
from limbwise.core.pose import bounding_box
from limbwise.core.trajectories import SIDES
from limbwise.store.db.history import Step
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.video.source import open_source
from limbwise.video.writer import mp4_writer
from tests.support.helpers import finish, rectangle_mask
from tests.support.synthetic_walker import STRIDE, analyse_walk, make_walker, replace_points

SIZE = (1216, 480)
PIXELS_PER_METRE = 250
SOLE = np.array([[-0.06, -0.08], [0.17, -0.08]])
"""The heel and the toe, in metres forwards and up from the ankle."""
SHOE = np.array([[-0.06, 0], [0.03, 0], [0.17, -0.06], *SOLE[::-1]])
STRIPE = np.array([[0, -0.02], [0.03, -0.02], [0.08, -0.07], [0.05, -0.07]])


def compute_true_pitch(walk, side):
    phase = (walk.times / STRIDE - 0.5 * (side == "right")) % 1
    return np.interp(phase, [0, 0.06, 0.12, 0.4, 0.65, 0.72, 0.93, 1], [18, 14, 0, 0, -50, -45, 12, 18])


def add_soles(walk, gain=1.0, offset=0):
    soles = {}
    for side in SIDES:
        sole = np.pad(turn(SOLE[:, None], gain * compute_true_pitch(walk, side) + offset), [(0, 0), (0, 0), (0, 1)])
        soles |= dict(zip((f"{side}_heel", f"{side}_toe"), walk.points[f"{side}_ankle"] + sole, strict=True))
    return replace_points(walk, **soles)


WALK = add_soles(make_walker(3.4, start=0.7))


def to_picture(places, mirrored=False):
    x, y = (places[..., 0] - 0.25) * PIXELS_PER_METRE, 450 - places[..., 1] * PIXELS_PER_METRE
    return np.stack([SIZE[0] - 1 - x if mirrored else x, y], -1)


def film(project, folder, walk=WALK, *, mirrored=False, shows_feet=True):
    """Draw the walker's shoes, and return their track. Like a model's, its feet turn too little and point down."""
    random = np.random.default_rng(0)
    scene = cv2.resize(random.integers(70, 110, (40, 90, 3), np.uint8), SIZE)
    with mp4_writer(folder / "walk.mp4", SIZE, walk.fps) as write:
        for frame in range(len(walk)):
            picture = scene.copy()
            for side in SIDES:
                ankle, pitch = walk.points[f"{side}_ankle"][frame, :2], compute_true_pitch(walk, side)[frame]
                for outline, colour in ((SHOE, (230, 230, 220)), (STRIPE, (200, 30, 30))):
                    corners = to_picture(ankle + turn(outline, pitch), mirrored)
                    cv2.fillPoly(picture, [(16 * corners).round().astype(int)], colour, cv2.LINE_AA, 4)
            write(picture if shows_feet else cv2.resize(random.integers(70, 110, (160, 400, 3), np.uint8), SIZE))
    video = project.videos.add(finish(open_source(folder / "walk.mp4")))
    track = project.people.track(project.people.new_track(video.id))
    project.curation.set_fields(video.id, {SCALE_FIELD: str(1000 / PIXELS_PER_METRE)})
    proposed = {name: to_picture(path, mirrored).tolist() for name, path in add_soles(walk, 0.5, -6).points.items()}
    run = project.start_run(Step("Track", video.id))
    with project.transaction():
        for frame in range(len(walk)):
            points = {name: PointProposal(tuple(path[frame]), 0.9, 1, "made-up") for name, path in proposed.items()}
            body = rectangle_mask(*map(round, bounding_box(point.place for point in points.values())))
            run.propose(track.id, frame, Proposals({BODY: MaskProposal(body, 0.9, "made-up")}, points))
    run.finish()
    return track


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_foot_is_measured_from_its_picture_where_its_points_are_off(project, tmp_path, mirrored):
    analysis, true = finish(analyse_track(project, film(project, tmp_path, mirrored=mirrored))), analyse_walk(WALK)
    for side in SIDES:
        assert np.nanmean(abs(analysis.angles["2D"]["ankle", side] - true.angles["3D"]["ankle", side])) < 3
        for measure, tolerance in (("foot_at_contact", 3), ("vaulting", 0.5)):
            assert analysis.gait.mean(measure, side) == pytest.approx(true.gait.mean(measure, side), abs=tolerance)
    assert "from their pictures" in format_text(analysis)
    assert "too blurred" in format_text(analysis)


def test_slow_motion_gives_toe_clearance(project, tmp_path):
    walk = add_soles(make_walker(2, 120, start=1.45))
    analysis = finish(analyse_track(project, film(project, tmp_path, walk)))
    true = analyse_walk(walk).gait.mean("toe_clearance", "right")
    assert analysis.gait.mean("toe_clearance", "right") == pytest.approx(true, abs=1)


def test_a_foot_that_the_pictures_do_not_show_gives_no_ankle(project, tmp_path):
    analysis = finish(analyse_track(project, film(project, tmp_path, shows_feet=False)))
    assert analysis.gait.cadence == pytest.approx(120 / STRIDE, abs=1)
    assert ("ankle", "left") not in analysis.angles["2D"]
    assert "could not be followed" in format_text(analysis)


def test_a_placed_toe_stands_and_no_picture_is_compared_again(project, tmp_path, monkeypatch):
    track = film(project, tmp_path)
    finish(analyse_track(project, track))
    x, y = (to_picture(WALK.points["left_toe"][40]) - (0, 6)).round().tolist()
    project.labelling("A").place_point(track, 40, "left_toe", (x, y))
    monkeypatch.setattr(feet, "match_foot", None)
    assert finish(analyse_track(project, track)).trial.paths_2d.points["left_toe"][40].tolist() == [x, -y, 0]


@pytest.mark.models
def test_the_samples_walker_has_the_ankles_and_knees_of_a_usual_walk(sample, toolbox, tmp_path):
    plan = AnnotationPlan(sample, range(60, 189), 60, ModelSettings(), (1310, 520, 1520, 970), Anatomy(declared=True))
    finish(annotate(plan, tmp_path / "project", tmp_path / "coco.json", "A", toolbox))
    with Project(tmp_path / "project") as project:
        analysis = finish(analyse_track(project, project.people.tracks(project.videos.all()[0].id)[0]))
    assert analysis.gait.cadence == pytest.approx(99, abs=2)
    left, right = (analysis.gait.mean("knee_swing_peak", side) for side in SIDES)
    assert left == pytest.approx(right, abs=7)
    for side in SIDES:
        cycle = np.nanmean(analysis.gait.cycles(side, analysis.angles["2D"]["ankle", side], analysis.paths.times), 0)
        assert abs(cycle - load_reference().angles["ankle"].mean).mean() < 6
        assert analysis.ranges["2D"]["ankle", side]
