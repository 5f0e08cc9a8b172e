"""Reading a reviewer's replies, pixels, and the records of earlier releases. No model runs."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from core.dentist import colours, replies
from core.dentist.sightings import label_for
from core.english.edits import edited
from core.records.migrations import migrated_image
from tests.support.needs import RELEASED


def released(name):
    return json.loads((RELEASED / name).read_text("utf-8"))


@given(st.lists(st.integers(0, 99), min_size=1, unique=True), st.sampled_from(["{}. ", "{}) ", "- ", "Q{}: ", ""]))
def test_list_markers_go_and_digits_stay(numbers, marker):
    questions = [f"Are there {number} cups, at {number}.50 each?" for number in numbers]
    lines = [marker.format(place) + question for place, question in enumerate(questions, 1)]
    assert replies.sub_questions("Here they are:\n" + "\n".join(lines)) == questions


@pytest.mark.parametrize("reply", ["", "```\n{}\n```", "I'm sorry, I cannot help with that."])
def test_a_reply_in_another_form_is_unreadable(reply):
    assert replies.category(reply) is None
    assert replies.sub_questions(reply) is None
    assert replies.revision(reply, "Text: A cup.", 0.5) is None


@pytest.mark.parametrize("reply", ["One dog sits.", 'Revised text: "One dog sits."'])
def test_a_revision_may_inflect_words_and_spell_out_numbers(reply):
    assert replies.revision(reply, "Text: Two dogs sit.\nFacts:\n- How many dogs are there? 1", 1) == "One dog sits."


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("woman", "person"),
        ("pug", "dog"),
        ("city bus", "bus"),
        ("bus stop", None),
        ("flower bed", None),
        ("sofa", None),
    ],
)
def test_a_name_goes_with_the_class_that_it_is_a_kind_of(name, label):
    assert label_for(name, ["person", "dog", "bus", "bed"]) == label
    assert label_for(name, None) == name


def test_pixels_are_counted_inside_the_box():
    image = Image.new("RGB", (100, 100), "white")
    image.paste("red", (0, 0, 50, 100))
    left = [{"label": "cup", "score": 1, "edges": [0, 0, 0.4, 1]}]
    assert (colours.share_of("red", image, left), colours.share_of("white", image, left)) == (1, 0)
    assert colours.share_of("red", image, []) == pytest.approx(0.5, abs=0.03)


def test_an_older_record_gains_its_edits_spans_and_outcome():
    old = released("dentist.json")
    new = migrated_image(old)
    spans = {check["about"]: check["spans"] for check in new["rounds"][0]["checks"]}
    assert [old["original"][start:end] for start, end in spans["laptop"]] == ["laptop"]
    assert (new["outcome"], edited(old["original"], new["edits"])) == ("corrected", old["final"])
    assert old == released("dentist.json")


def test_an_older_record_is_not_said_to_agree_with_steps_that_it_may_never_have_met():
    assert migrated_image(released("reasoning.json"))["outcome"] == "not_checked"
