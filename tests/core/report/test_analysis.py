"""What the report makes of a row's own truth, of coverage, and of the types of hallucination."""

import re

import pytest

from tests.support.saved import Written, flagged_rows, image_row, sound_row

FALSE, TRUE = "hallucinated", "supported"


def typed(model, phrase, letter, **fields):
    row = sound_row(model, {phrase: FALSE})
    row["sentences"][0]["claims"][0] |= {"type": letter, **fields}
    return row


def graded(verdict, original, final, **fields):
    right = {"original": original, "final": final}
    return image_row("a", {"cat": verdict}, right=right, columns={"truth": "yes"}, **fields)


def test_each_type_has_its_share_and_its_commonest_nouns_and_verbs(tmp_path):
    rows = [typed("a", "violin playing", "C", instead="cello")] * 2
    rows += [typed("a", "flutes playing", "C"), typed("a", "dog growling", "B", instead="bark"), typed("a", "x", None)]
    report = Written(tmp_path, rows)
    types = report.groups["a"]["types"]
    assert {letter: found["value"] for letter, found in types.items()} == {"A": 0, "B": 0.25, "C": 0.75}
    assert (list(types["C"]["nouns"].items()), types["C"]["verbs"]) == ([("violin", 2), ("flute", 1)], {"playing": 3})
    assert report.groups["a"]["confusions"][0] == {"said": "violin playing", "heard": "cello", "count": 2}
    assert "Said violin playing, heard cello in 2 answers" in re.sub("<.*?>", "", report.page)
    assert (report.claims[0]["type"], report.claims[0]["heard_instead"]) == ("C", "cello")


def test_gold_answers_give_accuracy_before_and_after(tmp_path):
    rows = [graded("refuted", False, True)] * 2 + [graded("refuted", True, False), graded(TRUE, True, True)]
    report = Written(tmp_path, [*rows, image_row("a", {"cat": TRUE}, unscored="a long truth")])
    assert "1 could not be scored for accuracy" in report.text
    accuracy = report.groups["a"]["accuracy"]
    assert (accuracy["before"]["value"], accuracy["after"]["value"], accuracy["after"]["total"]) == (0.5, 0.75, 4)
    assert "correction mended 2 and broke 1" in report.text


def test_an_accuracy_of_a_few_rows_in_a_large_group_is_only_counted(tmp_path):
    report = Written(tmp_path, [graded(TRUE, True, True)] * 3 + [image_row("a", {"cat": TRUE})] * 10)
    assert "accuracy as given: 3 of 3" in report.text


def test_a_right_answer_that_was_broken_is_disputed_and_no_invention(tmp_path):
    report = Written(tmp_path, [graded("refuted", True, False)])
    assert (report.groups["a"]["answers"]["disputed"], report.groups["a"]["invented"]) == (1, {})
    assert re.findall(r'data-verdict="(\w+)"', report.page) == ["disputed"]
    assert "right, and broken by the correction" in report.page


def test_accuracy_splits_by_the_questions_class(tmp_path):
    rows = [graded(TRUE, True, True, category="perception"), graded(TRUE, False, False, category="reasoning")]
    groups = Written(tmp_path, rows, by="category").groups
    assert [groups[name]["accuracy"]["after"]["value"] for name in ("perception", "reasoning")] == [1, 0]


@pytest.mark.parametrize(
    ("claim", "caption", "is_disputed"),
    [
        ("bell ringing", "A train passes while bells ring.", True),
        ("dog growling", "A dog barks and growls", True),
        ("man laughing", "A man speaks and a woman laughs.", False),
        ("dog barking", "A dog whimpers.", False),
        ("dog barking", "There is no dog barking.", False),
    ],
)
def test_a_flagged_sound_that_a_caption_names_is_disputed(tmp_path, claim, caption, is_disputed):
    report = Written(tmp_path, [sound_row("a", {claim: FALSE}, columns={"captions": f"Wind blows | {caption}"})])
    assert report.claims[0]["disputed_by"] == (caption if is_disputed else "")
    assert (claim in report.groups["a"]["invented"]) != is_disputed
    assert report.groups["a"]["claims"]["hallucinated"]["count"] == 1


def test_peoples_rows_dispute_claims_about_their_own_clip_but_not_their_own_claims(tmp_path):
    rows = [sound_row("a", {"bell ringing": FALSE, "dog barking": FALSE}, clip) for clip in ("one.wav", "two.wav")]
    groups = Written(tmp_path, [*rows, sound_row("people", {"bell ringing": FALSE}, "one.wav")]).groups
    assert groups["a"]["invented"] == {"dog barking": 2, "bell ringing": 1}
    assert (groups["a"]["claims"]["disputed"], groups["a"]["answers"]["disputed"]) == (1, 0)
    assert groups["people"]["claims"]["disputed"] == 0


@pytest.mark.parametrize("truth", ["A dog barks loudly in a yard.", '["Wind blows", "A dog is barking"]'])
def test_captions_under_truth_dispute_flags(tmp_path, truth):
    row = sound_row("a", {"dog barking": FALSE, "cat meowing": FALSE}, columns={"truth": truth})
    assert Written(tmp_path, [row]).groups["a"]["invented"] == {"cat meowing": 1}


def test_a_listed_object_disputes_its_refutation(tmp_path):
    row = image_row("a", {"cat": "refuted", "fork": "refuted"}, columns={"objects": '["cats", "sofa"]'})
    assert Written(tmp_path, [row]).groups["a"]["invented"] == {"fork": 1}


def test_two_checkpoints_have_their_answers_counted_as_fixed_broken_and_unchanged(tmp_path):
    rows = flagged_rows("base", [0, 1, 1, 0, 0, 1]) + flagged_rows("tuned", [1, 0, 0, 0, 0, 1, 1])[::-1]
    report = Written(tmp_path, rows + flagged_rows("people", [0] * 6))
    assert report.figures["changes"] == [{"groups": ["base", "tuned"], "fixed": 2, "broken": 1, "unchanged": 3}]
    assert "From base to tuned: 2 fixed, 1 broken, 3 unchanged." in report.text


def test_answers_are_paired_by_question_and_ground_truth_decides_what_changed(tmp_path):
    def asked(model, question, is_right):
        return image_row(model, {"cat": TRUE}, question=question, right={"original": is_right, "final": is_right})

    rows = [asked("a", "A cat?", False), asked("a", "A dog?", True), asked("a", "A fork?", False)]
    (change,) = Written(tmp_path, [*rows, asked("b", "A dog?", True), asked("b", "A cat?", True)]).figures["changes"]
    assert (change["fixed"], change["broken"], change["unchanged"]) == (1, 0, 1)


def test_models_with_prompts_of_their_own_are_paired_by_file(tmp_path):
    rows = flagged_rows("a", [1, 0], question="Describe it.") + flagged_rows("b", [0, 0], question="What is there?")
    assert Written(tmp_path, rows).figures["changes"][0]["fixed"] == 1
    assert Written(tmp_path, rows, by="question").figures["changes"] == []


def test_a_model_that_says_nothing_does_not_come_out_best(tmp_path):
    rows = []
    for clip in map(str, range(10)):
        rows.append(sound_row("vague", {"something": TRUE}, clip, present={"dog": False, "rain": False}))
        rows.append(sound_row("mute", {}, clip))
        sounds = {"dog barking": TRUE, "cat meowing": FALSE}
        rows.append(sound_row("frank", sounds, clip, present={"dog": True, "rain": False}))
    report = Written(tmp_path, rows)
    assert list(report.groups)[-1] == "frank"
    assert [report.groups[name]["coverage"]["value"] for name in ("vague", "frank")] == [0, 0.5]
    assert report.cautions == [
        "vague names 0 of 20 things that are clearly there, so its low rate is no sign of a better model.",
        "mute makes no claim that can be checked, so its rate means nothing.",
    ]
