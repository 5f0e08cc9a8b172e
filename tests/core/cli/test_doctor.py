"""`doctor`, and its proof that each model works."""

import json
import re
from types import SimpleNamespace

import pytest

from core import InputError, ModelError
from core.evaluation import trials
from core.models import defaults
from core.models.downloads import HubFile, WebFile
from core.models.roles import Box
from tests.support.needs import YAMNET, need
from tests.support.scripted import Chat, Subject
from tests.support.scripted_judge import answer_in, claim, reply
from tests.support.scripted_sound import Describer, ToneListener

pytestmark = pytest.mark.slow  # it imports torch


def verify(cli, *options):
    outcome = cli("doctor", "--verify", "--json", *options)
    return outcome.status, json.loads(outcome.out)["verified"]


class FindsEverything:
    info = {"spec": "hf:broken"}  # noqa: RUF012
    cut = 0.5

    def find(self, image, names):
        return [[Box(label=name, score=0.9, edges=[0, 0, 1, 1])] for name in names]


def test_it_lists_the_device_the_models_and_the_endpoint_and_says_where_yamnet_goes(
    cli, endpoint, monkeypatch, tmp_path
):
    monkeypatch.setenv("OPENAI_MODEL", "served")
    monkeypatch.setenv("SECOND_OPINION_DEVICE", "cpu")
    monkeypatch.setenv("SECOND_OPINION_DTYPE", "bfloat16")
    monkeypatch.setenv("SECOND_OPINION_YAMNET", str(tmp_path / "yamnet.tflite"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    printed = cli("doctor").out
    assert "type cpu, precision torch.bfloat16" in printed
    assert "| video-llama " in printed
    assert "missing  https://storage.googleapis.com/sfr-vision-language-research/LAVIS/" in printed
    assert "It answers, and lists served." in printed
    assert f" as {tmp_path / 'yamnet.tflite'}\n" in printed
    assert endpoint.key not in printed


def test_it_lists_every_file_and_fetches_them_for_use_offline(cli, monkeypatch):
    fetched = []
    monkeypatch.setattr(HubFile, "cached", lambda _: None)
    monkeypatch.setattr(HubFile, "fetch", lambda file: fetched.append(str(file)))
    monkeypatch.setattr(WebFile, "cached", lambda _: None)
    monkeypatch.setattr(WebFile, "fetch", lambda file: fetched.append(file.name))
    assert cli("doctor", "--fetch", "--listener", "ms-clap").status == 0
    assert {"microsoft/msclap/CLAP_weights_2023.pth", "gpt2/model.safetensors", "gpt2/merges.txt"} <= set(fetched)
    assert any("MiniLM" in name for name in fetched)
    assert {file.name for file, _, _ in trials.PUBLISHED} <= set(fetched)  # which `--verify` needs


@pytest.mark.parametrize(("off_by", "passes"), [(0.02, True), (0.05, False)])
def test_ms_clap_is_held_to_a_third_partys_cosines(barking, monkeypatch, off_by, passes):
    published = {text: cosine for *_, text, cosine in trials.PUBLISHED}
    clap = SimpleNamespace(rate=44_100, score=lambda _, texts: [published[texts[0]] - off_by])
    monkeypatch.setattr(WebFile, "fetch", lambda _: barking)
    done = list(trials._published_cosines(clap))
    assert [trial.passed for trial in done] == [passes] * 2
    assert "a third party's figure" in done[0].seen


def test_the_models_that_can_run_here_pass(cli):
    need(YAMNET.is_file(), "YAMNet's file is not in ../shared")
    listeners = ("--listener", "yamnet", "--listener", "whisper")
    vision = ("--describer", defaults.SMALL_VISION, "--model", defaults.SMALL_VISION)
    status, results = verify(cli, *listeners, *vision, "--reviewer", "quick", "--detector", defaults.DETECTOR)
    assert [result["result"] for result in results.values()] == ["pass"] * 6, results
    assert status == 0


@pytest.mark.parametrize(
    ("role", "spec", "broken"),
    [
        ("listener", "ms-clap", ToneListener()),  # which hears nothing in a real clip
        ("describer", "video-llama", Describer("A cat.", "A cat.")),  # which ignores the sound
        ("describer", "video-llama", Describer("!!!", "???")),
        ("model", "hf:broken", Subject()),  # which says yes to everything
        ("detector", "hf:broken", FindsEverything()),
        ("detector", "hf:broken", object()),  # which raises an error that is none of ours
    ],
)
def test_a_model_that_loads_and_does_not_work_fails(cli, models, barking, monkeypatch, role, spec, broken):
    monkeypatch.setattr(WebFile, "fetch", lambda _: barking)
    models[spec] = broken
    status, results = verify(cli, f"--{role}", spec)
    assert status == 1
    assert {name: result["result"] for name, result in results.items()} == {f"{role} {spec}": "fail"}


def test_a_reviewer_that_cannot_be_read_fails(cli, models):
    models["hf:scripted"] = Subject({"cat": -9})
    models["hf:chat"] = Chat("Bananas.", "Bananas.")
    _, results = verify(cli, "--model", "hf:scripted", "--reviewer", "hf:chat")
    assert results["reviewer hf:chat"]["result"] == "fail"


def test_a_model_that_cannot_load_fails_with_its_reason_and_the_rest_still_run(cli, models):
    models["ms-clap"] = ModelError("Could not load ms-clap: the download was refused.")
    models["video-llama"] = Describer("A cat, and a man speaks.", "A rocket.")
    outcome = cli("doctor", "--verify", "--listener", "ms-clap", "--describer", "video-llama")
    assert "| listener ms-clap      | fail   | Could not load ms-clap: the download was refused." in outcome.out
    assert "| describer video-llama | pass " in outcome.out
    assert (outcome.status, outcome.err) == (1, "These failed: listener ms-clap.\n")


@pytest.mark.parametrize("words", ["--verify --listener ear", "--listener whisper"])
def test_a_mistaken_command_runs_nothing(cli, words):
    outcome = cli("doctor", *words.split())
    assert (outcome.status, outcome.out) == (2, "")


def judge_of_the_examples(media, prompt):
    """It knows that the first sentence of each trial is true, and the second false."""
    there, missing = re.findall(r"[A-Z][^.]+", answer_in(prompt))
    return reply(claim(there), claim(missing, "hallucinated"))


def judge_who_agrees(media, prompt):
    return reply(*map(claim, re.findall(r"[A-Z][^.]+", answer_in(prompt))))


@pytest.mark.parametrize(("judge", "passes"), [(judge_of_the_examples, True), (judge_who_agrees, False)])
def test_a_judge_must_fault_what_is_not_there_in_photos_and_in_sound(listener, judge, passes):
    assert [trial.passed for trial in trials._judge(judge)] == [passes] * 4


def test_a_judge_that_cannot_hear_passes_on_photos_and_says_so(listener, monkeypatch):
    def refuse(*_):
        raise InputError("It cannot hear.")

    monkeypatch.setattr(trials, "check_sound", refuse)
    result = trials._result(trials._judge(judge_of_the_examples))
    assert result["result"] == "pass"
    assert result["evidence"].endswith("; It cannot hear.")
    monkeypatch.setattr(trials, "check_image", refuse)
    assert trials._result(trials._judge(judge_of_the_examples))["result"] == "fail"
