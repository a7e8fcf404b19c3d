"""Choosing the examples that training holds out."""

from limbwise.core.examples import Example
from limbwise.models.training import holdout, validation
from tests.support.examples import make_examples


def saw_nothing(_):
    return False


def saw(examples):
    return validation.trained_on(validation.record_training_data(examples, {}))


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
    split = validation.split(make_examples(a=50)[::-1], saw_nothing)
    assert [example.moment[1] for example in split.validation] == [*range(10, 15), *range(35, 40)]
    assert len(split.training) == 40
    assert split.description == "2 separate stretches of time of the same person (10 poses)"


def test_a_passer_by_does_not_count_as_a_second_person():
    assert "stretches" in validation.split(make_examples(a=50, passer=1), saw_nothing).description


def test_several_people_can_be_held_out_by_time():
    assert "stretches" in validation.split(make_examples(a=20, b=20), saw_nothing, by_time=True).description


def test_stretches_that_the_baseline_never_saw_are_held_out_first():
    first_run = validation.split(make_examples(a=50), saw_nothing)
    second_run = validation.split(make_examples(a=80), saw(first_run.training))
    assert min(example.moment[1] for example in second_run.validation) >= 50


def test_nothing_is_held_out_of_too_few_poses():
    assert validation.split(make_examples(a=4), saw_nothing).validation == []


def test_the_people_of_one_photograph_are_held_out_together():
    examples = [Example(None, None, None, None, None, origin=f"{index // 3}.jpg") for index in range(3000)]
    kept, held = holdout.split(examples)
    assert len(kept) + len(held) == 3000
    assert 100 < len(held) < 260
    assert not {one.origin for one in kept} & {one.origin for one in held}
    assert holdout.split(examples[:300])[1] == []
