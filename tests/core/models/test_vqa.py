"""BLIP, held to transformers' own code on a tiny random model."""

import json

import pytest
import torch
import transformers as hf
from PIL import Image

from core import ModelError
from core.media.image import read_image
from core.models import defaults
from core.models.roles import Decoding, whole
from core.models.vqa import ANSWER_TOKENS, Blip
from tests.support.needs import EXAMPLES
from tests.support.tiny import SIZES, VISION

WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] [DEC] yes no is there a dog red cup on the left what color ?".split()
QUESTIONS = ["Is there a dog?", "Is there a red cup on the left?", "What color is the cup?"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blip")
    (folder / "vocab.txt").write_text("\n".join(WORDS))
    tokenizer = hf.BertTokenizerFast(str(folder / "vocab.txt"))
    spread = {"initializer_range": 0.3}
    text = SIZES | spread | {"vocab_size": len(WORDS), "encoder_hidden_size": 32, "bos_token_id": 5, "sep_token_id": 3}
    torch.manual_seed(0)
    model = hf.BlipForQuestionAnswering(hf.BlipConfig(text_config=text, vision_config=VISION | spread, **spread)).eval()
    model.bfloat16().float()  # as its weights will be kept
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder, model, hf.BlipProcessor(hf.BlipImageProcessor(size=28), tokenizer)


@pytest.fixture
def image():
    return Image.effect_mandelbrot((60, 40), (-2, -1, 1, 1), 20).convert("RGB")


def test_questions_in_one_pass_are_answered_as_transformers_answers_each_alone(original, image, monkeypatch):
    monkeypatch.setenv("SECOND_OPINION_DTYPE", "float32")
    monkeypatch.setenv("SECOND_OPINION_INT8", "0")
    folder, model, processor = original
    view = Blip(str(folder)).look(image)
    for question, reply in zip(QUESTIONS, view.weigh(QUESTIONS), strict=True):
        inputs = processor(image, question, return_tensors="pt")
        run = model.generate(**inputs, max_new_tokens=ANSWER_TOKENS, output_logits=True, return_dict_in_generate=True)
        yes, no = run.logits[0][0, [WORDS.index("yes"), WORDS.index("no")]]
        assert reply.logit == pytest.approx(float(yes - no), abs=1e-3)
        written = processor.decode(run.sequences[0, 1:], skip_special_tokens=True)
        assert whole(view.answer(question, Decoding())).text == written


@pytest.mark.slow
def test_open_questions_are_answered_together_as_each_is_alone():
    view = Blip(defaults.VQA.removeprefix("hf:")).look(read_image(EXAMPLES / "astronaut.jpg"))
    questions = ["What color is her suit?", "What colors does the flag have?", "How many people are there?"]
    together = list(view.answer_each(questions, Decoding()))
    assert together == [whole(view.answer(question, Decoding())) for question in questions]
    assert together[0].text.startswith("orange")
    assert len({len(reply.text.split()) for reply in together}) > 1


def test_eight_bits_give_nearly_the_same_log_odds(original, image, monkeypatch):
    monkeypatch.setenv("SECOND_OPINION_DTYPE", "float32")
    rounded = Blip(str(original[0]))
    if rounded.info["precision"] != "int8":
        pytest.skip("this is no x86 processor")
    monkeypatch.setenv("SECOND_OPINION_INT8", "0")
    exact = [reply.logit for reply in Blip(str(original[0])).look(image).weigh(QUESTIONS)]
    assert [reply.logit for reply in rounded.look(image).weigh(QUESTIONS)] == pytest.approx(exact, abs=0.3)


def test_another_kind_of_model_is_refused_by_name(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"architectures": ["ViltForQuestionAnswering"]}))
    with pytest.raises(ModelError, match="not a BLIP model"):
        Blip(str(tmp_path))
