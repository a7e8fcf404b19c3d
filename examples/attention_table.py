"""Write a CSV of where each keypoint is in a picture, and where its attention in the last layer is strongest."""

import argparse
import csv
from pathlib import Path

import numpy as np

from limbwise import attention

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture")
parser.add_argument("out", type=Path, help="a .csv")
parser.add_argument("--box", type=float, nargs=4, metavar=("LEFT", "TOP", "RIGHT", "BOTTOM"))
parser.add_argument("--model", default="starter")
arguments = parser.parse_args()

result = attention.Model(arguments.model).attention(arguments.picture, box=arguments.box)

with arguments.out.open("w", newline="", encoding="utf-8") as file:
    table = csv.writer(file)
    table.writerow(["keypoint", "x", "y", "peak_x", "peak_y", "fraction_on_patches"])
    for name, position in zip(result.keypoints, result.places, strict=True):
        # Rows x columns of patches. The rest of the keypoint's attention is on the keypoint tokens.
        patches = result.patches(name, layer=None, head="mean")
        row, column = np.unravel_index(patches.argmax(), patches.shape)
        peak = result.patch_to_picture @ np.array([column, row, 1])
        table.writerow([name, *(f"{value:.1f}" for value in (*position, *peak)), f"{patches.sum():.3f}"])
