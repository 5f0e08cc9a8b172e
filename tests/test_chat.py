"""The prompt-driven reviewer on a real language model, locally and through `transformers serve`."""

import sys
from pathlib import Path

import pytest
import torch

from core import ImageSettings, check_image
from core.dentist.prompted import prompt
from core.models import shelf
from tests.support.scripted import Subject
from tests.support.servers import free_port, serving

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"  # too small to review well, and quick enough to prove the path


def review(photo, reviewer):
    settings = ImageSettings(model="hf:scripted", reviewer=reviewer, branch="perception", rounds=1)
    return check_image(photo, "Describe the picture.", "A dog sits on a bench.", settings)


@pytest.mark.parametrize("text", ["A dog sits on a bench.", "Three boats."])
def test_a_cached_prefix_and_drafted_tokens_change_no_reply(text):
    chat, messages = shelf.get("reviewer", f"hf:{NAME}"), [*prompt("ask"), {"role": "user", "content": f"Text: {text}"}]
    ids = torch.tensor([chat.tokens(messages)])
    plain = chat.model.generate(ids, max_new_tokens=16, do_sample=False)[0, ids.shape[1] :]
    assert chat.reply(messages, 16).text == chat.tokenizer.decode(plain, skip_special_tokens=True).strip()


def test_a_served_model_reviews_as_the_same_model_does_locally(models, photo, monkeypatch):
    models["hf:scripted"], port = Subject(), free_port()
    local = review(photo, f"hf:{NAME}")
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1", "--port", str(port)]
    with serving([*command, "--dtype", "float32"], port) as address:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{address}/v1")
        served = review(photo, f"openai:{NAME}")
    assert any("dog" in check["question"] for check in local["rounds"][0]["checks"])
    assert served["rounds"][0]["checks"] == local["rounds"][0]["checks"]
