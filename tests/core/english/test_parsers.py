"""Reading what models write: sentences, short answers, thoughts, and the difference between two texts."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.english import sentences as splitter
from core.english.answers import (
    choice_in,
    chosen,
    is_refusal,
    is_yes_or_no_question,
    options,
    stem,
    yes_or_no,
    yes_or_no_word,
)
from core.english.edits import WORD, differences, edited, sentence_removals, without_items
from core.english.reader import read
from core.english.sentences import LONGEST, end_of_whole_sentences, sentences
from core.english.turns import reply_in
from core.english.words import number_in
from core.media.limits import MAX_TEXT_CHARACTERS

WORDS = "I hear no not a the dog dogs barking and or , . of sound with is are maybe \" ' while music 2 \n - said"
PROSE = st.lists(st.sampled_from(WORDS.split(" ")), max_size=20).map(" ".join) | st.text(max_size=60)
# Repeated to the limit, each of these has made some splitter or pattern backtrack.
HUNGRY = [
    "[1",
    "[1] ",
    "[1, 2]",
    "(",
    ")",
    "1. ",
    "a) ",
    "- ",
    "\n",
    " ",
    ".",
    "...",
    "A. ",
    "Mr. ",
    '"',
    "“",
    "*",
    "_",
]
HUNGRY += ["no ", "answer ", "answer is ", "\\boxed{", "<think>", "1,", "-", "a", "\x1c", "\ud800"]
SHAPES = st.lists(st.sampled_from(HUNGRY), min_size=1, max_size=4).map("".join)
CAT = "Is there a cat in the image?"
SEASONS = options("Which season?\nA. Summer\nB. Winter\nC. Spring\nD. Autumn")


def texts(text):
    return [span.text for span in sentences(text)]


def to_the_limit(shape):
    return (shape * MAX_TEXT_CHARACTERS)[:MAX_TEXT_CHARACTERS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Lee pays $2.50. A dog barks!", ["Dr. Lee pays $2.50.", "A dog barks!"]),
        ('He says "Stop. Come back." Then he runs.', ['He says "Stop. Come back."', "Then he runs."]),
        ("I hear:\n1. Rain.\n- Wind", ["I hear:", "Rain.", "Wind"]),
        ("I hear:\x1c1. Rain.\x1c2. Wind.", ["I hear:", "Rain.", "Wind."]),
        ("Café 🐕 noise. Then rain.", ["Café 🐕 noise.", "Then rain."]),
    ],
)
def test_a_text_is_split_where_a_reader_would_split_it(text, expected):
    assert texts(text) == expected


@given(PROSE)
def test_sentences_are_in_order_and_lose_no_letter(text):
    spans = sentences(text)
    assert all(text[span.start : span.end] == span.text for span in spans)
    kept = "".join(span.text for span in spans)
    assert list(filter(str.isalpha, kept)) == list(filter(str.isalpha, text))


@settings(max_examples=40)
@given(SHAPES)
def test_the_splitter_reads_each_character_once_and_bounds_every_sentence(shape):
    text = to_the_limit(shape)
    lengths = []
    split = splitter.sentencex.get_sentence_boundaries

    def counted(language, line):
        lengths.append(len(line))
        return split(language, line)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(splitter.sentencex, "get_sentence_boundaries", counted)
        spans = sentences(text)
    assert sum(lengths) <= len(text)
    assert all(0 < len(span.text) <= LONGEST for span in spans)
    assert all(text[span.start : span.end] == span.text for span in spans)


def test_a_line_of_bracketed_numbers_is_kept_whole():
    text = "I hear a dog." + "[" + "1234567890" * 8 + " x] It barks."
    assert "".join(texts(text)).replace(" ", "") == text.replace(" ", "")


@settings(max_examples=40)
@given(SHAPES)
def test_an_answer_is_still_read_after_any_amount_of_clutter(shape):
    clutter = to_the_limit(shape)
    assert chosen(f"{clutter}\nThe answer is D.", SEASONS) == "D"
    assert yes_or_no(f"Well{clutter}\nThe answer is yes.", CAT) is True
    assert reply_in(f"{clutter}</think>A dog.") == "A dog."


@pytest.mark.parametrize(
    ("text", "kept"),
    [("A cat sits. It has a", "A cat sits."), ("1. Look.\n2. Count.\n3.", "1. Look.\n2. Count."), ("A cat", "")],
)
def test_a_text_that_was_cut_off_ends_at_its_last_whole_sentence(text, kept):
    assert text[: end_of_whole_sentences(text)] == kept


@pytest.mark.parametrize(
    ("text", "number", "left"),
    [
        ("I hear:\n1. Rain.\n2. A dog.\n3. Wind.", 2, "I hear:\n1. Rain.\n3. Wind."),
        ("Rain falls. A dog barks. Wind blows.", 1, "Rain falls. Wind blows."),
        ("Rain falls.\n\nA dog barks.\n\nWind blows.", 1, "Rain falls.\n\nWind blows."),
    ],
)
def test_a_removed_sentence_takes_its_marker_and_its_spacing(text, number, left):
    assert edited(text, sentence_removals(text, [sentences(text)[number]])) == left


@pytest.mark.parametrize(
    ("text", "kept", "left"),
    [
        ("I see [a cup], [a fork], and [a mug].", [0, 2], "I see a cup and a mug."),
        ("I see [a cup], [a fork], or [a mug].", [0, 1], "I see a cup or a fork."),
        ("[Rain], [wind], [hail], and [snow]", [1, 2, 3], "Wind, hail, and snow"),
        ("[Rain], [wind], [hail]", [0, 2], "Rain, hail"),
        ("[rain falls] while [birds sing] and [a dog barks]", [0, 2], "rain falls and a dog barks"),
    ],
)
def test_a_list_is_mended_when_items_leave_it(text, kept, left):
    items = [(item.start() - 2 * n, item.end() - 2 * n - 2) for n, item in enumerate(re.finditer(r"\[.*?\]", text))]
    plain = text.replace("[", "").replace("]", "")
    assert edited(plain, without_items(plain, items, kept)) == left


def test_a_difference_is_of_whole_words():
    assert differences("The cup is red.", "The cup is white.") == [{"start": 10, "end": 14, "text": " white"}]


@given(PROSE, PROSE)
def test_the_differences_turn_one_text_into_the_other_but_for_spacing(before, after):
    assert "".join(edited(before, differences(before, after)).split()) == "".join(after.split())


@settings(max_examples=20)
@given(SHAPES, SHAPES)
def test_two_long_texts_differ_by_no_more_edits_than_they_have_words(first, second):
    before = to_the_limit(first)
    after = to_the_limit(second)
    edits = differences(before, after)
    assert len(edits) <= len(WORD.findall(before)) + 1
    assert "".join(edited(before, edits).split()) == "".join(after.split())


@pytest.mark.parametrize(
    "reply",
    [
        "The answer is yes",
        "Looking closely, I would say yes.",
        "Based on the image, yes, there is a cat.",
        "An animal with whiskers sits on the mat, so yes",
        "The answer would be yes.",
        "\\boxed{\\text{Yes}}",
        "There is a cat, but no dog.",
        "There is no dog, but there is a cat.",
    ],
)
def test_a_yes_is_read_wherever_it_stands(reply):
    assert yes_or_no(reply, CAT) is True


@pytest.mark.parametrize(
    "reply",
    [
        "I believe the answer is **no**.",
        "Is there a cat in the image? No",
        "There is a dog, but no cat",
        "It is a dog, not a cat.",
        "I don't see a cat.",
        "A cat is not visible.",
    ],
)
def test_a_no_is_read_wherever_it_stands(reply):
    assert yes_or_no(reply, CAT) is False


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Maybe",
        "I don't know",
        "His eyes are closed",
        "No one can tell.",
        "Yes and no",
        "There might be a cat.",
        "There is a dog, but no bird.",
        "There is no dog, cat or bird.",
        "The image shows a cat with no collar.",
        "I'm sorry, I can't help with finding a cat.",
        CAT,
    ],
)
def test_a_reply_that_may_be_either_is_neither(reply):
    assert yes_or_no(reply, CAT) is None


def test_a_reply_about_two_things_answers_the_one_that_was_asked():
    reply = "There is a dog, but no cat"
    assert yes_or_no(reply, "Is there a dog in the image?") is True
    assert yes_or_no(reply) is None


@given(st.sampled_from(["Yes", "yes", "**YES**", "No", "- no"]), st.sampled_from([".", "!", ", it is."]), PROSE)
def test_a_leading_yes_or_no_decides(word, mark, rest):
    assert yes_or_no(f"{word}{mark} {rest}") == ("yes" in word.lower())


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Is there a dog?", True),
        ("Look closely. Can you hear a dog? Answer in one word.", True),
        ("Is it red or blue?", False),
        ("Can you describe it?", False),
        ("Is it a dog?\nA. Yes\nB. No", False),
    ],
)
def test_not_every_question_with_an_auxiliary_takes_yes_or_no(question, expected):
    assert is_yes_or_no_question(question) is expected


def test_options_are_read_without_the_instruction_after_them():
    question = "Which season?\n(A) Summer\n(B) Winter\nAnswer with the letter."
    assert options(question) == {"A": "Summer", "B": "Winter"}
    assert stem(question) == "Which season?"


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("B", "B"),
        ("(c)", "C"),
        ("The correct answer is d.", "D"),
        ("\\boxed{C}", "C"),
        ("Final answer: $\\boxed{\\text{B}}$", "B"),
        ("The correct answer is B. Option A is wrong", "B"),
        ("The answer is B. If it were sunny, the answer would be A.", "B"),
        ("C, because the flowers bloom. Choice A is wrong.", "C"),
        ("The correct choice is B, since choice A is too hot.", "B"),
        ("Option A is wrong. Option B is correct.", "B"),
        ("A. Summer: too hot\nB. Winter: fits\nSo the answer is B.", "B"),
        ("I'd go with (D).", "D"),
        ("The answer is a snowy winter", "B"),
        ("A snowy winter", "B"),
        ("A cat is shown", None),
        ("It is not B.", None),
        ("A or B", None),
        ("E.", None),
    ],
)
def test_a_choice_is_read_from_its_letter_or_its_words(reply, letter):
    assert chosen(reply, SEASONS) == letter


def test_an_option_is_found_however_its_accents_are_encoded():
    assert chosen("It is a cafe\N{COMBINING ACUTE ACCENT}.", {"A": "Bar", "B": "Café"}) == "B"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>A cat? No.</think>\nA dog.", "A dog."),
        ("A cat? No.</think>A dog.", "A dog."),
        ("[THINK]A cat?[/THINK]<answer>A dog.</answer>", "A dog."),
        ("<think>A cat? Or perhaps", ""),
    ],
)
def test_thoughts_are_no_part_of_a_reply(reply, answer):
    assert reply_in(reply) == answer


@pytest.mark.parametrize(
    "reply",
    [
        "No audio was attached, so I can't tell you.",
        "No image came through, so I can't say whether there is a cat.",
        "No picture has been provided.",
        "I don't see any image in your message.",
        "No, I can't view images.",
        "Sorry, I cannot help with that.",
        "As an AI, I do not have access to the recording.",
        "I'm unable to listen to audio.",
        "There is no photo for me to look at.",
        "I can't hear audio.",
    ],
)
def test_a_refusal_is_neither_a_yes_nor_a_no(reply):
    assert is_refusal(reply)
    assert (yes_or_no(reply, CAT), yes_or_no_word(reply)) == (None, None)


@pytest.mark.parametrize(
    ("reply", "side"),
    [
        ("No, I can't see a cat.", False),
        ("No, I don't see a picture of a cat.", False),
        ("No there isn't.", False),
        ("No kittens are in it.", False),
        ("No. I can't tell what animal that is.", False),
        ("Yes, but I can't tell its breed.", True),
        ("I can't be certain, but the answer is yes.", True),
        ("No dog is in it, but there is a cat.", True),
    ],
)
def test_an_answer_with_a_reservation_is_no_refusal(reply, side):
    assert (is_refusal(reply), yes_or_no(reply, CAT)) == (False, side)


def test_the_no_that_denies_a_noun_is_not_a_word_to_turn_round():
    assert yes_or_no_word("No cats are in it.") is None


@pytest.mark.parametrize("listing", ["(a) Summer (b) Winter", "\na) Summer\nb) Winter", "\na. Summer\nb. Winter"])
def test_options_may_have_small_letters(listing):
    question = f"Which season? {listing}"
    assert (options(question), stem(question)) == ({"A": "Summer", "B": "Winter"}, "Which season?")
    assert chosen("(b) Winter", options(question)) == "B"


@pytest.mark.parametrize("box", ["\\boxed{\\text{A}}", "$\\boxed{\\mathrm{A}}$", "\\[ \\boxed{\\textbf{(A)}} \\]"])
def test_a_boxed_letter_is_placed_in_its_box(box):
    text = read(f"The trees are green, and there is no winter snow.\n\n{box}").text
    assert choice_in(text, SEASONS).start == text.rindex("A")


@pytest.mark.parametrize(("word", "number"), [("single", 1), ("fifteen", 15), ("forty", 40), ("twenty-two", 22)])
def test_a_number_is_read_from_its_letters(word, number):
    assert number_in(word) == number


@pytest.mark.parametrize("word", ["ones", "second", "hundred", "\ud800"])
def test_any_other_word_gives_no_number(word):
    assert number_in(word) is None
