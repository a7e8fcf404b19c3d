"""Tracking with the real models. Where a test needs a known truth, it draws synthetic things on real frames."""

import gc
import math
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer
from limbwise.app.jobs.inference.video_context import open_video_context
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.runtime.settings import ModelSettings, Quality, SamSize, VideoTarget
from limbwise.app.jobs.tracking.find_people import find_people
from limbwise.app.jobs.tracking.newcomers import NewcomerSearch
from limbwise.app.jobs.tracking.pace import Pace
from limbwise.app.jobs.tracking.prepare import prepare
from limbwise.app.jobs.tracking.requests import FindPeopleRequest, PrepareRequest, SegmentRequest, TrackPeopleRequest
from limbwise.app.jobs.tracking.segment import segment
from limbwise.app.jobs.tracking.track_people import track_people
from limbwise.core.labels import BODY, Click, Prompt
from limbwise.core.mask import Mask, box_iou
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.models.detector import PersonDetector
from limbwise.models.keypoints.estimator import Estimator
from limbwise.models.sam.network import Sam
from limbwise.video.source import open_source
from tests.support.helpers import WALKER, finish, read_frames, rectangle_mask, save_folder, shared_data

pytestmark = pytest.mark.models


class TrackedVideo:
    """One video in a project, worked on through the jobs as the window does."""

    def __init__(self, project, toolbox, source):
        self.project = project
        self.models = toolbox
        self.count = len(source.index)
        self.target = VideoTarget(project.folder, project.videos.add(source).id, ModelSettings())

    def outline(self, frame, box, track=None, part=BODY):
        track = track or self.project.people.track(self.project.people.new_track(self.target.video))
        answer = finish(segment(SegmentRequest(self.target, track.id, frame, part, Prompt(box)), self.models))
        self.project.labelling("test").set_mask(track, frame, part, answer.mask.mask, Prompt(box), points=answer.points)
        return track

    def find_people(self, frame):
        return finish(self._recorded(find_people(FindPeopleRequest(self.target, frame), self.models)))

    def start_tracking(self, track, at, frames=None):
        request = TrackPeopleRequest(self.target, track and (track.id,), frames or range(self.count), at)
        return self._recorded(track_people(request, self.models))

    def poses(self, track, frames=None):
        return [self.project.poses.for_track(track, frame) for frame in frames or range(self.count)]

    def has_mask(self, track, frames=None):
        return [bool(pose.mask) for pose in self.poses(track, frames)]

    @property
    def tracks(self):
        return self.project.people.tracks(self.target.video)

    def _recorded(self, job):
        return run_recorded(job, self.project, self.target.video, "Job")


@pytest.fixture
def open_video(project, toolbox, tmp_path):
    def make(frames_or_source):
        source = frames_or_source
        if isinstance(frames_or_source, list):
            source = finish(open_source(save_folder(tmp_path / "video", frames_or_source)))
        return TrackedVideo(project, toolbox, source)

    return make


@pytest.mark.slow
def test_results_stream_cancel_keeps_them_and_memory_stays_flat(open_video, sample, monkeypatch):
    """SAM sees every other frame, so that its memory is soon full."""
    monkeypatch.setattr(Pace, "choose", lambda *_: Pace(longest_gap=2))

    def tensors():
        gc.collect()
        return sum(type(thing) is torch.Tensor for thing in gc.get_objects())

    video = open_video(sample)
    walker = video.outline(107, WALKER)
    job, counts = video.start_tracking(walker, 107), []
    for stop in (142, 148):
        next(progress for progress in job if progress.detail == f"frame {stop}")
        assert all(video.has_mask(walker, range(107, stop - 1)))
        assert video.has_mask(walker, [stop]) == [False]
        counts.append(tensors())
    job.close()
    assert counts[0] == counts[1]
    assert all(video.has_mask(walker, range(107, 147)))
    assert video.project.history.undo().title == "Job"
    assert sum(video.has_mask(walker)) == 1


@pytest.mark.slow
def test_a_draft_stays_close_to_fast_and_so_does_the_gpus_way_of_working(open_video, sample, toolbox, monkeypatch):
    """The GPU's batching and half precision run here on whatever device there is."""
    video = open_video(sample)
    frames = range(107, 111)
    walker = video.outline(107, WALKER)
    finish(video.start_tracking(walker, 107, frames))
    fast = video.poses(walker, frames)
    video.target = replace(video.target, settings=ModelSettings(quality=Quality.DRAFT))
    finish(video.start_tracking(walker, 107, frames))
    draft = video.poses(walker, frames)

    monkeypatch.setattr("limbwise.models.int8.is_supported", lambda _: False)
    # Without hardware for it, half precision would take minutes.
    for module in ("devices", "sam.network") if torch.cpu.get_capabilities().get("avx512_fp16") else ():
        monkeypatch.setattr(
            f"limbwise.models.{module}.inference_precision", lambda where: torch.autocast(where.type, torch.float16)
        )
    video.models, video.target = ModelCache(), replace(video.target, settings=ModelSettings())
    for model in (finish(video.models.estimator("starter")), finish(video.models.segmenter(SamSize.TINY)).sam):
        model.batcher.min_batch_size = 3
    finish(video.start_tracking(walker, 107, frames))
    for exact, rough, batched in zip(fast, draft, video.poses(walker, frames), strict=True):
        assert exact.mask.iou(rough.mask) > 0.7
        assert exact.mask.iou(batched.mask) > 0.95
        assert np.median([math.dist(place, batched.placed[name]) for name, place in exact.placed.items()]) < 3


@pytest.fixture
def runs(monkeypatch):
    """Count the pictures that SAM embeds, the crops that the keypoint model sees, and the detector's whole frames."""
    counts = Counter()

    def count(owner, name, key, amount):
        method = getattr(owner, name)

        def counted(self, *arguments, **options):
            counts[key] += amount(*arguments)
            return method(self, *arguments, **options)

        monkeypatch.setattr(owner, name, counted)

    count(Sam, "embed_all", "sam", len)
    count(Estimator, "predict", "keypoints", len)
    count(PersonDetector, "detect", "whole frames", lambda picture, score, part=None: part is None)
    return counts


def test_at_60_frames_a_second_the_models_skip_frames_and_little_changes(open_video, runs, monkeypatch):
    video = open_video(finish(open_source(shared_data("laboratory/opencap-walk.mp4"))))
    frames = range(50, 59)
    walker = video.project.people.track(video.find_people(50)[0])
    runs.clear()
    finish(video.start_tracking(walker, 50, frames))
    carried = video.poses(walker, frames)
    assert runs["sam"] <= 3
    assert runs["keypoints"] == 5

    monkeypatch.setattr(Pace, "choose", lambda *_: Pace())
    finish(video.start_tracking(walker, 50, frames))
    for ours, exact in zip(carried, video.poses(walker, frames), strict=True):
        assert ours.mask.iou(exact.mask) > 0.9
        errors = [math.dist(ours.placed[name], place) for name, place in exact.placed.items()]
        assert np.median(errors) < 0.01 * (exact.box[3] - exact.box[1])


def test_the_frames_round_the_one_on_screen_come_first(open_video, sample, monkeypatch):
    monkeypatch.setattr("limbwise.app.jobs.tracking.multi_person._NEARBY_SECONDS", 2 / 30)
    video = open_video(sample)
    frames = range(103, 112)
    walker = video.outline(107, WALKER)
    job = video.start_tracking(walker, 107, frames)
    next(progress for progress in job if progress.detail == "frame 110")
    assert video.has_mask(walker, frames) == [False] * 2 + [True] * 5 + [False] * 2
    finish(job)
    assert all(pose.mask and pose.placed for pose in video.poses(walker, frames))


def test_a_click_on_a_prepared_frame_embeds_nothing(open_video, sample, toolbox, runs):
    video = open_video(sample)
    walker = video.project.people.track(video.project.people.new_track(video.target.video))
    video.project.labelling("test").set_mask(walker, 97, BODY, rectangle_mask(*WALKER), Prompt(WALKER), points={})
    finish(prepare(PrepareRequest(video.target, 97, walker.id, expects_click=True), toolbox))
    assert runs["sam"] == 1
    finish(segment(SegmentRequest(video.target, walker.id, 97, BODY, Prompt(None, (Click(950, 660),))), toolbox))
    assert runs["sam"] == 1


def test_the_whole_frame_is_searched_again_only_when_a_stranger_has_come(open_video, sample, toolbox, runs):
    """Synthetic: in a still picture, the walker is painted out of the first two frames."""
    (picture,) = read_frames(sample, [107])
    without_her = picture.copy()
    without_her[480:980, 780:1150] = picture[480:980, 200:570]
    video = open_video([without_her, without_her, picture])
    (man,) = video.find_people(0)
    finish(video.start_tracking(video.project.people.track(man), 0))
    with open_video_context(video.target, finish(Proposer.load(toolbox, video.target.settings))) as context:
        search = NewcomerSearch(context, finish(toolbox.detector()))
        search.search(0)
        assert (search.search(1), runs["whole frames"]) == ([], 1)
        assert max(box_iou(box, WALKER) for box in search.search(2)) > 0.7


def test_tracking_keeps_to_the_segments_and_finds_the_person_again_after_a_gap(open_video, sample):
    video = open_video(sample)
    stored = video.project.videos.get(video.target.video)
    walker = video.outline(107, WALKER)
    for segment_frames in (range(107, 109), range(135, 137)):
        video.project.curation.keep(stored, segment_frames)
    finish(video.start_tracking(walker, 107))
    assert np.flatnonzero(video.has_mask(walker)).tolist() == [107, 108, 135, 136]


def test_a_range_that_is_all_left_out_is_refused(open_video, sample):
    video = open_video(sample)
    video.project.curation.keep(video.project.videos.get(video.target.video), range(107, 109))
    with pytest.raises(LimbwiseError, match="frames 110 to 119 are all left out"):
        finish(video.start_tracking(None, 107, range(110, 120)))


def test_a_range_is_tracked_from_an_outline_that_lies_outside_it(open_video, sample):
    video = open_video(sample)
    walker = video.outline(107, WALKER)
    before = video.project.poses.read_record(walker.id, 107)
    finish(video.start_tracking(walker, 107, range(112, 114)))
    assert np.flatnonzero(video.has_mask(walker)).tolist() == [107, 112, 113]
    assert video.project.poses.read_record(walker.id, 107) == before


def test_everyone_is_looked_for_in_the_kept_frames_only(open_video, sample):
    video = open_video(sample)
    video.project.curation.keep(video.project.videos.get(video.target.video), range(107, 108))
    finish(video.start_tracking(None, 0))
    assert {frame for track in video.tracks for frame in np.flatnonzero(video.has_mask(track))} == {107}


def test_steadying_moves_no_label(open_video, sample):
    video = open_video(sample)
    frames = range(105, 110)
    walker = video.outline(107, WALKER)
    video.project.labelling("test").place_point(walker, 106, "left_knee", (900, 700))
    finish(video.start_tracking(walker, 107, frames))
    knees = [pose.points["left_knee"] for pose in video.poses(walker, frames)]
    assert [knee.is_label for knee in knees] == [False, True, False, False, False]
    assert knees[1].place == (900, 700)


def test_someone_upside_down_gets_the_pose_that_they_have_upright(open_video, sample):
    (picture,) = read_frames(sample, [107])
    size = np.array(picture.shape[1::-1])
    video = open_video([picture, picture[::-1, ::-1]])
    boxes = WALKER, tuple(np.concatenate([size - WALKER[2:], size - WALKER[:2]]).tolist())
    upright, turned = (video.poses(video.outline(n, box), [n])[0].placed for n, box in enumerate(boxes))
    assert np.median([math.dist(place, size - 1 - turned[name]) for name, place in upright.items()]) < 8


@pytest.mark.slow
def test_adding_a_person_leaves_the_others_alone(open_video, sample):
    video = open_video(sample)
    frames = range(106, 109)
    walker = video.outline(107, WALKER)
    finish(video.start_tracking(walker, 107, frames))
    before = video.poses(walker, frames)
    (new,) = video.find_people(107)
    man = video.project.people.track(new)
    finish(video.start_tracking(man, 107, frames))
    assert video.poses(walker, frames) == before
    assert [pose.box[3] < 500 for pose in video.poses(man, frames)] == [True] * 3
    assert video.find_people(108) == []


@pytest.mark.slow
def test_a_corrected_mask_becomes_a_new_prompt(open_video, sample):
    video = open_video(sample)
    frames = range(106, 111)
    track = video.outline(106, (600, 80, 770, 465))  # The man, by mistake.
    finish(video.start_tracking(track, 106, frames))
    assert video.poses(track, [110])[0].box[3] < 500
    video.outline(107, WALKER, track)
    corrected = video.poses(track, [107])[0].parts
    finish(video.start_tracking(track, 107, frames))
    assert video.poses(track, [107])[0].parts == corrected
    assert video.poses(track, [108])[0].mask.iou(corrected[BODY].mask) > 0.5
    assert [pose.box[1] > 490 for pose in video.poses(track, frames)] == [False] + [True] * 4


@pytest.mark.parametrize("quality", [Quality.FAST, Quality.DRAFT])
def test_someone_hidden_gets_no_mask_and_is_taken_up_again(open_video, sample, quality):
    pictures = read_frames(sample, range(107, 115))
    for picture in pictures[3:6]:
        picture[480:980, 780:1150] = picture[480:980, 200:570]  # A synthetic wall.
    video = open_video(pictures)
    video.target = replace(video.target, settings=ModelSettings(quality=quality))
    walker = video.outline(0, WALKER)
    finish(video.start_tracking(walker, 0))
    assert video.has_mask(walker) == [True] * 3 + [False] * 3 + [True] * 2
    assert not video.poses(walker)[3].placed


@pytest.mark.slow
def test_a_track_does_not_jump_to_the_next_person_in_the_same_clothes(open_video):
    """One person in black leaves and another enters. The empty seconds between them are cut out."""
    source = finish(open_source(shared_data("videos/intel_one_by_one.mp4")))
    video = open_video(read_frames(source, [*range(436, 456, 3), *range(506, 524, 2)]))
    video.find_people(0)
    finish(video.start_tracking(None, 0))
    first, second = video.tracks
    assert video.has_mask(first)[:4] == [True] * 4
    assert not any(video.has_mask(first)[6:])
    assert not any(video.has_mask(second)[:7])
    assert all(video.has_mask(second)[9:])


@pytest.mark.slow
def test_a_track_does_not_jump_to_a_neighbour_who_passes_in_front(open_video, sample):
    """A synthetic crossing: a larger, mirrored cut-out of the walker slides over her, and stays."""
    (picture,) = read_frames(sample, [107])
    scale, left, top = 1.25, 820, 470
    patch = cv2.resize(picture[505:945, 840:1110][:, ::-1], None, fx=scale, fy=scale)[:515]
    pictures = []
    for gap in (330, 250, 170, 90, 30, 0, 0):
        pictures.append(picture.copy())
        pictures[-1][top : top + len(patch), left + gap : left + gap + patch.shape[1]] = patch
    video = open_video(pictures)
    walker, neighbour = video.outline(0, WALKER), video.outline(0, (1225, 485, 1410, 985))
    finish(video.start_tracking(None, 0))
    assert all(video.has_mask(neighbour))
    assert video.has_mask(walker)[:2] + video.has_mask(walker)[-2:] == [True, True, False, False]


@pytest.mark.slow
def test_a_newcomer_is_found_and_nobody_gets_a_second_track(open_video, sample):
    video = open_video(read_frames(sample, [*range(20, 28, 2), *range(36, 61, 4)]))
    assert len(video.find_people(0)) == 1
    assert len(video.find_people(9)) == 2  # The man again, where his track has not yet been.
    finish(video.start_tracking(None, 0))
    man, walker = video.tracks
    assert all(video.has_mask(man))
    assert video.has_mask(walker)[:3] + video.has_mask(walker)[-4:] == [False] * 3 + [True] * 4


def test_a_prosthesis_is_tracked_as_a_part_of_its_own(open_video, sample):
    """A synthetic prosthesis: a drawn pylon and foot in place of the lifted shin, in a picture that slides."""
    (picture,) = read_frames(sample, [107])
    picture[838:930, 990:1055] = picture[838:930, 1120:1185]
    drawn = cv2.polylines(
        np.zeros(picture.shape[:2], np.uint8),
        [np.array([[985, 850], [1075, 905], [1060, 945]])],
        isClosed=False,
        color=1,
        thickness=13,
    )
    picture[drawn > 0] = (40, 60, 150)
    shifts = range(0, 50, 10)
    video = open_video([np.roll(picture, -shift, 1) for shift in shifts])
    walker = video.outline(0, (908, 520, 1090, 955))
    video.project.prostheses.set(walker, Limb.LEFT_LEG, range(4), worn=True)
    video.outline(2, (955, 840, 1065, 955), walker, Limb.LEFT_LEG)
    finish(video.start_tracking(walker, 0))
    *worn, bare = video.poses(walker)
    for pose, shift in zip(worn, shifts, strict=False):
        truth = Mask.from_bitmap(np.roll(drawn > 0, -shift, 1))
        assert pose.parts[Limb.LEFT_LEG].mask.iou(truth) > 0.7
        assert pose.box[2] == pytest.approx(truth.box[2], abs=4)
    assert list(bare.parts) == [BODY]
