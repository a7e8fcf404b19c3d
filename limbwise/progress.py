"""How long work says where it is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """`done` of `total` units of `stage` are finished. A total of 0 means that it is not known."""

    stage: str
    done: float = 0
    total: float = 0
    detail: str = ""

    @property
    def text(self) -> str:
        return f"{self.stage}, {self.detail}" if self.detail else self.stage


@dataclass(frozen=True)
class TrainingProgress(Progress):
    """The curves so far, by step."""

    seconds_left: float = 0
    losses: tuple[tuple[int, float], ...] = ()
    errors: tuple[tuple[int, float], ...] = ()
    held_out: str = ""


def format_count(count: int, one: str, many: str = "") -> str:
    """Return such as "1 pose" or "3 poses"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"
