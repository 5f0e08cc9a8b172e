"""Corrections, from sentences in the tagger's labels, so that no model runs. The named sounds are the false ones."""

import pytest

from core.english.edits import edited
from core.english.reader import read
from core.english.sentences import Span
from core.hearing.claims import Answer, ShortReply
from core.hearing.results import corrections
from tests.core.english.labelled import parsed

DOG = "{Is there} [a @dog *barking]?"


def corrected(lines, false, raw=None, asked=None, is_tagged=True):
    text, parses = parsed(*lines, separator="\n" if raw else " ")
    raw = raw or text
    first = parses[0].words[0]
    reply = asked and ShortReply(Span(first.text, 0, first.end), parsed(asked)[1][0], first.lower == "no")
    answer = Answer(read(raw), parses, reply, is_transcript=False)
    sentences = []
    for statement in answer.statements({mention: mention.words for mention in answer.mentions}):
        verdicts = ["hallucinated" if claim["object"] in false else "supported" for claim in statement.claims]
        found = [{"claim": claim, "verdict": one} for claim, one in zip(statement.claims, verdicts, strict=True)]
        sentences.append({"verdict": min(verdicts, default="no_claim"), "claims": found})
    tags = {parse.span.text: parse.labels for parse in parses if is_tagged}
    return edited(raw, corrections(raw, "", sentences, tags))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["{I hear} [a @dog *barking] <and> [a @cat *meowing]."], "I hear a dog barking."),
        (["{I hear} [a @cat]<,> [@rain]<, and> [@wind]."], "I hear rain and wind."),
        (["[A @cat *meows] |while| [a @man *talks]."], "A man talks."),
        (["[A @man *talks]^, followed by^ [a @cat *meowing behind him]."], "A man talks."),
        (["~ The wall is white.", "{I hear} [a @cat]."], "The wall is white."),
        (["{I hear} [a @cat *meowing loudly]."], ""),
    ],
)
def test_a_false_item_clause_or_sentence_is_removed_whole(lines, expected):
    assert corrected(lines, ["cat"]) == expected


@pytest.mark.parametrize(
    "line",
    [
        "{I hear} both [a @dog] and [a @cat].",
        "After [a @cat *meows], [a @dog *barks].",
        '[A @cat *says] {" "good morning"}.',
    ],
)
def test_a_false_sound_that_cannot_be_cut_from_true_words_is_only_marked(line):
    assert corrected([line], ["cat"]) == parsed(line)[0]


def test_an_edit_keeps_the_markup():
    assert (
        corrected(["[A @cat *meowing]", "[@Rain]"], ["cat"], raw="1. **A cat meowing**\n2. **Rain**") == "1. **Rain**"
    )


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["{Yes}."], "No."),
        (["{Yes, there is}."], "No."),
        (["{Yes,} [a @dog is *barking]."], "No."),
        (["{No,} {- there is no [@dog *barking]}."], "Yes."),
        (["{No}.", "{- There is no [@dog *barking]}."], "Yes."),
        (["{Yes, I hear} [@drums] <and> [a @dog *barking]."], "No, I hear drums."),
        (["{No, I only hear} [@drums]."], "No, I only hear drums."),
    ],
)
def test_a_false_yes_or_no_is_turned_round_unless_the_rest_would_deny_it(lines, expected):
    assert corrected(lines, ["dog"], asked=DOG) == expected


def test_a_true_no_survives_the_false_sound_beside_it():
    assert corrected(["{No, I hear} [a @cat]."], ["cat"], asked=DOG).startswith("No")


def test_a_false_letter_is_only_marked():
    assert corrected(["{B}"], ["cat"], asked="[a @cat *meowing]") == "B"


def test_a_record_with_no_labels_loses_only_sentences_that_are_wholly_false():
    lines = ["{I hear} [a @cat].", "{I hear} [@rain] <and> [a @cat]."]
    assert corrected(lines, ["cat"], is_tagged=False) == "I hear rain and a cat."
