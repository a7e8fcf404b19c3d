"""The actions of the Models menu."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtGui import QAction

from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, Quality, SamSize
from limbwise.app.window.features.library.dialog import ModelLibraryDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section

_QUALITIES = {
    Quality.DRAFT: "Track as a draft: quickest, with rougher masks",
    Quality.FAST: "Track fast, on a crop round each person",
    Quality.BEST: "Track best, on whole frames (slow without a GPU)",
}
_DEVICES = {
    ComputeDevice.AUTO: "Run on a GPU if there is one",
    ComputeDevice.CPU: "Run on the processor",
    ComputeDevice.CUDA: "Run on an NVIDIA GPU (CUDA)",
    ComputeDevice.MPS: "Run on an Apple GPU (MPS)",
}


def add_library_actions(app: AppContext, dialog: ModelLibraryDialog) -> None:
    inference = app.inference

    def add_option(name: str, text: str, change: Callable[[ModelSettings], ModelSettings]) -> QAction:
        """An option is checked when choosing it would change nothing."""
        return app.actions.add(
            name,
            text,
            lambda: inference.use_settings(change(inference.settings)),
            checked=lambda: change(inference.settings) == inference.settings,
        )

    def share_project_model() -> None:
        dialog.bring_up()
        dialog.add_model(inference.settings.keypoints)

    def add_quality(quality: Quality) -> QAction:
        return add_option(quality, _QUALITIES[quality], lambda settings: replace(settings, quality=quality))

    def add_sam_size(size: SamSize) -> QAction:
        return add_option(size, f"Masks by SAM 2.1 {size}", lambda settings: replace(settings, sam=size))

    def add_device(device: ComputeDevice) -> QAction:
        return add_option(device, _DEVICES[device], lambda settings: replace(settings, device=device))

    app.menus.add(
        Section.MODELS,
        app.actions.add("models", "Keypoint models…", dialog.bring_up),
        SEPARATOR,
        *map(add_quality, _QUALITIES),
        SEPARATOR,
        *map(add_sam_size, SamSize),
        SEPARATOR,
        *map(add_device, _DEVICES),
    )
    share = app.actions.add(
        "share_model",
        "Offer the project's model to other projects",
        share_project_model,
        enabled=lambda: inference.settings.keypoints != inference.default_keypoint_model,
    )
    app.menus.add(Section.SHARE_MODEL, share)
