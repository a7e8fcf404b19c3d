"""A figure that a recording cannot support is left out. An `Omission` says which, why, and what to do in its place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from limbwise.analysis.gait.angles import ANGLE_TITLES
from limbwise.analysis.gait.measures import MEASURES
from limbwise.analysis.gait.repetitions import REPETITION_MEASURES

_MAX_LISTED_MEASURES = 13


class FigureKind(Enum):
    """What a figure is a key of."""

    MEASURE = "measure"
    ANGLE_2D = "angle_2d"
    ANGLE_3D = "angle_3d"
    ANGULAR_SPEED = "angular_speed"
    REPETITION = "repetition"

    @classmethod
    def of_angles(cls, space: str) -> "FigureKind":
        """Return the kind of the angles in "2D" or "3D"."""
        return cls(f"angle_{space.lower()}")


@dataclass(frozen=True)
class GaitFigure:
    """A figure that could be reported. Its side is empty if it has none."""

    kind: FigureKind
    name: str
    side: str = ""

    @property
    def title(self) -> str:
        """Such as "step width", for use in a sentence."""
        titles = {
            FigureKind.MEASURE: {name: measure.title for name, measure in MEASURES.items()},
            FigureKind.REPETITION: {name: measure.title for name, measure in REPETITION_MEASURES.items()},
            FigureKind.ANGULAR_SPEED: {"": "Joints' speeds"},
        }
        title = titles.get(self.kind, ANGLE_TITLES)[self.name].lower()
        for sign in (" (+)", " (−)", " (heel rise)"):
            title = title.replace(sign, "")
        first, comma, rest = title.partition(", ")
        return f"{first} ({rest})" if comma else title


ANGULAR_SPEEDS = GaitFigure(FigureKind.ANGULAR_SPEED, "")


@dataclass(frozen=True)
class Cause:
    """Why figures are left out, and what to do in their place. Each is a sentence or two."""

    reason: str
    advice: str

    def __str__(self) -> str:
        return f"{self.reason} {self.advice}"


@dataclass(frozen=True)
class Omission:
    """The figures that are left out for one cause."""

    figures: tuple[GaitFigure, ...]
    cause: Cause

    @property
    def title(self) -> str:
        """Such as "Speed and left toe clearance". A figure that is left out on both sides is named once."""
        measures = {figure.name for figure in self.figures if figure.kind is FigureKind.MEASURE}
        sides: dict[str, set[str]] = {}
        for figure in self.figures:
            is_one_of_many = figure.kind is FigureKind.MEASURE and len(measures) > _MAX_LISTED_MEASURES
            sides.setdefault("gait measures" if is_one_of_many else figure.title, set()).add(figure.side)
        names = [title if len(own) > 1 else f"{min(own)} {title}".strip() for title, own in sides.items()]
        return _join(names).capitalize()

    def __str__(self) -> str:
        return f"Left out: {self.title.lower()}. {self.cause}"


def group_omissions(causes: Iterable[tuple[GaitFigure, Cause]]) -> list[Omission]:
    """Return an omission for each cause, in the order in which the causes first appear."""
    figures: dict[Cause, list[GaitFigure]] = {}
    for figure, cause in causes:
        figures.setdefault(cause, []).append(figure)
    return [Omission(tuple(own), cause) for cause, own in figures.items()]


def _join(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
