"""The Attention tab: the choice of keypoint, layer, head and models, above a tab for each view."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QTabWidget

from limbwise.analysis.attention.selection import MEAN, ROLLOUT
from limbwise.app.library import project_models, user_models
from limbwise.app.window.features.attention.actions import AttentionActions
from limbwise.app.window.features.attention.clip_view import ClipView
from limbwise.app.window.features.attention.controller import OUTPUT_LAYER, AttentionController
from limbwise.app.window.features.attention.layers_view import LayersView
from limbwise.app.window.features.attention.lifter_view import LifterView
from limbwise.app.window.features.attention.matrix_view import MatrixView
from limbwise.app.window.features.attention.position_encoding_view import PositionEncodingView
from limbwise.app.window.features.attention.view_parts import make_combo_box
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import ElidedLabel, Panel
from limbwise.app.window.widgets.layout import column, row
from limbwise.core.model_header import STARTER
from limbwise.core.skeleton import display_name

_View = LayersView | MatrixView | PositionEncodingView | ClipView | LifterView


class AttentionPanel(Panel):
    """Only the view on show is drawn, and only once however many changes come together."""

    def __init__(self, app: AppContext, controller: AttentionController, actions: AttentionActions) -> None:
        super().__init__("side")
        self._app = app
        self._controller = controller

        self.keypoint = _make_chooser("Keypoint", lambda name: controller.choose(keypoint=name))
        self.layer = _make_chooser("Layer", lambda layer: controller.choose(layer=layer))
        self.head = _make_chooser("Head", lambda head: controller.choose(head=head))
        self.comparison_model = _make_chooser("Model to compare with", controller.compare_with)
        self.views: dict[str, _View] = {
            "Layers": LayersView(controller),
            "Keypoints": MatrixView(controller, all_tokens=False),
            "Tokens": MatrixView(controller, all_tokens=True),
            "K-RoPE": PositionEncodingView(controller),
            "Clip": ClipView(app.player, controller),
            "3D": LifterView(app),
        }
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setAccessibleName("View of attention")
        for title, view in self.views.items():
            self.tabs.addTab(view, title)
        self.remark = ElidedLabel("muted")

        choices = row(self.keypoint, self.layer, self.head, gap=4)
        comparison = row(self.comparison_model, ActionButton(actions.export_figure), gap=4)
        comparison.setStretchFactor(self.comparison_model, 1)
        self.setLayout(column(choices, comparison, self.tabs, self.remark, margin=8, gap=4))

        self._refresh_timer = QTimer(self, singleShot=True, interval=0)
        self._refresh_timer.timeout.connect(self._refresh)
        for signal in (controller.answer_changed, controller.choice_changed, self.tabs.currentChanged):
            signal.connect(lambda *_: self._refresh_timer.start())

    def showEvent(self, event: QShowEvent) -> None:
        self._list_models()
        self._refresh_timer.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh_timer.start()

    def _list_models(self) -> None:
        folders = {model.name: model.folder for model in user_models.list_models()}
        if project := self._app.state.project:
            folders |= {model.name: model.folder for model in project_models.list_models(project.folder)}
        options: dict[str, str | None] = {"Compare with no other model": None}
        for name, folder in folders.items():
            options[f"Beside {name}"] = STARTER if name == STARTER else str(folder)
        _fill(self.comparison_model, options, self._controller.comparison_model)

    def _refresh(self) -> None:
        controller = self._controller
        layer_count = max((attention.layers for attention in controller.attentions), default=0)
        head_count = max((attention.heads for attention in controller.attentions), default=0)
        layers = {f"Layer {layer}": layer for layer in range(1, layer_count + 1)} | {"Output": OUTPUT_LAYER}
        heads = {"Mean of heads": MEAN, "Rollout": ROLLOUT} | {f"Head {n}": n for n in range(1, head_count + 1)}

        _fill(self.keypoint, {display_name(name): name for name in controller.keypoints}, controller.keypoint)
        _fill(self.layer, layers, controller.layer if controller.layer in layers.values() else layer_count)
        _fill(self.head, heads, controller.head)
        self.head.setEnabled(head_count > 0)
        self.comparison_model.setCurrentIndex(max(self.comparison_model.findData(controller.comparison_model), 0))
        self.remark.show_text(controller.remark)
        self.views[self.tabs.tabText(self.tabs.currentIndex())].refresh()


def _make_chooser(accessible_name: str, on_chosen: Callable[[Any], None]) -> QComboBox:
    box = make_combo_box(accessible_name)
    box.setMaxVisibleItems(26)
    box.setMinimumWidth(60)
    box.activated.connect(lambda _: on_chosen(box.currentData()))
    return box


def _fill(box: QComboBox, options: Mapping[str, object], chosen: object) -> None:
    """Offer these values by their texts, and show the chosen one, or else the first."""
    if list(options) != [box.itemText(index) for index in range(box.count())]:
        box.clear()
        for text, value in options.items():
            box.addItem(text, value)
    values = list(options.values())
    box.setCurrentIndex(values.index(chosen) if chosen in values else 0)
