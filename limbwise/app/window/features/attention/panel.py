"""The Attention tab: what is chosen, and the views of it."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QTabWidget

from limbwise.analysis.attention.selection import MEAN, ROLLOUT
from limbwise.app.library import project_models, user_models
from limbwise.app.window.features.attention.actions import AttentionActions
from limbwise.app.window.features.attention.clip_view import ClipView
from limbwise.app.window.features.attention.controller import OUTPUT, AttentionController
from limbwise.app.window.features.attention.layers_view import LayersView
from limbwise.app.window.features.attention.lifter_view import LifterView
from limbwise.app.window.features.attention.matrix_view import MatrixView
from limbwise.app.window.features.attention.position_encoding_view import PositionEncodingView
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import ElidedLabel, Panel
from limbwise.app.window.widgets.layout import column, row
from limbwise.core.model_header import STARTER
from limbwise.core.skeleton import NAMES, display_name


class AttentionPanel(Panel):
    def __init__(self, app: AppContext, looking: AttentionController, actions: AttentionActions) -> None:
        super().__init__("side")
        self._app, self._looking = app, looking
        self.boxes = {name: QComboBox(maxVisibleItems=26) for name in ("keypoint", "layer", "head", "rival")}
        for name, box in self.boxes.items():
            box.setAccessibleName({"rival": "Model to compare with"}.get(name, name.capitalize()))
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.setMinimumWidth(60)
            box.activated.connect(lambda _, name=name, box=box: looking.choose(**{name: box.currentData()}))
        self.views: dict[str, LayersView | MatrixView | PositionEncodingView | ClipView | LifterView] = {
            "Layers": LayersView(looking),
            "Keypoints": MatrixView(looking, is_whole=False),
            "Tokens": MatrixView(looking, is_whole=True),
            "K-RoPE": PositionEncodingView(looking),
            "Clip": ClipView(app, looking),
            "3D": LifterView(app),
        }
        self.tabs, self.remark = QTabWidget(documentMode=True), ElidedLabel("muted")
        self.tabs.tabBar().setAccessibleName("View of attention")
        for title, view in self.views.items():
            self.tabs.addTab(view, title)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._show)
        for signal in (looking.read, looking.chosen, self.tabs.currentChanged):
            signal.connect(lambda *_: self._soon.start())
        *chosen, rival = self.boxes.values()
        comparing = row(rival, ActionButton(actions.export_figure), gap=4)
        comparing.setStretchFactor(rival, 1)
        self.setLayout(column(row(*chosen, gap=4), comparing, self.tabs, self.remark, margin=8, gap=4))

    def showEvent(self, event: QShowEvent) -> None:
        project = self._app.state.project
        models = {one.name: str(one.folder) for one in user_models.list_models()}
        models |= {one.name: str(one.folder) for one in (project_models.list_models(project.folder) if project else ())}
        rivals = {f"Beside {name}": STARTER if name == STARTER else folder for name, folder in models.items()}
        self._offer("rival", {"Compare with no other model": None, **rivals})
        self._soon.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._soon.start()

    def _show(self) -> None:
        looking, attentions = self._looking, self._looking.attentions
        layers, heads = (max((getattr(one, what) for one in attentions), default=0) for what in ("layers", "heads"))
        self._offer(
            "keypoint", {display_name(name): name for name in (attentions[0].keypoints if attentions else NAMES)}
        )
        self._offer("layer", {f"Layer {n}": n for n in range(1, layers + 1)} | {"Output": OUTPUT}, layers)
        self._offer("head", {"Mean of heads": MEAN, "Rollout": ROLLOUT} | {f"Head {n}": n for n in range(1, heads + 1)})
        self.boxes["rival"].setCurrentIndex(max(self.boxes["rival"].findData(looking.rival), 0))
        self.boxes["head"].setEnabled(bool(heads))
        self.remark.show_text(looking.remark)
        self.views[self.tabs.tabText(self.tabs.currentIndex())].show_choice()

    def _offer(self, name: str, options: Mapping[str, object], otherwise: object = None) -> None:
        box, values = self.boxes[name], list(options.values())
        if list(options) != [box.itemText(index) for index in range(box.count())]:
            box.clear()
            for text, value in options.items():
                box.addItem(text, value)
        chosen = getattr(self._looking, name)
        box.setCurrentIndex(next((values.index(one) for one in (chosen, otherwise) if one in values), 0))
