"""The Models, Learn and Attention menus."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from limbwise.app.jobs.messages import Device, Quality, SamSize
from limbwise.app.window.attention.looking import Looking
from limbwise.app.window.dialogs.figure import FigureDialog
from limbwise.app.window.dialogs.model_manager import ModelManager
from limbwise.app.window.learning import Learning
from limbwise.app.window.menus.entry import Entry, Menu
from limbwise.app.window.modelling import Modelling
from limbwise.app.window.panels.drawer import Drawer
from limbwise.app.window.scoring import Scoring
from limbwise.app.window.session import Session


def models_menu(modelling: Modelling, models: ModelManager) -> Menu:
    def option(field: str, value: Any, text: str) -> Entry:
        return Entry(
            value,
            text,
            lambda: modelling.choose(replace(modelling.choice, **{field: value})),
            checked=lambda: getattr(modelling.choice, field) is value,
        )

    return [
        Entry("models", "Keypoint models…", models.open_up),
        None,
        option("quality", Quality.DRAFT, "Track as a draft: quickest, with rougher masks"),
        option("quality", Quality.FAST, "Track fast, on a crop round each person"),
        option("quality", Quality.BEST, "Track best, on whole frames (slow without a GPU)"),
        None,
        *(option("sam", size, f"Masks by SAM 2.1 {size}") for size in SamSize),
        None,
        option("device", Device.AUTO, "Run on a GPU if there is one"),
        option("device", Device.CPU, "Run on the processor"),
        option("device", Device.CUDA, "Run on an NVIDIA GPU (CUDA)"),
        option("device", Device.MPS, "Run on an Apple GPU (MPS)"),
    ]


def learn_menu(
    session: Session, modelling: Modelling, models: ModelManager, learning: Learning, scoring: Scoring, drawer: Drawer
) -> Menu:
    def has_video() -> object:
        return session.video

    def can_score() -> object:
        return session.video and not scoring.link.jobs

    def train() -> None:
        drawer.open("Training")
        learning.start()

    def score() -> None:
        drawer.open("Scores")
        scoring.score_models()

    def score_results() -> None:
        drawer.open("Scores")
        scoring.ask_for_results()

    return [
        Entry(
            "training_panel",
            "Training panel",
            lambda: drawer.toggle("Training"),
            has_video,
            short="Learn",
            tip="Teach the model your corrections, and score it",
        ),
        Entry(
            "train", "Train on this project's labels", train, lambda: session.video and not learning.job, short="Train"
        ),
        Entry(
            "pause_training",
            "Pause training",
            learning.toggle_pause,
            lambda: learning.job,
            lambda: bool(learning.job and learning.job.paused),
            "Pause",
        ),
        Entry(
            "cancel_training",
            "Cancel training",
            learning.cancel,
            lambda: learning.job or learning.is_unfinished,
            short="Cancel",
        ),
        Entry(
            "share_model",
            "Offer the project's model to other projects",
            models.share,
            lambda: modelling.choice.keypoints != modelling.usual,
        ),
        None,
        Entry(
            "refresh",
            "Refresh proposals in this video",
            modelling.refresh,
            lambda: session.player.source,
            short="Refresh proposals",
            tip="Propose this video's keypoints afresh, with the model in use. No label changes",
        ),
        Entry("clear_proposals", "Clear proposals in this video", modelling.clear, has_video, tip="No label changes"),
        None,
        Entry("scores_panel", "Scores panel", lambda: drawer.toggle("Scores"), has_video),
        Entry("score", "Score the model on the labels", score, can_score, short="Score"),
        Entry("score_results", "Score a file of results…", score_results, can_score, short="Score a file…"),
        Entry("save_scores", "Save the scores…", scoring.ask_to_save, lambda: scoring.result, short="Save…"),
    ]


def attention_menu(
    window: QWidget, session: Session, modelling: Modelling, looking: Looking, toggle: Callable[[], None]
) -> Menu:
    def has_person() -> object:
        return session.pose and session.pose.box

    def step_layer(step: int) -> None:
        if layers := max((one.layers for one in looking.attentions), default=0):
            looking.choose(layer=((layers if looking.layer is None else looking.layer) + step) % (layers + 1))

    return [
        Entry("attention", "Show attention", toggle, lambda: session.video, lambda: looking.is_on),
        Entry("next_layer", "Next layer", lambda: step_layer(1), has_person),
        Entry("previous_layer", "Previous layer", lambda: step_layer(-1), has_person),
        None,
        Entry("figure", "Export figure…", lambda: FigureDialog(window, session, modelling, looking).open(), has_person),
    ]
