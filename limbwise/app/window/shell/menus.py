"""The menu bar. Features put their actions in sections, and `MENU_BAR` says which menu holds each section."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

SEPARATOR = None


class Section(Enum):
    """A group of entries that stay together. Within one, they come in the order in which they were added."""

    OPEN = auto()
    IMPORT_EXPORT = auto()
    BACKUP = auto()
    COPY_PROJECT = auto()
    RESTORE = auto()
    QUIT = auto()
    HISTORY = auto()
    LABELS = auto()
    PROPAGATION = auto()
    TOOLS = auto()
    MASKS = auto()
    RANGE = auto()
    RANGE_EDITS = auto()
    TRACKING = auto()
    PEOPLE = auto()
    BYSTANDERS = auto()
    OVERVIEW = auto()
    VIDEOS = auto()
    ANNOTATOR = auto()
    SIGN_OFF = auto()
    REVIEW = auto()
    MERGE = auto()
    SUGGESTIONS = auto()
    PLAYBACK = auto()
    SUGGESTION_ORDER = auto()
    NEXT_STEP = auto()
    WORKSPACES = auto()
    WATCHING = auto()
    VIEW = auto()
    MODELS = auto()
    TRAINING = auto()
    SHARE_MODEL = auto()
    PROPOSALS = auto()
    SCORES = auto()
    ATTENTION = auto()
    GAIT = auto()
    MEASURING = auto()
    HELP = auto()


@dataclass(frozen=True)
class Nested:
    """Sections that lie in a submenu. It is left out while they are empty."""

    text: str
    sections: Sequence[Section | None]


MENU_BAR: dict[str, list[Section | Nested | None]] = {
    "&File": [
        Section.OPEN,
        SEPARATOR,
        Nested("Videos", [Section.VIDEOS]),
        SEPARATOR,
        Section.IMPORT_EXPORT,
        SEPARATOR,
        Section.BACKUP,
        Section.COPY_PROJECT,
        Section.RESTORE,
        SEPARATOR,
        Section.QUIT,
    ],
    "&Edit": [
        Section.HISTORY,
        SEPARATOR,
        Section.LABELS,
        Section.PROPAGATION,
        SEPARATOR,
        Section.TOOLS,
        Nested("Mask", [Section.MASKS]),
        Nested("Range", [Section.RANGE, SEPARATOR, Section.RANGE_EDITS]),
    ],
    "&View": [
        Nested("Workspace", [Section.WORKSPACES]),
        Nested("Go", [Section.SUGGESTIONS, Section.PLAYBACK, SEPARATOR, Section.SUGGESTION_ORDER]),
        Nested("Watch", [Section.WATCHING]),
        Nested("Attention", [Section.ATTENTION]),
        SEPARATOR,
        Section.VIEW,
    ],
    "&People": [Section.TRACKING, Section.OVERVIEW, SEPARATOR, Section.BYSTANDERS, SEPARATOR, Section.PEOPLE],
    "&Team": [Section.ANNOTATOR, Section.SIGN_OFF, SEPARATOR, Section.REVIEW, SEPARATOR, Section.MERGE],
    "&Learn": [
        Section.TRAINING,
        Section.SHARE_MODEL,
        SEPARATOR,
        Section.PROPOSALS,
        SEPARATOR,
        Section.SCORES,
        SEPARATOR,
        Nested("Models", [Section.MODELS]),
    ],
    "&Motion": [Section.GAIT, SEPARATOR, Nested("Measure on the picture", [Section.MEASURING])],
    "&Help": [Section.NEXT_STEP, Section.HELP],
}


@dataclass(frozen=True)
class Submenu:
    """A menu within a menu."""

    text: str
    entries: Sequence["MenuEntry"]


MenuEntry = QAction | Submenu | None


class Menus:
    """Collects the features' entries, and then builds the menu bar from them."""

    def __init__(self) -> None:
        self._sections: dict[Section, list[MenuEntry]] = {section: [] for section in Section}
        self.paths: dict[QAction, str] = {}
        """For each action, the way to it through the menus, such as "View › Pan › Left"."""

    def add(self, section: Section, *entries: MenuEntry) -> None:
        self._sections[section].extend(entries)

    def build(self, bar: QMenuBar, actions: Iterable[QAction]) -> None:
        """Fill the menu bar. Every action must be in it, or neither its keys nor the palette would reach it."""
        for title, sections in MENU_BAR.items():
            self._fill(bar.addMenu(title), self._list_entries(sections), title.replace("&", ""))
        if missing := [action.objectName() for action in actions if action not in self.paths]:
            raise ValueError(f"These actions are in no menu: {', '.join(missing)}.")

    def _list_entries(self, sections: Sequence[Section | Nested | None]) -> list[MenuEntry]:
        entries: list[MenuEntry] = []
        for section in sections:
            if section is SEPARATOR:
                entries.append(SEPARATOR)
            elif isinstance(section, Section):
                entries += self._sections[section]
            elif nested := self._list_entries(section.sections):
                entries.append(Submenu(section.text, nested))
        return entries

    def _fill(self, menu: QMenu, entries: Sequence[MenuEntry], path: str) -> None:
        menu.setToolTipsVisible(True)
        for entry in entries:
            if entry is SEPARATOR:
                menu.addSeparator()
            elif isinstance(entry, Submenu):
                self._fill(menu.addMenu(entry.text), entry.entries, f"{path} › {entry.text}")
            else:
                menu.addAction(entry)
                self.paths[entry] = f"{path} › {entry.text()}"
