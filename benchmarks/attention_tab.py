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

from benchmarks.measuring import print_table
from benchmarks.sample_walker import WALKER_FRAME, WALKER_PROJECT, copy_with_corrections, track_walker
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.window.features.attention.feature import AttentionFeature
from limbwise.core.model_header import FILE_NAME
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.weights import KeypointModel
from tests.support.window_driver import WindowDriver

_NEW_FRAMES = 5
_KEYPOINTS = ("left_hip", "right_hip", "left_knee", "right_knee")
_LAYERS = (1, 3)
_HEADS: tuple[int | str, ...] = (2, "mean", "rollout")


def save_untrained(variant: str, folder: Path) -> Path:
    folder.mkdir()
    (folder / FILE_NAME).write_bytes(KeypointModel(run_job(registry.build(variant)), "").to_bytes())
    return folder


def time_new_frame(driver: WindowDriver) -> float:
    """Return the milliseconds from stepping until the new frame's attention is shown."""
    controller = driver.app.feature(AttentionFeature).controller
    shown = controller.answer
    start = time.perf_counter()
    driver.player.step(1)
    driver.wait_until(lambda: controller.answer is not shown)
    return 1000 * (time.perf_counter() - start)


def measure_tab(driver: WindowDriver) -> list[str]:
    controller = driver.app.feature(AttentionFeature).controller
    driver.pause(0.5)
    driver.wait_until_idle()
    new_frame = np.median([time_new_frame(driver) for _ in range(_NEW_FRAMES)])
    switches = [
        driver.time_input(partial(controller.choose, keypoint=keypoint, layer=layer, head=head))
        for keypoint, layer, head in itertools.product(_KEYPOINTS, _LAYERS, _HEADS)
    ]
    switch = np.percentile(switches, 95)
    return [f"{new_frame:.0f}", f"{switch:.0f}", f"{switch / new_frame:.2f}"]


def main() -> None:
    track_walker(ModelCache())
    with tempfile.TemporaryDirectory() as scratch:
        project = copy_with_corrections(WALKER_PROJECT, Path(scratch, "project"), [WALKER_FRAME], hips=[])
        driver = WindowDriver(project, Path(scratch))
        driver.player.go(WALKER_FRAME)
        driver.trigger("attention")
        rows = [["Starter", *measure_tab(driver)]]
        for variant in ("S-V1", "S-V2"):
            model = save_untrained(variant, Path(scratch, variant))
            driver.app.feature(AttentionFeature).controller.compare_with(str(model))
            rows.append([f"Starter beside {variant}", *measure_tab(driver)])
        driver.window.close()
    print_table("Milliseconds", ["Models", "A new frame, median", "A switch, 95th percentile", "Ratio"], rows)


if __name__ == "__main__":
    typer.run(main)
