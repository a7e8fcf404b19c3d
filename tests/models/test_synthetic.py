"""Synthetic limb differences, and what the starter has learned from them."""

import numpy as np
import pytest

from limbwise.analysis.scoring.licc import compute_licc
from limbwise.core.skeleton import BENCHMARK_SKELETON, END_SEGMENT, RULES_OUT
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.models.synthetic.edits import edit
from tests.support.helpers import finish, shared_data


@pytest.fixture(scope="module")
def pairs():
    random, entries = np.random.default_rng(0), read_dataset(shared_data("pose/coco-val.zip"))
    edited = ((entry.example, edit(entry.example, random, 1, 0)) for entry in entries[::2])
    return [(whole, short) for whole, short in edited if short.sites]


def test_a_limb_ends_within_its_segment_at_any_site_and_what_lay_beyond_is_absent(pairs):
    for whole, edited in pairs:
        short, (site,) = edited.example, edited.sites
        near, far = (whole.points[BENCHMARK_SKELETON.index(joint)] for joint in END_SEGMENT[site.end])
        assert (
            0.25
            <= np.linalg.norm(short.points[BENCHMARK_SKELETON.index(site.end)] - near) / np.linalg.norm(far - near)
            <= 0.85
        )
        assert short.placed[BENCHMARK_SKELETON.index(site.end)] > short.absent[BENCHMARK_SKELETON.index(site.end)]
        assert all(short.absent[BENCHMARK_SKELETON.index(name)] for name in RULES_OUT[site.end])
        standing_in = [
            name
            for name in BENCHMARK_SKELETON
            if short.placed[BENCHMARK_SKELETON.index(name)] and short.absent[BENCHMARK_SKELETON.index(name)]
        ]
        assert all(
            edited.devices[site.limb].contains(*short.points[BENCHMARK_SKELETON.index(name)]) for name in standing_in
        )
        assert (short.picture() != whole.picture()).any()
    assert {edited.sites[0].end for _, edited in pairs} == set(BENCHMARK_SKELETON.ends)
    assert 0.4 < np.mean([bool(edited.devices) for _, edited in pairs]) < 0.7


def test_the_harmless_edit_changes_pixels_and_no_label(pairs):
    random, changed = np.random.default_rng(0), []
    for whole, _ in pairs[:30]:
        same = edit(whole, random, 0, 1).example
        assert all(np.array_equal(getattr(same, part), getattr(whole, part)) for part in ("points", "placed", "absent"))
        assert same.box == pytest.approx(whole.box)
        changed.append((same.picture() != whole.picture()).any())
    assert np.mean(changed) > 0.9


@pytest.mark.models
@pytest.mark.slow
def test_not_told_the_anatomy_the_starter_prefers_the_ends_that_are_there(pairs, toolbox):
    people = [edited.example for _, edited in pairs]
    poses = finish(toolbox.estimator("starter")).estimate([BoxedPerson(one.picture(), one.box) for one in people])
    sure = np.array([[pose[name].score * pose[name].presence for name in BENCHMARK_SKELETON] for pose in poses])
    labelled = np.array([one.placed & ~one.absent for one in people])
    assert compute_licc(labelled, sure) >= 88
    assert compute_licc(labelled, sure, ends_only=True) >= 75  # So few people give a few points of noise.
