"""Answers as models write them, through the `quick` reviewer with a scripted model under test."""

import json

import pytest

from core import ImageSettings, check_image
from core.claims import findings
from core.english.edits import edited
from tests.core.english.replies import WRAPPERS
from tests.support.scripted import Subject

pytestmark = pytest.mark.slow

DESCRIBE = "Describe the image."
DOG = "Is there a dog in the image?"


@pytest.fixture
def run(models, photo):
    def treat(answer, question=DESCRIBE):
        models["hf:scripted"] = Subject(dict.fromkeys(("dog", "laptop", "bicycle", "zebra", "person", "people"), -5))
        settings = ImageSettings(model="hf:scripted", reviewer="quick", detector=None, vqa=None)
        record = check_image(photo, question, answer, settings)
        assert edited(record["original"], record["edits"]) == record["final"]
        return record

    return treat


def marked(record, verdict=None):
    found = [one for one in findings(record["sentences"]) if verdict in (None, one["verdict"])]
    return [(record["original"][slice(*one["claim"]["span"])], one["verdict"]) for one in found]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapped_answer_has_the_claims_and_verdicts_of_the_plain_one(run, wrapper):
    def wrapped(answer):
        return WRAPPERS[wrapper].replace("{question}", DESCRIBE).replace("{answer}", answer)

    plain = run("There is a cup, a laptop and a spoon.")
    record = run(wrapped(plain["original"]))
    assert marked(record) == marked(plain)
    assert (record["outcome"], record["final"]) == ("corrected", wrapped("There is a cup and a spoon.").strip())


@pytest.mark.parametrize(
    ("question", "answer", "final"),
    [
        (DOG, "<think>Let me look.</think><answer>Yes</answer>", "<think>Let me look.</think><answer>No.</answer>"),
        (DESCRIBE, "1. A cup\n2. A laptop\n3. A spoon", "1. A cup\n2. A spoon"),
    ],
)
def test_an_edit_leaves_the_markup_whole(run, question, answer, final):
    assert run(answer, question)["final"] == final


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (DOG, "Yes, at first glance. But the ears are feline.\n</think>\n\nNo"),
        (DESCRIBE, "- Cat: yes\n- Dog: none\n- People: none"),
    ],
)
def test_a_rejected_guess_and_a_true_denial_are_no_faults(run, question, answer):
    record = run(answer, question)
    assert (record["outcome"], record["final"]) == ("no_fault_found", answer)


def test_the_labels_in_json_are_checked_and_it_stays_json(run):
    record = run('{"objects": ["cat", "dog", "bicycle"]}')
    assert [words for words, _ in marked(record, "hallucinated")] == ["dog", "bicycle"]
    assert json.loads(record["final"]) == {"objects": ["cat"]}


def test_grounding_tags_give_up_their_words(run):
    record = run("<ref>A cat</ref><box>(0,0),(800,999)</box> sits next to <ref>a dog</ref>")
    assert [words for words, _ in marked(record, "hallucinated")] == ["dog"]
    assert not any("box" in check["question"] or "ref" in check["question"] for check in record["rounds"][0]["checks"])
