"""Check that the arrays read from a figure's .npz have the shapes that drawing them assumes."""

from collections.abc import Mapping

import numpy as np

from limbwise.io.safe_read import InvalidDataError

Shape = tuple[int | str, ...]
"""Each axis's length, or a name for it. Axes with the same name must be equally long."""


def check_shapes(item: object, shapes: Mapping[str, Shape], known: Mapping[str, int]) -> None:
    """Raise `InvalidDataError` unless each named attribute is an array of numbers with its shape.

    `known` has the lengths of the named axes that are known beforehand. Only one of those may be 0.
    """
    lengths = dict(known)
    for name, shape in shapes.items():
        array = getattr(item, name)
        if not np.issubdtype(array.dtype, np.integer) and not np.issubdtype(array.dtype, np.floating):
            raise InvalidDataError(f"its {name} does not hold numbers")
        expected = [
            lengths.setdefault(axis, max(length, 1)) if isinstance(axis, str) else axis
            for axis, length in zip(shape, array.shape, strict=False)
        ]
        if array.ndim != len(shape) or list(array.shape) != expected:
            raise InvalidDataError(f"its {name} has the shape {array.shape}, and not {' x '.join(map(str, shape))}")
