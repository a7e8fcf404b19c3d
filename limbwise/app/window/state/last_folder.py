"""The folder in which file dialogs start."""

from pathlib import Path

from PySide6.QtCore import QSettings

_SETTING = "last_folder"


class LastFolder:
    """It is kept in the window's settings, so it lasts between runs."""

    def __init__(self, settings: QSettings) -> None:
        self._settings = settings

    def get(self) -> str:
        return str(self._settings.value(_SETTING) or Path.home())

    def remember(self, chosen: str | Path) -> Path:
        """Start the next dialog beside what was chosen in this one, and return its path."""
        self._settings.setValue(_SETTING, str(Path(chosen).parent))
        return Path(chosen)
