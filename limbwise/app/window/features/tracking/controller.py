"""Set the models to work on the open video, and take in what they answer."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from limbwise.annotation.labels import BODY, Click, Prompt
from limbwise.app.jobs import messages, project_models
from limbwise.app.jobs.answers import Found, Proposed, Result, Segmented
from limbwise.app.jobs.messages import Choice, Request, Segment, Target
from limbwise.app.jobs.recorder import Recorder
from limbwise.app.window.session import Session, Tool
from limbwise.app.window.worker_link import End, Running, WorkerLink
from limbwise.arrays import Box
from limbwise.errors import LimbwiseError
from limbwise.progress import counted


class Modelling(QObject):
    changed = Signal()
    chosen = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.choice = Choice()
        self.usual = self.choice.keypoints
        """The keypoint model of a project that uses none of its own."""
        self.device = ""
        self.link = WorkerLink()
        self.link.failed.connect(session.complain)
        self.link.changed.connect(self.changed)

    def choose(self, choice: Choice) -> None:
        """Jobs that are already queued go on as they were asked."""
        reload = (choice.keypoints, choice.device) != (self.choice.keypoints, self.choice.device)
        self.choice, self.device = choice, "" if reload else self.device
        if reload and self._session.player.source:
            self.warm_up()
        self.chosen.emit()
        self.changed.emit()

    def follow_project(self) -> None:
        learned = self._session.project and project_models.in_use(self._session.project)
        self.choose(replace(self.choice, keypoints=str(learned.folder) if learned else self.usual))

    def warm_up(self) -> None:
        """Load the models, so that the first click finds them ready. If that fails, so does what waits for it."""
        loading = any(job.request == messages.LoadModels(self.choice) for job in self.link.jobs)
        if not (loading or (self.device and self.link.process_id)):
            job = Running("Starting the models", messages.LoadModels(self.choice), urgent=True)
            job.on_done = self._note_device
            job.on_end = lambda how: None if how is End.DONE else self.link.cancel_all(how)
            self.device = ""
            self.link.submit(job)

    def _note_device(self, answer: tuple[str, str]) -> None:
        self.device, fallback_reason = answer
        if fallback_reason:
            self._session.told.emit(fallback_reason, False)

    def find_people(self) -> None:
        def report(tracks: list[int]) -> None:
            session = self._session
            text = f"Found {counted(len(tracks), 'person', 'people') if tracks else 'nobody new'} in frame {frame}."
            if not tracks:
                text += " 'Track everyone' looks through the whole video, and 'Add person' takes a click."
            elif tracks[0] in session.coverage and not all(covered[frame] for covered in session.coverage.values()):
                text += " If one is already listed from another frame, tracking joins the two."
                if session.pose and session.pose.is_empty:
                    session.select(tracks[0])
            session.told.emit(text, False)

        frame = self._session.player.frame
        if target := self.target():
            self.record("Find people", target, messages.FindPeople(target, frame), report)

    def track(self, everyone: bool, directions: tuple[int, ...] = (1, -1), frames: range | None = None) -> None:
        session, pose = self._session, self._session.pose
        if not (target := self.target()) or not (everyone or pose):
            return
        tracks = None if everyone or not pose else (pose.track.id,)
        title = f"Track {pose.track.name if tracks and pose else 'everyone'}"
        frames = frames or session.span
        request = messages.TrackPeople(
            target, tracks, frames or range(session.player.count), session.player.frame, directions
        )
        part = f" in frames {frames[0]} to {frames[-1]}" if frames else ""
        note = f"Tracking is done{part}. Press N for the frames most worth a look, correct them, accept, and export."
        self.record(title, target, request, lambda _: session.told.emit(note, False))
        session.use_tool(Tool.POINTS)

    def refresh(self) -> None:
        def report(count: int) -> None:
            self._session.told.emit(f"Refreshed {counted(count, 'pose')}. No label has changed.", False)

        if target := self.target():
            self.record("Refresh proposals", target, messages.Refresh(target), report)

    def clear(self) -> None:
        session = self._session
        if session.project and session.video:
            with session.attempt():
                session.project.track_edits.clear_proposals(session.video.id)
                session.told.emit("This video's proposals are cleared. Undo brings them back.", False)
            session.refresh()

    def pending(self) -> list[Segment]:
        """Return the prompts that are still being answered, the oldest first."""
        return [job.request for job in self.link.jobs if isinstance(job.request, Segment)]

    def prompt_here(self) -> Prompt:
        """Return the clicks and box so far for the selected part in this frame."""
        session = self._session
        for request in reversed(self.pending()):
            if (request.track, request.frame, request.part) == (session.track_id, session.player.frame, session.part):
                return request.prompt
        pose = session.pose
        return (
            session.project and pose and session.project.poses.prompt(pose.track.id, pose.frame, session.part)
        ) or Prompt()

    def click(self, click: Click) -> None:
        session, pose = self._session, self._session.pose
        if session.tool is Tool.ADD_PERSON:
            prompt, has_mask = self._newcomer_prompt(), False
        else:
            prompt, has_mask = self.prompt_here(), bool(pose and session.part in pose.parts)
        if not (click.positive or has_mask or prompt != Prompt()):
            session.told.emit("A right click takes a piece away. Left-click first, on what you want outlined.", False)
            return
        box = prompt.box
        if box and click.positive and not (box[0] <= click.x <= box[2] and box[1] <= click.y <= box[3]):
            box = None  # The box was too small.
        self._segment(Prompt(box, (*prompt.clicks, click)))

    def box(self, box: Box) -> None:
        self._segment(Prompt(box))

    def _newcomer(self) -> Segment | None:
        """Return the last prompt for a person who is being added in this frame, and has no mask yet."""
        session = self._session
        waiting = (
            r for r in reversed(self.pending()) if r.track not in session.coverage and r.frame == session.player.frame
        )
        return next((request for request in waiting if request.target == self.target()), None)

    def _newcomer_prompt(self) -> Prompt:
        return newcomer.prompt if (newcomer := self._newcomer()) else Prompt()

    def _segment(self, prompt: Prompt) -> None:
        session, project, target = self._session, self._session.project, self.target()
        if not (project and target):
            return
        with session.attempt():
            if session.tool is Tool.ADD_PERSON:
                newcomer = self._newcomer() if prompt.clicks else None
                track, part = newcomer.track if newcomer else project.people.new_track(target.video), BODY
            else:
                track, part = session.track_id or 0, session.part
            request = Segment(target, track, session.player.frame, part, prompt)
            self.warm_up()
            self.link.submit(Running("Outlining", request, urgent=True, on_done=lambda a: self._keep(request, a)))

    def _keep(self, request: Segment, answer: Segmented) -> None:
        session, project = self._session, self._session.project
        assert project
        if not answer.mask.mask:
            raise LimbwiseError("Nothing could be outlined there. Draw a box round it instead.")
        track, labels = project.people.track(request.track), project.labelling(session.annotator)
        labels.set_mask(track, request.frame, request.part, answer.mask.mask, request.prompt, answer.points)
        if session.tool is Tool.ADD_PERSON and session.video and session.video.id == track.video:
            session.track_id, session.tool = track.id, Tool.MASK
        self._refresh(track.video, request.frame)

    def record(
        self,
        title: str,
        target: Target,
        request: Request,
        on_done: Callable[..., None] = lambda _: None,
        on_end: Callable[[End], None] = lambda _: None,
    ) -> None:
        """Queue a job whose results are saved as they come, and make one step of the history."""
        session = self._session
        if not session.project or any(job.request == request for job in self.link.jobs):
            return
        with session.attempt():
            recorder = Recorder(session.project, target.video, title)

            def take(result: Result) -> None:
                recorder.record(result)
                self._refresh(target.video, result.frame if isinstance(result, Found | Proposed) else None)

            def end(how: End) -> None:
                recorder.close()
                on_end(how)
                session.lists_changed.emit()

            self.warm_up()
            self.link.submit(Running(title, request, on_result=take, on_done=on_done, on_end=end))

    def _refresh(self, video: int, frame: int | None) -> None:
        shown = self._session.video and self._session.video.id == video
        self._session.refresh(range(0) if not shown else None if frame is None else range(frame, frame + 1))

    def target(self) -> Target | None:
        project, video = self._session.project, self._session.video
        return (
            Target(project.folder, video.id, self.choice) if project and video and self._session.player.source else None
        )
