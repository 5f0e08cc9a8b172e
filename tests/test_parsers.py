"""Reading what models write."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.dentist import replies
from core.english.answers import chosen, is_yes_or_no_question, options, yes_or_no
from core.english.sentences import rewrite, sentences
from core.hearing.claims import claims_of
from core.hearing.sentence_builder import FRAMES
from core.hearing.vocabulary import VOCABULARY

WORDS = (
    "I hear no not a the dog dogs barking and or , . of sound with is are playing maybe \" ' while music 2 \n - said"
)
PROSE = st.lists(st.sampled_from(WORDS.split(" ")), max_size=20).map(" ".join) | st.text(max_size=60)


@pytest.mark.parametrize(
    ("sentence", "phrases"),
    [
        ("I hear the sound of a dog barking and a violin playing.", ["dog barking", "violin playing"]),
        (
            "I can hear birds chirping, wind blowing, and a man talking.",
            ["birds chirping", "wind blowing", "man talking"],
        ),
        ("A man is playing the guitar.", ["guitar playing"]),
        ("The sound of the doorknob turning.", ["doorknob turning"]),
        ("A barking dog can be heard in the background.", ["dog barking"]),
        ('Then he says "good morning to you".', [""]),
        ("The video shows a woman in a red dress.", []),
        ("As an AI, I cannot hear anything.", []),
        ("I can only process and analyze the information provided.", []),
        ("I'm designed to process and understand text.", []),
        ("As an AI I can only guess, but I hear a dog barking.", ["dog barking"]),
        ('He says "I cannot help you".', [""]),
        ("The sound of a dog's meowing.", ["dog meowing"]),
        ("A cat meows.", ["cat meowing"]),
        ("I hear a bell ringing, with a clear, crisp sound.", ["bell ringing"]),
    ],
)
def test_a_sentence_is_split_into_its_sounds(sentence, phrases):
    assert [claim.phrase for claim in claims_of(sentence)] == phrases


def test_negation_and_hedges_reach_only_their_own_sounds():
    claims = claims_of("There is no music or speech, but I hear what might be a dog barking.")
    assert [(claim.object, claim.negated, claim.hedged) for claim in claims] == [
        ("music", True, False),
        ("speech", True, False),
        ("dog", False, True),
    ]


@pytest.mark.parametrize("frame", FRAMES)
def test_a_lead_in_never_changes_the_claim(frame):
    for entry in VOCABULARY:
        assert [claim.phrase for claim in claims_of(frame.format(entry.wording))] == [entry.phrase]


@given(PROSE)
def test_any_text_gives_claims_that_can_be_shown(text):
    assert all(claim.wording is not None for span in sentences(text) for claim in claims_of(span.text))


@given(PROSE)
def test_sentences_are_in_order_and_lose_no_letter(text):
    spans = sentences(text)
    assert all(text[span.start : span.end] == span.text for span in spans)
    assert [c for span in spans for c in span.text if c.isalpha()] == [c for c in text if c.isalpha()]


def test_rewriting_a_list_drops_the_whole_item():
    text = "I hear:\n1. Rain.\n2. A dog.\n3. Wind."
    assert rewrite(text, [(sentences(text)[2], "")]) == "I hear:\n1. Rain.\n3. Wind."


@pytest.mark.parametrize(
    "reply", ["Maybe", "I don't know", "His eyes are closed", "No one can tell.", "Yes and no", ""]
)
def test_some_replies_are_neither_yes_nor_no(reply):
    assert yes_or_no(reply) is None


@given(st.sampled_from(["Yes", "yes", "**YES**", "No", "Answer: no"]), st.sampled_from([".", "!", ", it is."]), PROSE)
def test_a_leading_yes_or_no_decides(word, mark, rest):
    assert yes_or_no(f"{word}{mark} {rest}") == ("yes" in word.lower())


def test_not_every_question_with_an_auxiliary_takes_yes_or_no():
    asked = ["Is there a dog?", "Is it red or blue?", "Can you describe it?"]
    assert list(map(is_yes_or_no_question, asked)) == [True, False, False]


@pytest.mark.parametrize(
    ("reply", "letter"), [("B", "B"), ("The answer is A.", "A"), ("A snowy winter", "B"), ("E.", None)]
)
def test_a_choice_is_read_from_its_letter_or_its_words(reply, letter):
    assert chosen(reply, options("Which season?\nA. Summer\nB. Winter")) == letter


@given(st.lists(st.integers(0, 9999), min_size=1, unique=True), st.sampled_from(["", "- ", "{}. ", "{}) ", "Q{}: "]))
def test_list_markers_go_and_digits_stay(numbers, marker):
    questions = [f"Are there {number} cups, at {number}.50 each?" for number in numbers]
    lines = [marker.format(place) + question for place, question in enumerate(questions, 1)]
    assert replies.sub_questions("Here they are:\n" + "\n".join(lines)) == questions


@pytest.mark.parametrize("read", [replies.category, replies.sub_questions, replies.revision, replies.agreement])
@pytest.mark.parametrize("reply", ["", "```\n{}\n```", "I'm sorry, I cannot help with that."])
def test_a_reply_in_another_form_is_unreadable(read, reply):
    assert read(reply) is None
