"""Turn clicks and boxes on the canvas into prompts for SAM 2, and save the masks that it answers with."""

from PySide6.QtGui import QPainter

from limbwise.app.jobs.tracking.requests import SegmentRequest, SegmentResult
from limbwise.app.window.canvas import overlay
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.project_state import one_frame
from limbwise.app.window.state.selection import Tool
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.arrays import Box
from limbwise.core.labels import BODY, Click, Prompt
from limbwise.errors import LimbwiseError
from limbwise.store.project import Project

_MIN_BOX_PIXELS = 2


class PromptController:
    """Clicks add up: each request holds the whole prompt so far, even if earlier ones are not answered yet."""

    def __init__(self, app: AppContext) -> None:
        self._app = app

    @property
    def pending(self) -> list[SegmentRequest]:
        """The requests that are still being answered, the oldest first."""
        return [job.request for job in self._app.workers.models.jobs if isinstance(job.request, SegmentRequest)]

    def add_click(self, click: Click) -> None:
        selection = self._app.selection
        if selection.tool is Tool.ADD_PERSON:
            new_person = self._find_new_person_request()
            prompt = new_person.prompt if new_person else Prompt()
            has_mask = False
        else:
            prompt = self._read_selected_prompt()
            has_mask = selection.pose is not None and selection.part in selection.pose.parts
        if not click.positive and not has_mask and prompt == Prompt():
            self._app.messages.show("A right click takes a piece away. Left-click first, on what you want outlined.")
            return
        box = prompt.box
        if box and click.positive and not _contains(box, click):
            box = None  # The box was too small.
        self._segment(Prompt(box, (*prompt.clicks, click)))

    def set_box(self, box: Box) -> None:
        """Start the prompt afresh from a box."""
        left, top, right, bottom = box
        if min(right - left, bottom - top) >= _MIN_BOX_PIXELS:
            self._segment(Prompt(box))
        else:
            self._app.messages.show_error("That box is outside the frame, or too thin. Draw it round what you mean.")

    def draw_prompts(self, painter: QPainter, viewport: Viewport) -> None:
        """Draw the prompts that are being answered and, with the mask tool, the one that made the selected mask."""
        prompts = [request.prompt for request in self.pending if request.frame == self._app.player.frame]
        if self._app.selection.tool is Tool.MASK:
            prompts.append(self._read_selected_prompt())
        for prompt in prompts:
            overlay.draw_prompt(painter, viewport, prompt)

    def _read_selected_prompt(self) -> Prompt:
        """Return the clicks and box so far for the selected part in this frame."""
        app = self._app
        selected = app.selection.track_id, app.player.frame, app.selection.part
        for request in reversed(self.pending):
            if (request.track, request.frame, request.part) == selected:
                return request.prompt
        if app.state.project and (pose := app.selection.pose):
            return app.state.project.poses.prompt(pose.track.id, pose.frame, app.selection.part) or Prompt()
        return Prompt()

    def _find_new_person_request(self) -> SegmentRequest | None:
        """Return the last request for a person who is being added in this frame, and has no mask yet."""
        app = self._app
        for request in reversed(self.pending):
            is_here = request.frame == app.player.frame and request.target == app.inference.video_target()
            if is_here and all(pose.track.id != request.track for pose in app.state.poses):
                return request
        return None

    def _segment(self, prompt: Prompt) -> None:
        app = self._app
        project = app.state.project
        video = app.inference.video_target()
        if not (project and video):
            return
        with app.messages.reporting_errors():
            if app.selection.tool is Tool.ADD_PERSON:
                new_person = self._find_new_person_request() if prompt.clicks else None
                track_id = new_person.track if new_person else self._add_track(project, video.video)
                part = BODY
            else:
                track_id = app.selection.track_id or 0
                part = app.selection.part
            request = SegmentRequest(video, track_id, app.player.frame, part, prompt)
            app.inference.warm_up()
            job = JobHandle("Outlining", request, urgent=True, on_done=lambda answer: self._save_mask(request, answer))
            app.workers.models.submit(job)

    def _add_track(self, project: Project, video_id: int) -> int:
        if project.photographs.decide(video_id):
            return project.photographs.new_track(video_id, self._app.player.frame)
        return project.people.new_track(video_id)

    def _save_mask(self, request: SegmentRequest, answer: SegmentResult) -> None:
        app = self._app
        if not answer.mask.mask:
            raise LimbwiseError("Nothing could be outlined there. Draw a box round it instead.")
        with app.state.edit_or_raise(one_frame(request.frame), video_id=request.target.video) as project:
            track = project.people.track(request.track)
            labelling = project.labelling(app.state.annotator)
            labelling.set_mask(
                track,
                request.frame,
                request.part,
                answer.mask.mask,
                request.prompt,
                points=answer.points,
                limb_masks=answer.limb_masks,
            )
            app.state.mask_corrected.emit(track, request.frame, request.part)
            if app.selection.tool is Tool.ADD_PERSON and app.state.is_open(track.video):
                app.selection.select_after_edit(track.id, Tool.MASK)


def _contains(box: Box, click: Click) -> bool:
    left, top, right, bottom = box
    return left <= click.x <= right and top <= click.y <= bottom
