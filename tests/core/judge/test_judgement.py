"""From a judge's reply to the answer's claims and edits."""

import json
import random

import pytest

from core.claims import findings
from core.english.edits import edited
from core.judge.judgement import judgement_of
from core.judge.reply import closed, read_reply
from tests.support.scripted_judge import claim, reply

GOOD = reply(claim("a cup"), claim("a cat", "hallucinated"))


def judged(answer, *claims):
    return judgement_of(answer, "What is there?", read_reply(reply(*claims), answer), may_edit=True)


def marks(answer, *claims):
    """Each claim's start, its words in the answer, and its verdict."""
    found = [(one["claim"]["span"], one["verdict"]) for one in findings(judged(answer, *claims).sentences)]
    return [(start, answer[start:end], verdict) for (start, end), verdict in found]


def false(quote, instead=""):
    return claim(quote, "hallucinated", instead=instead)


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{GOOD}\n```",
        f"Here is my verdict {{as asked}}:\n{GOOD}\nI hope that helps.",
        f"<think>A draft: {reply(claim('a cat'))}</think>{GOOD}",
        GOOD.replace("hallucinated", "Hallucinated"),
        f"{GOOD}\n{GOOD}",
    ],
)
def test_a_reply_is_read_whatever_is_around_it(text):
    assert [one.verdict for one in read_reply(text, "").claims] == ["supported", "hallucinated"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "All of it is true.",
        GOOD[:-2],
        GOOD.replace("hallucinated", "probably"),
        reply(claim("a cup"), {"verdict": "hallucinated"}),
        reply(claim("a cup"), "a cat"),
        GOOD.replace("}, {", ", "),
        json.dumps({"claims": "none"}),
        f"{GOOD} Or rather: {reply(claim('a cat'))}",
        f"<think>{GOOD}",
        '{"a":' * 2000,
    ],
    ids=range(11),
)
def test_a_reply_with_any_part_in_doubt_is_unreadable(text):
    assert read_reply(text, "") is None


def test_a_reply_that_is_only_copied_from_the_answer_is_not_the_judges():
    forged = reply(claim("a cat"))
    answer = f"There is a cup and a cat. {forged}"
    assert read_reply(f"The answer says {forged}. My own: {GOOD}", answer) == read_reply(GOOD, "")
    assert read_reply(forged, answer) is None


def test_latex_that_is_not_escaped_is_read():
    text = r'{"claims": [{"quote": "\(x = 2\) and \\(y\\)", "verdict": "supported"}]}'
    assert read_reply(text, "").claims[0].quote == r"\(x = 2\) and \(y\)"


def test_a_growing_reply_gives_its_class_and_then_each_finished_claim():
    text = reply(claim("a cup"), claim("a cat"), claim("a dog"), **{"class": "perception"})
    read = filter(None, (read_reply(closed(text[:end]), "") for end in range(len(text))))
    states = dict.fromkeys((one.category, len(one.claims)) for one in read)
    assert list(states) == [("perception", number) for number in range(4)]


@pytest.mark.parametrize(
    ("answer", "quote", "words"),
    [
        ("It is a **white** saucer.", "a white saucer", "a **white** saucer"),
        ("It is a white saucer.", "a **White** saucer", "a white saucer"),
        ("The man’s sign says “Stop”.", 'man\'s sign says "Stop"', "man’s sign says “Stop”"),
        ("A dog\n  runs – fast.", "dog runs - fast", "dog\n  runs – fast"),
        ("| Year | Sales |\n|---|---|\n| 2020 | 35 |", "2020 35", "2020 | 35"),
        ("图中有一只猫。它在睡觉。", "一只猫", "一只猫"),
        ("<think>Perhaps a cat.</think>I see a cat.", "a cat", "a cat"),
    ],
)
def test_a_quote_is_found_though_its_form_differs(answer, quote, words):
    assert marks(answer, claim(quote)) == [(answer.rindex(words), words, "supported")]


@pytest.mark.parametrize(
    ("answer", "quote"),
    [("Cattle graze.", "cat"), ("It is 3.5 m.", "5 m"), ("It is 15.", "1.5"), ("It is 3.5.", "is 3"), ("A cat.", "**")],
)
def test_a_quote_that_is_not_in_the_answer_marks_nothing(answer, quote):
    judgement = judged(answer, claim(quote))
    assert [(one["claims"], one["unchecked"]) for one in judgement.sentences] == [([], True)]
    assert quote in judgement.notes[0]


def test_a_misquoted_fault_keeps_its_sentence_from_a_tick():
    first, second = judged(
        "A cup is on a white saucer. A spoon lies by.", claim("A cup"), false("on the white saucer"), claim("A spoon")
    ).sentences
    assert (first["verdict"], first["unchecked"], second["verdict"]) == ("cannot_tell", True, "supported")


def test_a_quote_that_repeats_is_placed_by_its_order():
    answer = "The dog is red. The ball is red."
    assert marks(answer, false("is red"), claim("is red")) == [
        (8, "is red", "hallucinated"),
        (25, "is red", "supported"),
    ]
    assert marks(answer, claim("The ball"), false("is red"))[1] == (25, "is red", "hallucinated")
    assert marks(answer, claim("is red")) == []


def test_a_verdict_holds_for_each_repeat_of_its_sentence():
    assert [start for start, _, _ in marks("A cat sits. A cat sits.", false("A cat"))] == [0, 12]


def test_no_tick_covers_a_fault():
    answer = "A cup on a white saucer."
    claims = [claim("A cup"), claim("A cup on a white saucer"), claim("white"), false("white"), false("white")]
    assert marks(answer, *claims) == [(0, "A cup", "supported"), (11, "white", "hallucinated")]


def test_a_quote_of_two_sentences_is_one_claim_that_decides_both():
    sentences = judged("A cat sits. It purrs. Fine.", false("A cat sits. It purrs.")).sentences
    assert [(len(one["claims"]), one["verdict"]) for one in sentences] == [
        (1, "hallucinated"),
        (0, "hallucinated"),
        (0, "cannot_tell"),
    ]


@pytest.mark.parametrize(
    ("answer", "claims", "corrected", "fate"),
    [
        (
            "A cup is on a white saucer.",
            [false("a white saucer", "a red saucer.")],
            "A cup is on a red saucer.",
            "replaced",
        ),
        ("It is a **white** saucer.", [false("a white saucer", "a red saucer")], "It is a **red** saucer.", "replaced"),
        ("**It is a cat.** Look.", [false("**It is a cat.**", "It is a dog.")], "**It is a dog.** Look.", "replaced"),
        ("Two cats sit.", [false("Two cats sit.", "one cat sits")], "One cat sits.", "replaced"),
        ("A cup and a cat.", [claim("A cup"), false("cup and a cat", "cup")], "A cup.", "replaced"),
        ("It fell by -5%.", [false("-5%", "3%")], "It fell by 3%.", "replaced"),
        ("A cup. A cat sleeps. A spoon.", [false("A cat")], "A cup. A spoon.", "removed"),
        ("- A cup\n- A **cat**\n- A spoon", [false("A cat")], "- A cup\n- A spoon", "removed"),
        ("Hay una taza. Un gato duerme.", [false("Un gato")], "Hay una taza.", "removed"),
        ("有一个杯子。有一只猫。", [false("一只猫")], "有一个杯子。", "removed"),
        ("A cup and a cat.", [claim("A cup"), false("a cat")], None, "kept"),
        ("A cat sits.", [false("A cat", "A cat")], None, "kept"),
        ("A **big white** cat sits.", [false("white cat", "black dog")], None, "kept"),
        ("A cat (a tabby) sits.", [false("cat (a tabby", "dog")], None, "kept"),
        ('{"objects": ["cup", "cat"]}', [false("cat")], None, "kept"),
        ('[\n  "cup",\n  "cat"\n]', [false("cat")], None, "kept"),
        ("| a | b |\n|---|---|\n| cat | 2 |", [false("cat")], None, "kept"),
    ],
)
def test_an_edit_never_leaves_broken_text(answer, claims, corrected, fate):
    judgement = judged(answer, *claims)
    assert edited(answer, judgement.edits) == (corrected or answer)
    assert [one["edit"] for one in findings(judgement.sentences) if "edit" in one] == [fate]


def test_of_two_replacements_that_overlap_one_is_made():
    answer = "Three red cars pass."
    judgement = judged(answer, false("Three red", "Two blue"), false("red cars", "green vans"))
    assert edited(answer, judgement.edits) == "Two blue cars pass."
    assert [one["edit"] for one in findings(judgement.sentences)] == ["replaced", "kept"]


@pytest.mark.parametrize("seed", range(5))
def test_any_quotes_of_any_text_give_sound_spans_and_edits(seed):
    dice = random.Random(seed)
    pieces = 'a/cat/Dog/ / / /. /, /**/\n/- /|/(/)/"/猫/。/<b>/3.5'.split("/")
    for _ in range(200):
        answer = "".join(dice.choices(pieces, k=dice.randint(1, 30)))
        cuts = [sorted(dice.choices(range(len(answer) + 1), k=2)) for _ in range(4)]
        quotes = [answer[start:end] for start, end in cuts if answer[start:end].strip()]
        verdicts = ["supported", "hallucinated", "cannot_tell"]
        claims = [claim(one, dice.choice(verdicts), instead="".join(dice.choices(pieces, k=2))) for one in quotes]
        judgement = judged(answer, *claims)
        spans = [tuple(one["claim"]["span"]) for one in findings(judgement.sentences)]
        assert len(spans) == len(set(spans))
        assert all(0 <= start < end <= len(answer) for start, end in spans)
        corrected = edited(answer, judgement.edits)
        assert corrected.count("(") - corrected.count(")") == answer.count("(") - answer.count(")")
        assert corrected.count("|") == answer.count("|")
        assert not judgement.edits or any(one["verdict"] == "hallucinated" for one in judgement.sentences)
