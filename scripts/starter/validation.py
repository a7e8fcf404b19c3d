"""Score a model on the people who are held out of the training packs, and calibrate it on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from limbwise.core.skeleton import (
    BENCHMARK_SKELETON,
    COCO_SKELETON,
    FOOT_POINTS,
    FULL_SKELETON,
    RULES_OUT,
    Limb,
    oks_radius,
    oks_sigma,
)
from limbwise.models.keypoints.architectures.starter.limb_states import weigh_early_end
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, KeypointCandidates, box_scale
from limbwise.models.keypoints.postprocess.calibration import Calibration
from limbwise.models.keypoints.weights import KeypointModel
from limbwise.models.synthetic import edits
from scripts.starter.packs import VIDEO_FRAMES, WEARERS
from scripts.starter.portraits import TrainingPerson

BARE = "prostheses taken off (synthetic)"
_BOX_FILL = 0.53
_FALSE_ALARMS = 1 / 80
"""This share of the whole-bodied people may be taken to have a limb that ends early."""


@dataclass(frozen=True)
class Prediction:
    """One held-out person, and the model's candidates for them."""

    person: TrainingPerson
    candidates: KeypointCandidates

    def measure_error(self, name: str) -> float:
        """Return the distance from the label, in pixels."""
        return float(np.hypot(*(self.candidates[name].points[0] - self.person.portrait.points[name])))

    def measure_relative_error(self, name: str) -> float:
        """Return the distance from the label, as a fraction of the box's longer side."""
        left, top, right, bottom = self.person.portrait.box
        return self.measure_error(name) / max(right - left, bottom - top)

    def favours(self, end: str, floor: float = 0) -> bool:
        """Say whether an end is more confident than `floor`, and than all that it rules out."""
        confidence = {name: peaks.scores[0] * peaks.presence for name, peaks in self.candidates.items()}
        return bool(confidence[end] > max(floor, *(confidence[name] for name in RULES_OUT[end])))


def add_bare_limbs(people: Sequence[TrainingPerson]) -> list[TrainingPerson]:
    """Return the people, and the wearers among them again with their prostheses taken off."""
    random = np.random.default_rng(0)
    bare = [replace(one, pack=BARE, portrait=one.portrait.copy()) for one in people if one.pack == WEARERS]
    return [*people, *(person for person in bare if edits.take_off_prostheses(person.portrait, random))]


def predict(model: KeypointModel, people: Sequence[TrainingPerson], device: torch.device) -> list[Prediction]:
    boxed = [BoxedPerson(person.portrait.picture, person.portrait.box) for person in people]
    candidates = Estimator(model, device, optimise=False).predict_candidates(boxed)
    return [Prediction(*pair) for pair in zip(people, candidates, strict=True)]


def summarise(predictions: Sequence[Prediction]) -> dict[str, float]:
    """Return the figures that a run is followed by, each in percent."""

    def select(pack: str, names: Sequence[str]) -> list[tuple[Prediction, str]]:
        chosen = [one for one in predictions if one.person.pack == pack]
        return [(one, name) for one in chosen for name in names if name in one.person.portrait.points]

    def measure_similarity(one: Prediction, name: str) -> float:
        area = _BOX_FILL * box_scale(one.person.portrait.box) ** 2
        return float(np.exp(-(one.measure_error(name) ** 2) / (8 * area * oks_sigma(name) ** 2)))

    ends = BENCHMARK_SKELETON.ends
    device_points = [name for name in predictions[0].candidates if "device" in name]
    limb_joints = [name for name in COCO_SKELETON if name.endswith(("elbow", "wrist", "knee", "ankle"))]
    coco = [one for one in predictions if one.person.pack == "coco-train"]
    figures: dict[str, Sequence[float]] = {
        "COCO OKS": [measure_similarity(*pair) for pair in select("coco-train", COCO_SKELETON.names)],
        "false ends": [any(one.favours(end, 0.2) for end in ends) for one in coco],
        "video joints": [one.measure_relative_error(name) < 0.1 for one, name in select(VIDEO_FRAMES, limb_joints)],
        "ends favoured": [one.favours(name) for one, name in select(WEARERS, ends)],
        "ends within 5%": [one.measure_relative_error(name) < 0.05 for one, name in select(WEARERS, ends)],
        "devices within 5%": [one.measure_relative_error(name) < 0.05 for one, name in select(WEARERS, device_points)],
        "feet within 4%": [one.measure_relative_error(name) < 0.04 for one, name in select(WEARERS, FOOT_POINTS)],
        "synthetic bare ends favoured": [one.favours(name) for one, name in select(BARE, ends)],
    }
    return {title: round(100 * float(np.mean(values)), 1) for title, values in figures.items()}


def choose_limb_threshold(predictions: Sequence[Prediction]) -> float:
    """Return the log odds that few whole-bodied people's limbs reach. The model must have no threshold yet."""
    whole_bodied = [one.candidates for one in predictions if not one.person.portrait.levels]
    logits = torch.tensor([[own[name].presence for name in FULL_SKELETON] for own in whole_bodied]).logit(1e-6)
    highest = torch.stack([weigh_early_end(logits, FULL_SKELETON, limb) for limb in Limb]).amax(0)
    return round(highest.quantile(1 - _FALSE_ALARMS).item(), 2)


def calibrate(predictions: Sequence[Prediction]) -> Calibration:
    """Fit scores to COCO's joints and to all the real wearers' points. The predictions must be uncalibrated."""
    rows = [
        (name, one.candidates[name].scores[0], one.measure_error(name) < oks_radius(name) * box_scale(portrait.box))
        for one in predictions
        for portrait in [one.person.portrait]
        for name in portrait.points
        if one.person.pack == WEARERS or (one.person.pack == "coco-train" and name in COCO_SKELETON)
    ]
    names, scores, correct = zip(*rows, strict=True)
    return Calibration.fit(names, np.array(scores), np.array(correct))
