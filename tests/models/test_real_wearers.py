"""The real models on photographs of wearers. The starter learned from these, so they test only the steps round it."""

import json
import math
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest

from limbwise.app.jobs.inference.proposer import MaskedPerson, Proposer
from limbwise.app.jobs.runtime.settings import ModelSettings
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, Prompt
from limbwise.core.mask import Mask
from limbwise.core.skeleton import FULL_SKELETON, Limb, mirror_name
from limbwise.models.crop import normalise_pixels
from limbwise.models.keypoints.estimator import BoxedPerson, box_scale
from limbwise.models.keypoints.inspection import extract_attention
from limbwise.models.keypoints.postprocess.limb_prompts import complete_mask
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks
from limbwise.store.project import Project
from limbwise.video.images import read_image
from tests.support.helpers import WALKER, finish, read_frames, run_cli, shared_data

pytestmark = pytest.mark.models


@pytest.fixture
def proposer(toolbox):
    return finish(Proposer.load(toolbox, ModelSettings()))


@pytest.fixture
def read_wearer(tmp_path):
    def read(name):
        with zipfile.ZipFile(shared_data("pose/prostheses-train.zip")) as pack:
            document = json.loads(pack.read("annotations.json"))
            pack.extract(f"images/{name}.webp", tmp_path)
        (image,) = [image["id"] for image in document["images"] if image["file_name"] == f"images/{name}.webp"]
        (labels,) = [one for one in document["annotations"] if one["image_id"] == image]
        left, top, width, height = labels["bbox"]
        ((limb, corners),) = labels["prosthesis_paths"].items()
        file = tmp_path / "images" / f"{name}.webp"
        return SimpleNamespace(
            file=file,
            picture=read_image(file, name),
            box=(left, top, left + width, top + height),
            size=max(width, height),
            limb=Limb(limb),
            path=np.linspace(corners[:-1], corners[1:], 10).reshape(-1, 2).tolist(),
            tip=labels["extra_keypoints"][Limb(limb).device_tip][:2],
        )

    return read


def annotate(wearer, folder):
    box = ",".join(map(str, wearer.box))
    assert (
        run_cli("annotate", wearer.file, "--box", box, "--project", folder, "--out", folder.with_suffix(".json")) == 0
    )
    with Project(folder) as project:
        (pose,) = project.poses.in_frame(1, 0)
    return pose


def measure_cover(wearer, mask):
    return np.mean([math.dist(place, mask.nearest_point(place)) < 0.01 * wearer.size for place in wearer.path])


@pytest.mark.parametrize("name", ["pl_133", "pl_145_30"])
def test_a_prosthesis_that_sam_leaves_out_of_its_wearer_is_found_in_the_given_box(read_wearer, tmp_path, name):
    wearer = read_wearer(name)
    pose = annotate(wearer, tmp_path / "study")
    assert not pose.parts[BODY].mask.contains(*wearer.tip)
    assert math.dist(pose.placed[wearer.limb.device_tip], wearer.tip) < 0.05 * wearer.size
    assert wearer.limb.joints[2] not in pose.placed


@pytest.mark.parametrize("name", ["pl_19", "pl_32_68"])
def test_sam_completes_the_mask_of_a_prosthesis_without_another_embedding(read_wearer, proposer, name):
    wearer = read_wearer(name)
    body = proposer.propose_mask(name, wearer.picture, BODY, Prompt(wearer.box)).mask
    embeddings = proposer.segmenter.embeddings_made
    person, again = (MaskedPerson(wearer.picture, PersonMasks(body), Anatomy(), given_box=wearer.box) for _ in range(2))
    (coarse,), completed = proposer.propose_poses([person]), proposer.propose_lone_pose(name, again)
    assert measure_cover(wearer, coarse.masks[wearer.limb].mask) < 0.8
    assert measure_cover(wearer, completed.masks[wearer.limb].mask) > 0.9
    assert proposer.segmenter.embeddings_made == embeddings

    mask = coarse.masks[wearer.limb].mask
    assert complete_mask(wearer.limb, mask, body, coarse.points, wearer.size) == mask


def test_refreshing_a_photograph_with_the_same_model_keeps_its_pose_and_completed_mask(read_wearer, tmp_path):
    wearer = read_wearer("pl_19")
    before = annotate(wearer, tmp_path / "study")
    assert run_cli("refresh", tmp_path / "study") == 0
    with Project(tmp_path / "study") as project:
        (after,) = project.poses.in_frame(1, 0)
    assert after.placed == before.placed
    assert min(measure_cover(wearer, pose.parts[wearer.limb].mask) for pose in (before, after)) > 0.9


def test_a_loose_box_changes_nothing_for_someone_with_four_whole_limbs(sample, proposer):
    (picture,) = read_frames(sample, [107])
    outline = PersonMasks(proposer.propose_mask("walker", picture, BODY, Prompt(WALKER)).mask)
    loose = tuple(np.add(WALKER, (-80, -80, 80, 80)))
    tight, slack = (MaskedPerson(picture, outline, Anatomy(), given_box=box) for box in (None, loose))
    assert proposer.propose_poses([slack]) == proposer.propose_poses([tight])


def test_with_the_flip_test_a_wearer_in_a_mirror_gets_the_mirrored_points_and_masks(read_wearer, proposer):
    wearer = read_wearer("pl_133")
    left, top, right, bottom = wearer.box
    last = wearer.picture.shape[1] - 1
    mirrored = BoxedPerson(wearer.picture[:, ::-1].copy(), (last - right, top, last - left, bottom))
    own, other = proposer.estimator.predict([BoxedPerson(wearer.picture, wearer.box), mirrored], flip_test=True)
    for name in (name for name, peaks in own.candidates.items() if peaks.presence * peaks.scores[0] > 0.5):
        x, y = other.candidates[mirror_name(name)].points[0]
        assert math.dist(own.candidates[name].points[0], (last - x, y)) < 2
    bitmap = other.masks.prosthesis(wearer.limb.opposite).crop_bitmap((0, 0, last + 1, len(wearer.picture)))
    assert own.masks.prosthesis(wearer.limb).iou(Mask.from_bitmap(bitmap[:, ::-1], 0, 0)) > 0.95


def test_the_heatmap_that_a_figure_draws_for_an_end_lies_on_its_prosthesis(read_wearer, proposer):
    wearer = read_wearer("pl_133")
    estimator = proposer.estimator
    crop = estimator.crop(BoxedPerson(wearer.picture, wearer.box))
    pixels = normalise_pixels(crop.cut(wearer.picture)[None], estimator.device)
    drawn = extract_attention(estimator.model.network, pixels, box_scale(wearer.box) * crop.zoom).heatmaps
    output = estimator.model.network(pixels)
    row = FULL_SKELETON.index(wearer.limb.ends[0])
    raw = (output.heatmaps[0, row] - output.heatmaps[0, row].max()).exp().cpu().numpy()
    is_off = (output.masks[0, 1] < -4).cpu().numpy()
    assert drawn[row][is_off].sum() / drawn[row].sum() < 0.7 * raw[is_off].sum() / raw.sum()
