"""Removing whole items, tails, clauses and sentences. The siren and the fork are false, and all else is true."""

import pytest

from core.english.edits import edited
from core.english.removal import removals
from tests.core.english.labelled import parsed

FALSE = ("siren", "sirens", "fork", "forks")


def corrected(*lines, **how):
    text, parses = parsed(*lines, **how)
    heads = [mention.head for parse in parses for mention in parse.mentions]
    false = [head for head in heads if head.lower in FALSE]
    return edited(text, removals(text, parses, false, [head for head in heads if head not in false]))


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("{I hear} [a @siren] <and> [a @dog *barking].", "I hear a dog barking."),
        ("{I hear} [@rain]<,> [@wind] <and> [a @siren *wailing] {nearby}.", "I hear rain and wind nearby."),
        ("{I hear} [@rain]<,> [a @siren]<, and> [@wind].", "I hear rain and wind."),
        ("{The sound of} [a @siren] <and> {the sound of} [@rain].", "The sound of rain."),
        ("[A @siren] <followed by> [a @dog *barking]", "A dog barking"),
        ("[A @dog] <and> [a @siren] {are heard}.", "A dog is heard."),
        ("[A @siren] <and> [@dogs] {are heard}.", "Dogs are heard."),
        ("[@Rain] (`0-9 s`)<,> [a @siren] (`4-6 s`)", "Rain (0-9 s)"),
        ("[@Rain] <and> [a @siren]: `0:00-0:05`", "Rain: 0:00-0:05"),
        ("`0:00-0:05`: [a @siren] <and> [@rain]", "0:00-0:05: rain"),
        ("[A @siren *wails] |and| [a @dog *barks].", "A dog barks."),
        ("[A @dog *barks]|, while| [a @siren *wails]^,^ {~ which is eerie}.", "A dog barks."),
        ("[A @dog *barks]^, with^ [a @siren] {nearby}^,^ {~ which is eerie}.", "A dog barks."),
        ("[A @dog *barks] ^over^ [a @siren]|, and| [@rain *falls].", "A dog barks, and rain falls."),
        ("{I hear} [a @siren] <and> [@sirens].", ""),
        ("[A @siren *wails]|, and| {~ the mood is tense}.", ""),
    ],
)
def test_a_false_sound_goes_with_its_whole_item_or_clause(line, left):
    assert corrected(line) == left


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("{There are} [two @forks] <and> [a @cup] on [the @tray].", "There is a cup on the tray."),
        ("{There is} [a @fork] <and> [two @cups].", "There are two cups."),
        ("[A @cup] <and> [a @fork] lie on [the @tray].", "A cup lies on the tray."),
        ("[A @man] holds [a @cup] ^and^ waves [a @fork].", "A man holds a cup."),
    ],
)
def test_a_verb_agrees_with_what_is_left(line, left):
    assert corrected(line, medium="picture") == left


@pytest.mark.parametrize(
    "line",
    [
        "[A @siren *wails] ^and^ [*scares a @dog].",
        "Both [a @siren] and [a @dog] {are heard}.",
        "[A @dog *barks] ^at^ [a @siren] ^and^ [a @cat].",
        "[A @siren *wails] |and| it wakes [a @dog].",
        "[A @fork] <and> [@knife] lie on [the @tray].",
        "[A @cup] stands beside [a @fork].",
        "[A @cup] stands between [a @fork] <and> [a @plate].",
        "[A @dog *barks] (^with^ [a @siren]).",
    ],
)
def test_what_does_not_come_away_whole_is_left(line):
    assert corrected(line, medium="picture") == parsed(line)[0]


def test_a_sentence_that_only_tells_more_of_a_false_one_goes_with_it():
    assert corrected("[A @siren *wails].", "It is loud.", "[@Rain *falls].") == "Rain falls."


@pytest.mark.parametrize("later", ["It wakes [a @dog].", "[A @dog *howls at it]."])
def test_a_false_sentence_stays_if_a_true_one_refers_back_to_it(later):
    assert corrected("[A @siren *wails].", later).startswith("A siren wails. ")


def test_a_false_line_takes_its_timestamp_along():
    lines = ("`0:00-0:05`", "[A @siren]", "`0:05-0:09`", "[@Rain]", "[A @siren]")
    assert corrected(*lines, separator="\n") == "0:05-0:09\nRain"


@pytest.mark.parametrize(
    ("later", "left"), [("{I also hear} [@rain].", "I hear rain."), ("{Then,} [@rain *falls].", "Rain falls.")]
)
def test_a_sentence_that_becomes_the_first_no_longer_follows_on(later, left):
    assert corrected("{I hear} [a @siren].", later) == left
