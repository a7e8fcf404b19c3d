"""Import a COCO keypoint file, in any of its dialects: plain, CVAT's, PoseTrack's, InclusiveVidPose's and ours."""

from pathlib import Path

from limbwise.core.labels import BODY
from limbwise.io.bundle import ImportBundle, has_scores, triples_to_labels, triples_to_proposals
from limbwise.io.formats.coco.extras import CocoExtras
from limbwise.io.formats.coco.parse import KEYPOINT_SET, parse_coco
from limbwise.io.formats.coco.pose_masks import POSE_MASKS, parse_pose_masks
from limbwise.io.formats.coco.rle import decode_mask
from limbwise.io.formats.coco.schema import CocoAnnotation, CocoCategory, is_posetrack
from limbwise.io.keypoint_names import is_person_class
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import parse_errors, parse_text, read_json
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedImage, ImportedPerson, ImportedPose, ImportedTrack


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
    masks_path = path.with_name(POSE_MASKS)
    masks = read_json(masks_path) if masks_path.is_file() else []
    anatomies = parse_pose_masks(masks, masks_path, bundle.contradictions)
    document = parse_coco(data, path)
    images: dict[str, ImportedImage] = {}
    tracks: dict[tuple[str, str], tuple[ImportedTrack, ImportedPerson]] = {}
    poses = []
    with parse_errors(path, KEYPOINT_SET) as cursor:
        extras = CocoExtras(document, cursor)
        for number, (key, image) in enumerate(document.images.items(), 1):
            cursor.place = f"image {number}"
            images[key] = document.describe_image(image)
            extras.place_image(images[key], image)
        for annotation in document.iter_annotations(cursor):
            image = document.find_image(annotation)
            category = document.find_category(annotation)
            if annotation.is_crowd:
                bundle.skipped["crowds"] += 1
                continue
            if not (annotation.keypoints or is_person_class(category.name)):
                bundle.skipped["objects that are not people"] += 1
                continue
            pose = _parse_pose(annotation, category, images[image.key])
            if track := annotation.track_key:
                # Track ids start again in each video, or else in each folder of images.
                sequence = image.video_key or pose.image.name.rpartition("/")[0]
                new = ImportedTrack(f"track {parse_text(track)}"), ImportedPerson(anatomy=anatomies.get(track))
                pose.track, pose.person = tracks.setdefault((sequence, track), new)
            extras.complete_pose(pose, annotation)
            poses.append(pose)
    skeletons = [category.keypoint_names() for category in document.categories.values()]
    bundle.kind = "PoseTrack" if any(map(is_posetrack, skeletons)) else "COCO"
    bundle.parts.append(poses)
    bundle.videos += extras.videos.values()
    bundle.image_ids = images
    bundle.keypoint_names = max(map(list, skeletons), key=len, default=[])


def _parse_pose(annotation: CocoAnnotation, category: CocoCategory, image: ImportedImage) -> ImportedPose:
    """Points with scores are proposals of a model that is named after the file. Others are labels."""
    names = category.keypoint_names(len(annotation.keypoints or ()))
    scored = annotation.scored_triples(names)
    if annotation.scores or has_scores(scored):
        points = triples_to_proposals(scored, parse_text(image.listed_in.stem))
    else:
        points = triples_to_labels(annotation.label_triples(names))
    pose = ImportedPose(image, points, annotation.box(), annotation.area or None)
    if annotation.segmentation and image.size and (mask := decode_mask(annotation.segmentation, image.size)):
        pose.masks[BODY] = mask.to_bytes(), NO_PROVENANCE
    return pose
