"""Arithmetic on arrays of 3D vectors (... x 3), in which NaN marks a gap."""

import warnings

import numpy as np

from limbwise.arrays import Floats

UP = np.array([0.0, 1.0, 0.0])


def unit_vectors(vectors: Floats) -> Floats:
    """Return the vectors scaled to a length of 1. One of length 0 becomes NaN."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, np.nan))


def dot(first: Floats, second: Floats) -> Floats:
    """Return the dot products along the last axis."""
    return np.asarray((first * second).sum(-1))


def project_onto_plane(vectors: Floats, normals: Floats) -> Floats:
    """Return the vectors without their components along these unit normals."""
    return np.asarray(vectors - dot(vectors, normals)[:, None] * normals)


def finite_median(values: Floats) -> float:
    """Return the median of the values that are not NaN, or NaN if there are none."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return float(np.nanmedian(values))
