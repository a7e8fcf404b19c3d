"""Steps taken backwards are left out, since their swing would be read as a stance."""

import numpy as np
import pytest

from tests.support.synthetic_walker import analyse_walk, film_side_on, make_walker, transform_paths


@pytest.mark.parametrize("view", [lambda paths: paths, film_side_on])
def test_a_walk_there_and_backwards_is_measured_by_its_forward_strides(view):
    walker = view(make_walker())
    forwards = analyse_walk(walker)
    both = analyse_walk(transform_paths(walker, lambda path: np.concatenate([path, path[::-1]])))
    for side in ("left", "right"):
        assert both.gait.mean("stance", side) == pytest.approx(forwards.gait.mean("stance", side), abs=1)
        assert forwards.stride_count(side) - 1 <= both.stride_count(side) <= forwards.stride_count(side)
    assert any("backwards" in remark for remark in both.remarks)
    assert not any("backwards" in sentence for sentence in forwards.warnings)


def test_walking_backwards_on_a_treadmill_gives_no_measure_and_says_why():
    walker = make_walker()
    travel = walker.midpoint("hip") * [1, 0, 0]
    analysis = analyse_walk(transform_paths(walker, lambda path: (path - travel)[::-1]))
    assert (analysis.events, analysis.gait.values) == ([], {})
    assert any("steps backwards" in str(omission) for omission in analysis.list_omissions())
