"""Masks as COCO's run lengths. Damaged ones are in test_fuzz.py."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from limbwise.core.mask import Mask
from limbwise.io.formats.coco import rle


@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 70), st.sampled_from([0, 0.02, 0.5, 1]))
def test_run_lengths_agree_with_pycocotools(seed, width, height, fraction):
    bitmap = np.random.default_rng(seed).random((height, width)) < fraction
    bitmap[:, : seed % width] = False
    theirs = coco_mask.encode(np.asfortranarray(bitmap, np.uint8))
    ours = rle.encode_mask(Mask.from_bitmap(bitmap), (width, height))
    assert ours == theirs | {"counts": theirs["counts"].decode()}
    assert rle.decode_mask(ours, (width, height)) == Mask.from_bitmap(bitmap)
    assert rle.encode_mask(Mask.from_bitmap(np.pad(bitmap, (0, 3), constant_values=True)), (width, height)) == ours
