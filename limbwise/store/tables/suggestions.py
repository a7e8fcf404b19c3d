"""Keep what a model suggests of each track's limbs. It is worked out when proposals change, so reading it is quick."""

import json
from collections.abc import Sequence

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import FULL_SKELETON, Limb
from limbwise.core.suggestion import LimbSuggestion, LimbSuggestions, fit_suggestion, suggest_limbs
from limbwise.store.db.database import Database
from limbwise.store.db.history import StepWriter

_MAX_SAMPLED_FRAMES = 40
"""A suggestion is made from frames spread over the track, so that a long track is as quick as a short one."""


def read_suggestions(database: Database, track: int) -> LimbSuggestions:
    """Return them as the model made them, whatever people have said since."""
    rows = database.rows("SELECT limb, level, worn, kind FROM suggestion WHERE track = ?", [track])
    return {Limb(limb): LimbSuggestion(level and Level(level), bool(worn), kind) for limb, level, worn, kind in rows}


def read_fitted_suggestions(database: Database, track: int, stated: Anatomy) -> LimbSuggestions:
    """Return those that count, given the person's stated anatomy and the track's labels."""
    fitted = {
        limb: fit_suggestion(limb, suggested, stated, _list_labelled(database, track, limb))
        for limb, suggested in read_suggestions(database, track).items()
    }
    return {limb: fitted[limb] for limb in Limb if fitted.get(limb)}


def put_suggestions(database: Database, writer: StepWriter, track: int, suggestions: LimbSuggestions) -> None:
    """Replace all of a track's suggestions."""
    old = database.rows("SELECT * FROM suggestion WHERE track = ?", [track])
    new = [(track, limb, one.level, one.is_worn, one.kind) for limb, one in suggestions.items() if one]
    writer.replace("suggestion", old, new)


def update_suggestions(database: Database, writer: StepWriter, *tracks: int) -> None:
    """Suggest afresh from each track's proposals. Give several tracks together if they have exchanged poses.

    Points that were accepted under a suggestion would be hidden without it, so such a suggestion stays.
    """
    earlier = [read_suggestions(database, track) for track in tracks]
    for track in tracks:
        known_to_wear = database.column("SELECT DISTINCT limb FROM prosthesis WHERE track = ? AND worn", [track])
        fresh = suggest_limbs(sample_proposals(database, track), known_to_wear)
        chosen = {}
        for limb in Limb:
            options = [fresh.get(limb, LimbSuggestion()), *(old[limb] for old in earlier if limb in old)]
            chosen[limb] = _choose_hiding_least(database, track, limb, options)
        put_suggestions(database, writer, track, chosen)


def read_proposed_range(database: Database, track: int) -> range:
    """Return the frames from a track's first proposed point to its last."""
    first = database.value("SELECT min(frame) FROM point_proposal WHERE track = ?", [track])
    last = database.value("SELECT max(frame) FROM point_proposal WHERE track = ?", [track])
    return range(0) if first is None else range(first, last + 1)


def sample_proposals(database: Database, track: int) -> list[dict[str, PointProposal]]:
    """Return the proposed points in frames that are spread evenly over a track. Their model's name is left out."""
    frames = read_proposed_range(database, track)
    wanted = list(frames[:: len(frames) // _MAX_SAMPLED_FRAMES + 1])
    rows = database.rows(
        "SELECT frame, name, x, y, score, presence, visibility FROM point_proposal WHERE track = ?1 AND frame IN "
        "(SELECT (SELECT min(frame) FROM point_proposal WHERE track = ?1 AND frame >= value) FROM json_each(?2))",
        [track, json.dumps(wanted)],
    )
    poses: dict[int, dict[str, PointProposal]] = {}
    for frame, name, x, y, score, presence, visibility in rows:
        poses.setdefault(frame, {})[name] = PointProposal((x, y), score, presence, "", visibility)
    return list(poses.values())


def _choose_hiding_least(
    database: Database, track: int, limb: Limb, options: Sequence[LimbSuggestion]
) -> LimbSuggestion:
    """Return the first of the options that hide the fewest of the limb's labelled points."""
    if len(set(options)) == 1:
        return options[0]
    labelled = _list_labelled(database, track, limb)
    return min(options, key=lambda option: len(labelled - option.list_points(limb)))


def _list_labelled(database: Database, track: int, limb: Limb) -> set[str]:
    """Return the limb's points that are labelled in any frame of the track."""
    sql = "SELECT value FROM json_each(?2) WHERE EXISTS (SELECT 1 FROM point_label WHERE track = ?1 AND name = value)"
    return set(database.column(sql, [track, json.dumps(FULL_SKELETON.on_limb(limb))]))
