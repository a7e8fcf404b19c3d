"""Working the window's controls with the keyboard alone."""

from limbwise.app.window.features.editing.feature import EditingFeature
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.core.anatomy import Level
from limbwise.core.skeleton import Limb
from tests.support.window_user import LEFT, Key

_MAX_TABS = 80


def tab_to(user, control):
    for _ in range(_MAX_TABS):
        user.qtbot.keyPress(user.window.focusWidget(), Key.Key_Tab)
        user.qtbot.keyRelease(user.window.focusWidget(), Key.Key_Tab)
        if control.hasFocus():
            return
    raise AssertionError(f"Tab does not reach {control.accessibleName()}.")


def test_a_control_that_was_reached_with_tab_gets_its_keys_until_esc(editor):
    controls = editor.app.feature(PeopleFeature).panel.limbs.controls[Limb.LEFT_LEG]
    tab_to(editor, controls.level)
    editor.key(Key.Key_Down)
    assert editor.pose.track.anatomy.level(Limb.LEFT_LEG) is Level.BELOW
    tab_to(editor, controls.worn)
    editor.key(Key.Key_Space)
    assert editor.pose.worn[Limb.LEFT_LEG]
    assert not editor.player.is_playing
    editor.key(Key.Key_Escape)
    editor.key(Key.Key_Space)
    assert editor.player.is_playing


def test_a_clicked_list_leaves_the_keys_to_the_window(editor):
    keypoints = editor.app.feature(EditingFeature).panel.keypoints
    row = keypoints.visualItemRect(keypoints.topLevelItem(0))
    editor.qtbot.mouseClick(keypoints.viewport(), LEFT, pos=row.center())
    editor.key(Key.Key_Right)
    assert editor.player.wanted == 1
