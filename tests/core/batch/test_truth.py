"""Short answers against their ground truth."""

import pytest

from core.batch.truth import is_right

CHOICE = "Which animal is it?\nA. a cat\nB. a dog"


@pytest.mark.parametrize(
    ("reply", "truth", "question", "right"),
    [
        ("No, there is no dog.", "no", "Is there a dog?", True),
        ("His eyes are closed.", "Yes", "Is there a dog?", False),
        ("<think>Yes, I think.</think>No", "No", "Is there a dog?", True),
        ("B", "B", CHOICE, True),
        ("It is a dog.", "B", CHOICE, True),
        ("The answer is A.", "a dog", CHOICE, False),
        ("There are two cats.", "2", "How many cats?", True),
        ("2", "2.0", "How many cats?", True),
        ("12", "2", "How many cats?", False),
        ("Crimson.", "['red', 'crimson']", "What colour?", True),
        ("It is red.", "red<AND>round<OR>pink", "What is it like?", False),
        ("A cat.", "A", "Which is it?", None),
        ("A cat sleeps.", "A cat is asleep on a bed.", "Describe it.", None),
    ],
)
def test_a_short_answer_is_scored_and_a_long_one_is_not(reply, truth, question, right):
    assert is_right(reply, truth, question) is right
