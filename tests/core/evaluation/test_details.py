"""Pairs of captions and audited answers, as scores and as labels for a calibration."""

import pytest

from tests.support.files import json_lines
from tests.support.scripted import Subject

pytestmark = pytest.mark.slow  # the `quick` reviewer needs its sentence encoder

SCRIPTED = ("--model", "hf:scripted", "--vqa", "hf:scripted", "--detector", "none", "--json")
TRUE = "A man rides a horse."


def test_each_kind_of_change_is_scored_beside_its_true_twins(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({"feed": -5}, {"doing": "Riding."})
    twins = {"action": "A man feeds a horse.", "object": "A man rides a camel."}
    pairs = [{"image": photo.name, "true": TRUE, "false": false, "kind": kind} for kind, false in twins.items()]
    figures = cli("eval", "details", json_lines(tmp_path / "rows.jsonl", *pairs), *SCRIPTED).record
    assert {kind: scores["false"]["edited_or_refuted"]["value"] for kind, scores in figures["kinds"].items()} == {
        "action": 1,
        "object": 0,
    }
    assert figures["captions"]["true"]["no_fault_found"]["value"] == 1


@pytest.mark.parametrize(
    ("rows", "topic", "questions"),
    [
        ([{"true": TRUE, "false": "A man feeds a horse."}], "clause", 20),
        (
            [
                {"question": "Is there a dog?", "answer": "No.", "hallucinated": "yes"},
                {"question": "Is there a cat?", "answer": "Yes.", "hallucinated": "yes"},
                {"question": "Is there a cow?", "answer": "Yes.", "hallucinated": ""},
            ],
            "object",
            10,
        ),
    ],
)
def test_a_calibration_learns_from_pairs_or_an_audit(cli, models, photo, tmp_path, rows, topic, questions):
    models["hf:scripted"] = Subject({"feed": -5, "cat": -5})
    file = json_lines(tmp_path / "rows.jsonl", *({"image": photo.name, **row} for row in rows * 5))
    fitted = cli("calibrate", "dentist", file, "--out", tmp_path / "fit.json", *SCRIPTED).record
    assert fitted["questions"] == questions
    assert [name for name in fitted["fits"] if ":" in name] == [f"{topic}: vqa"]
    assert fitted["fits"][f"{topic}: vqa"]["weights"]["vqa"] > 0
