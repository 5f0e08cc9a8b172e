"""`eval pope`, on rows few enough to score by eye."""

import pytest

from tests.support.files import json_lines
from tests.support.scripted import Detector, Subject

pytestmark = pytest.mark.slow  # the `quick` reviewer needs its sentence encoder

SCRIPTED = ("--model", "hf:scripted", "--detector", "none", "--json")


def test_pope_counts_answers_fixed_and_broken(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({"cat": -5, "cow": -5, "pig": -5})
    labels = {"dog": "yes", "cat": "no", "cow": "no", "pig": "yes"}
    rows = [
        {"image": photo.name, "text": f"Is there a {name} in the image?", "label": label}
        for name, label in labels.items()
    ]
    summary = cli("eval", "pope", json_lines(tmp_path / "pope.json", *rows), "--repeats", 2, *SCRIPTED).record
    figures = {name: (metric["before"], metric["after"]) for name, metric in summary["metrics"].items()}
    assert figures == {
        "accuracy": (0.5, 0.75),
        "precision": (0.5, 1),
        "recall": (1, 0.5),
        "f1": (0.6667, 0.6667),
        "yes_rate": (1, 0.25),
    }
    assert (summary["fixed"], summary["broken"]) == (2, 1)
    baselines = {name: figures["accuracy"]["value"] for name, figures in summary["baselines"].items()}
    assert baselines == {"told_to_answer_yes_or_no": 0.75, "direct_rejection": 0.25, "repeated_correction": 0.75}


def test_the_official_pope_files_are_read(cli, models, data):
    models["hf:scripted"] = Subject()
    summary = cli("eval", "pope", data / "images" / "official_pope" / "pope_adversarial.jsonl", *SCRIPTED).record
    assert (summary["rows"], summary["failed"], summary["metrics"]["accuracy"]["after"]) == (36, 0, 0.5)


def test_pope_also_gives_its_own_scorers_figures(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject(answers={"dog": "Maybe."})
    file = json_lines(tmp_path / "pope.json", {"image": photo.name, "text": "Is there a dog?", "label": "yes"})
    summary = cli("eval", "pope", file, *SCRIPTED).record
    assert [summary[table]["accuracy"]["before"] for table in ("metrics", "by_popes_scorer")] == [0, 1]
    assert summary["neither_yes_nor_no"]["original"] == 1


def test_calibrating_learns_to_trust_the_witnesses_that_are_right(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({"": 1})
    models["hf:second"] = Subject({"cat": -5})
    models["hf:detector"] = Detector(dog=1, cat=0)
    rows = [{"image": photo.name, "text": f"Is there a {name}?", "label": name == "dog"} for name in ["dog", "cat"] * 6]
    options = ("--model", "hf:scripted", "--detector", "hf:detector", "--vqa", "hf:second", "--json")
    file = json_lines(tmp_path / "rows.jsonl", *rows)
    joint = cli("calibrate", "dentist", file, "--out", "fitted.json", *options).record["fits"]["object: detector"]
    assert joint["weights"]["detector"] > 0.3 > abs(joint["weights"]["model"])
    summary = cli("eval", "pope", file, "--calibration", "fitted.json", *options).record
    assert summary["metrics"]["accuracy"]["after"] == 1
