"""Run a keypoint model on boxed people: crop, predict in batches, calibrate, and map back to the picture."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from limbwise.arrays import Box, Floats, Image
from limbwise.core.labels import PointProposal
from limbwise.models.crop import Crop, normalise_pixels, rotate_box
from limbwise.models.devices import Batcher
from limbwise.models.keypoints.part_masks import PartMasks
from limbwise.models.keypoints.weights import KeypointModel

_MIN_SCORE = 1e-9


@dataclass(frozen=True)
class BoxedPerson:
    """One person whose keypoints are wanted."""

    picture: Image
    box: Box
    degrees: float = 0
    """How far the picture is rotated, anticlockwise, before the network sees it."""


@dataclass(frozen=True)
class Peaks:
    """One keypoint's candidate positions, the likeliest first."""

    points: Floats
    """Peaks x 2: x and y in the picture's pixels."""
    scores: Floats
    """One for each peak, from 0 to 1."""
    presence: float
    """The probability that the body has this keypoint."""
    model: str
    visibility: float | None = None
    """The probability that nothing hides it, if the model can tell."""

    def proposal(self, peak: int = 0) -> PointProposal:
        """Return one of the peaks as a proposal, rounded as it will be stored."""
        x, y = self.points[peak].round(2).tolist()
        visibility = None if self.visibility is None else round(self.visibility, 4)
        score = round(float(self.scores[peak]), 4)
        return PointProposal((x, y), score, round(self.presence, 4), self.model, visibility)


KeypointCandidates = dict[str, Peaks]
"""One person's peaks, by keypoint name."""


@dataclass(frozen=True)
class PersonPrediction:
    """All that a model says of one boxed person."""

    candidates: KeypointCandidates
    masks: PartMasks | None
    """None if the model predicts no masks."""


class Estimator:
    """A keypoint model on a device.

    It optimises the model's network for inference, after which that cannot be trained or saved. With
    `optimise=False` it runs the network as it is, which lets a training run check on its progress.
    """

    def __init__(self, model: KeypointModel, device: torch.device, *, optimise: bool = True) -> None:
        self.model = model
        self.device = device
        self.batcher = Batcher(device)
        if optimise:
            model.network.optimise_for_inference(device)

    def crop(self, person: BoxedPerson) -> Crop:
        """Return the crop that the network is shown of a person."""
        return replace(self.model.network.crop(rotate_box(person.box, person.degrees)), degrees=person.degrees)

    def predict_candidates(self, people: Sequence[BoxedPerson], *, flip_test: bool = False) -> list[KeypointCandidates]:
        """Return, for each person, the peaks of every keypoint that the model has been trained on."""
        return [prediction.candidates for prediction in self.predict(people, flip_test=flip_test)]

    def predict(self, people: Sequence[BoxedPerson], *, flip_test: bool = False) -> list[PersonPrediction]:
        """Return each person's candidates, with their masks if the model has any."""
        rows_by_size = defaultdict(list)
        for row, person in enumerate(people):
            rows_by_size[self.crop(person).size].append(row)
        predict_batch = partial(self._predict_batch, flip_test=flip_test)
        results: dict[int, PersonPrediction] = {}
        for rows in rows_by_size.values():
            results.update(zip(rows, self.batcher.map(predict_batch, [people[row] for row in rows]), strict=True))
        return [results[row] for row in range(len(people))]

    def estimate(self, people: Sequence[BoxedPerson], *, flip_test: bool = False) -> list[dict[str, PointProposal]]:
        """Return, for each person, every keypoint's likeliest position."""
        return [
            {name: peaks.proposal() for name, peaks in candidates.items()}
            for candidates in self.predict_candidates(people, flip_test=flip_test)
        ]

    def _predict_batch(self, people: Sequence[BoxedPerson], *, flip_test: bool) -> list[PersonPrediction]:
        """Predict for people whose crops have the same size."""
        network = self.model.network
        crops = [self.crop(person) for person in people]
        images = np.stack([crop.cut(person.picture) for person, crop in zip(people, crops, strict=True)])
        box_scales = np.array([box_scale(person.box) * crop.zoom for person, crop in zip(people, crops, strict=True)])
        output = network.predict(normalise_pixels(images, self.device), box_scales, flip_test=flip_test)

        skeleton = network.skeleton
        trained_rows = {name: skeleton.index(name) for name in network.trained_skeleton}
        results = []
        for index, crop in enumerate(crops):
            points = crop.to_picture(output.points[index])
            scores = output.scores[index].astype(float).clip(0, 1)
            presence = output.presence[index].tolist()
            if self.model.calibration:
                # Calibration is fitted on first peaks. The others keep their proportion to those.
                scores *= self.model.calibration(skeleton.names, scores[:, :1]) / scores[:, :1].clip(_MIN_SCORE)
            visibility = [None] * len(skeleton) if output.visibility is None else output.visibility[index].tolist()
            candidates = {
                name: Peaks(points[row], scores[row], presence[row], self.model.identity, visibility[row])
                for name, row in trained_rows.items()
            }
            height, width = people[index].picture.shape[:2]
            masks = None if output.masks is None else PartMasks(output.masks[index], crop, (width, height))
            results.append(PersonPrediction(candidates, masks))
        return results


def box_scale(box: Box) -> float:
    """Return the square root of a box's area, in pixels. It is the unit of an OKS radius."""
    left, top, right, bottom = box
    return math.sqrt(max(right - left, 1) * max(bottom - top, 1))
