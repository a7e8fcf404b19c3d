"""How quickly the Attention tab switches: python -m benchmarks.attention_tab

Each time is from the choice until the window has been drawn again, off screen at 1366 x 768. The paper's variants
have random weights, which cost the same.
"""

import itertools
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import typer

from benchmarks.fine_tuning import WALKER, corrected, tracked
from benchmarks.measuring import show
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.window.features.attention.feature import AttentionFeature
from limbwise.core.model_header import FILE_NAME
from limbwise.core.skeleton import COCO_NAMES
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.weights import KeypointModel
from tests.support.window_driver import WindowDriver


def main() -> None:
    tracked(run_job(open_sample()), WALKER, 107, tracks := Path("build", "fine-tuning-walking"), ModelCache())
    with tempfile.TemporaryDirectory() as scratch:
        driver, rows = WindowDriver(corrected(tracks, Path(scratch, "project"), [107], []), Path(scratch)), []
        looking = driver.app.feature(AttentionFeature).controller
        driver.player.go(107)
        driver.app.actions["attention"].trigger()
        for variant in (None, "S-V1", "S-V2"):
            if variant:
                (folder := Path(scratch, variant)).mkdir()
                (folder / FILE_NAME).write_bytes(KeypointModel(run_job(registry.build(variant)), "").to_bytes())
                looking.choose(rival=str(folder))
            driver.rest(0.5)
            driver.settle()
            steps = []
            for _ in range(5):
                answer, start = looking.answer, time.perf_counter()
                driver.player.step(1)
                driver.wait(partial(lambda old: looking.answer is not old, answer))
                steps.append(1000 * (time.perf_counter() - start))
            choices = itertools.product(COCO_NAMES[11:15], (1, 3), (2, "mean", "rollout"))
            times = [driver.timed(partial(looking.choose, keypoint=k, layer=n, head=h)) for k, n, h in choices]
            switch, step = float(np.percentile(times, 95)), float(np.median(steps))
            rows.append(
                [
                    f"Starter beside {variant}" if variant else "Starter",
                    f"{step:.0f}",
                    f"{switch:.0f}",
                    f"{switch / step:.2f}",
                ]
            )
        driver.window.close()
    show("Milliseconds", ["Models", "A new frame, median", "A switch, 95th percentile", "Ratio"], rows)


if __name__ == "__main__":
    typer.run(main)
