"""Plug the list of videos into the window."""

from limbwise.app.window.features.videos.actions import VideoActions
from limbwise.app.window.features.videos.controller import VideoListController
from limbwise.app.window.features.videos.panel import ProjectPanel
from limbwise.app.window.features.videos.relink_controller import RelinkController
from limbwise.app.window.features.videos.tracking_queue import TrackingQueue
from limbwise.app.window.shell.context import AppContext


class VideosFeature:
    """Adds the Videos menu and the Project tab."""

    def __init__(self, app: AppContext) -> None:
        self.controller = VideoListController(app)
        self.queue = TrackingQueue(app)
        self.relinking = RelinkController(app)
        actions = VideoActions(app, self.controller, self.queue, self.relinking)
        self.panel = ProjectPanel(app, self.queue, actions)
        app.sidebar.add_panel("Project", lambda: self.panel)
