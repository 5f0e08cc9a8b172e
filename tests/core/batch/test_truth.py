"""Short answers against their ground truth."""

import pytest

from core.batch.columns import with_options
from core.batch.truth import UnscorableError, is_right, with_plain_letters
from core.rows import rows_from
from tests.support.needs import ROOT

CHOICE = "Which animal is it?\nA. a cat\nB. a dog"
KEY = "Which key is it in?\nA. C\nB. D\nC. C:maj\nD. F"
COLOUR = "What colour is it?"
COUNT = "How many cats are there?"
DOG = "Is there a dog?"
BEER = str(["ale"] * 7 + ["stone", "sublimely self-righteous ale beer", "sublimely self-righteous ale beer"])


@pytest.mark.parametrize(
    ("reply", "truth", "question", "right"),
    [
        ("No, there is no dog.", "no", DOG, True),
        ("Maybe.", "Yes", DOG, False),
        ("<think>Yes, I think.</think>No", "No", DOG, True),
        ("Yes.", "1", DOG, True),
        ("No, it is not.", "0", "The bar for dogs is the tallest, right?", True),
        ("True", "true", "The dog is brown.", True),
        ("Yes.", "1", COUNT, False),
        ("B", "B", CHOICE, True),
        ("['B']", "B", CHOICE, True),
        ("It is a dog.", "B", CHOICE, True),
        ("The answer is A.", "a dog", CHOICE, False),
        ("A) no. The answer is B.", "B", CHOICE, True),
        ("B. 上海", "B", "所在地点为？\nA. 安徽\nB. 上海", True),
        ("地点是上海。", "B", "所在地点为？\nA. 安徽\nB. 上海", True),
        ("B. Ambystoma opacum", "B", "Which?\nA. Taricha torosa\nB. Ambystoma opacum", True),
        ("B. Black SUV", "A", "Which?\nA. School bus\nB. Black SUV", False),
        ("B. I cannot tell from the image.", "B", "Is it old?\nA. Yes\nB. I cannot tell from the image", True),
        ("B", "D", KEY, True),
        ("D", "D", KEY, True),
        ("D", "D", f"{KEY}\nAnswer with the letter.", False),
        ("A", "C:maj", KEY, False),
        ("C:maj", "C:maj", KEY, True),
        ("There are two cats.", "2", COUNT, True),
        ("2", "2.0", COUNT, True),
        ("12", "2", COUNT, False),
        ("Twenty-two.", "2", COUNT, False),
        ("Twenty-two.", "22", COUNT, True),
        ("One hundred and five", "105", COUNT, True),
        ("It costs $1,200.50.", "1200.5", "What does it cost?", True),
        (".5", "5", "How much is left?", False),
        ("-3", "3", "How cold is it?", False),
        ("2 or 3", "2", COUNT, False),
        ("Not 2, but 3.", "2", COUNT, False),
        ("There aren't any.", "0", COUNT, True),
        ("In 2019 it sold 14.", "14", "How many were sold in 2019?", True),
        ("I see 2 and then 5 more, so the answer is 7.", "7", COUNT, True),
        ("Crimson.", "['red', 'crimson']", COLOUR, True),
        ("It is not red, it is blue.", "red", COLOUR, False),
        ("It isn't red. It is blue.", "blue", COLOUR, True),
        ("Red or blue.", "red", COLOUR, False),
        ("Not raining", "raining", "What is the weather?", False),
        ("Raining", "not raining", "What is the weather?", False),
        ("It is not raining.", "not raining", "What is the weather?", True),
        ("In Gainesville, Florida.", "gainesville florida", "Where is it?", True),
        ("It is red.", "red<AND>round<OR>pink", "What is it like?", False),
        ("It is red and round.", "red<AND>round<OR>pink", "What is it like?", True),
        ("Ale", BEER, "What kind of beer is it?", True),
        ("Ginger ale", BEER, "What kind of beer is it?", False),
        ("It is an English ale.", BEER, "What kind of beer is it?", True),
        ("Lager", BEER, "What kind of beer is it?", False),
        ("Stone", BEER, "What kind of beer is it?", False),
        ("No image came through, so I can't tell you.", "no", DOG, False),
        ("I cannot tell whether it is red.", "red", COLOUR, False),
        ("I can't see any image, sorry.", "0", COUNT, False),
        ("", "B", CHOICE, False),
    ],
)
def test_a_short_answer_is_scored(reply, truth, question, right):
    assert is_right(reply, question, {"truth": truth}) is right


@pytest.mark.parametrize(
    ("reply", "truth", "question", "why"),
    [
        ("A cat.", "A", "Which is it?", "a letter, and the question has no options"),
        ("A", "a horse", CHOICE, "none of the options"),
        ("A cat sleeps.", "A cat is asleep on a bed.", "Describe it.", "not a short answer"),
        ("A cat is asleep on a bed.", "A cat is asleep on a bed.", "Describe it.", "not a short answer"),
        ("猫", "猫", "这是什么？", "not in English"),
        ("是的", "yes", DOG, "no single answer"),
        ("His eyes are closed.", "Yes", DOG, "no single answer"),
        ("It is surely not a dog.", "B", CHOICE, "no single answer"),
        ("I once had a dog. " * 9, "B", CHOICE, "no single answer"),
        ("There are 3 cats and 2 dogs.", "2", COUNT, "no single answer"),
        ("The wall is red. " * 11, "red", COLOUR, "no single answer"),
        ("The wall is red. " * 11, "blue", COLOUR, "no single answer"),
    ],
)
def test_what_cannot_be_scored_says_why_whether_or_not_it_looks_right(reply, truth, question, why):
    with pytest.raises(UnscorableError, match=why):
        is_right(reply, question, {"truth": truth})


def test_a_rows_own_options_go_past_those_that_a_question_is_read_for():
    cells = {letter: f"bird {number}" for number, letter in enumerate("abcdefghi")}
    question = "\n".join(["Which?", *(f"{letter.upper()}. {text}" for letter, text in cells.items())])
    assert is_right("I. bird 8", question, cells | {"truth": "I"})


@pytest.mark.parametrize(("truth", "right"), [("A", True), ("B", False)])
def test_an_option_that_pandas_emptied_leaves_the_others_to_be_scored(truth, right):
    cells = {"a": "One", "b": "", "c": "Two", "truth": truth}
    assert is_right("A. One", with_options("How many?", cells), cells) is right


def test_only_chartqa_allows_a_number_to_be_near():
    cells = {"truth": "100"}
    assert not is_right("97", "How many?", cells)
    assert is_right("97", "How many?", cells | {"benchmark": "ChartQA_TEST"})


@pytest.mark.parametrize(("other_truth", "right_letter"), [("B", "D"), ("a dog", "B")])
def test_the_other_rows_show_whether_a_truth_is_a_letter_or_an_options_text(other_truth, right_letter):
    rows = rows_from([{"question": KEY, "truth": "D"}, {"question": CHOICE, "truth": other_truth}], ROOT)
    row, _ = with_plain_letters(rows)
    assert [letter for letter in "ABCD" if is_right(f"{letter}.)", KEY, row.cells)] == [right_letter]
