"""The values of the words that the tagger takes for times, and the sounds that they belong to."""

import pytest

from core.english.times import timed
from tests.core.english.labelled import parsed


def times(*lines, separator=" "):
    """Each sound's times. One that may not be its own ends in a question mark."""
    found = timed(parsed(*lines, separator=separator)[1])
    return {
        mention.name: [f"{time.during or time.part}{'' if time.is_sure else '?'}" for time in own]
        for mention, own in found.items()
    }


@pytest.mark.parametrize(
    ("words", "values"),
    [
        ("at 0:03", [[3, 3]]),
        ("from 1:02 to 1:05.5", [[62, 65.5]]),
        ("between 2 and 4 seconds", [[2, 4]]),
        ("0.5-2.5s", [[0.5, 2.5]]),
        ("at 0:02 and 0:07", [[2, 2], [7, 7]]),
        ("at 1, 4 and 6 seconds", [[1, 1], [4, 4], [6, 6]]),
        ("twelve seconds into the clip", [[12, 12]]),
        ("fifteen seconds in", [[15, 15]]),
        ("after two minutes", [[120, 120]]),
        ("in the first three seconds", [[0, 3]]),
        ("until 0:04", [[0, 4]]),
        ("in the last two seconds", ["end"]),
        ("at the very beginning", ["start"]),
        ("halfway through", ["middle"]),
        ("in the first half", ["first half"]),
        ("in the second half of the clip", ["second half"]),
        ("for the whole recording", ["throughout"]),
        ("from start to finish", ["throughout"]),
        ("for five seconds", [None]),
        ("for 3 seconds, every 2 seconds", [None]),
        ("2-3 times", [None]),
        ("0.9", []),
        ("three seconds later", [None]),
        ("two seconds before the end", [None]),
        ("from 0:09 to 0:02", [None]),
        ("at one point", [None]),
        ("in the third quarter", [None]),
    ],
)
def test_a_time_is_read_or_else_has_no_value(words, values):
    (own,) = timed(parsed(f"[A @dog *barks] `{words}`.")[1]).values()
    assert [time.during or time.part for time in own] == values


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("[A @dog *barks] `at the start` |and| [@rain *falls] `at the end`.", {"dog": ["start"], "rain": ["end"]}),
        ("`At the end`, [a @dog] <and> [@rain] {are heard}.", {"dog": ["end"], "rain": ["end"]}),
        ("`At the start`, [a @dog *barks] <and then> [@rain *falls].", {"dog": ["start"]}),
        ("`Start` [@dog *barks] `end` [@rain *falls]", {"dog": ["start"], "rain": ["end"]}),
        ("[@Dog *barks] `early` [@rain *falls] `at the end`", {"dog": ["start"], "rain": ["end"]}),
        ("[A @dog] <and> [@rain]: `near the end`", {"dog": ["end"], "rain": ["end"]}),
        ("{I hear} [a @dog] <and> [@rain] `at the end`.", {"dog": ["end?"], "rain": ["end"]}),
        ("[A @dog *barks] |and| [@rain *falls] `at the end`.", {"rain": ["end"]}),
    ],
)
def test_a_time_belongs_to_the_sounds_beside_it(line, expected):
    assert times(line) == expected


def test_a_time_in_the_next_sentence_belongs_to_the_sound_before():
    assert times("[A @dog *barks].", "{This happens} `at the end`.", "[@Rain *falls].") == {"dog": ["end"]}


@pytest.mark.parametrize(
    "lines", [("`Start`", "[@Dog]", "`End`", "[@Rain]"), ("[@Dog]", "{Time:} `start`", "[@Rain]", "{Time:} `end`")]
)
def test_a_time_on_a_line_of_its_own_may_be_above_its_sound_or_below(lines):
    assert times(*lines, separator="\n") == {"dog": ["start"], "rain": ["end"]}
