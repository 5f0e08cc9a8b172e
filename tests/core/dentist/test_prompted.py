"""Reading a language model's replies."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.dentist.reviewers import category_in, revision_in, sub_questions_in


@given(st.lists(st.integers(0, 99), min_size=1, unique=True), st.sampled_from(["{}. ", "{}) ", "- ", "Q{}: ", ""]))
def test_list_markers_go_and_digits_stay(numbers, marker):
    questions = [f"Are there {number} cups, at {number}.50 each?" for number in numbers]
    lines = [marker.format(place) + question for place, question in enumerate(questions, 1)]
    assert sub_questions_in("Here they are:\n" + "\n".join(lines)) == questions


@pytest.mark.parametrize("reply", ["", "```\n{}\n```", "I'm sorry, I cannot help with that."])
def test_a_reply_in_another_form_is_unreadable(reply):
    assert category_in(reply) is None
    assert sub_questions_in(reply) is None
    assert revision_in(reply, "Text: A cup.", 0.5) is None


@pytest.mark.parametrize("reply", ["One dog sits.", 'Revised text: "One dog sits."'])
def test_a_revision_may_inflect_words_and_spell_out_numbers(reply):
    assert revision_in(reply, "Text: Two dogs sit.\nFacts:\n- How many dogs are there? 1", 1) == "One dog sits."
