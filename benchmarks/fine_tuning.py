"""What a few corrected poses teach, and what they cost on other people: python -m benchmarks.fine_tuning DATA"""

import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import typer
from matplotlib.figure import Figure

from benchmarks.common import show
from benchmarks.scoring import truth_of
from limbwise.analysis.scoring.coco_ap import keypoint_ap
from limbwise.annotation.anatomy import Anatomy, Level
from limbwise.annotation.examples import Example
from limbwise.annotation.formats.coco_dataset import read_dataset
from limbwise.annotation.skeleton import INDEX, Limb
from limbwise.annotation.store.project import Project
from limbwise.annotation.video.source import Pictures, Source, open_source
from limbwise.app.cli.terminal import run
from limbwise.app.jobs.annotate import Plan, annotate
from limbwise.app.jobs.messages import Device
from limbwise.app.jobs.predict import predict
from limbwise.app.jobs.sample import open_sample
from limbwise.app.jobs.toolbox import Toolbox
from limbwise.app.jobs.train import train
from limbwise.app.jobs.train_plan import Train
from limbwise.app.jobs.training_data import read_training_set
from limbwise.arrays import Box
from limbwise.models.keypoints.estimator import BoxedPerson

END = "below_left_knee_end"
WALKER = (908, 520, 1046, 934)
_STRETCH = 10


def tracked(source: Source, box: Box, at: int, folder: Path, toolbox: Toolbox) -> list[int]:
    """Track one person, once, and return the frames that they are wholly in."""
    if not (out := folder.with_suffix(".json")).exists():
        folder.parent.mkdir(exist_ok=True)
        run(annotate(Plan(source, range(len(source.index)), at, box=box), folder, out, "benchmark", toolbox))
    with Project(folder) as project:
        boxes = {frame: project.poses.at(1, frame)[0].box for frame in range(len(source.index))}
    return [frame for frame, one in boxes.items() if one and one[0] > 2 and one[2] < source.index.size(frame)[0] - 2]


def corrected(tracks: Path, folder: Path, frames: Sequence[int], hips: Sequence[str]) -> Path:
    """Copy the project, and in these frames accept the poses with the hips and a limb's end put by rule."""
    with Project(shutil.copytree(tracks, folder), writable=True) as project, project.transaction():
        poses, labels = [project.poses.at(1, frame)[0] for frame in frames], project.labelling("rule")
        project.people.set_anatomy(poses[0].track, Anatomy.of([(Limb.LEFT_LEG, Level.BELOW)]), "rule")
        track = project.people.track(poses[0].track.id)
        for pose in poses:
            (_, top, _, bottom), at = (
                pose.box or (0, 0, 0, 0),
                {name: np.array(p.place) for name, p in pose.points.items()},
            )
            moved = {hip: at[hip] - (0, 0.05 * (bottom - top)) for hip in hips}
            labels.accept(track, pose.frame)
            for name, (x, y) in (moved | {END: at["left_knee"] + 0.6 * (at["left_ankle"] - at["left_knee"])}).items():
                labels.place_point(track, pose.frame, name, (float(x), float(y)))
    return folder


def errors(model: str, examples: Sequence[Example], hips: Sequence[str], toolbox: Toolbox) -> list[float]:
    """Return the mean error of the hips, the end and the other points, in percent of the person's height."""
    estimator, found = run(toolbox.estimator(model)), []
    for one in examples:
        pose = estimator.estimate([BoxedPerson(one.picture(), one.box)])[0]
        distances = np.linalg.norm(np.array([pose[name].place for name in INDEX]) - one.points, axis=1)
        found.append(np.where(one.placed, 100 * distances / (one.box[3] - one.box[1]), np.nan))
    moved = [INDEX[hip] for hip in hips]
    rest = [row for row in range(17) if row not in moved]
    return [float(np.nanmean(np.array(found)[:, rows])) for rows in (moved, [INDEX[END]], rest)]


def draw(curve: Sequence[Sequence[float]], out: Path) -> None:
    poses, hip, end, _, ap = np.array(curve).T
    figure = Figure(figsize=(7, 2.9), dpi=130, layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(poses, end, "s-", color="#7b3fbf", label="Limb end")
    left.plot(poses, hip, "o-", color="#0072b2", label="Hip")
    left.set(ylabel="Error (% of height)", ylim=(0, None))
    left.legend(frameon=False)
    right.plot(poses, ap, "o-", color="0.25")
    right.set(ylabel="AP on other people", ylim=(ap[0] - 5, ap[0] + 2))
    for axes in (left, right):
        axes.set(xlabel="Corrected poses", xticks=poses)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(out)


def main(data: Path, plot: Path | None = None, device: Device = Device.AUTO) -> None:
    toolbox, val, rows, curve = Toolbox(device), data / "pose" / "coco-val.zip", [], []
    lab = run(open_source(data / "videos" / "pose2sim_multi_cam01.mp4"))
    walker, both = (run(open_sample()), WALKER, 107), ["left_hip", "right_hip"]
    for title, (source, box, at), hips, runs in (
        ("Walking", walker, both[:1], [(0, None), (10, None), (25, None), (50, None), (100, None), (50, "head")]),
        ("Laboratory", (lab, (431, 825, 1024, 1759), 50), both, [(0, None), (50, None)]),
    ):
        frames = tracked(source, box, at, tracks := Path("build", f"fine-tuning-{title.lower()}"), toolbox)
        others = [frame for n, frame in enumerate(frames) if n // _STRETCH % 3 == 1]
        pool = [frame for frame in frames if frame not in others]
        with tempfile.TemporaryDirectory() as scratch, closing(Pictures()) as pictures:
            truth = read_training_set(corrected(tracks, Path(scratch, "truth"), others, hips), pictures).examples
            for count, reach in runs:
                model, start = "starter", time.monotonic()
                if count:
                    chosen = [pool[n * len(pool) // count] for n in range(count)]
                    assert len(set(chosen)) == count
                    labels = corrected(tracks, Path(scratch, f"{count}-{reach}"), chosen, hips)
                    run(train(Train([labels], labels / "model", model, minutes=5, reach=reach), toolbox.device))
                    model = str(labels / "model")
                minutes, found = (time.monotonic() - start) / 60, errors(model, truth, hips, toolbox)
                ap = keypoint_ap(truth_of(val), run(predict(read_dataset(val), model, toolbox)))["ap"]
                curve += [[count, *found, ap]] * (title == "Walking" and not reach)
                name = f"{count}{', the whole head' * bool(reach)}"
                rows.append(
                    [
                        f"{title} ({len(truth)} frames)",
                        name,
                        f"{minutes:.1f}",
                        *(f"{x:.2f}" for x in found),
                        f"{ap:.1f}",
                    ]
                )
    show("Error on other frames, in % of height", ["Clip", "Poses", "Minutes", "Hip", "End", "Others", "AP"], rows)
    if plot:
        draw(curve, plot)


if __name__ == "__main__":
    typer.run(main)
