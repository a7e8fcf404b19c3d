"""Assess a trained keypoint model on held-out labels: its errors, its calibration, and whether it beats another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from limbwise.analysis.scoring.model_comparison import ModelComparison, compute_errors
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Floats
from limbwise.core.examples import Example
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator
from limbwise.models.keypoints.postprocess.calibration import Calibration
from limbwise.models.synthetic.examples import retouch
from limbwise.models.training import holdout, validation
from limbwise.progress import Progress

_BATCH_SIZE = 8


def measure_errors(estimator: Estimator, examples: Sequence[Example]) -> Floats:
    """Return `compute_errors` for a model's predictions."""
    poses = estimator.estimate([BoxedPerson(example.picture(), example.box) for example in examples])
    return compute_errors(examples, poses)


def compare_models(
    baseline: Estimator, new: Estimator, baseline_title: str, examples: list[Example], description: str
) -> Task[ModelComparison]:
    """Compare two models. Examples that the baseline was trained on are left out, if enough others remain.

    `description` says in words what the examples are.
    """
    baseline_saw = validation.trained_on(baseline.model.training)
    unseen = [example for example in examples if not baseline_saw(example)]
    if seen_count := len(examples) - len(unseen):
        if len(unseen) >= validation.MIN_POSES:
            examples = unseen
            description += f", less {seen_count} that {baseline_title} was trained on"
        else:
            description += f", among them {seen_count} that {baseline_title} was trained on"
    old_errors = []
    new_errors = []
    for first in range(0, len(examples), _BATCH_SIZE):
        yield Progress("Comparing with the current model", first, len(examples))
        batch = examples[first : first + _BATCH_SIZE]
        old_errors.append(measure_errors(baseline, batch))
        new_errors.append(measure_errors(new, batch))
    return ModelComparison.from_errors(
        baseline_title, description, np.concatenate(old_errors), np.concatenate(new_errors)
    )


def fit_calibration(estimator: Estimator, examples: list[Example], *, synthetic_ends: bool) -> Task[Calibration]:
    """Calibrate a model that has no calibration. With `synthetic_ends`, shortened copies add labels of limb ends."""
    examples = list(examples)
    if synthetic_ends:
        random = np.random.default_rng(0)
        shortened = [retouch(example, random, fraction=1) for example in examples]
        examples += [replace(copy, placed=copy.placed & copy.skeleton.mask(copy.skeleton.ends)) for copy in shortened]
    labelled = [example for example in examples if example.placed.any()]
    samples = yield from holdout.collect_calibration_samples(estimator, labelled)
    return Calibration.fit(samples.names, samples.scores, samples.correct)
