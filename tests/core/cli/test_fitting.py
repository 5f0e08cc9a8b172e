"""The commands that build labelled sentences, and fit a head or a calibration to them."""

import json

import pytest
from safetensors import safe_open

from core.hearing.training.labels import label_of, label_rows
from tests.support.files import PITCHES, json_lines, table, tone, wav
from tests.support.scripted import Subject
from tests.support.scripted_sound import ToneListener

pytestmark = pytest.mark.slow  # claims are read with the real sentence encoder

CLAP = ("--listener", "ms-clap")


@pytest.fixture
def sentences(cli, tmp_path):
    """Labelled sentences, built from the class labels of twenty clips."""
    clips = []
    for sound in PITCHES:
        for number, split in enumerate(["train"] * 4 + ["test"]):
            clips.append((wav(tmp_path / f"{sound}{number}.wav", tone(sound, 1)).name, sound, split))
    rows = table(tmp_path / "clips.csv", ("media", "label", "split"), *clips)
    assert cli("sentences", rows, "--out", "sentences.csv", "--json").record["sentences"] == 120
    return tmp_path / "sentences.csv"


def test_sentences_built_from_captions_never_deny_a_voice_that_is_there(cli, tmp_path):
    rows = [
        {"file": "a.wav", "captions": ["A man speaks as rain falls"]},
        {"file": "b.wav", "captions": ["Men talking"]},
    ]
    cli("sentences", json_lines(tmp_path / "clips.jsonl", *rows), "--per-clip", 20, "--out", "out.csv")
    labels = [label_of(row) for row in label_rows(tmp_path / "out.csv")]
    false = [label.sentence for label in labels if label.hallucinated]
    assert len(false) == 40
    assert not any("speaking" in sentence or "talking" in sentence for sentence in false)


def test_a_trained_head_learns_from_the_sound_and_fits_only_its_listener(cli, sentences, listener, barking):
    summary = cli("train", sentences, *CLAP, "--out", "head.safetensors", "--json").record
    assert summary["sentences"] == {"training": 78, "validation": 18, "silent": 0}
    with safe_open("head.safetensors", "pt") as stored:
        assert stored.metadata() == {"format": "1", "kind": "head", "listener": "ms-clap"}
        assert stored.get_tensor("sound.weight").shape == (512, 4)

    def f1(*options):
        figures = cli("eval", "sentences", sentences, "--head", "head.safetensors", "--json", *options).record
        return figures["table_1"]["ms-clap: whole sentence, trained head"]["f1"]["value"]

    assert f1() == 1
    assert f1("--shuffle", "--split", "all") < 0.8
    command = ("hear", barking, "--answer", "I hear rain falling.", "--head", "head.safetensors", "--verbose")
    assert "hallucinated  I hear rain falling." in cli(*command).out.partition("Your trained head")[2]
    refused = cli(*command, "--listener", "whisper")
    assert refused.status == 2
    assert "trained for ms-clap" in refused.err


def test_a_panel_is_fitted_and_then_used(cli, sentences, models, barking):
    models["ms-clap"] = ToneListener(present=0.2)
    fitted = cli("calibrate", "hear", sentences, *CLAP, "--out", "panel.json", "--json").record
    assert (fitted["sentences"], fitted["balanced_accuracy"]) == (96, 1)
    record = cli("hear", barking, "--answer", "I hear a dog barking.", "--calibration", "panel.json", "--json").record
    assert record["verdict"] == "supported"
    assert record["panel"] == {"listeners": ["ms-clap"], "unfitted": [], "fit": fitted["fit"]}


def test_a_models_confidence_is_fitted_and_then_used(cli, photo, models, tmp_path):
    models["hf:scripted"] = Subject({"dog": 6, "cat": 2})
    dog = {"image": photo.name, "question": "Is there a dog?", "answer": "Yes"}
    cat = {"image": photo.name, "question": "Is there a cat?", "answer": "no"}
    model = ("--model", "hf:scripted", "--detector", "none")
    cli("calibrate", "dentist", json_lines(tmp_path / "rows.jsonl", *[dog, cat] * 6), "--out", "fit.json", *model)
    assert json.loads((tmp_path / "fit.json").read_text())["format"] == 1

    command = ("dentist", photo, "Is there a cat?", *model, "--json")
    assert cli(*command).record["final"] == "Yes."
    assert cli(*command, "--calibration", "fit.json").record["final"] == "No."
