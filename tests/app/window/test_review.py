"""Handing labels in, and reviewing them in the window."""

from limbwise.app.window.features.review.feature import ReviewFeature
from limbwise.app.window.state.selection import Tool
from limbwise.core.labels import BODY
from limbwise.store.tables.review import BatchStatus
from tests.support.window_user import SHIFT, Key


def test_a_batch_is_handed_in_corrected_and_sent_back(editor):
    editor.key(Key.Key_Return)
    editor.run("hand in")
    editor.run("your name")
    editor.dialog().fields["name"].setText("Reviewer B")
    editor.dialog().accept()
    editor.refocus()
    editor.run("review a batch")
    editor.choose("bframes")
    assert editor.app.feature(ReviewFeature).panel.isVisible()
    assert editor.selection.tool == Tool.MASK
    assert editor.selection.part == BODY
    editor.key(Key.Key_Y)
    name = editor.selection.point
    editor.key(Key.Key_Left, SHIFT)
    editor.key(Key.Key_R)
    editor.qtbot.keyClicks(editor.window.focusWidget(), "Too far right")
    editor.key(Key.Key_Return)
    assert editor.app.feature(ReviewFeature).controller.batch.status == BatchStatus.SENT_BACK
    assert editor.pose.points[name].source.provenance.annotator == "Reviewer B"
    editor.press("agreement")
    assert editor.dialog().annotators.topLevelItem(0).text(1).startswith("0% of 1")
