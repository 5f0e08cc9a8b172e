"""Corrections, from claims that are marked in the text: [a true one], {a false one} and <a guess>."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.english.answers import plain_words
from core.english.edits import edited
from core.english.sentences import sentences
from core.hearing.correct import corrections

MARKED = re.compile(r"([\[{<])(.*?)[\]}>]")
VERDICTS = {"[": "supported", "{": "hallucinated", "<": "cannot_tell"}


def corrected(marked):
    answer = MARKED.sub(r"\2", marked)
    findings = []
    for number, found in enumerate(MARKED.finditer(marked)):
        start = found.start() - 2 * number
        *source, action = found[2].split()
        claim = {"wording": found[2], "span": [start, start + len(found[2])], "hedged": found[1] == "<"}
        claim |= {"object": " ".join(source), "action": action if action.endswith("ing") else f"{action}ing"}
        findings.append({"claim": claim, "verdict": VERDICTS[found[1]]})
    judged = []
    for span in sentences(answer):
        inside = [finding for finding in findings if span.start <= finding["claim"]["span"][0] < span.end]
        judged.append({"text": span.text, "span": [span.start, span.end], "claims": inside})
    return edited(answer, corrections(answer, judged))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("I hear [a dog barking] and {a cat meowing}.", "I hear a dog barking."),
        ("I hear {a dog barking} and [a cat meowing].", "I hear a cat meowing."),
        ("I hear [some rain], {a cat}, and [some wind].", "I hear some rain and some wind."),
        ("I hear [some rain], [some wind], and {a cat}.", "I hear some rain and some wind."),
        ("I hear {a cat}, [some rain], and [some wind].", "I hear some rain and some wind."),
        ("{Birds chirp} while [a man talks].", "A man talks."),
        ("[A man talks] about work, followed by {a door slamming} behind him.", "A man talks about work."),
        ("[A dog barking] and {a cat meowing} can be heard.", "A dog barking can be heard."),
        ("The wall is white.  I hear {a cat}.", "The wall is white."),
        ("I hear {a cat}. I also hear [a dog].", "I hear a dog."),
        ("- {A cat meowing}\n- [A dog barking]", "- A dog barking"),
    ],
)
def test_false_sounds_are_taken_out_in_the_answers_own_words(marked, expected):
    assert corrected(marked) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "I hear {a cat meowing}.",
        "I hear {a bang}, possibly <a door>.",
        "I hear {waves crashing}. The sound suggests <waves crashing>.",
        "{A dog barks} and [growls].",
        "There is {a dog barking} and [birds chirping].",
        "There are [a dog barking] and {birds chirping}.",
        "The sounds of [a dog] and {a cat} fill the air.",
        "[A dog] and {a cat} are heard.",
        "{A cat} and [a dog] fill the air.",
        "I hear both [a dog] and {a cat}.",
        "I hear **[a dog] and {a cat}**.",
    ],
)
def test_a_sentence_that_would_not_read_well_is_dropped(marked):
    assert corrected(marked) == ""


PARTS = st.sampled_from(
    ["[a dog barking]", "{a cat meowing}", "<a bell>", ", ", " and ", " or ", ". ", "I hear ", "**"]
)


@given(st.lists(PARTS, max_size=12).map("".join))
def test_a_correction_keeps_no_false_claim_and_writes_no_word_of_its_own(marked):
    result = corrected(marked)
    assert "cat" not in result
    assert set("".join(plain_words(result))) <= set("".join(plain_words(marked)))
    assert len(plain_words(result)) <= len(plain_words(marked))
