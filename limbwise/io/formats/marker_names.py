"""Match a gait laboratory's marker names to our keypoints, and to the landmarks from which those can be estimated.

The names are those of Plug-in Gait, Helen Hayes, CAST, IOR, OpenSim's models, OpenCap and Pose2Sim.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.skeleton import normalise_name
from limbwise.core.trajectories import SIDES
from limbwise.errors import LimbwiseError
from limbwise.io.formats.marker_table import MarkerTable
from limbwise.io.keypoint_names import match_keypoint_name

_SIDED_NAMES = {
    "hip_centre": "hjc hipjc hipjointcenter hipjointcentre fep",
    "knee_centre": "kjc kneejc kneejointcenter kneejointcentre feo",
    "ankle_centre": "ajc anklejc anklejointcenter anklejointcentre tio",
    "asis": "asis asi ias",
    "psis": "psis psi ips",
    "trochanter": "ftc gt gtr gtro troc troch trochanter greatertrochanter",
    "knee_lateral": "kne kneelat latknee kneelateral lateralknee lknee lfc fle lfe lepi le lk",
    "knee_medial": "knm mkne kneemed medknee kneemedial medialknee mknee mfc fme mfe mepi me mk",
    "ankle_lateral": "ank anklelat latankle anklelateral lateralankle lankle latmal lmal mal fal lm la",
    "ankle_medial": "mank med anklemed medankle anklemedial medialankle mankle medmal mmal tam mma mm ma",
    "heel": "hee calc cal calcaneus fcc ca heelbottom heeltop",
    "toe": "bigtoe toetip fm2 mt2 mtp2 mth2 smh sm hlx hallux",
    "toe_medial": "toemed mt1 mtp1 mth1 1meta 1mt fm1 fmh d1m fm",
    "toe_lateral": "toelat mt5 mtp5 mth5 5meta 5mt fm5 vmh d5m vm smalltoe",
    "shoulder": "sjc hup sho acromion acromium acr sae caj",
    "elbow": "ejc huo elb lel lelbow elbowlat hle",
    "wrist": "wjc rao",
    "wrist_lateral": "wra wristlat lwrist faradius rsp",
    "wrist_medial": "wrb wristmed mwrist faulna usp",
}
"""Each landmark's names without their side, the best first. Our own name for a keypoint is better than any."""
_SACRUM_NAMES = "sacr sacrum sacral vsacral vsac s2 midpsis"
_NAMED_LANDMARKS = {"sacrum", *(f"{side}_{part}" for side in SIDES for part in ("asis", "psis"))}
"""Those that a user can name with --marker, besides our keypoints."""
_UNSIDED_WORDS = ("heel", "heels")
"""These would pass for a landmark with its side at the end."""
_OPENCAP_SUFFIX = "study"
_OUR_OWN_RANK = 0
_MAX_NAMES_LISTED = 60


def _index_spellings() -> dict[str, tuple[int, str]]:
    """Return the rank and landmark of each normalised name. A side in front wins over one behind."""
    sided = [
        (word, rank, side, f"{side}_{landmark}")
        for landmark, words in _SIDED_NAMES.items()
        for rank, word in enumerate(words.split(), _OUR_OWN_RANK + 1)
        for side in SIDES
    ]
    spellings = {word + mark: (rank, point) for word, rank, side, point in sided for mark in (side, side[0])}
    spellings |= {mark + word: (rank, point) for word, rank, side, point in sided for mark in (side, side[0])}
    spellings |= {word: (rank, "sacrum") for rank, word in enumerate(_SACRUM_NAMES.split())}
    return {spelling: meaning for spelling, meaning in spellings.items() if spelling not in _UNSIDED_WORDS}


_SPELLINGS = _index_spellings()


def marker_name(point: str) -> str:
    """Return a keypoint's name as a laboratory would write it, such as LHip, LDeviceAnkle or LBelowKneeEnd."""
    words = point.split("_")
    side = [word[0].upper() for word in words if word in SIDES]
    return "".join(side + [word.capitalize() for word in words if word not in SIDES])


def match_marker_role(name: str) -> str | None:
    """Return the keypoint or the pelvis's landmark that a user means by such as LHip, RASIS or Sacrum."""
    _, landmark = _SPELLINGS.get(normalise_name(name), (0, ""))
    return match_keypoint_name(name) or (landmark if landmark in _NAMED_LANDMARKS else None)


def choose_markers(given: Mapping[str, str], names: Sequence[str]) -> list[int]:
    """Return the positions in `names` of all the markers that may be of use."""
    candidates = _rank_markers(names, given)
    if not candidates:
        raise LimbwiseError(f"none of its markers is known. {advise_naming('left_hip')} {list_markers(names)}")
    return sorted({position for by_rank in candidates.values() for tied in by_rank.values() for position in tied})


class Landmarks:
    """A file's markers by their meaning, such as "left_asis" or "right_knee_medial"."""

    def __init__(self, table: MarkerTable, given: Mapping[str, str]) -> None:
        """`given` has the user's choice of marker for some keypoints, or "" where there is none."""
        self.given = given
        self.names = table.names
        self._paths = table.paths
        self._candidates = _rank_markers(table.names, given)
        self._counts = {position: int(np.isfinite(path[:, 0]).sum()) for position, path in table.paths.items()}
        self.usual_count = int(np.median([count for count in self._counts.values() if count] or [0]))
        """For how many samples most markers are seen."""

    def find(self, landmark: str) -> Floats | None:
        """Return samples x 3 for a landmark's best marker. Files list markers that were worn only while standing."""
        by_rank = self._candidates.get(landmark, {})
        ranks = sorted(by_rank)
        for min_count in (self.usual_count / 2, 0):
            for rank in ranks:
                if seen := [position for position in by_rank[rank] if self._counts[position] > min_count]:
                    return self._choose_among_equals(landmark, seen)
        return None

    def is_well_seen(self, path: Floats | None) -> bool:
        """Say whether a trajectory has at least half as many samples as most markers."""
        return path is not None and 2 * int(np.isfinite(path[:, 0]).sum()) > self.usual_count

    def is_listed(self, landmark: str) -> bool:
        """Say whether the file names a marker for a landmark, even if it is never seen."""
        return landmark in self._candidates

    def _choose_among_equals(self, landmark: str, positions: list[int]) -> Floats:
        first, *others = positions
        for other in others:
            if not np.array_equal(self._paths[first], self._paths[other], equal_nan=True):
                point = landmark.removesuffix("_centre").removesuffix("_lateral").removesuffix("_medial")
                raise LimbwiseError(
                    f"both {self.names[first]} and {self.names[other]} could be {marker_name(point)}. "
                    f"{advise_naming(point)}"
                )
        return self._paths[first]


def advise_naming(point: str) -> str:
    """Return a sentence on how to name a keypoint's marker."""
    return f"Name it with --marker {marker_name(point)}=NAME, or with {marker_name(point)}= say that there is none."


def list_markers(names: Sequence[str]) -> str:
    """Return a sentence that lists a file's markers."""
    ending = "…" if len(names) > _MAX_NAMES_LISTED else ""
    return f"It has {', '.join(names[:_MAX_NAMES_LISTED]) or 'no markers'}{ending}."


def _rank_markers(names: Sequence[str], given: Mapping[str, str]) -> dict[str, dict[int, list[int]]]:
    """Return the positions of each landmark's markers, by rank."""
    ranked: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, name in enumerate(names):
        if meaning := _interpret(name):
            rank, landmark = meaning
            if landmark not in given:
                ranked[landmark][rank].append(position)
    for point, name in given.items():
        if name:
            ranked[point][_OUR_OWN_RANK] = _find_named_marker(names, name)
    return dict(ranked)


def _interpret(name: str) -> tuple[int, str] | None:
    """Return a marker's rank and landmark. OpenCap's anatomical markers are better than its video's keypoints."""
    name = _strip_subject(name)
    if point := match_keypoint_name(name):
        return _OUR_OWN_RANK, point
    spelling = normalise_name(name)
    if spelling.endswith(_OPENCAP_SUFFIX) and (meaning := _interpret(spelling.removesuffix(_OPENCAP_SUFFIX))):
        return _OUR_OWN_RANK - 1, meaning[1]
    return _SPELLINGS.get(spelling)


def _find_named_marker(names: Sequence[str], wanted: str) -> list[int]:
    """Return the positions of the markers with this name: exactly, or else ever more loosely."""
    spellings: list[Callable[[str], str]] = [str, normalise_name, lambda name: normalise_name(_strip_subject(name))]
    for spell in spellings:
        if positions := [position for position, name in enumerate(names) if spell(name) == spell(wanted)]:
            return positions
    raise LimbwiseError(f"has no marker {wanted!r}. {list_markers(names)}")


def _strip_subject(name: str) -> str:
    """Laboratories put the person's name before a colon."""
    return name.rpartition(":")[2]
