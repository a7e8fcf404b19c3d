"""A prosthesis that lies outside its wearer's mask is still shown to the network whole."""

from dataclasses import dataclass, field

import cv2
import numpy as np
import pytest

from limbwise.models.crop import Crop
from limbwise.models.keypoints.estimator import BoxedPerson, PersonPrediction
from limbwise.models.keypoints.part_masks import ANY_PROSTHESIS, PartMasks
from limbwise.models.keypoints.postprocess.reframing import grow_box, measure_overhang, predict_whole

BODY = (250, 50, 350, 300)


@dataclass
class BrightnessEstimator:
    """Takes whatever is white for a prosthesis."""

    boxes: list = field(default_factory=list)

    def predict(self, people):
        (person,) = people
        self.boxes.append(person.box)
        crop = Crop.around(person.box, (140, 350), 1.2)
        logits = np.full((6, 100, 40), -5, np.float32)
        logits[ANY_PROSTHESIS] += cv2.resize(crop.cut(person.picture), (40, 100), interpolation=cv2.INTER_AREA) / 25.5
        return [PersonPrediction({}, PartMasks(logits, crop, (600, 400)))]


def predict(blade_bottom, brightness=255, box=BODY):
    picture = np.zeros((400, 600), np.uint8)
    picture[280:blade_bottom, 300:312] = brightness
    estimator, person = BrightnessEstimator(), BoxedPerson(picture, box)
    return predict_whole(estimator, person, *estimator.predict([person])), len(estimator.boxes)


def test_the_crop_grows_until_it_holds_the_blade_and_the_next_frame_starts_from_there():
    prediction, runs = predict(385)
    assert runs > 1
    assert prediction.masks.any_prosthesis().box[3] == pytest.approx(385, abs=3)
    assert predict(385, box=grow_box(BODY, measure_overhang(BODY, prediction)))[1] == 1


@pytest.mark.parametrize(("bottom", "brightness"), [(310, 255), (385, 135)], ids=["inside", "doubtful"])
def test_nothing_else_costs_a_second_run(bottom, brightness):
    assert predict(bottom, brightness)[1] == 1
