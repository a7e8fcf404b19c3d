"""`FormatReader`: what a format implements so that its files are recognised and imported."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from limbwise.io.bundle import ImportBundle
from limbwise.io.safe_read import read_json, read_start, read_text


@dataclass
class LabelFile:
    """A file that may hold labels. It is loaded once, however many readers look at it."""

    path: Path
    is_chosen: bool
    """Whether the user named this very file, and not its folder or zip."""

    @cached_property
    def json(self) -> Any:
        """Its contents as JSON."""
        return read_json(self.path)

    @cached_property
    def text(self) -> str:
        """Its contents as text."""
        return read_text(self.path)

    @cached_property
    def start(self) -> str:
        """The start of its text, by which a file of any size can be recognised."""
        return read_start(self.path)


class FormatReader(ABC):
    """Adds one format's files to a bundle. One is made for each import, and is offered every file with its suffix."""

    description: ClassVar[str]
    """What it reads, for the message that lists the formats."""
    suffixes: ClassVar[tuple[str, ...]]
    """Of its files of labels, in lower case."""
    companions: ClassVar[tuple[str, ...]] = ()
    """Lower-case patterns for files that only describe the labels around them. Choosing one imports its folder."""
    is_last_resort: ClassVar[bool] = False
    """Whether to try it only if nothing else was found, because its files are often copies of richer labels."""

    def __init__(self, bundle: ImportBundle, chosen: Path, files: Sequence[Path]) -> None:
        """`chosen` is the file or folder that the user named, and `files` are all that it stands for."""
        self.bundle = bundle
        self.chosen = chosen
        self.files = files

    @abstractmethod
    def recognises(self, file: LabelFile) -> bool:
        """Say from its contents whether a file is in this format. It need not be free of faults."""

    @abstractmethod
    def read(self, file: LabelFile) -> None:
        """Add a recognised file's poses to the bundle, and set the bundle's `kind`."""

    def finish(self) -> None:  # noqa: B027
        """Add whatever was gathered over several files. It is called only if a file was read."""
