"""Show the network people the right way up. It knows those who lie or hang head down far less well."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from limbwise.annotation.head import trunk_of
from limbwise.annotation.labels import Place
from limbwise.annotation.skeleton import COCO_NAMES
from limbwise.models.keypoints.estimator import Estimator, Sight, Subject

_UPRIGHT = 50
"""Up to this lean, in degrees, the picture is not turned."""
_UNSURE = 0.55
_CLEARLY_BETTER = 0.05
_SUREST = 10
"""How many of a pose's points say how sure it is. The others may be out of the frame."""


def sureness(sight: Sight) -> float:
    return float(np.sort([sight[name].scores[0] for name in COCO_NAMES])[-_SUREST:].mean())


def uprighting(sight: Sight) -> float:
    return turn_of(
        {name: peaks.proposal().place for name, peaks in sight.items() if name.endswith(("shoulder", "hip"))}
    )


def turn_of(places: Mapping[str, Place]) -> float:
    """Return the turn that would put the shoulders above the hips, or 0 if they are about so."""
    x, y = np.subtract(*trunk) if (trunk := trunk_of(places)) else (0, -1)
    degrees = math.degrees(math.atan2(x, -y))
    return degrees if abs(degrees) > _UPRIGHT else 0.0


def look_upright(estimator: Estimator, people: Sequence[Subject], search: Sequence[bool]) -> list[Sight]:
    """Look at each person as they are given. Where `search` allows it, look again if another turn may be better."""
    sights = estimator.look(people)
    for row, (person, allowed) in enumerate(zip(people, search, strict=True)):
        if allowed and sureness(sights[row]) < _UNSURE:
            turns = [replace(person, degrees=turn) for turn in (0, 90, 180, -90) if turn != person.degrees]
            best = max(estimator.look(turns), key=sureness)
            if sureness(best) > sureness(sights[row]) + _CLEARLY_BETTER:
                sights[row] = best
                continue
        if allowed and abs(math.remainder(uprighting(sights[row]) - person.degrees, 360)) > _UPRIGHT:
            (again,) = estimator.look([replace(person, degrees=uprighting(sights[row]))])
            sights[row] = max(sights[row], again, key=sureness)
    return sights
