"""Local vision models: the real default and DETR, and tiny random ones of the other architectures."""

import weakref

import pytest
import torch

from core import ImageSettings, ModelError, check_image
from core.media.image import read_image
from core.models import defaults, detector, shelf
from core.models.decoding import advance_with
from core.models.roles import Decoding, whole
from core.models.vision import PlainView, VisionModel
from tests.support import tiny
from tests.support.needs import EXAMPLES

CAT = EXAMPLES / "cat.jpg"
QUESTIONS = ["Is there a cat in the image?", "Is there a bus in the image?", "Are there 2 cats?"]


@pytest.fixture(scope="module", params=[tiny.llava, tiny.instructblip])
def random_model(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp(request.param.__name__))


def generated(model, image, question, tokens):
    inputs = model.inputs(image, question)
    written = model.model.generate(**inputs, max_new_tokens=tokens, do_sample=False)[0, inputs["input_ids"].shape[1] :]
    return model.tokenizer.decode(written, skip_special_tokens=True).strip()


def test_the_default_run_corrects_a_wrong_yes_and_keeps_a_right_one():
    wrong, right = (check_image(CAT, f"Is there a {name} in the image?", "Yes.") for name in ("bus", "cat"))
    assert (wrong["final"], right["final"], wrong["calibration"]["model"]) == ("No.", "Yes.", defaults.SMALL_VISION)


def test_two_runs_give_the_same_record():
    first, again = (check_image(CAT, "Describe the image.", settings=ImageSettings(max_new_tokens=24)) for _ in "12")
    assert "cat" in first["original"] and first | {"seconds": 0} == again | {"seconds": 0}


def test_cached_and_packed_paths_agree_with_plain_generate(monkeypatch):
    model, image = shelf.get("model", defaults.SMALL_VISION), read_image(CAT)
    monkeypatch.setattr(model, "int8", None)
    tuned, plain = model.look(image), PlainView(model, image)
    assert [reply.lean for reply in tuned.weigh(QUESTIONS)] == pytest.approx(
        [reply.lean for reply in plain.weigh(QUESTIONS)], abs=1e-3
    )
    assert whole(tuned.answer("What animal is this?", Decoding(8))).text == generated(
        model, image, "What animal is this?", 8
    )


@torch.inference_mode()
def test_eight_bit_decoding_gives_nearly_the_float_chances_at_every_token():
    """Rounding can swap two tokens that all but tie, so both paths are fed the same tokens."""
    model = shelf.get("model", defaults.SMALL_VISION)
    if model.int8 is None:
        pytest.skip("8-bit decoding is off, as on a GPU")
    logits, cache = model.look(read_image(CAT))._ask(["Describe this image in detail."])
    rounded, exact = model.int8.continue_from(cache, 24), advance_with(model.model, cache)
    for _ in range(24):
        token = int(logits.argmax())
        logits = exact(token)
        total_variation = (logits.softmax(0) - rounded(token).softmax(0)).abs().sum() / 2
        assert total_variation < 0.08


def test_another_architecture_answers_as_its_own_generate_does(random_model, monkeypatch):
    monkeypatch.setenv("SECOND_OPINION_INT8", "0")  # random logits are too close for 8 bits to keep their order
    model, image = VisionModel(random_model), read_image(CAT)
    view = model.look(image)
    for question in QUESTIONS[:2]:
        assert whole(view.answer(question, Decoding(6))).text == generated(model, image, question, 6) != ""
    with torch.inference_mode():
        leans = [model.yes_or_no(model.model(**model.inputs(image, text)).logits[0, -1]).lean for text in QUESTIONS]
    assert [reply.lean for reply in view.weigh(QUESTIONS)] == pytest.approx(leans, abs=1e-3)


def test_a_model_without_a_calibration_runs_and_is_freed_by_the_next(random_model, photo, tmp_path):
    settings = ImageSettings(model=f"hf:{random_model}", max_new_tokens=4)
    record = check_image(photo, "Is there an <image> of a cat?", settings=settings)
    assert (record["stop"], record["calibration"]) == ("converged", None)
    weights = weakref.ref(shelf.get("model", settings.model).model)
    with pytest.raises(ModelError, match="Could not load"):
        shelf.get("model", f"hf:{tmp_path}")
    assert weights() is None


def test_detr_finds_a_cat_and_abstains_outside_its_classes():
    cats, buses, whiskers = shelf.get("detector", defaults.DETECTOR).find(read_image(CAT), ["cat", "bus", "whisker"])
    assert (len(cats), buses, whiskers) == (1, [], None)
    left, top, right, bottom = cats[0].edges
    assert 0 <= left < 0.5 < right <= 1 and 0 <= top < 0.5 < bottom <= 1


def test_an_open_vocabulary_detector_answers_for_any_name(tmp_path, monkeypatch):
    monkeypatch.setattr(detector, "OPEN_CUT", -1)
    found = detector.load_detector(tiny.owlv2(tmp_path)).find(read_image(CAT), ["whisker", "theremin"])
    assert None not in found and any(found)
    assert all(0 <= edge <= 1 for boxes in found for box in boxes for edge in box.edges)
