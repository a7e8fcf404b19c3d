"""Every action in the window: its keys, and whether it is enabled or checked."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from PySide6.QtCore import QObject, QSettings
from PySide6.QtGui import QAction, QKeySequence

from limbwise.app.window.widgets.theme import RESOURCES

_NATIVE_TEXT = QKeySequence.SequenceFormat.NativeText


@dataclass(frozen=True)
class _ActionSpec:
    action: QAction
    tip: str
    enabled: Callable[[], object] | None
    checked: Callable[[], object] | None


class Actions:
    """Makes the actions, and keeps their keys and their state up to date."""

    def __init__(self, parent: QObject, settings: QSettings) -> None:
        self._parent = parent
        self._settings = settings
        self._specs: dict[str, _ActionSpec] = {}
        self._default_keys: dict[str, list[str]] = json.loads((RESOURCES / "keys.json").read_bytes())

    def __getitem__(self, name: str) -> QAction:
        return self._specs[name].action

    def __iter__(self) -> Iterator[QAction]:
        return (spec.action for spec in self._specs.values())

    def add(
        self,
        name: str,
        text: str,
        run: Callable[[], object],
        *,
        enabled: Callable[[], object] | None = None,
        checked: Callable[[], object] | None = None,
        short: str = "",
        tip: str = "",
    ) -> QAction:
        """Make an action.

        Args:
            name: Its name in `keys.json`, and in the user's saved keys. It must never change.
            text: Its text in the menus.
            run: What it does.
            enabled: Whether it can be used. It is asked again at each `update()`.
            checked: Whether it shows a tick, likewise.
            short: Its text on a button, if that differs.
            tip: Its tooltip, if that differs.
        """
        if name in self._specs:
            raise ValueError(f"Two actions are named {name}.")
        action = QAction(text, self._parent)
        action.setObjectName(name)
        action.setIconText(short or text)
        action.setCheckable(checked is not None)
        action.triggered.connect(lambda *_: run())
        action.triggered.connect(self.update)
        self._specs[name] = _ActionSpec(action, tip or text, enabled, checked)
        self._apply_keys(name)
        return action

    def check_default_keys(self) -> None:
        """Fail if `keys.json` names an action that no feature has made."""
        if unknown := self._default_keys.keys() - self._specs.keys():
            raise ValueError(f"keys.json names actions that do not exist: {', '.join(sorted(unknown))}.")

    def update(self) -> None:
        """Enable and check each action as its conditions say. The window calls this when the selection changes."""
        for spec in self._specs.values():
            if spec.enabled:
                spec.action.setEnabled(bool(spec.enabled()))
            if spec.checked:
                spec.action.setChecked(bool(spec.checked()))

    def rebind(self, action: QAction, key: QKeySequence) -> QAction | None:
        """Make this the action's only key. Return the action that the key was taken from, if any."""
        previous = next((other for other in self if other is not action and key in other.shortcuts()), None)
        if previous:
            self._save_keys(previous, [other_key for other_key in previous.shortcuts() if other_key != key])
        self._save_keys(action, [key])
        return previous

    def reset_keys(self) -> None:
        self._settings.remove("keys")
        for name in self._specs:
            self._apply_keys(name)

    def _save_keys(self, action: QAction, keys: list[QKeySequence]) -> None:
        self._settings.setValue(f"keys/{action.objectName()}", QKeySequence.listToString(keys))
        self._apply_keys(action.objectName())

    def _apply_keys(self, name: str) -> None:
        spec = self._specs[name]
        saved = self._settings.value(f"keys/{name}")
        if saved is None:
            keys = [QKeySequence(key) for key in self._default_keys.get(name, [])]
        else:
            keys = QKeySequence.listFromString(str(saved))
        spec.action.setShortcuts([key for key in keys if not key.isEmpty()])
        first_key = spec.action.shortcut().toString(_NATIVE_TEXT)
        spec.action.setToolTip(f"{spec.tip}  ({first_key})" if first_key else spec.tip)


def describe_keys(action: QAction) -> str:
    """Return an action's keys as this system writes them, such as "Right, D"."""
    return ", ".join(key.toString(_NATIVE_TEXT) for key in action.shortcuts())
