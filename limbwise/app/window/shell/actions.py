"""Turn the menus into actions with keys, and keep them in step with the session."""

import json

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from limbwise.app.window.menus.entry import Entry, Menu, Submenu
from limbwise.app.window.session import Session
from limbwise.app.window.theme import RESOURCES


class Actions:
    def __init__(self, bar: QMenuBar, menus: dict[str, Menu], session: Session, settings: QSettings) -> None:
        self._session, self._settings = session, settings
        self._actions: dict[str, tuple[QAction, Entry]] = {}
        self.paths: dict[str, str] = {}
        """Each action's name, and the way to it through the menus."""
        self._usual_keys: dict[str, list[str]] = json.loads((RESOURCES / "keys.json").read_bytes())
        for title, entries in menus.items():
            self._fill(bar.addMenu(title), entries, title.replace("&", ""))
        self._bind()
        session.changed.connect(self.update)
        session.lists_changed.connect(self._update_history)
        self.update()
        self._update_history()

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name][0]

    def keys_of(self, name: str) -> str:
        return ", ".join(key.toString(QKeySequence.SequenceFormat.NativeText) for key in self[name].shortcuts())

    def rebind(self, name: str, key: QKeySequence) -> str | None:
        """Make this the action's only key. Return the action that it was taken from, if any."""
        loser = next((other for other in self.paths if other != name and key in self[other].shortcuts()), None)
        if loser:
            self._settings.setValue(
                f"keys/{loser}", QKeySequence.listToString([k for k in self[loser].shortcuts() if k != key])
            )
        self._settings.setValue(f"keys/{name}", key.toString())
        self._bind()
        return loser

    def reset_keys(self) -> None:
        self._settings.remove("keys")
        self._bind()

    def update(self) -> None:
        for name, (action, entry) in self._actions.items():
            if name not in ("undo", "redo"):
                action.setEnabled(bool(entry.usable()))
                action.setChecked(bool(entry.checked and entry.checked()))

    def _fill(self, menu: QMenu, entries: Menu, path: str) -> None:
        menu.setToolTipsVisible(True)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif isinstance(entry, Submenu):
                self._fill(menu.addMenu(entry.text), entry.entries, f"{path} › {entry.text}")
            else:
                action = menu.addAction(entry.text)
                action.setObjectName(entry.name)
                action.setIconText(entry.short or entry.text)
                action.setCheckable(entry.checked is not None)
                action.triggered.connect(lambda *_, run=entry.run: run())
                action.triggered.connect(self.update)
                self._actions[entry.name], self.paths[entry.name] = (action, entry), f"{path} › {entry.text}"

    def _bind(self) -> None:
        for name, (action, entry) in self._actions.items():
            own = self._settings.value(f"keys/{name}")
            keys = (
                map(QKeySequence, self._usual_keys.get(name, []))
                if own is None
                else QKeySequence.listFromString(str(own))
            )
            action.setShortcuts([key for key in keys if not key.isEmpty()])
            key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip((entry.tip or entry.text) + (f"  ({key})" if key else ""))

    def _update_history(self) -> None:
        history = self._session.project and self._session.project.history
        for name, step in (("undo", history and history.next_undo()), ("redo", history and history.next_redo())):
            title = f": {step.title.replace('&', '&&')}" if step else ""
            self[name].setText(name.capitalize() + title)
            self[name].setEnabled(bool(step))
