"""The actions that back up, check and restore the project, and erase a person."""

from limbwise.app.window.features.backup.controller import BackupController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import Section


def add_backup_actions(app: AppContext, backup: BackupController) -> None:
    add = app.actions.add
    app.menus.add(Section.BACKUP, add("back_up", "Back up now", backup.back_up, enabled=app.has_project))
    app.menus.add(
        Section.RESTORE,
        add("check", "Check the project", backup.check, enabled=lambda: backup.folder),
        add("restore", "Restore a backup…", backup.ask_to_restore, enabled=lambda: backup.folder),
        add("erase", "Erase a person for good…", backup.ask_to_erase, enabled=app.has_project),
    )
