"""The rules for drawing a skeleton, and that an exported overlay follows them."""

import numpy as np

from limbwise.core import colours
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.core.skeleton_style import MarkerShape, style_bones, style_point
from limbwise.io.exporting.overlay import draw_poses


def test_ends_are_diamonds_and_points_on_a_prosthesis_are_squares():
    shapes = [style_point(name).shape for name in ("left_knee", "below_left_knee_end", "left_device_ankle")]
    assert shapes == [MarkerShape.CIRCLE, MarkerShape.DIAMOND, MarkerShape.SQUARE]


def test_a_bone_has_its_outer_points_colour_unless_it_joins_the_sides():
    bones = style_bones({"left_hip", "right_hip", "left_knee", "below_left_knee_end"})
    expected = {"right_hip": colours.MIDDLE, "left_knee": colours.LEFT, "below_left_knee_end": colours.END}
    assert {bone.second: bone.colour for bone in bones} == expected


def test_an_exported_limb_end_is_a_diamond(project, track):
    project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "A")
    track = project.people.track(track.id)
    project.labelling("A").place_point(track, 0, "below_left_knee_end", (50, 50))
    white = np.full((100, 100, 3), 255, np.uint8)
    is_drawn = draw_poses(white, [project.poses.for_track(track, 0)])[..., 1] < 128
    reach = np.flatnonzero(is_drawn[50]).max() - 50
    diagonal_steps = np.flatnonzero(is_drawn.diagonal()).max() - 50
    assert diagonal_steps <= reach / 2 + 0.5  # A circle's is 0.7 of its reach, and a square's all of it.
