"""Import a model's results: COCO's list of predictions, which names its images only by their ids."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from limbwise.io.bundle import OCCLUDED, VISIBLE, normalise_id, score_labels, triples_to_proposals
from limbwise.io.format_spec import FormatSpec
from limbwise.io.formats.coco.parse import RESULTS, iter_results
from limbwise.io.formats.coco.unnamed_points import guess_result_order
from limbwise.io.keypoint_layouts import number_keypoints
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import InvalidDataError, Scalar, convert, parse_errors, parse_number, parse_text
from limbwise.store.edits.imported import ImportedImage, ImportedPerson, ImportedPose, ImportedTrack

_TITLE = "COCO results"


class CocoResultsReader(FormatReader):
    """It leaves the results in `ImportBundle.unplaced_results`, until something says which frames they are of."""

    description = _TITLE
    suffixes = (".json",)

    def recognises(self, file: LabelFile) -> bool:
        """Look for a list with image ids. Results that merely lie in a folder of labels are not taken."""
        match file.json:
            case [{"image_id": _}, *_] | {"results": [{"image_id": _}, *_]}:
                return file.is_chosen
        return False

    def read(self, file: LabelFile) -> None:
        """Keep the list."""
        self.bundle.kind = _TITLE
        self.bundle.unplaced_results = file.json if isinstance(file.json, list) else file.json["results"]


class _ImageReference(msgspec.Struct):
    image_id: Scalar


def list_image_ids(results: object, path: Path) -> set[str]:
    """Return the ids of the images that the parsed JSON has results for."""
    ids = set()
    with parse_errors(path, RESULTS) as cursor:
        for number, result in enumerate(convert(results, list[Any]), 1):
            cursor.place = f"result {number}"
            ids.add(normalise_id(convert(result, _ImageReference).image_id))
    return ids


def read_results(
    results: object, path: Path, images: Mapping[str, ImportedImage], names: Sequence[str]
) -> list[ImportedPose]:
    """Return the results as proposals of a model that is named after the file.

    `images` must have each of their image ids. `names` are the keypoints of the set that the results were made for.
    Points that cannot be those are numbered.
    """
    if guess_result_order(results, names):
        names = ()
    poses = []
    tracks: dict[tuple[object, str], tuple[ImportedTrack, ImportedPerson]] = {}
    unnamed_counts = set()
    with parse_errors(path, RESULTS) as cursor:
        for result in iter_results(results, cursor):
            count = result.count_points()
            is_named = count == len(names)
            if count and not is_named:
                unnamed_counts.add(count)
            if len(unnamed_counts) > 1:
                raise InvalidDataError(f"it has {count} points, where others have {(unnamed_counts - {count}).pop()}")
            triples = result.scored_triples(names if is_named else number_keypoints(count))
            triples += result.foot_triples()
            if not result.scores and all(triple.v in (0, OCCLUDED, VISIBLE) for triple in triples):
                # As in COCO's own example, only the whole pose has a score.
                triples = score_labels(triples, 1 if result.score is None else parse_number(result.score))
            image = images[result.image_key]
            points = triples_to_proposals(triples, parse_text(path.stem))
            pose = ImportedPose(image, points, result.box(), is_box_proposed=True)
            if track := result.track_key:
                new = ImportedTrack(f"track {parse_text(track)}"), ImportedPerson()
                pose.track, pose.person = tracks.setdefault((image.video or image.name.rpartition("/")[0], track), new)
            poses.append(pose)
    return poses


FORMAT = FormatSpec(name="coco-results", title=_TITLE, reader=CocoResultsReader)
