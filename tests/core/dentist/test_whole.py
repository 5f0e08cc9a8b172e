"""The command that measures whole answers and sets the lower cut."""

from benchmarks.dentist.whole import WIDEST_CUT, Checked, cuts_by_source, figures


def checked(chance, is_false, words=5):
    verdict = "hallucinated" if chance < WIDEST_CUT else "supported"
    claims = [{"claim": {"negated": False}, "verdict": verdict, "chance": chance}]
    text = "word " * words
    record = {"verdict": verdict, "score": chance, "original": text, "final": text}
    return Checked({**record, "sentences": [{"verdict": verdict, "claims": claims}]}, is_false)


def test_the_score_is_ranked_beside_length_alone():
    table = figures([checked(0.9, False, words=9), checked(0.1, True, words=3)])
    assert (table["auc"], table["false"]["hallucinated"]) == ({"score": 1.0, "brevity": 0.0}, 1)


def test_a_source_is_judged_by_the_cut_of_the_others():
    table = cuts_by_source({"one": [checked(0.3, False)], "two": [checked(0.1, False), checked(0.2, True)]})
    assert table["two"] == {"cut of the others": 0.3, "true accused": "1 of 1", "false caught": "1 of 1"}
    assert table["one"]["true accused"] == "0 of 1"
