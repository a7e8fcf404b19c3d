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

from benchmarks.keypoint_scoring import build_truth
from benchmarks.measuring import show
from limbwise.analysis.scoring.coco_ap import keypoint_ap
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.evaluation.predict import predict
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.app.jobs.training.dataset import read_training_set
from limbwise.app.jobs.training.plan import TrainRequest
from limbwise.app.jobs.training.train import train
from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.examples import Example
from limbwise.core.skeleton import INDEX, Limb
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.store.project import Project
from limbwise.video.source import MultiVideoReader, VideoSource, open_source

END = "below_left_knee_end"
WALKER = (908, 520, 1046, 934)
_STRETCH = 10


def tracked(source: VideoSource, box: Box, at: int, folder: Path, toolbox: ModelCache) -> list[int]:
    """Track one person, once, and return the frames that they are wholly in."""
    if not (out := folder.with_suffix(".json")).exists():
        folder.parent.mkdir(exist_ok=True)
        run_job(
            annotate(AnnotationPlan(source, range(len(source.index)), at, box=box), folder, out, "benchmark", toolbox)
        )
    with Project(folder) as project:
        boxes = {frame: project.poses.in_frame(1, frame)[0].box for frame in range(len(source.index))}
    return [frame for frame, one in boxes.items() if one and one[0] > 2 and one[2] < source.index.size(frame)[0] - 2]


def corrected(tracks: Path, folder: Path, frames: Sequence[int], hips: Sequence[str]) -> Path:
    """Copy the project, and in these frames accept the poses with the hips and a limb's end put by rule."""
    with Project(shutil.copytree(tracks, folder), writable=True) as project, project.transaction():
        poses, labels = [project.poses.in_frame(1, frame)[0] for frame in frames], project.labelling("rule")
        project.people.set_anatomy(poses[0].track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "rule")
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


def errors(model: str, examples: Sequence[Example], hips: Sequence[str], toolbox: ModelCache) -> list[float]:
    """Return the mean error of the hips, the end and the other points, in percent of the person's height."""
    estimator, found = run_job(toolbox.estimator(model)), []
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


def main(data: Path, plot: Path | None = None, device: ComputeDevice = ComputeDevice.AUTO) -> None:
    toolbox, val, rows, curve = ModelCache(device), data / "pose" / "coco-val.zip", [], []
    lab = run_job(open_source(data / "videos" / "pose2sim_multi_cam01.mp4"))
    walker, both = (run_job(open_sample()), WALKER, 107), ["left_hip", "right_hip"]
    for title, (source, box, at), hips, runs in (
        ("Walking", walker, both[:1], [(0, None), (10, None), (25, None), (50, None), (100, None), (50, "head")]),
        ("Laboratory", (lab, (431, 825, 1024, 1759), 50), both, [(0, None), (50, None)]),
    ):
        frames = tracked(source, box, at, tracks := Path("build", f"fine-tuning-{title.lower()}"), toolbox)
        others = [frame for n, frame in enumerate(frames) if n // _STRETCH % 3 == 1]
        pool = [frame for frame in frames if frame not in others]
        with tempfile.TemporaryDirectory() as scratch, closing(MultiVideoReader()) as pictures:
            truth = read_training_set(corrected(tracks, Path(scratch, "truth"), others, hips), pictures).examples
            for count, reach in runs:
                model, start = "starter", time.monotonic()
                if count:
                    chosen = [pool[n * len(pool) // count] for n in range(count)]
                    assert len(set(chosen)) == count
                    labels = corrected(tracks, Path(scratch, f"{count}-{reach}"), chosen, hips)
                    run_job(
                        train(TrainRequest([labels], labels / "model", model, minutes=5, reach=reach), toolbox.device)
                    )
                    model = str(labels / "model")
                minutes, found = (time.monotonic() - start) / 60, errors(model, truth, hips, toolbox)
                ap = keypoint_ap(build_truth(val), run_job(predict(read_dataset(val), model, toolbox)))["ap"]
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
