"""What the detector is asked for, and how the witnesses are joined."""

import pytest
from PIL import Image

from core.chances import sigmoid
from core.dentist.calibration import calibration_for
from core.dentist.existence import label_for
from core.dentist.witness import Witness
from core.models import defaults
from tests.support.needs import RELEASED
from tests.support.scripted import Detector, Subject


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("woman", "person"),
        ("pug", "dog"),
        ("city bus", "bus"),
        ("bus stop", None),
        ("flower bed", None),
        ("sofa", None),
    ],
)
def test_a_name_goes_with_the_class_that_it_is_a_kind_of(name, label):
    assert label_for(name, ["person", "dog", "bus", "bed"]) == label
    assert label_for(name, None) == name


def test_the_objects_that_are_surely_there_are_listed_with_whether_the_answer_names_them():
    witness = Witness(Subject(), Image.new("RGB", (8, 8)), detector=Detector(dog=1, cat=0, person=2))
    assert witness.present([{"about": "pug"}, {"about": "man", "negated": True}]) == {"dog": True, "person": False}


def test_a_box_found_in_a_tile_is_placed_in_the_whole_image():
    witness = Witness(Subject(), Image.effect_noise((600, 100), 40).convert("RGB"), detector=Detector(dog=1))
    first, *_, last = (tile.boxes("dog")[0]["edges"] for tile in witness.tiles("Is there a dog?"))
    assert first == pytest.approx([0.022, 0.2, 0.133, 0.9], abs=0.001)
    assert last == pytest.approx([0.8, 0.2, 0.911, 0.9], abs=0.001)


def test_a_calibration_from_before_the_second_model_is_fused_with_it():
    old = calibration_for(defaults.SMALL_VISION, RELEASED / "dentist_calibration.json")
    chances = []
    for logit in (-5, 5):
        witness = Witness(Subject({"": 1}), Image.new("RGB", (8, 8)), calibration=old, vqa=Subject({"": logit}))
        chances.append(sigmoid(witness.weigh("Is there a dog?", "dog").logit))
    assert chances[0] < 0.2 < 0.8 < chances[1]
