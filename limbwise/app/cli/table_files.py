"""Save a command's tables to the files that `--out` names."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from limbwise.analysis.tables import Table, choose_formatter
from limbwise.io.outputs import write_file


@contextmanager
def saving_tables(paths: Sequence[Path], inputs: Sequence[Path]) -> Iterator[Callable[[Sequence[Table]], None]]:
    """Yield a function that saves tables to every path. A bad path is refused on entry, before the work is done."""
    with ExitStack() as stack:
        targets = [(choose_formatter(path), stack.enter_context(write_file(path, inputs))) for path in paths]

        def save(tables: Sequence[Table]) -> None:
            for format_tables, partial in targets:
                partial.write_text(format_tables(tables), encoding="utf-8")

        yield save
