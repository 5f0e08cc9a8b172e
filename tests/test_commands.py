"""Exit statuses, batches, and the commands that fit."""

import json
import subprocess
import sys

import pytest
from safetensors import safe_open

from core import ModelError
from core.hearing.labels import label_of, label_rows
from tests.support.files import PITCHES, json_lines, results, table, tone, wav
from tests.support.needs import ROOT
from tests.support.scripted import Subject, ToneListener

CLAP = ("--listener", "ms-clap")


@pytest.fixture
def sentences(cli, tmp_path):
    """Labelled sentences, built from the class labels of twenty clips."""
    clips = [
        (wav(tmp_path / f"{sound}{n}.wav", tone(sound, 1)).name, sound, "test" if n == 4 else "train")
        for sound in PITCHES
        for n in range(5)
    ]
    summary = cli(
        "sentences",
        table(tmp_path / "clips.csv", ("media", "label", "split"), *clips),
        "--out",
        "sentences.csv",
        "--json",
    ).record
    assert summary["sentences"] == 120
    return tmp_path / "sentences.csv"


def test_help_and_importing_core_load_neither_torch_nor_gradio():
    code = (
        "import sys, core.cli; core.cli.arguments.parser().format_help(); print({'torch', 'gradio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


@pytest.mark.parametrize(
    "words",
    [
        ["hear", "gone.mp4"],
        ["dentist", "photo.png", " "],
        ["hear", "photo.png", "--listener", "ear"],
        ["dentist", "photo.png"],
    ],
)
def test_bad_input_is_status_2_and_one_line(cli, photo, words):
    outcome = cli(*words, "--json")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_a_failed_model_is_status_1(cli, barking, models):
    models["ms-clap"] = ModelError("It would not load.")
    outcome = cli("hear", barking, "--answer", "Rain.", *CLAP)
    assert (outcome.status, outcome.err) == (1, "It would not load.\n")


def test_both_checks_print_as_plain_text(cli, barking, photo, listener, models):
    heard = cli("hear", barking, "--answer", "I hear a cat meowing.\x1b[2J", *CLAP)
    assert "ms-clap: hallucinated" in heard.out and "\x1b" not in heard.out
    models["hf:scripted"] = Subject({"dog": -5})
    assert cli("dentist", photo, "Is there a dog?", "--model", "hf:scripted").out.endswith("Final answer:\n  No.\n")


def test_a_bad_row_does_not_stop_a_batch(cli, barking, listener, tmp_path):
    rows = [(barking.name, "I hear a dog barking."), ("gone.mp4", "Rain."), (barking.name, "I hear rain falling.")]
    file = table(tmp_path / "rows.csv", ("media", "answer"), *rows)
    summary = cli("batch", "hear", file, "--out", "out.jsonl", *CLAP, "--json").record
    saved = [(one["row"], one["media"], one.get("verdict"), "error" in one) for one in results(tmp_path / "out.jsonl")]
    assert saved == [
        (1, barking.name, "supported", False),
        (2, "gone.mp4", None, True),
        (3, barking.name, "hallucinated", False),
    ]
    assert (summary["failed"], summary["hallucination_rate"]["value"]) == (1, 0.5)


def test_a_killed_batch_resumes_with_nothing_lost_or_doubled(cli, photo, models, tmp_path):
    models["hf:scripted"], out = Subject(), tmp_path / "out.jsonl"
    rows = [{"image": photo.name, "question": f"Is there a {name}?", "answer": "No."} for name in ("dog", "cat", "cow")]
    command = ["batch", "dentist", json_lines(tmp_path / "rows.jsonl", *rows), "--out", out, "--model", "hf:scripted"]
    cli(*command)
    first, second, _ = out.read_text().splitlines(keepends=True)
    out.write_text(first + second[:50])
    models["hf:scripted"] = resumed = Subject()
    assert cli(*command, "--json").record["correction_rate"]["value"] == 1
    assert ([one["row"] for one in results(out)], len(resumed.asked)) == ([1, 2, 3], 2)
    assert out.read_text().startswith(first)


def test_a_batch_never_overwrites_other_work(cli, barking, listener, tmp_path):
    command = ["batch", "hear", table(tmp_path / "rows.csv", ("media", "answer"), (barking.name, "Rain.")), *CLAP]
    (tmp_path / "notes.txt").write_text("Keep me")
    assert cli(*command, "--out", "notes.txt").status == 2
    assert (tmp_path / "notes.txt").read_text() == "Keep me"
    cli(*command, "--out", "out.jsonl")
    assert "other rows or options" in cli(*command, "--out", "out.jsonl", "--threshold", 0.5).err


def test_sentences_built_from_captions_never_deny_a_voice_that_is_there(cli, tmp_path):
    rows = [
        {"file": "a.wav", "captions": ["A man speaks as rain falls"]},
        {"file": "b.wav", "captions": ["Men talking"]},
    ]
    cli("sentences", json_lines(tmp_path / "clips.jsonl", *rows), "--per-clip", 20, "--out", "out.csv")
    labels = [label_of(row) for row in label_rows(tmp_path / "out.csv")]
    assert sum(label.hallucinated for label in labels) == 40
    assert not any("speaking" in one.sentence or "talking" in one.sentence for one in labels if one.hallucinated)


def test_a_trained_head_learns_from_the_sound_and_fits_only_its_listener(cli, sentences, listener, barking):
    summary = cli("train", sentences, *CLAP, "--out", "head.safetensors", "--json").record
    assert summary["sentences"] == {"training": 78, "validation": 18, "silent": 0}
    with safe_open("head.safetensors", "pt") as stored:
        assert stored.metadata() == {"format": "1", "kind": "head", "listener": "ms-clap"}
        assert stored.get_tensor("sound.weight").shape == (512, 4)

    def f1(*options):
        figures = cli("eval", "sentences", sentences, "--head", "head.safetensors", "--json", *options).record
        return figures["table_1"]["ms-clap: whole sentence, trained head"]["f1"]["value"]

    assert f1() == 1 and f1("--shuffle", "--split", "all") < 0.8
    refused = cli("hear", barking, "--answer", "Rain.", "--head", "head.safetensors", "--listener", "whisper")
    assert refused.status == 2 and "trained for ms-clap" in refused.err


def test_a_threshold_is_fitted_and_then_used(cli, sentences, models, barking):
    models["ms-clap"] = ToneListener(present=0.2)
    fitted = cli("calibrate", "hear", sentences, *CLAP, "--out", "cut.json", "--json").record
    assert (fitted["sentences"], fitted["balanced_accuracy"]) == (96, 1)
    record = cli("hear", barking, "--answer", "I hear a dog barking.", "--calibration", "cut.json", "--json").record
    assert (record["verdict"], record["sentences"][0]["threshold"]) == ("supported", fitted["threshold"])


def test_a_models_confidence_is_fitted_and_then_used(cli, photo, models, tmp_path):
    models["hf:scripted"] = Subject({"dog": 6, "cat": 2})
    rows = [
        {"image": photo.name, "question": f"Is there a {name}?", "answer": label}
        for name, label in [("dog", "Yes"), ("cat", "no")] * 6
    ]
    model = ("--model", "hf:scripted")
    cli("calibrate", "dentist", json_lines(tmp_path / "rows.jsonl", *rows), "--out", "fit.json", *model)
    assert json.loads((tmp_path / "fit.json").read_text())["format"] == 1
    assert (
        cli("dentist", photo, "Is there a cat?", *model, "--calibration", "fit.json", "--json").record["final"] == "No."
    )


def test_doctor_lists_hardware_models_and_the_endpoint(cli, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", "served")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    outcome = cli("doctor")
    assert all(word in outcome.out for word in ("cores", "ms-clap", "video-llama", "It answers, and lists served."))
    assert endpoint.key not in outcome.out
