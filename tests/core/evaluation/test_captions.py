"""`eval captions`, on rows few enough to score by eye."""

import pytest

from tests.support.files import json_lines
from tests.support.scripted import Subject

pytestmark = pytest.mark.slow  # the `quick` reviewer needs its sentence encoder

SCRIPTED = ("--model", "hf:scripted", "--vqa", "hf:scripted", "--detector", "none", "--json")


def test_captions_are_checked_as_they_are_and_with_a_wrong_colour(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({"cat": -5, "blue": -5}, {"color is the bus": "Red."})
    captions = ["A red bus is parked.", "A cat sleeps.", "A red van is parked.", "It is a nice day."]
    file = json_lines(tmp_path / "rows.jsonl", {"image": photo.name, "captions": captions})
    control = cli("eval", "captions", file, *SCRIPTED).record
    assert (control["unchanged"]["value"], control["lost"]["value"], control["not_checked"]) == (0.75, 0.25, 1)
    planted = cli("eval", "captions", file, "--plant", "colour", *SCRIPTED).record
    assert (planted["rows"], planted["corrected"]["value"], planted["changed_or_marked"]["value"]) == (2, 0.5, 0.5)


def test_every_colour_of_a_caption_counts_in_the_control(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({"blue": -5}, {"color is the bus": "Red."})
    file = json_lines(tmp_path / "rows.jsonl", {"image": photo.name, "captions": ["A blue bus passes a green van."]})
    colours = cli("eval", "captions", file, *SCRIPTED).record["right_words"]["colour"]
    assert (colours["words"], colours["edited"]["value"]) == (2, 0.5)


def test_a_planted_count_may_be_one_that_is_never_swapped_itself(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({}, {"How many": "Two."})
    file = json_lines(tmp_path / "rows.jsonl", {"image": photo.name, "captions": ["There are six dogs."] * 3})
    planted = cli("eval", "captions", file, "--plant", "count", *SCRIPTED).record
    assert (planted["rows"], planted["changed_or_marked"]["value"]) == (3, 1)
