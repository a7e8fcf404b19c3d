"""Plug backups, checks and erasing into the window."""

from limbwise.app.window.features.backup.actions import add_backup_actions
from limbwise.app.window.features.backup.controller import BackupController
from limbwise.app.window.shell.context import AppContext


class BackupFeature:
    """Adds automatic backups, and the actions that check, restore and erase."""

    def __init__(self, app: AppContext) -> None:
        self.controller = BackupController(app)
        add_backup_actions(app, self.controller)
