"""Language models as reviewers: a real one, locally and through `transformers serve`, and tiny random ones."""

import sys
from pathlib import Path

import pytest
import torch

from core.dentist.reviewers import prompt
from core.models import registry
from core.models.adapters import REVIEWER
from tests.support import tiny
from tests.support.servers import free_port, serving

pytestmark = pytest.mark.slow

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"  # too small to review well, and quick enough to prove the path
BRIEF = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Name a pet."}]


@pytest.fixture(autouse=True)
def in_float(monkeypatch):
    """Rounding can swap nearly tied words, and these tests compare every one."""
    monkeypatch.setenv("SECOND_OPINION_INT8", "0")
    registry.release(REVIEWER)


def generated(chat, messages, tokens):
    ids = torch.tensor([chat.tokens(messages)])
    written = chat.model.generate(ids, max_new_tokens=tokens, do_sample=False)[0, ids.shape[1] :]
    return chat.tokenizer.decode(written, skip_special_tokens=True).strip()


@pytest.mark.parametrize("text", ["A dog sits on a bench.", "Three boats."])
def test_a_cached_prefix_and_drafted_tokens_change_no_reply(text):
    chat = registry.get(REVIEWER, f"hf:{NAME}")
    messages = [*prompt("ask"), {"role": "user", "content": f"Text: {text}"}]
    assert chat.reply(messages, 16).text == generated(chat, messages, 16)


def test_a_reviewer_in_eight_bits_still_answers(monkeypatch):
    monkeypatch.delenv("SECOND_OPINION_INT8")
    chat = registry.get(REVIEWER, f"hf:{NAME}")
    if "decoding_precision" not in chat.info:
        pytest.skip("8-bit weights are off on this machine")
    assert "Paris" in chat.reply([{"role": "user", "content": "What is the capital of France?"}], 12).text
    assert {weight.ndim for weight in chat.model.model.layers.parameters()} == {1}


def test_a_served_model_replies_as_the_same_model_does_locally(monkeypatch):
    local = registry.get(REVIEWER, f"hf:{NAME}").reply(BRIEF, 12)
    port = free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1", "--port", str(port)]
    with serving([*command, "--dtype", "float32"], port) as address:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{address}/v1")
        served = registry.get(REVIEWER, f"openai:{NAME}").reply(BRIEF, 12)
    assert served.text == local.text != ""


@pytest.mark.parametrize("make", [tiny.lfm2, tiny.llama_without_system_turn])
def test_another_architecture_replies_as_its_own_generate_does(make, tmp_path):
    chat = registry.get(REVIEWER, f"hf:{make(tmp_path)}")
    assert chat.reply(BRIEF, 8).text == generated(chat, BRIEF, 8) != ""


def test_a_template_that_refuses_a_system_turn_still_gets_the_instructions(tmp_path):
    chat = registry.get(REVIEWER, f"hf:{tiny.llama_without_system_turn(tmp_path)}")
    assert chat.tokenizer.decode(chat.tokens(BRIEF)) == "user: Be brief.\n\nName a pet.; assistant:"
