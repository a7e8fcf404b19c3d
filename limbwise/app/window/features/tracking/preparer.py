"""While the user looks at a frame, have the models get ready for a click on it, and for tracking."""

from PySide6.QtCore import QObject, QTimer

from limbwise.app.jobs.tracking.requests import PrepareRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.state.selection import Tool

_REST_MILLISECONDS = 1000
_REST_MILLISECONDS_WITH_MASK_TOOL = 150
"""How long the frame, the person and the tool must stay the same. Someone who steps through frames costs nothing."""


class Preparer(QObject):
    """Its work is not shown, and any real job goes ahead of it."""

    def __init__(self, app: AppContext) -> None:
        super().__init__(app.selection)
        self._app = app
        self._request: PrepareRequest | None = None
        self._tool = app.selection.tool
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._submit)
        for signal in (app.selection.changed, app.player.moved, app.inference.changed, app.workspaces.changed):
            signal.connect(self._follow)

    def _follow(self) -> None:
        request = self._choose_request()
        tool = self._app.selection.tool
        if request != self._request:
            self._request = request
            self._app.workers.models.work_ahead(None)
        elif tool is self._tool or not self._timer.isActive():
            return
        self._tool = tool
        is_outlining = tool in (Tool.MASK, Tool.ADD_PERSON)
        self._timer.start(_REST_MILLISECONDS_WITH_MASK_TOOL if is_outlining else _REST_MILLISECONDS)

    def _choose_request(self) -> PrepareRequest | None:
        app = self._app
        target = app.inference.video_target()
        is_resting = not (app.player.is_playing or app.player.is_seeking)
        if not (target and app.inference.device and is_resting and app.workspaces.current is Workspace.LABEL):
            return None
        if app.selection.tool is Tool.ADD_PERSON:
            return PrepareRequest(target, app.player.frame, None, expects_click=True)
        pose = app.selection.pose
        expects_click = pose is not None and (bool(pose.mask) or app.selection.tool is Tool.MASK)
        return PrepareRequest(target, app.player.frame, app.selection.track_id, expects_click)

    def _submit(self) -> None:
        self._app.workers.models.work_ahead(self._request)
