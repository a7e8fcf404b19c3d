"""Draw a model's keypoint rotations (K-RoPE), and print how well each left keypoint stays aligned with the right."""

import argparse

from limbwise import attention

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", help="a .pdf, .svg or .png")
parser.add_argument("--model", default="starter")
arguments = parser.parse_args()

positions = attention.Model(arguments.model).positions()
attention.save(attention.figure("krope", positions), arguments.out)

# Keypoints x keypoints, in the last layer. It is 1 where the rotation leaves two keypoints' attention unchanged.
alignment = positions.alignment(layer=None, head="mean")
for row, name in enumerate(positions.keypoints):
    if "left" in name:
        column = positions.keypoints.index(name.replace("left", "right"))
        print(f"{name:<24}{alignment[row, column]:6.2f}")
