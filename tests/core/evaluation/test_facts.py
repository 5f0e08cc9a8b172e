"""`eval facts`, on rows few enough to score by eye."""

import pytest

from tests.support.files import json_lines
from tests.support.scripted import Subject

pytestmark = pytest.mark.slow  # the `quick` reviewer needs its sentence encoder

SCRIPTED = ("--model", "hf:scripted", "--detector", "none", "--json")


def test_facts_are_counted_once_each_and_by_label(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({"cat": -5, "lamp": -1.5})
    row = {
        "image": photo.name,
        "true_facts": ["There is a dog.", "There is a lamp."],
        "false_facts": ["There is a cat."],
    }
    facts = cli("eval", "facts", json_lines(tmp_path / "rows.jsonl", row, row), *SCRIPTED).record["facts"]
    found = {label: (f["rows"], f["edited"]["value"], f["edited_or_refuted"]["value"]) for label, f in facts.items()}
    assert found == {"true": (2, 0, 0.5), "false": (1, 1, 1)}
