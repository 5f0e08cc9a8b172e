"""The question classifier, with its real sentence encoder."""

import json

import pytest

from core.dentist.reviewers import QUESTIONS, classify
from core.english.answers import plain_words
from core.english.words import read_classes
from core.models import registry

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("question", "category"),
    [
        ("Describe the image.", "perception"),
        ("Is there a bus in the image?", "perception"),
        ("Which animal is this?\nA. dog\nB. cat", "perception"),
        ("Which year has the tallest bar?\nAnswer the question using a single word or phrase.", "perception"),
        ("Why is the floor wet?", "reasoning"),
        ("What should he do next?", "reasoning"),
        ("What would five of those cost?", "reasoning"),
    ],
)
def test_questions_are_classified(question, category):
    assert classify(registry.encoder(), question) == category


def test_it_learns_from_no_question_that_it_is_scored_on(data):
    lines = (data / "reasoning" / "question_types.jsonl").read_text("utf-8").splitlines()
    scored = {tuple(plain_words(json.loads(line)["question"])) for line in lines}
    assert scored.isdisjoint(tuple(plain_words(example)) for example in read_classes(QUESTIONS))
