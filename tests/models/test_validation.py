"""Choosing the examples that training holds out."""

from dataclasses import replace

import numpy as np
import pytest

from limbwise.core.examples import Example
from limbwise.models.training import holdout, validation
from tests.support.examples import make_example, make_examples


def saw_nothing(_):
    return False


def saw(examples):
    return validation.trained_on(validation.record_training_data(examples, {}))


def one_a_second(**counts):
    return [make_example(person, 30 * second) for person, count in counts.items() for second in range(count)]


def frames(examples):
    return [example.moment[1] for example in examples]


def origins(examples):
    return {example.origin for example in examples}


def test_whole_people_are_held_out():
    split = validation.split(make_examples(a=30, b=10, c=10, d=10, e=10, f=10), saw_nothing)
    assert not origins(split.training) & origins(split.validation)
    assert split.description == "2 whole people (20 poses)"


def test_people_whom_the_baseline_never_saw_are_held_out_first():
    examples = make_examples(a=30, b=10, c=10, d=10, e=10, f=10)
    baseline_saw = saw([example for example in examples if example.origin in "abcd"])
    assert origins(validation.split(examples, baseline_saw).validation) == {"e", "f"}


def test_one_person_is_held_out_by_stretches_of_time():
    split = validation.split(one_a_second(a=50)[::-1], saw_nothing)
    assert [frame // 30 for frame in frames(split.validation)] == [*range(10, 15), *range(35, 40)]
    assert len(split.training) == 40
    assert split.description == "2 stretches of time of the same person (10 poses)"


def test_a_passer_by_does_not_count_as_a_second_person():
    assert "stretches" in validation.split(one_a_second(a=50, passer=1), saw_nothing).description


def test_several_people_can_be_held_out_by_time():
    assert "stretches" in validation.split(one_a_second(a=20, b=20), saw_nothing, by_time=True).description


def test_stretches_that_the_baseline_never_saw_are_held_out_first():
    first_run = validation.split(one_a_second(a=50), saw_nothing)
    second_run = validation.split(one_a_second(a=80), saw(first_run.training))
    assert min(frames(second_run.validation)) >= 50 * 30


@pytest.mark.parametrize("count", [80, 150, 900])
def test_no_training_frame_is_within_a_second_of_a_held_out_one(count):
    split = validation.split(make_examples(a=count), saw_nothing)
    assert np.abs(np.subtract.outer(frames(split.training), frames(split.validation))).min() == 30
    assert len(split.training) >= count / 3
    assert "left unused" in split.description


def test_half_a_second_of_frames_cannot_test_a_model():
    split = validation.split(make_examples(a=17), saw_nothing)
    assert (split.validation, len(split.training)) == ([], 17)


def test_time_is_the_videos_own_even_if_nobody_is_identified():
    def film(fps):
        examples = enumerate(make_examples(a=100))
        return [replace(one, origin=str(frame), moment=None, time=("video", frame / fps)) for frame, one in examples]

    assert validation.split(film(240), saw_nothing).validation == []
    assert len(validation.split(film(1), saw_nothing).training) == 80


def test_neighbouring_pictures_are_apart_if_their_poses_are():
    random = np.random.default_rng(0)
    examples = [replace(one, points=random.uniform(0, 200, (25, 2))) for one in make_examples(a=5)]
    split = validation.split(examples, saw_nothing)
    assert (len(split.training), len(split.validation)) == (3, 2)


def test_nothing_is_held_out_of_too_few_poses():
    assert validation.split(make_examples(a=4), saw_nothing).validation == []


def test_the_people_of_one_photograph_are_held_out_together():
    examples = [Example(None, None, None, None, None, origin=f"{index // 3}.jpg") for index in range(3000)]
    kept, held = holdout.split(examples)
    assert len(kept) + len(held) == 3000
    assert 100 < len(held) < 260
    assert not {one.origin for one in kept} & {one.origin for one in held}
    assert holdout.split(examples[:300])[1] == []
