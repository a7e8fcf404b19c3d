"""Import a COCO keypoint file, in any of its dialects: plain, CVAT's, PoseTrack's, InclusiveVidPose's and ours."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, Provenance
from limbwise.io.bundle import (
    ODD_POINTS,
    ImportBundle,
    Triple,
    count_odd_points,
    has_scores,
    score_labels,
    triples_to_labels,
    triples_to_proposals,
)
from limbwise.io.formats.coco.extras import CocoExtras
from limbwise.io.formats.coco.parse import KEYPOINT_SET, CocoDocument, parse_coco
from limbwise.io.formats.coco.point_objects import PointObjects, parse_point_object
from limbwise.io.formats.coco.pose_masks import POSE_MASKS, parse_pose_masks, read_pose_masks
from limbwise.io.formats.coco.rle import decode_mask
from limbwise.io.formats.coco.schema import CocoAnnotation, CocoCategory, CocoImage, is_posetrack, list_unread_fields
from limbwise.io.keypoint_layouts import number_keypoints
from limbwise.io.keypoint_names import is_person_class
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import InvalidDataError, ParseCursor, parse_errors, parse_text
from limbwise.store.edits.imported import (
    NO_PROVENANCE,
    ImportedImage,
    ImportedPerson,
    ImportedPoints,
    ImportedPose,
    ImportedTrack,
)


class CocoReader(FormatReader):
    """Each file is a set of labels of its own."""

    description = "COCO keypoints, CVAT's COCO, PoseTrack"
    suffixes = (".json",)
    companions = (POSE_MASKS,)

    def recognises(self, file: LabelFile) -> bool:
        """Look for COCO's lists. A file that lacks one of them is then refused for that."""
        fields = file.json if isinstance(file.json, dict) else {}
        return "annotations" in fields or ("images" in fields and "categories" in fields)

    def read(self, file: LabelFile) -> None:
        """Add the file's poses, videos and image ids."""
        read_coco(file.json, file.path, self.bundle)


def read_coco(data: object, path: Path, bundle: ImportBundle) -> None:
    """Add the parsed JSON of one file to a bundle, with the anatomies of a `pose_mask.json` beside it."""
    anatomies = parse_pose_masks(read_pose_masks(path), path.with_name(POSE_MASKS), bundle.contradictions)
    document = parse_coco(data, path)
    with parse_errors(path, KEYPOINT_SET) as cursor:
        parser = _PoseParser(document, bundle, anatomies, cursor)
        for annotation, fields in document.iter_with_fields(cursor):
            parser.add(annotation, fields)
    skeletons = [category.keypoint_names() for category in document.categories.values()]
    bundle.kind = "PoseTrack" if any(map(is_posetrack, skeletons)) else "COCO"
    bundle.parts.append(parser.point_objects.join(parser.poses, bundle))
    bundle.videos += parser.extras.videos.values()
    bundle.image_ids = parser.images
    longest = max(map(list, skeletons), key=len, default=[])
    bundle.keypoint_names = list(parser.numbers) or longest


class _PoseParser:
    """Makes poses of one file's annotations."""

    def __init__(
        self, document: CocoDocument, bundle: ImportBundle, anatomies: Mapping[str, Anatomy], cursor: ParseCursor
    ) -> None:
        self._document = document
        self._bundle = bundle
        self._anatomies = anatomies
        self._model = parse_text(document.path.stem)
        self._tracks: dict[tuple[str, str], tuple[ImportedTrack, ImportedPerson]] = {}
        self.extras = CocoExtras(document, cursor)
        self.images: dict[str, ImportedImage] = {}
        for number, (key, image) in enumerate(document.images.items(), 1):
            cursor.place = f"image {number}"
            self.images[key] = document.describe_image(image)
            self.extras.place_image(self.images[key], image)
            if image.ignore_regions_x:
                bundle.unread_fields.add("ignore_regions")
        self._separate_videos()
        self._is_binary = document.has_binary_visibility(cursor)
        self.poses: list[ImportedPose] = []
        self.point_objects = PointObjects()
        self.numbers: tuple[str, ...] = ()
        """What the points are called, where their category does not name them."""

    def add(self, annotation: CocoAnnotation, fields: Mapping[str, Any]) -> None:
        """Take an annotation as a pose or as one point, or count it as skipped."""
        image = self._document.find_image(annotation)
        category = self._document.find_category(annotation)
        if annotation.is_crowd:
            self._bundle.skipped["crowds"] += 1
            return
        if point := parse_point_object(annotation, category):
            pose = ImportedPose(self.images[image.key], self._make_points([point], annotation))
            self._identify(pose, annotation, image)
            self.point_objects.add(pose, pose.track or pose.group)
        elif annotation.keypoints or is_person_class(category.name):
            pose = self._parse_pose(annotation, category, self.images[image.key])
            self._identify(pose, annotation, image)
            self.extras.complete_pose(pose, annotation)
            self.poses.append(pose)
        else:
            self._bundle.skipped["objects that are not people"] += 1
            return
        if not annotation.keypoint_states:  # All that our own exports add to these can be worked out again.
            self._bundle.unread_fields.update(list_unread_fields(fields))

    def _separate_videos(self) -> None:
        """Images of different videos may have one name. Each video is then a subset of its own."""
        videos_by_name: dict[str, set[str | None]] = {}
        for key, image in self._document.images.items():
            videos_by_name.setdefault(self.images[key].name, set()).add(image.video_key)
        if any(len(videos) > 1 for videos in videos_by_name.values()):
            for key, image in self._document.images.items():
                if not self.images[key].video:
                    self.images[key].subset = parse_text(image.video_key or "")

    def _identify(self, pose: ImportedPose, annotation: CocoAnnotation, image: CocoImage) -> None:
        pose.group = annotation.group_key
        if track := annotation.track_key:
            # Track ids start again in each video, or else in each folder of images.
            sequence = image.video_key or pose.image.name.rpartition("/")[0]
            new = ImportedTrack(f"track {parse_text(track)}"), ImportedPerson(anatomy=self._anatomies.get(track))
            pose.track, pose.person = self._tracks.setdefault((sequence, track), new)

    def _parse_pose(self, annotation: CocoAnnotation, category: CocoCategory, image: ImportedImage) -> ImportedPose:
        names = category.keypoint_names() or self._number_points(annotation)
        triples = annotation.scored_triples(names) if annotation.scores else annotation.label_triples(names)
        if is_posetrack(names) and has_scores(as_given := annotation.triples(names)) and not annotation.scores:
            triples = as_given
        self._bundle.skipped[ODD_POINTS] += count_odd_points(annotation.keypoint_values, triples)
        points = self._make_points(annotation.foot_triples(), annotation) | self._make_points(triples, annotation)
        pose = ImportedPose(image, points, annotation.box(), annotation.checked_area() or None)
        score = annotation.model_score
        if not annotation.keypoint_states:
            pose.is_box_proposed = score is not None or bool(annotation.scores) or has_scores(triples)
        if annotation.segmentation and not image.size:
            self._bundle.skipped["masks in pictures whose size the file does not state"] += 1
        elif annotation.segmentation and image.size and (mask := decode_mask(annotation.segmentation, image.size)):
            source: Provenance | tuple[float, str] = NO_PROVENANCE
            if pose.is_box_proposed:
                source = 1 if score is None else score, self._model
            pose.masks[BODY] = mask.to_bytes(), source
        return pose

    def _number_points(self, annotation: CocoAnnotation) -> tuple[str, ...]:
        numbers = number_keypoints(annotation.count_points())
        if numbers and self.numbers not in ((), numbers):
            raise InvalidDataError(f"it has {len(numbers)} unnamed points, where others have {len(self.numbers)}")
        self.numbers = numbers or self.numbers
        return numbers

    def _make_points(self, triples: Sequence[Triple], annotation: CocoAnnotation) -> ImportedPoints:
        """Points with scores are proposals of a model that is named after the file. Others are labels."""
        if annotation.scores or has_scores(triples):
            return triples_to_proposals(triples, self._model)
        if (score := annotation.model_score) is not None:
            return triples_to_proposals(score_labels(triples, score), self._model)
        return triples_to_labels(triples, is_binary=self._is_binary and not annotation.cvat_visibility)
