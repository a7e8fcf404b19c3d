"""Plug the list of videos into the window."""

from limbwise.app.window.features.videos.actions import VideoActions
from limbwise.app.window.features.videos.controller import VideoListController
from limbwise.app.window.features.videos.panel import ProjectPanel
from limbwise.app.window.features.videos.relink_controller import RelinkController
from limbwise.app.window.features.videos.tracking_queue import TrackingQueue
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.workspaces import Workspace


class VideosFeature:
    """Adds the Videos menu and the lists of videos and people."""

    def __init__(self, app: AppContext) -> None:
        self.controller = VideoListController(app)
        self.queue = TrackingQueue(app)
        self.relinking = RelinkController(app)
        actions = VideoActions(app, self.controller, self.queue, self.relinking)
        self.panel = ProjectPanel(app, self.queue, actions)
        self.page = app.workspaces.add_panel("Videos and people", lambda: self.panel, Workspace.LABEL)
