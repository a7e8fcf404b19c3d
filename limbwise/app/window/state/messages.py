"""Messages for the user. The banner shows them."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, Signal

from limbwise.errors import LimbwiseError


class Messages(QObject):
    """Anything in the window can post here, without knowing what shows the message."""

    posted = Signal(str, bool)
    """The message, and whether it reports an error."""

    def show(self, text: str, *, is_error: bool = False) -> None:
        self.posted.emit(text, is_error)

    def show_error(self, text: str) -> None:
        self.show(text, is_error=True)

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Show a `LimbwiseError` that the block raises, and carry on after the block."""
        try:
            yield
        except LimbwiseError as error:
            self.show_error(str(error))
