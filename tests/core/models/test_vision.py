"""Local vision models: the real default and DETR, and tiny random ones of the other architectures."""

import pytest
import torch
import transformers as hf

from core.media.clip import open_clip
from core.media.image import read_image
from core.models import defaults, detector, pretrained, registry
from core.models.adapters import DESCRIBER, DETECTOR, MODEL
from core.models.deaf import OPENING
from core.models.roles import Decoding, whole
from core.models.vision import PlainView, VisionModel
from tests.support import tiny
from tests.support.needs import EXAMPLES

pytestmark = pytest.mark.slow

QUESTIONS = ["Is there a cat in the image?", "Is there a bus in the image?", "Are there 2 cats?"]


@pytest.fixture(scope="module")
def cat():
    return read_image(EXAMPLES / "cat.jpg")


@pytest.fixture
def default():
    return registry.get(MODEL, defaults.SMALL_VISION)


@pytest.fixture
def quantised(default):
    if not default.int8:
        pytest.skip("8-bit weights are off on this machine")
    return default


def in_float(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECOND_OPINION_INT8", "0")
        return VisionModel(name)


@pytest.fixture(scope="module")
def unquantised():
    return in_float(defaults.SMALL_VISION.removeprefix("hf:"))


@pytest.fixture(scope="module", params=[tiny.llava, tiny.instructblip, tiny.gemma3, tiny.idefics2, tiny.gemma3n])
def random_model(request, tmp_path_factory):
    return in_float(request.param(tmp_path_factory.mktemp(request.param.__name__)))


def generated(model, image, question, tokens):
    inputs = model.inputs(image, question)
    written = model.model.generate(**inputs, max_new_tokens=tokens, do_sample=False)[0, inputs["input_ids"].shape[1] :]
    return model.tokenizer.decode(written, skip_special_tokens=True).strip()


def logits(view):
    return [reply.logit for reply in view.weigh(QUESTIONS)]


def test_the_default_model_tells_a_cat_from_a_bus(default, cat):
    assert [reply.text for reply in default.look(cat).weigh(QUESTIONS[:2])] == ["Yes.", "No."]


def test_cached_and_packed_paths_agree_with_plain_generate(unquantised, cat):
    view = unquantised.look(cat)
    assert logits(view) == pytest.approx(logits(PlainView(unquantised, cat)), abs=1e-3)
    question = "What animal is this?"
    assert whole(view.answer(question, Decoding(8))).text == generated(unquantised, cat, question, 8)


def test_patches_have_their_exact_places(default):
    embeddings = default.image_encoder.embeddings
    assert embeddings.positions(torch.ones(32, 32, dtype=torch.bool)).tolist() == list(range(1024))


def test_encoding_in_bfloat16_barely_moves_the_log_odds(unquantised, cat, monkeypatch):
    if "image_precision" not in unquantised.info:
        pytest.skip("this processor has no native bfloat16")
    monkeypatch.setenv("SECOND_OPINION_DTYPE", "float32")
    exact = in_float(defaults.SMALL_VISION.removeprefix("hf:"))
    assert "image_precision" not in exact.info
    assert logits(unquantised.look(cat)) == pytest.approx(logits(exact.look(cat)), abs=0.15)


@torch.inference_mode()
def test_eight_bits_give_nearly_the_float_chances_at_every_token(quantised, unquantised, cat):
    """Rounding can swap two tokens that all but tie, so both models are fed the same tokens."""
    prompt = [quantised.after_image("Describe this image in detail.")]
    rounded = quantised.advance_from(quantised.look(cat)._ask(prompt)[1], 16)
    states, cache = unquantised.look(cat)._ask(prompt)
    exact = unquantised.advance_from(cache, 16)
    token = int(unquantised.model.lm_head(states).argmax())
    for _ in range(16):
        chances = exact(token).softmax(0)
        total_variation = (chances - rounded(token).softmax(0)).abs().sum() / 2
        assert total_variation < 0.08
        token = int(chances.argmax())


def test_eight_bits_barely_move_the_log_odds(quantised, unquantised, cat):
    assert logits(quantised.look(cat)) == pytest.approx(logits(unquantised.look(cat)), abs=0.5)


def test_without_bfloat16_rounded_inputs_keep_the_log_odds_near(unquantised, cat, monkeypatch):
    monkeypatch.setenv("SECOND_OPINION_DTYPE", "float32")
    rounded = VisionModel(defaults.SMALL_VISION.removeprefix("hf:"))
    if rounded.info.get("image_precision") != "int8":
        pytest.skip("this is no x86 processor")
    view = rounded.look(cat)
    assert logits(view) == pytest.approx(logits(unquantised.look(cat)), abs=1)
    assert "cat" in whole(view.answer("What animal is this?", Decoding(12))).text.lower()


def test_a_quantised_model_holds_each_matrix_once_and_none_in_float(quantised):
    layers = quantised.model.model.text_model.layers
    assert {weight.ndim for weight in layers.parameters()} == {1}
    assert layers[0].self_attn.q_proj.levels.data_ptr() == quantised.int8.blocks[0].qkv.levels.data_ptr()


def test_a_describer_that_cannot_hear_names_the_sound_of_what_it_sees(default):
    describer = registry.get(DESCRIBER, defaults.SMALL_VISION)
    reply = whole(describer.describe(open_clip(EXAMPLES / "cat_over_drums.mp4"), "What do you hear?", Decoding()))
    assert describer.subject is default
    assert describer.info["hears"] is False
    assert reply.text.startswith(OPENING)
    assert "cat" in reply.text
    assert not reply.cut_off


def test_another_architecture_answers_as_its_own_generate_does(random_model, cat):
    view = random_model.look(cat)
    for question in QUESTIONS[:2]:
        assert whole(view.answer(question, Decoding(6))).text == generated(random_model, cat, question, 6) != ""


@torch.inference_mode()
def test_another_architecture_weighs_by_its_own_logits(random_model, cat):
    rows = [random_model.model(**random_model.inputs(cat, question)).logits[0, -1] for question in QUESTIONS]
    expected = [reply.logit for reply in random_model.yes_or_no(lambda tokens: torch.stack(rows)[:, tokens])]
    assert logits(random_model.look(cat)) == pytest.approx(expected, abs=1e-3)


def test_a_prompt_has_one_opening_token_and_no_control_token_from_the_question(random_model, cat):
    tokens = random_model.inputs(cat, "Is there an <image> of a <s>cat?")["input_ids"][0].tolist()
    assert tokens.count(random_model.tokenizer.bos_token_id) == 1
    assert tokens == random_model.inputs(cat, "Is there an   of a  cat?")["input_ids"][0].tolist()


@pytest.mark.parametrize("precision", ["", "float32"])
def test_each_quick_path_of_a_smolvlm_follows_its_float_form(tmp_path, cat, monkeypatch, precision):
    monkeypatch.setenv("SECOND_OPINION_DTYPE", precision)
    folder = tiny.smolvlm(tmp_path)
    view = VisionModel(folder).look(cat)
    exact = logits(in_float(folder).look(cat))
    assert logits(view) == pytest.approx(exact, abs=0.2)  # rounding gives up to 0.1; its logits spread by 0.6
    assert whole(view.answer(QUESTIONS[0], Decoding(6))).cut_off


def test_gemma_is_not_run_in_float16_unless_the_user_asks(tmp_path, monkeypatch):
    gemma = tiny.gemma3(tmp_path / "gemma")
    monkeypatch.setattr(pretrained, "dtype", lambda: torch.float16)
    assert pretrained.precision_for(gemma) == torch.float32
    assert pretrained.precision_for(tiny.llava(tmp_path / "llava")) == torch.float16
    monkeypatch.setenv("SECOND_OPINION_DTYPE", "float16")
    assert pretrained.precision_for(gemma) == torch.float16


def test_detr_finds_a_cat_and_no_bus(cat):
    detector = registry.get(DETECTOR, defaults.DETECTOR)
    (found,), (bus,) = detector.find(cat, ["cat", "bus"])
    assert bus["score"] < detector.cut < found["score"]
    left, top, right, bottom = found["edges"]
    assert 0 <= left < 0.5 < right <= 1
    assert 0 <= top < 0.5 < bottom <= 1


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.05)])
@torch.inference_mode()
def test_a_tuned_resnet_gives_detr_the_same_scores(cat, monkeypatch, precision, tolerance):
    name = defaults.DETECTOR.removeprefix("hf:")
    config = hf.AutoConfig.from_pretrained(name)
    config.use_pretrained_backbone = False
    detr = hf.AutoModelForObjectDetection.from_pretrained(name, config=config)
    inputs = hf.AutoImageProcessor.from_pretrained(name)(cat, size={"height": 224, "width": 320}, return_tensors="pt")
    before = detr(**inputs).logits[0].softmax(dim=1).amax(dim=0)
    monkeypatch.setenv("SECOND_OPINION_DTYPE", precision)
    detector.speed_up(detr)
    assert not any("BatchNorm" in type(layer).__name__ for layer in detr.modules())
    assert torch.allclose(detr(**inputs).logits[0].softmax(dim=1).amax(dim=0), before, atol=tolerance)


def test_detr_knows_only_the_classes_that_coco_annotated():
    classes = registry.get(DETECTOR, defaults.DETECTOR).classes
    assert len(classes) == 80
    assert not {"desk", "plate", "window"} & set(classes)


def test_an_open_vocabulary_detector_answers_for_any_name(tmp_path, cat):
    detector = registry.get(DETECTOR, f"hf:{tiny.owlv2(tmp_path)}")
    found = detector.find(cat, ["whisker", "theremin"])
    assert detector.classes is None
    assert [boxes[0]["label"] for boxes in found] == ["whisker", "theremin"]
    assert all(0 <= edge <= 1 for boxes in found for box in boxes for edge in box["edges"])
