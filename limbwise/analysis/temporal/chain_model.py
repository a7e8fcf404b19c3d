"""Exact inference in a hidden Markov model whose state is a choice of candidate for each of several joints.

The joints move independently, so a step costs one small matrix product for each, however many states there are.
"""

from collections.abc import Sequence

import numpy as np

from limbwise.arrays import Floats, Indices


def infer_choices(
    likelihoods: Sequence[Floats], transitions: Sequence[Sequence[Floats]]
) -> tuple[Indices, list[list[Floats]]]:
    """Return a likely choice for each frame and joint, and the probabilities of each frame's and joint's candidates.

    Args:
        likelihoods: For each frame, an array with an axis for each joint's candidates.
        transitions: For each step and joint, its candidates before x its candidates after.
    """
    forwards = [likelihoods[0] / likelihoods[0].sum()]
    for likelihood, matrices in zip(likelihoods[1:], transitions, strict=True):
        forwards.append(_normalise(_multiply(forwards[-1], matrices) * likelihood))

    choices = [np.unravel_index(forwards[-1].argmax(), forwards[-1].shape)]
    marginals = [_sum_to_each_axis(forwards[-1])]
    backward = np.ones_like(forwards[-1])
    for frame in reversed(range(len(transitions))):
        matrices = transitions[frame]
        backward = _normalise(_multiply(backward * likelihoods[frame + 1], [matrix.T for matrix in matrices]))
        marginals.append(_sum_to_each_axis(_normalise(forwards[frame] * backward)))
        # Each frame's choice is the best given the next one's, so that two likely stories are never mixed.
        given_next = forwards[frame]
        for axis, (matrix, chosen) in enumerate(zip(matrices, choices[-1], strict=True)):
            given_next = given_next * matrix[:, chosen].reshape(-1, *[1] * (given_next.ndim - axis - 1))
        choices.append(np.unravel_index(given_next.argmax(), given_next.shape))
    return np.array(choices[::-1]), marginals[::-1]


def _multiply(states: Floats, matrices: Sequence[Floats]) -> Floats:
    """Apply each matrix to its own axis. Each product takes the first axis and leaves it last."""
    for matrix in matrices:
        states = states.reshape(len(matrix), -1).T @ matrix
    return states.reshape([matrix.shape[1] for matrix in matrices])


def _normalise(states: Floats) -> Floats:
    return np.asarray(states / states.sum())


def _sum_to_each_axis(states: Floats) -> list[Floats]:
    return [np.moveaxis(states, axis, 0).reshape(length, -1).sum(1) for axis, length in enumerate(states.shape)]
