"""Track one person in a clip, print their cadence, and plot their ankles and the angles of their knees."""

import argparse

from matplotlib.figure import Figure

from limbwise import api

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("video")
parser.add_argument("project", help="a folder to keep the poses in, which the window can open")
parser.add_argument("out", help="a .png, .pdf or .svg")
parser.add_argument("--frames", type=int, nargs=2, metavar=("FIRST", "STOP"))
parser.add_argument("--box", type=float, nargs=4, metavar=("LEFT", "TOP", "RIGHT", "BOTTOM"), help="in the first frame")
arguments = parser.parse_args()

frames = range(*arguments.frames) if arguments.frames else None
project = api.track_video(arguments.video, arguments.project, frames=frames, box=arguments.box)

# Of everyone who was tracked, take the person whose ankles travel furthest.
ankles = project.poses(frames=frames).position.sel(space="x", keypoint=["left_ankle", "right_ankle"])
travel = (ankles.max("time") - ankles.min("time")).mean("keypoint")
person = travel.idxmax().item()
gait = project.gait(person, frames=frames)
cadence = gait.measures["cadence"]
print(f"{person}: {cadence:.0f} steps a minute" if cadence else f"{person}: too few steps for a cadence")
for warning in gait.measures["warnings"]:
    print(warning)

figure = Figure(figsize=(7, 5), layout="constrained")
above, below = figure.subplots(2, sharex=True)
for side in ("left", "right"):
    ankle = ankles.sel(individual=person, keypoint=f"{side}_ankle")
    above.plot(ankle.time, ankle, label=side.capitalize())
    if (knee := f"{side}_knee_2d") in gait.angles:
        below.plot(gait.angles[knee])
above.set(title=person, ylabel="Ankle, from the left edge (pixels)")
above.legend()
below.set(xlabel="Time (s)", ylabel="Knee flexion (°)")
figure.savefig(arguments.out)
