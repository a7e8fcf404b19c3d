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
from tests.analysis.test_attention import untrained
from tests.support.helpers import WALKER, run_cli
from tests.support.window_user import LEFT, Key


@pytest.mark.parametrize("area", [None, QRectF(40, 30, 60, 50)])
def test_a_turned_map_is_drawn_in_the_right_place_at_any_zoom(qapp, area):
    viewport, colours, turned = Viewport(), np.zeros((9, 5, 3), np.uint8), np.array([[6.0, 8, 10], [-8, 6, 50]])
    viewport.widget, viewport.frame, colours[4, 3] = QRectF(0, 0, 400, 300).size(), QRectF(-0.5, -0.5, 160, 120), 255
    if area:
        viewport.look_at(area)
    image = QImage(400, 300, QImage.Format.Format_RGB32)
    image.fill(0)
    with QPainter(image) as painter:
        HeatmapOverlay(colours, turned, {}, []).draw(painter, viewport)
    light = np.frombuffer(image.constBits(), np.uint8).reshape(300, 400, 4)[..., 0].astype(float)
    y, x = np.average(np.indices(light.shape).reshape(2, -1), 1, light.ravel()) + 0.5
    assert viewport.to_frame(QPointF(x, y)) == pytest.approx(apply_affine(np.array([3, 4]), turned), abs=0.3)


@pytest.mark.models
def test_attention_follows_the_point_and_the_frame_and_goes_to_print(user, sample, tmp_path, monkeypatch):
    def pick(name, text):
        box = panel.boxes[name]
        user.wait(lambda: box.findText(text) >= 0)
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())
        user.qtbot.wait(20)

    def view(title):
        panel.tabs.setCurrentWidget(panel.views[title])
        user.qtbot.wait(50)
        return panel.views[title]

    def hover(plot, row, column):
        plot.scene().sigMouseMoved.emit(plot.getViewBox().mapViewToScene(QPointF(column + 0.5, row + 0.5)))

    person = ["--box", ",".join(map(str, WALKER)), "--at", 107, "--limb", "left-leg=below", "--frames", "106:109"]
    options = [
        "--prosthesis",
        "left-leg=985,845,1048,925",
        "--project",
        tmp_path / "walk",
        "--out",
        tmp_path / "a.json",
    ]
    assert run_cli("annotate", sample.path, *person, *options) == 0
    user_models.library_folder().mkdir(parents=True)
    untrained(user_models.library_folder() / "small", "T")
    user.drop(tmp_path / "walk")
    user.scrub(107)
    user.run("Show attention")
    looking, panel, scene = (
        user.app.feature(AttentionFeature).controller,
        user.app.feature(AttentionFeature).page.panel,
        user.app.canvas.renderer,
    )
    user.wait(lambda: scene.heatmap)
    answer, knee = looking.answer, scene.heatmap.colours
    assert looking.remark == "starter proposed this pose."
    user.click(user.app.selection.pose.placed["right_ankle"])
    pick("layer", "Layer 1")
    pick("head", "Rollout")
    assert (looking.keypoint, panel.boxes["keypoint"].currentText(), looking.answer) == (
        "right_ankle",
        "Right ankle",
        answer,
    )
    assert not np.array_equal(scene.heatmap.colours, knee)
    sheet = view("Layers").sheets[0]
    user.qtbot.mouseClick(
        sheet.viewport(),
        LEFT,
        pos=sheet.mapFromScene(
            sheet.getViewBox().mapViewToScene(QPointF(*np.subtract(sheet.image.image.shape[1::-1], 20)))
        ),
    )
    assert scene.heatmap.colours.shape[:2] == answer.attentions[0].heatmaps.shape[1:]
    pick("layer", "Layer 3")
    user.key(Key.Key_Right)
    user.wait(lambda: looking.answer is not answer and scene.heatmap)

    hover((matrices := view("Keypoints")).plots[0], 13, 23)
    assert list(scene.heatmap.points) == ["left_knee", "below_left_knee_end"]
    assert f"{looking.attentions[0].matrix(3, 'rollout')[13, 23]:.2%}" in matrices.value.text()
    hover(view("Tokens").plots[0], 0, 25 + 12)
    assert scene.heatmap.patches[0] == pytest.approx(
        looking.attentions[0].corners(*divmod(12, looking.attentions[0].grid[1]))
    )
    pick("head", "Head 2")
    rotations = view("K-RoPE")
    assert rotations.angles.image.image.shape[:2] == (25, 16)
    for page in (1, 2):
        rotations.page.setCurrentIndex(page)
    assert len(rotations.small[3].listDataItems()[0].getData()[1]) == 3
    clip = view("Clip")
    user.qtbot.mouseClick(clip.measure, LEFT)
    user.wait(lambda: clip.key.text())
    curves = looking.shares[1].curves("right_ankle")
    assert curves["On the person"] + curves["On the background"] == pytest.approx([1] * 3)
    assert {"On the prosthesis", "Near left device ankle", "Near left end below knee"} < curves.keys()

    pick("rival", "Beside small")
    user.wait(lambda: len(looking.attentions) == 2)
    assert (
        [sheet.isVisible() for sheet in view("Layers").sheets]
        == [plot.isVisible() for plot in view("Keypoints").plots]
        == [True, True]
    )

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "figure"), "SVG (*.svg)"))
    user.press("figure")
    dialog = user.dialog()
    user.wait(dialog.save.isEnabled)
    assert dialog.preview.pixmap().width() > 600
    user.qtbot.mouseClick(dialog.arrays, LEFT, pos=QPoint(8, 8))
    user.qtbot.mouseClick(dialog.save, LEFT)
    user.wait_for_jobs()
    assert all(
        words in (tmp_path / "figure.svg").read_text(encoding="utf-8") for words in ("Right ankle", "small", "head 2")
    )
    assert (tmp_path / "figure.npz").exists()
    user.app.sidebar.setCurrentIndex(0)
    assert scene.heatmap is None
