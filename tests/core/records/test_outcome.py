"""The claims that a treatment's rounds come to."""

import pytest

from core.claims import claim_of, counts, findings
from core.english.edits import Edit, differences, edited
from core.english.sentences import sentences
from core.records.outcome import as_check, with_outcome


def check(text, words, verdict="supported", kind="object", **fields):
    places = [[text.index(one), text.index(one) + len(one)] for one in words]
    return as_check({"claim": claim_of(kind, words[0], places, "thing"), "verdict": verdict, "reason": "", **fields})


def treated(text, checks=(), edits=(), question="What is here?", **fields):
    final = edited(text, edits)
    rounds = [{"checks": list(checks), "revised": final, "same": not edits, "edits": list(edits), **fields}]
    record = {
        "question": question,
        "original": text,
        "final": final,
        "rounds": rounds,
        "stop": "converged",
        "models": {},
    }
    split = [{"text": span.text, "span": [span.start, span.end]} for span in sentences(text)]
    return with_outcome(record | {"sentences": split})


def found(record, *fields):
    return [(one["claim"]["wording"], *map(one.get, fields)) for one in findings(record["sentences"])]


def test_each_claim_lies_in_its_sentence_and_one_that_is_repeated_counts_once():
    text = "A cup stands here. A dog sniffs the Cup."
    record = treated(text, [check(text, ["dog"], "hallucinated"), check(text, ["cup", "Cup"])])
    assert [sentence["verdict"] for sentence in record["sentences"]] == ["supported", "hallucinated"]
    assert found(record, "edit") == [("cup", None), ("dog", "kept")]
    assert findings(record["sentences"])[0]["claim"]["repeats"] == [[36, 39]]
    assert (record["verdict"], record["outcome"]) == ("hallucinated", "doubts_remain")


def test_a_sentence_that_only_repeats_a_false_claim_is_false_too():
    text = "A dog sleeps. The Dog is brown."
    record = treated(text, [check(text, ["dog", "Dog"], "hallucinated")])
    assert [(one["verdict"], len(one["claims"])) for one in record["sentences"]] == [
        ("hallucinated", 1),
        ("hallucinated", 0),
    ]


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        ("A cup, a laptop and a spoon.", Edit(start=5, end=20, text=" and ")),
        ("laptops and cups.", Edit(start=0, end=13, text="C")),
    ],
)
def test_an_item_that_leaves_a_list_is_not_replaced_by_the_words_that_close_the_gap(text, edit):
    assert found(treated(text, [check(text, ["laptop"], "hallucinated")], [edit]), "edit") == [("laptop", "removed")]


def test_weak_evidence_against_a_claim_is_a_doubt():
    record = treated("A fork.", [check("A fork.", ["fork"], "cannot_tell")])
    assert (counts(record["sentences"]), record["verdict"]) == ({"cannot_tell": 1}, "cannot_tell")


def test_as_published_each_revision_is_a_claim_and_so_is_each_sentence_that_stands():
    text = "A white cup. It is on a table."
    stated = [check(text, [text], "cannot_tell", believed=True) for _ in range(3)]
    record = treated(text, stated, differences(text, text.replace("white", "red")))
    assert found(record, "verdict", "correction") == [
        ("white", "hallucinated", "red"),
        ("It is on a table.", "supported", None),
    ]


TWO = "A cup stands here. It looks cosy and warm."


def test_no_fault_is_found_only_if_every_sentence_was_checked_and_stands():
    record = treated(TWO, [check(TWO, ["cup"]), check(TWO, ["warm"])])
    assert (record["outcome"], record["verdict"]) == ("no_fault_found", "supported")


@pytest.mark.parametrize(
    ("words", "state", "reason", "claims"),
    [
        (None, "supported", "no sub-question was asked about it", 1),
        (["It looks cosy and warm"], "unchecked", "a mood", 1),
        (["cosy"], "unchecked", None, 2),
        (["warm"], "stands", None, 2),
    ],
)
def test_anything_less_is_partly_checked(words, state, reason, claims):
    others = [check(TWO, words, "cannot_tell", reason="a mood", **{state: True})] if words else []
    record = treated(TWO, [check(TWO, ["cup"]), *others])
    assert (record["outcome"], record["verdict"]) == ("partly_checked", "cannot_tell")
    assert (record["sentences"][1].get("reason"), len(findings(record["sentences"]))) == (reason, claims)


def test_a_conclusion_that_agrees_clears_only_its_own_sentence():
    record = treated(TWO, concluded=check(TWO, ["It looks cosy and warm."], kind="conclusion"))
    assert found(record, "verdict") == [("It looks cosy and warm.", "supported")]
    assert (record["outcome"], record["sentences"][0]["unchecked"]) == ("partly_checked", True)
