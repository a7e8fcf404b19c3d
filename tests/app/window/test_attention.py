"""The Attention tab, with the real starter on the sample clip."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QFileDialog

from limbwise.analysis.attention.maps import apply_affine
from limbwise.app.library import user_models
from limbwise.app.window.canvas.heatmap import HeatmapOverlay
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.features.attention.feature import AttentionFeature
from tests.support.helpers import WALKER, run_cli
from tests.support.untrained_models import save_untrained_model
from tests.support.window_user import LEFT, Key


@pytest.mark.parametrize("area", [None, QRectF(40, 30, 60, 50)])
def test_a_turned_map_is_drawn_in_the_right_place_at_any_zoom(qapp, area):
    viewport = Viewport()
    viewport.widget = QRectF(0, 0, 400, 300).size()
    viewport.frame = QRectF(-0.5, -0.5, 160, 120)
    if area:
        viewport.look_at(area)
    colours = np.zeros((9, 5, 3), np.uint8)
    colours[4, 3] = 255
    to_picture = np.array([[6.0, 8, 10], [-8, 6, 50]])

    image = QImage(400, 300, QImage.Format.Format_RGB32)
    image.fill(0)
    with QPainter(image) as painter:
        HeatmapOverlay(colours, to_picture, {}, []).draw(painter, viewport)

    brightness = np.frombuffer(image.constBits(), np.uint8).reshape(300, 400, 4)[..., 0].astype(float)
    y, x = np.average(np.indices(brightness.shape).reshape(2, -1), 1, brightness.ravel()) + 0.5
    assert viewport.to_frame(QPointF(x, y)) == pytest.approx(apply_affine(np.array([3, 4]), to_picture), abs=0.3)


class AttentionTab:
    """Works the open Attention tab."""

    def __init__(self, user):
        self.user = user
        self.controller = user.app.feature(AttentionFeature).controller
        self.panel = user.app.feature(AttentionFeature).page.panel

    @property
    def heatmap(self):
        return self.user.app.canvas.renderer.heatmap

    def pick(self, box, text):
        self.user.wait(lambda: box.findText(text) >= 0)
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())
        self.user.qtbot.wait(20)

    def open_view(self, title):
        self.panel.tabs.setCurrentWidget(self.panel.views[title])
        self.user.qtbot.wait(50)
        return self.panel.views[title]


def hover(plot, row, column):
    plot.scene().sigMouseMoved.emit(plot.getViewBox().mapViewToScene(QPointF(column + 0.5, row + 0.5)))


@pytest.fixture
def tab(user, sample, tmp_path):
    """The tab on the sample's walker, whose left foot stands in for a prosthesis. The library has a second model."""
    person = ["--box", ",".join(map(str, WALKER)), "--at", 107, "--frames", "106:109"]
    anatomy = ["--limb", "left-leg=below", "--prosthesis", "left-leg=985,845,1048,925"]
    outputs = ["--project", tmp_path / "walk", "--out", tmp_path / "a.json"]
    assert run_cli("annotate", sample.path, *person, *anatomy, *outputs) == 0
    user_models.library_folder().mkdir(parents=True)
    save_untrained_model(user_models.library_folder() / "small", "T")
    user.drop(tmp_path / "walk")
    user.scrub(107)
    user.run("Show attention")
    tab = AttentionTab(user)
    user.wait(lambda: tab.heatmap)
    return tab


@pytest.mark.models
def test_attention_is_explored_compared_and_saved_for_print(tab, tmp_path, monkeypatch):
    """One walk through the tab, since each new window would load the models again."""
    assert tab.controller.remark == "This pose was proposed by starter."
    check_the_map_follows_the_choice_without_reading_again(tab)
    check_the_map_follows_the_frame(tab)
    check_hovering_marks_tokens_on_the_canvas(tab)
    check_the_position_encodings(tab)
    check_attention_by_region(tab)
    check_a_second_model_is_shown_beside_the_first(tab)
    check_the_figure_has_the_same_choices(tab, tmp_path, monkeypatch)
    tab.user.press("label_workspace")
    assert tab.heatmap is None


def check_the_map_follows_the_choice_without_reading_again(tab):
    answer = tab.controller.answer
    knee_colours = tab.heatmap.colours
    tab.user.click(tab.user.pose.placed["right_ankle"])
    tab.pick(tab.panel.layer, "Layer 1")
    tab.pick(tab.panel.head, "Rollout")
    assert tab.controller.keypoint == "right_ankle"
    assert tab.panel.keypoint.currentText() == "Right ankle"
    assert tab.controller.answer is answer
    assert not np.array_equal(tab.heatmap.colours, knee_colours)

    mosaic = tab.open_view("Layers").mosaics[0]
    height, width = mosaic.image.image.shape[:2]
    in_last_tile = mosaic.getViewBox().mapViewToScene(QPointF(width - 20, height - 20))
    tab.user.qtbot.mouseClick(mosaic.viewport(), LEFT, pos=mosaic.mapFromScene(in_last_tile))
    assert tab.heatmap.colours.shape[:2] == answer.attentions[0].heatmaps.shape[1:]


def check_the_map_follows_the_frame(tab):
    answer = tab.controller.answer
    tab.pick(tab.panel.layer, "Layer 3")
    tab.user.key(Key.Key_Right)
    tab.user.wait(lambda: tab.controller.answer is not answer and tab.heatmap)


def check_hovering_marks_tokens_on_the_canvas(tab):
    attention = tab.controller.attentions[0]
    view = tab.open_view("Keypoints")
    hover(view.plots[0], 13, 23)
    assert list(tab.heatmap.points) == ["left_knee", "below_left_knee_end"]
    assert f"{attention.matrix(3, 'rollout')[13, 23]:.2%}" in view.readout.text()
    patch = 12
    hover(tab.open_view("Tokens").plots[0], 0, 41 + patch)
    assert tab.heatmap.patches[0] == pytest.approx(attention.corners(*divmod(patch, attention.grid[1])))


def check_the_position_encodings(tab):
    tab.pick(tab.panel.head, "Head 2")
    view = tab.open_view("K-RoPE")
    assert view.angles.cells.image.image.shape[:2] == (41, 16)
    view.page.setCurrentText("Alignment")
    assert view.alignment.cells.image.image.shape[:2] == (41, 41)
    view.page.setCurrentText("Body, layers and patches")
    _, weight_by_layer = view.overview.weights.listDataItems()[0].getData()
    assert len(weight_by_layer) == 3


def check_attention_by_region(tab):
    view = tab.open_view("Clip")
    tab.user.qtbot.mouseClick(view.measure, LEFT)
    tab.user.wait(view.legend.text)
    curves = tab.controller.regions.curves("right_ankle")
    assert curves["On the person"] + curves["On the background"] == pytest.approx([1] * 3)
    assert {"On the prosthesis", "Near left device ankle", "Near left end below knee"} < curves.keys()


def check_a_second_model_is_shown_beside_the_first(tab):
    tab.pick(tab.panel.comparison_model, "Beside small")
    tab.user.wait(lambda: len(tab.controller.attentions) == 2)
    assert [mosaic.isVisible() for mosaic in tab.open_view("Layers").mosaics] == [True, True]
    assert [plot.isVisible() for plot in tab.open_view("Keypoints").plots] == [True, True]


def check_the_figure_has_the_same_choices(tab, tmp_path, monkeypatch):
    user = tab.user
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "figure"), "SVG (*.svg)"))
    user.press("figure")
    dialog = user.dialog()
    user.wait(dialog.save.isEnabled)
    assert dialog.preview.pixmap().width() > 600
    user.qtbot.mouseClick(dialog.arrays, LEFT, pos=QPoint(8, 8))
    user.qtbot.mouseClick(dialog.save, LEFT)
    user.wait_for_jobs()
    figure = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    for words in ("Right ankle", "small", "head 2"):
        assert words in figure
    assert (tmp_path / "figure.npz").exists()
