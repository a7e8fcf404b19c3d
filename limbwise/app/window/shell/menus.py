"""What a menu is made of."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    """`usable` and `checked` are asked again whenever the session changes."""

    name: str
    text: str
    run: Callable[[], object]
    usable: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None
    short: str = ""
    tip: str = ""


@dataclass(frozen=True)
class Submenu:
    text: str
    entries: "Menu"


Menu = list[Entry | Submenu | None]
WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
