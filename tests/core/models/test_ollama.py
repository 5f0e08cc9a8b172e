"""A second real server: Ollama, with a small model imported from its folder. It skips where Ollama is not installed."""

import os
import re
import shutil
import subprocess
from threading import Thread

import pytest
from huggingface_hub import snapshot_download
from PIL import Image

from core.errors import ModelError
from core.media.clip import open_clip
from core.models.connection import served_models
from core.models.endpoint import THINKING_TOKENS
from core.models.roles import Decoding, whole
from core.models.served import YES_OR_NO, ServedModel

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("ollama"), reason="Ollama is not on the PATH")]

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
TURNS = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
# Ollama finds the marks of a thought in the template. This one opens a thought, which so small a model never closes.
THINKING = TURNS.replace("{{ .Content }}", "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}")
TEMPLATES = {"plain": TURNS, "thinker": f"{THINKING}<think>"}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A server of the test's own, on a port that the system picks."""
    home = tmp_path_factory.mktemp("ollama")
    own = {"HOME": str(home), "OLLAMA_MODELS": str(home / "models"), "OLLAMA_NO_CLOUD": "1"}
    environment = os.environ | own | {"OLLAMA_HOST": "127.0.0.1:0"}
    with subprocess.Popen(["ollama", "serve"], env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            environment["OLLAMA_HOST"] = listening_on(server)
            import_models(home, environment)
            yield f"http://{environment['OLLAMA_HOST']}/v1"
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def named_in_the_environment(address, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", address)


def listening_on(server):
    for line in server.stderr:
        if found := re.search(r"Listening on (127\.0\.0\.1:\d+)", line):
            Thread(target=server.stderr.read, daemon=True).start()  # a full pipe would stop the server
            return found[1]
    raise ChildProcessError("Ollama ended before it served.")


def import_models(home, environment):
    """Ollama follows no link, and the Hub's cache is made of them."""
    shutil.copytree(snapshot_download(NAME, allow_patterns=["*.json", "model.safetensors"]), home / "weights")
    source = home / "weights"
    for name, template in TEMPLATES.items():
        (home / "Modelfile").write_text(f'FROM {source}\nTEMPLATE """{template}"""\nPARAMETER num_thread 1\n')
        subprocess.run(["ollama", "create", name], cwd=home, env=environment, check=True)
        source = name


def turn(text):
    return [{"role": "user", "content": text}]


def test_it_lists_its_models():
    assert sorted(served_models(timeout=30)) == ["plain:latest", "thinker:latest"]


def test_it_keeps_to_the_cap_and_counts_tokens():
    model = ServedModel("plain")
    reply = model.reply(turn("Tell a long story about a dog."), 6)
    assert reply.text
    assert reply.cut_off
    assert model.info["tokens"]["completion"] == 6
    assert model.info["refused_parameters"] == []


def test_its_logprobs_give_the_odds_of_yes():
    reply = ServedModel("plain").complete(turn("Is a dog an animal? Answer yes or no."), YES_OR_NO, weigh=True)
    assert reply.text.startswith("Yes")
    assert reply.logit > 0


def test_a_model_that_only_thinks_is_a_failure():
    with pytest.raises(ModelError, match=f"only thought, and gave no answer, even with {THINKING_TOKENS}"):
        ServedModel("thinker").reply(turn("What is two and two?"), 4)


def test_a_model_without_eyes_or_ears_describes_nothing(barking):
    """Ollama itself drops the frames and the sound, and answers."""
    with pytest.raises(ModelError, match="plain has no vision input"):
        whole(ServedModel("plain").describe(open_clip(barking), "What do you hear?", Decoding(8)))


def test_a_model_without_eyes_is_not_believed_about_an_image():
    with pytest.raises(ModelError, match="plain has no vision input"):
        ServedModel("plain").look(Image.new("RGB", (64, 48))).weigh(["Is there a dog?"])


def test_a_missing_model_is_named():
    with pytest.raises(ModelError, match="no model called absent"):
        ServedModel("absent").reply(turn("Hello"), 4)
