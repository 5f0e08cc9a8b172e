"""What the detector is asked for, and how the witnesses are joined."""

import pytest
from PIL import Image

from core import ImageSettings, check_image, records
from core.dentist import calibration, fitting
from core.dentist.calibration import calibration_for
from core.dentist.existence import label_for
from core.dentist.kinds.reply import YesOrNo
from core.dentist.panel import Panel
from core.fits import sigmoid
from core.models import defaults
from core.models.adapters import WITNESSES, Witness
from tests.support.needs import RELEASED
from tests.support.scripted import Chat, Detector, Subject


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
    panel = Panel(Subject(), Image.new("RGB", (8, 8)), witnesses={"detector": Detector(dog=1, cat=0, person=2)})
    assert panel.present([{"object": "pug", "negated": False}, {"object": "man", "negated": True}]) == {
        "dog": True,
        "person": False,
    }


def test_a_box_found_in_a_tile_is_placed_in_the_whole_image():
    panel = Panel(Subject(), Image.effect_noise((600, 100), 40).convert("RGB"), witnesses={"detector": Detector(dog=1)})
    first, *_, last = (tile.boxes("dog")[0]["edges"] for tile in panel.tiles("Is there a dog?"))
    assert first == pytest.approx([0.022, 0.2, 0.133, 0.9], abs=0.001)
    assert last == pytest.approx([0.8, 0.2, 0.911, 0.9], abs=0.001)


def test_a_calibration_from_before_the_second_model_is_fused_with_it():
    old = calibration_for(defaults.SMALL_VISION, RELEASED / "dentist_calibration.json")
    chances = []
    for logit in (-5, 5):
        panel = Panel(
            Subject({"": 1}), Image.new("RGB", (8, 8)), calibration=old, witnesses={"vqa": Subject({"": logit})}
        )
        chances.append(sigmoid(panel.weigh("Is there a dog?", "dog").logit))
    assert chances[0] < 0.2 < 0.8 < chances[1]


class Oracle(Subject):
    """A new witness, as its own file would hold it. It knows that there is no dog."""

    def __init__(self, name):
        super().__init__({"dog": -6})
        self.info = {"spec": f"hf:{name}"}


def test_a_new_witness_is_one_class_and_one_line_and_has_a_say_once_it_is_fitted(monkeypatch, models, photo, tmp_path):
    monkeypatch.setitem(WITNESSES, "oracle", Witness("oracle", "the oracle", "hf:oracle", f"{__name__}:Oracle"))
    models["hf:scripted"] = Subject({"": 1})
    chosen = {"model": "hf:scripted", "reviewer": "hf:chat", "detector": None, "vqa": None, "mark_only": True}

    def checked(**options):
        models["hf:chat"] = Chat("perception", "Is there a dog?")
        record = check_image(photo, "What is here?", "A dog.", ImageSettings(**chosen, **options))
        assert record["models"]["oracle"] == {"spec": "hf:oracle"}
        return record["sentences"][0]["claims"][0]

    unfitted = checked()
    assert "the oracle says no" in unfitted["reason"]
    assert unfitted["verdict"] == "supported"

    questions = [fitting.Labelled(YesOrNo(f"Is there a {name}?", name), name == "cat") for name in ("cat", "dog")] * 9
    settings = ImageSettings(**chosen)
    fitted = fitting.fit(settings, fitting.examples(Image.open(photo), questions, settings))
    records.save(tmp_path / "fit.json", calibration.KIND, fitted)
    assert checked(calibration=tmp_path / "fit.json")["verdict"] == "cannot_tell"
