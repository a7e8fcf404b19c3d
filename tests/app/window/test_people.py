"""Names, anatomies, prostheses and track edits in the window, on made-up proposals."""

from dataclasses import replace

from PySide6.QtCore import QPoint

from limbwise.app.window.features.editing.feature import EditingFeature
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.state.selection import Tool
from limbwise.app.window.widgets import theme
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.store.db.history import Step
from limbwise.store.tables.proposals import Proposals
from tests.support.helpers import make_proposals
from tests.support.wearers import make_wearer, propose_poses
from tests.support.window_user import LEFT, Key


def test_a_joint_that_the_person_lacks_is_not_offered_drawn_or_clickable(editor):
    ankle = editor.pose.placed["left_ankle"]
    editor.click(ankle)
    assert editor.selection.point == "left_ankle"

    def blue_at_ankle():
        image = editor.app.canvas.grab().toImage()
        centre = editor.on_canvas(ankle)
        around = (image.pixelColor(centre + QPoint(x, 0)) for x in (-6, -5, -4, 4, 5, 6))
        return any(abs(colour.hue() - theme.LEFT.hue()) < 8 and colour.saturation() > 120 for colour in around)

    assert blue_at_ankle()
    editor.set_limb(Limb.LEFT_LEG, Level.ABOVE)
    assert not blue_at_ankle()
    editor.click(ankle)
    assert editor.selection.point != "left_ankle"
    names = editor.app.feature(EditingFeature).panel.keypoints.names
    assert "above_left_knee_end" in names
    assert "left_knee" not in names
    assert "left_ankle" not in names
    editor.set_limb(Limb.LEFT_LEG, Level.INTACT)
    assert editor.pose.placed["left_ankle"] == ankle


def test_typing_a_name_presses_no_shortcut(editor):
    field = editor.app.feature(PeopleFeature).panel.name
    editor.qtbot.mouseClick(field, LEFT)
    field.selectAll()
    editor.qtbot.keyClicks(field, "<b>A & team</b>")
    editor.key(Key.Key_Return)
    assert editor.pose.track.name == "<b>A & team</b>"
    assert editor.pose.has_proposals
    assert editor.selection.tool == Tool.POINTS
    assert editor.player.frame == 0


def test_a_prosthesis_can_be_put_on_part_way(editor):
    limbs = editor.app.feature(PeopleFeature).panel.limbs
    editor.set_limb(Limb.RIGHT_ARM, Level.BELOW)
    editor.scrub(60)
    limbs.from_here.setChecked(True)
    limbs.controls[Limb.RIGHT_ARM].worn.click()
    assert editor.selection.tool == Tool.MASK
    assert editor.selection.part == Limb.RIGHT_ARM
    editor.scrub(59)
    assert editor.pose.worn[Limb.RIGHT_ARM] is None
    assert editor.selection.tool == Tool.POINTS


def test_a_suggested_anatomy_is_not_declared_until_a_person_confirms_it(editor):
    suggestion = editor.app.feature(PeopleFeature).panel.suggestion
    assert not suggestion.isVisible()
    made_up = make_proposals()
    run = editor.state.project.start_run(Step("Track", 1))
    points = made_up.points | {"right_wrist": replace(made_up.points["right_wrist"], presence=0.1)}
    points |= {"above_right_elbow_end": replace(made_up.points["above_right_elbow_end"], presence=0.1)}
    for frame in range(100):
        run.propose(editor.selection.track_id, frame, replace(made_up, points=points))
    run.finish()
    editor.state.reload()
    assert suggestion.isVisible()
    assert suggestion.text.text() == "The model suggests: right arm below elbow."
    assert "right_wrist" in editor.pose.points
    editor.qtbot.mouseClick(suggestion.confirm, LEFT)
    assert editor.pose.track.anatomy == Anatomy.from_levels([(Limb.RIGHT_ARM, Level.BELOW)])
    assert not suggestion.isVisible()


def test_a_seen_prosthesis_has_no_ankle_and_one_press_confirms_it_all(editor):
    panel = editor.app.feature(PeopleFeature).panel
    propose_poses(editor.state.project, editor.pose.track, [make_wearer()] * 3 + [Proposals()] * 117)
    editor.state.reload()
    assert panel.suggestion.text.text() == "The model suggests: left leg below knee, with a blade."
    assert "left_ankle" not in editor.pose.points
    assert Limb.LEFT_LEG in editor.pose.parts
    assert not editor.pose.is_declared
    editor.qtbot.mouseClick(panel.suggestion.confirm, LEFT)
    assert editor.pose.is_declared
    assert editor.pose.kinds == {Limb.LEFT_LEG: "blade"}
    assert not panel.suggestion.isVisible()
    editor.press("undo")
    assert panel.suggestion.isVisible()
    assert editor.pose.stated_worn[Limb.LEFT_LEG] is None


def test_a_track_is_split_and_joined_again(editor):
    editor.scrub(60)
    editor.run("split")
    assert [track.name for track in editor.state.tracks] == ["Person 1", "Person 2"]
    editor.run("join another")
    editor.choose("Person 1")
    assert [track.name for track in editor.state.tracks] == ["Person 2"]
    assert editor.state.coverage[2].all()
