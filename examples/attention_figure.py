"""Draw where a keypoint model attends for the left knee and the nose, layer by layer."""

import argparse

from limbwise import attention

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture")
parser.add_argument("out", help="a .pdf, .svg or .png")
parser.add_argument("--box", type=float, nargs=4, metavar=("LEFT", "TOP", "RIGHT", "BOTTOM"))
parser.add_argument("--model", default="starter")
arguments = parser.parse_args()

model = attention.Model(arguments.model)
result = model.attention(arguments.picture, box=arguments.box)
figure = attention.figure("layers", result, keypoints=["left_knee", "nose"])
attention.save(figure, arguments.out)
