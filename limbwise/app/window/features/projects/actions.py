"""The actions that open videos and projects, and copy a project."""

from limbwise.app.window.features.projects.controller import ProjectController
from limbwise.app.window.features.projects.copy_controller import CopyController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section


class ProjectActions:
    """Holds the actions that open and copy projects."""

    def __init__(self, app: AppContext, projects: ProjectController, copying: CopyController) -> None:
        add = app.actions.add
        self.open_video = add("open", "Open video…", projects.ask_for_videos, short="Open video")
        self.open_folder = add(
            "open_folder", "Add a folder of videos…", projects.ask_for_folder, short="Folder of videos"
        )
        self.open_images = add(
            "open_images", "Open folder of images…", projects.ask_for_images, short="Folder of images"
        )
        self.open_sample = add("open_sample", "Open the sample", projects.open_sample)
        app.menus.add(
            Section.OPEN,
            self.open_video,
            self.open_folder,
            self.open_images,
            self.open_sample,
            SEPARATOR,
            add("new_project", "New project…", projects.ask_for_new_project),
            add("open_project", "Open project…", projects.ask_for_project),
            add("show_project", "Show project folder", projects.show_project_folder, enabled=app.has_project),
            add(
                "save", "Save", lambda: app.messages.show("Every edit is saved as you make it."), enabled=app.has_video
            ),
        )
        copy = add("copy_project", "Copy the project to…", copying.ask_to_copy, enabled=app.has_project)
        app.menus.add(Section.COPY_PROJECT, copy)
