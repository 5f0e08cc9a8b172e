"""How long a text may be."""

import pytest

from core.errors import InputError
from core.media.limits import require_short


def test_thinking_does_not_count_against_the_limit_of_an_answer():
    reply = f"<think>{'Hmm. ' * 6_000}</think>A dog barks."
    assert require_short(reply, "answer") == reply


@pytest.mark.parametrize(("opening", "words", "limit"), [("", 3_000, "10,000"), ("<think>", 30_000, "100,000")])
def test_an_answer_past_either_limit_is_refused_with_that_limit(opening, words, limit):
    with pytest.raises(InputError, match=f"limit of {limit} characters"):
        require_short(opening + "word " * words, "answer")
