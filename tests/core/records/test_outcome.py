"""The claims that a treatment's rounds come to."""

import pytest

from core.claims import counts, findings
from core.english.edits import Edit, differences, edited
from core.english.sentences import sentences
from core.records.outcome import with_outcome


def check(text, words, verdict="supported", kind="object", **fields):
    spans = [[text.index(one), text.index(one) + len(one)] for one in words]
    strong = verdict == "refuted"
    asked = {"question": "Is it so?", "answer": "Yes.", "about": "thing", "boxes": [], "strong": strong}
    return {**asked, "verdict": verdict, "kind": kind, "spans": spans, **fields}


def treated(text, checks=(), edits=(), question="What is here?", **fields):
    final = edited(text, edits)
    rounds = [{"checks": list(checks), "revised": final, "same": not edits, "edits": list(edits), **fields}]
    record = {"question": question, "original": text, "final": final, "rounds": rounds, "stop": "converged"}
    split = [{"text": span.text, "span": [span.start, span.end]} for span in sentences(text)]
    return with_outcome(record | {"sentences": split})


def found(record, *fields):
    return [(one["claim"]["wording"], *map(one.get, fields)) for one in findings(record["sentences"])]


def test_each_claim_lies_in_its_sentence_and_one_that_is_repeated_counts_once():
    text = "A cup stands here. A dog sniffs the Cup."
    record = treated(text, [check(text, ["dog"], "refuted"), check(text, ["cup", "Cup"])])
    assert [sentence["verdict"] for sentence in record["sentences"]] == ["supported", "hallucinated"]
    assert found(record, "edit") == [("cup", None), ("dog", "kept")]
    assert findings(record["sentences"])[0]["claim"]["repeats"] == [[36, 39]]
    assert (record["verdict"], record["outcome"]) == ("hallucinated", "doubts_remain")


def test_a_sentence_that_only_repeats_a_false_claim_is_false_too():
    text = "A dog sleeps. The Dog is brown."
    record = treated(text, [check(text, ["dog", "Dog"], "refuted")])
    assert [(one["verdict"], len(one["claims"])) for one in record["sentences"]] == [
        ("hallucinated", 1),
        ("hallucinated", 0),
    ]


def test_a_wrong_choice_among_four_options_is_one_claim():
    others = [check("A", [], verdict, "option") for verdict in ("refuted", "supported", "supported")]
    record = treated("A", [check("A", ["A"], "refuted", "option"), *others], [Edit(start=0, end=1, text="B")])
    assert found(record, "verdict", "correction") == [("A", "hallucinated", "B")]


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        ("A cup, a laptop and a spoon.", Edit(start=5, end=20, text=" and ")),
        ("laptops and cups.", Edit(start=0, end=13, text="C")),
    ],
)
def test_an_item_that_leaves_a_list_is_not_replaced_by_the_words_that_close_the_gap(text, edit):
    assert found(treated(text, [check(text, ["laptop"], "refuted")], [edit]), "edit") == [("laptop", "removed")]


def test_weak_evidence_against_a_claim_is_a_doubt():
    record = treated("A fork.", [check("A fork.", ["fork"], "refuted", strong=False)])
    assert (counts(record["sentences"]), record["verdict"]) == ({"cannot_tell": 1}, "cannot_tell")


def test_a_bare_no_denies_its_question():
    record = treated("No.", [check("No.", ["No"], kind="answer", chance=0.9)], question="Is there a dog?")
    assert found(record, "chance", "subject") == [("Is there a dog?", 0.1, "thing (yes or no)")]
    assert findings(record["sentences"])[0]["claim"]["negated"]


@pytest.mark.parametrize(
    ("comparison", "verdict"), [("agrees", "supported"), ("differs", "hallucinated"), ("not_compared", "cannot_tell")]
)
def test_an_answer_that_is_checked_by_reasoning_is_one_claim(comparison, verdict):
    record = treated("There are 6 now. So there will be 8.", comparison=comparison, conclusion="6")
    assert (counts(record["sentences"]), record["verdict"]) == ({verdict: 1}, verdict)


def test_as_published_each_revision_is_a_claim_and_so_is_each_sentence_that_stands():
    text = "A white cup. It is on a table."
    stated = [check(text, [text], "stated") for _ in range(3)]
    record = treated(text, stated, differences(text, text.replace("white", "red")))
    assert found(record, "verdict", "correction") == [
        ("white", "hallucinated", "red"),
        ("It is on a table.", "supported", None),
    ]


def test_a_kind_of_claim_needs_no_word_here():
    assert found(treated("It runs.", [check("It runs.", ["runs"], kind="gait")]), "subject") == [
        ("runs", "thing (gait)")
    ]


TWO = "A cup stands here. It looks cosy and warm."


def test_no_fault_is_found_only_if_every_sentence_was_checked_and_stands():
    record = treated(TWO, [check(TWO, ["cup"]), check(TWO, ["warm"])])
    assert (record["outcome"], record["verdict"]) == ("no_fault_found", "supported")


@pytest.mark.parametrize(
    ("words", "verdict", "reason", "claims"),
    [
        ([], "supported", "no sub-question was asked about it", 1),
        (["It looks cosy and warm"], "unchecked", "a mood", 1),
        (["cosy"], "unchecked", None, 2),
        (["warm"], "unsure", None, 2),
    ],
)
def test_anything_less_is_partly_checked(words, verdict, reason, claims):
    record = treated(TWO, [check(TWO, ["cup"]), check(TWO, words, verdict, reason="a mood")])
    assert (record["outcome"], record["verdict"]) == ("partly_checked", "cannot_tell")
    assert (record["sentences"][1].get("reason"), len(findings(record["sentences"]))) == (reason, claims)


def test_a_conclusion_that_agrees_clears_only_its_own_sentence():
    record = treated(TWO, comparison="agrees", conclusion="Warm.", spans=[[19, len(TWO)]])
    assert found(record, "verdict") == [("It looks cosy and warm.", "supported")]
    assert (record["outcome"], record["sentences"][0]["unchecked"]) == ("partly_checked", True)
