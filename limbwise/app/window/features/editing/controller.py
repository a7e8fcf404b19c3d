"""The edits that a user makes to the selected person. Each is saved when it returns."""

from collections.abc import Callable, Collection

import numpy as np

from limbwise.annotation import mask_tools
from limbwise.annotation.anatomy import Anatomy, Level
from limbwise.annotation.labels import Place, State
from limbwise.annotation.mask import Mask
from limbwise.annotation.pose import Pose
from limbwise.annotation.skeleton import FOOT_POINTS, LIMB_OF, Limb
from limbwise.annotation.store.history import History, Step
from limbwise.annotation.store.labelling import Labelling
from limbwise.annotation.store.pose_edits import PoseEdits
from limbwise.annotation.store.poses import Coverage
from limbwise.annotation.store.project import Project
from limbwise.app.window.session import Session, Tool


class Editing:
    def __init__(self, session: Session) -> None:
        self._session = session

    def place_point(self, place: Place) -> None:
        self._set_point(lambda labels, pose, name: labels.place_point(pose.track, pose.frame, name, place))

    def set_state(self, state: State) -> None:
        self._set_point(lambda labels, pose, name: labels.set_state(pose.track, pose.frame, name, state))

    def toggle_in_turn(self) -> None:
        session = self._session
        session.in_turn = not session.in_turn
        first = session.point or next(iter(session.pose.points if session.pose else ()), None)
        session.select(session.track_id, first if session.in_turn else None, placing=session.in_turn)

    def move_pose(self, shift: Place) -> None:
        self._pose_edit(lambda edits, pose: edits.move(pose.track, pose.frame, shift), spread=True)

    def copy_previous(self) -> None:
        self._pose_edit(lambda edits, pose: edits.copy(pose.track, pose.frame, pose.frame - 1))

    def swap(self, left: Collection[str]) -> None:
        frames = self._session.frames
        self._pose_edit(lambda edits, pose: edits.swap_sides(pose.track, frames, left), frames)

    def swap_from_point(self) -> None:
        if name := self._session.point:
            joints = LIMB_OF[name].joints if name in LIMB_OF else ()
            self.swap(joints[joints.index(name) :] if name in joints else [name])

    def accept_range(self, everyone: bool) -> None:
        session = self._session
        self._pose_edit(
            lambda edits, pose: edits.accept(
                [one.track for one in session.poses] if everyone else [pose.track], session.frames
            ),
            session.frames,
        )

    def mark_range(self, state: State) -> None:
        session = self._session
        self._pose_edit(
            lambda edits, pose: edits.set_state(pose.track, session.frames, session.point, state), session.frames
        )

    def mark_gone(self) -> None:
        self._pose_edit(lambda edits, pose: edits.mark_gone(pose.track, self._session.frames), self._session.frames)

    def paint(self, stroke: Mask) -> None:
        if self._session.tool is Tool.BRUSH:
            self._change_mask("Paint", lambda mask: Mask.union([mask, stroke]))
        else:
            self._change_mask("Erase", lambda mask: mask.without(stroke))

    def fill_holes(self) -> None:
        self._change_mask("Fill holes", mask_tools.without_holes)

    def drop_specks(self) -> None:
        self._change_mask("Drop specks", mask_tools.without_specks)

    def toggle_state(self, state: State) -> None:
        pose, name = self._session.pose, self._session.point
        if pose and name:
            already = pose.points[name].is_label and pose.state(name) is state
            self.set_state(State.VISIBLE if already else state)

    def accept(self) -> None:
        self._label(lambda labels, pose: labels.accept(pose.track, pose.frame))

    def delete(self) -> None:
        """Take the selected point's label away, or with the mask tool, the mask."""
        if self._session.tool.is_for_masks:
            self.clear_mask(self._session.part)
        else:
            self.set_state(State.UNLABELLED)

    def clear_mask(self, part: str) -> None:
        self._label(lambda labels, pose: labels.clear_mask(pose.track, pose.frame, part))

    def set_level(self, limb: Limb, level: Level) -> None:
        if pose := self._session.pose:
            self.set_anatomy(pose.track.anatomy.with_level(limb, level))

    def declare_intact(self) -> None:
        self.set_anatomy(Anatomy(declared=True))

    def sign_off(self) -> None:
        if pose := self._session.pose:
            self.set_anatomy(pose.track.anatomy)

    def set_prosthesis(self, limb: Limb, worn: bool | None, from_here: bool, kind: str | None = None) -> None:
        """Switching one on that has no mask here invites a click on it."""
        player = self._session.player
        frames = self._session.span or range(player.frame * from_here, player.count)
        self._edit(lambda project, pose: project.prostheses.set(pose.track, limb, frames, worn, kind))
        if (pose := self._session.pose) and pose.worn[limb] and limb not in pose.parts:
            self._session.use_tool(Tool.MASK, limb)

    def set_kind(self, limb: Limb, kind: str | None) -> None:
        """Set it over the range, or else for as long as this prosthesis is worn."""

        def change(project: Project, pose: Pose) -> None:
            for span in project.prostheses.spans(pose.track.id, limb):
                if pose.frame in span.frames:
                    project.prostheses.set(pose.track, limb, self._session.span or span.frames, True, kind)

        self._edit(change)

    def rename(self, name: str) -> None:
        self._edit(lambda project, pose: project.people.rename(pose.track, name))

    def remove_person(self) -> None:
        self._edit(lambda project, pose: project.people.remove_track(pose.track))

    def undo(self) -> None:
        self._turn(History.undo)

    def redo(self) -> None:
        self._turn(History.redo)

    def step_point(self, step: int) -> None:
        if pose := self._session.pose:
            names, point = list(pose.points), self._session.point
            index = names.index(point) + step if point else min(step, 0)
            self._session.select(pose.track.id, names[index % len(names)], placing=True)

    def go_to_labelled(self, step: int) -> None:
        player, coverage = self._session.player, self._session.coverage.get(self._session.track_id or 0)
        frames = [] if coverage is None else np.flatnonzero(coverage == Coverage.LABELLED).tolist()[::step]
        player.go(next((frame for frame in frames if (frame - player.wanted) * step > 0), player.wanted))

    def set_anatomy(self, anatomy: Anatomy) -> None:
        self._edit(lambda project, pose: project.people.set_anatomy(pose.track, anatomy, self._session.annotator))

    def _set_point(self, change: Callable[[Labelling, Pose, str], None]) -> None:
        session = self._session
        if name := session.point:
            advance, session.placing = session.in_turn and session.placing, False
            self._label(lambda labels, pose: change(labels, pose, name), [name])
            if advance:
                self._advance()

    def _advance(self) -> None:
        """Pick the next keypoint to place, or stop after the last."""
        session = self._session
        names = [name for name in (session.pose.points if session.pose else ()) if name not in FOOT_POINTS]
        self.step_point(1) if session.point in names[:-1] else session.use_tool(Tool.POINTS)

    def _change_mask(self, title: str, change: Callable[[Mask], Mask]) -> None:
        pose, part = self._session.pose, self._session.part
        old = pose.parts[part].mask if pose and part in pose.parts else Mask()
        if (new := change(old)) != old:
            self._label(lambda labels, pose: labels.paint_mask(pose.track, pose.frame, part, new, title))

    def _label(self, change: Callable[[Labelling, Pose], None], spread: Collection[str] = ()) -> None:
        self._edit(lambda project, pose: change(project.labelling(self._session.annotator), pose), spread=spread)
        self._announce(None)

    def _pose_edit(
        self, change: Callable[[PoseEdits, Pose], None], frames: range | None = None, spread: bool = False
    ) -> None:
        names = self._session.pose.placed if spread and self._session.pose else ()
        self._edit(lambda project, pose: change(project.pose_edits(self._session.annotator), pose), frames, names)
        self._announce(frames)

    def _announce(self, frames: range | None) -> None:
        session = self._session
        if pose := session.pose:
            covered = session.coverage.get(pose.track.id, session.loose_coverage)
            session.labelled.emit(
                [(pose.track.id, n) for n in frames or [pose.frame] if covered[n] == Coverage.LABELLED]
            )

    def _edit(
        self, change: Callable[[Project, Pose], None], frames: range | None = None, spread: Collection[str] = ()
    ) -> None:
        session = self._session
        if session.project and (pose := session.pose):
            with session.attempt():
                change(session.project, pose)
                session.corrected.emit(pose.track, pose.frame, tuple(spread))
            session.refresh(frames or range(pose.frame, pose.frame + 1))

    def _turn(self, turn: Callable[[History], Step | None]) -> None:
        """Undo or redo, and show the place where it happened."""
        session = self._session
        with session.attempt():
            if not (session.project and (step := turn(session.project.history))):
                return
            # Only a step that is about no track can have changed which videos there are.
            listed = session.videos if step.track else session.project.videos.all()
            videos = [video.id for video in listed]
            shown = session.video and session.video.id
            video = (
                step.video if step.video in videos else next((one for one in (shown, *videos) if one in videos), None)
            )
            if video != (session.video and session.video.id) or listed != session.videos:
                session.show_video(video)
            if step.frame is not None and video == step.video:
                session.player.go(step.frame)
            session.track_id = step.track or session.track_id
            session.refresh(None if step.frame is None or video != step.video else range(step.frame, step.frame + 1))
