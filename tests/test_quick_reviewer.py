"""The `quick` reviewer, with its real sentence encoder and a scripted model under test."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import ImageSettings, InputError, check_image
from core.dentist.calibration import Calibration
from core.dentist.quick import revision
from core.dentist.quick.reviewer import classify
from tests.support.scripted import Detector, Subject

DESCRIBE = "Describe the image."


@pytest.fixture
def run(models, photo):
    def treat(subject, question, answer, **settings):
        models["hf:scripted"] = subject
        return check_image(photo, question, answer, ImageSettings(model="hf:scripted", reviewer="quick", **settings))

    return treat


@pytest.mark.parametrize(
    ("absent", "answer", "final"),
    [
        ("fork", "There is a cup, a fork, and a knife on the table.", "There is a cup and a knife on the table."),
        ("fork", "A fork and a knife are on the plate.", "A knife is on the plate."),
        ("bench", "A man is reading a book on a bench.", "A man is reading a book."),
        ("cat", "A dog runs. A cat sleeps. It is very calm.", "A dog runs."),
        ("cat", "A cat sleeps on a red sofa.", "There is a red sofa."),
        ("kite", "A boy stands on the beach, holding a kite.", "A boy stands on the beach."),
        ("harp", "A woman sits next to a harp and a drum.", "A woman sits next to a drum."),
        ("coat", "The chef is wearing a coat and is stirring a pot.", "The chef is stirring a pot."),
        ("hat", "The boy, dressed in a hat, is skating.", "The boy is skating."),
        ("pants", "He wears a white t-shirt and black pants.", "He wears a white t-shirt."),
        ("fork", "Cups sit here, while the forks and knives lie there.", "Cups sit here, while the knives lie there."),
        ("vegetable", "The plate has a mixture of meat and vegetables.", "The plate has meat."),
        ("cat", "A dog runs. There is no cat.", "A dog runs. There is no cat."),
    ],
)
def test_an_absent_object_goes_and_the_rest_stays(run, absent, answer, final):
    assert run(Subject({absent: -5}), DESCRIBE, answer)["final"] == final


@given(st.permutations(["cup", "apple", "knife", "spoon", "bowl"]), st.integers(2, 5), st.integers(0, 4))
def test_removing_any_item_of_a_list_keeps_the_others(names, count, place):
    names, absent = names[:count], names[place % count]
    items = [f"{'an' if name == 'apple' else 'a'} {name}" for name in names]
    revised = revision.remove(
        f"The table holds {', '.join(items[:-1])} and {items[-1]}.", [absent], set(names) - {absent}
    )
    assert [name for name in names if name in revised] == [name for name in names if name != absent]
    assert revised.startswith("The table holds a") and revised.count(" and ") == (count > 2)


def test_counts_colours_and_positions_are_checked_and_flagged_but_not_edited(run):
    answer = "The mood is calm. Two dogs sit on a red sofa."
    record = run(Subject({"two": -5, "red": -5, "on a sofa": -5}), DESCRIBE, answer)
    assert [(check["question"], check["verdict"]) for check in record["rounds"][0]["checks"]] == [
        ("Is there a dog in the image?", "supported"),
        ("Are there two dogs in the image?", "refuted"),
        ("Is there a dog on a sofa?", "refuted"),
        ("Is there a sofa in the image?", "supported"),
        ("Is there a red sofa in the image?", "refuted"),
    ]
    assert record["final"] == answer


@pytest.mark.parametrize(
    ("lean", "answer", "final"),
    [
        (-5, "Yes", "No."),
        (5, "No.", "Yes."),
        (5, "Yes", "Yes"),
        (-5, "Yes, there is a dog.", "No, there is no dog in the image."),
    ],
)
def test_a_bare_yes_is_joined_to_its_question_and_answered_in_kind(run, lean, answer, final):
    assert run(Subject({"dog": lean}), "Is there a dog in the image?", answer)["final"] == final


def test_an_object_stays_if_the_model_affirms_it_with_its_colour(run):
    assert run(Subject({"a shirt": -5}), DESCRIBE, "A boy wears a blue shirt.")["final"] == "A boy wears a blue shirt."


def test_a_bare_letter_is_joined_to_its_option(run):
    assert run(Subject({'"Red"': -5}), "What colour is the car?\nA. Red\nB. Blue", "A")["final"] == "B"


def test_a_conclusion_is_drawn_from_the_models_own_steps(run):
    subject = Subject(answers={"step by step": "Each costs 2, so three cost 6.", "final answer": "6"})
    record = run(subject, "How much would three of these cost in total?", "4")
    assert (record["category"], record["final"]) == ("reasoning", "6")


def test_a_stated_number_is_corrected_in_its_sentence(run):
    subject = Subject(answers={"step by step": "Each costs 2, so three cost 6.", "final answer": "$6"})
    record = run(subject, "What would three of these cost in total?", "The total is $4. That is twice 2.")
    assert record["final"] == "The total is $6."


def test_questions_are_classified():
    asked = ["What colour is the van?", "Describe the scene.", "Why is the floor wet?", "What should he do next?"]
    assert list(map(classify, asked)) == ["perception", "perception", "reasoning", "reasoning"]


def test_a_calibration_sees_through_a_habit_of_saying_yes(run, tmp_path):
    subject, file = Subject({"dog": 1}, blank=3), tmp_path / "calibration.json"
    Calibration("hf:scripted", 1, -1, 0, 1, 0, 100).write(file)
    assert run(subject, "Is there a dog?", "Yes.")["final"] == "Yes."
    assert run(subject, "Is there a dog?", "Yes.", calibration=file)["final"] == "No."
    Calibration("hf:another", 1, -1, 0, 1, 0, 100).write(file)
    with pytest.raises(InputError, match="fitted for hf:another"):
        run(subject, "Is there a dog?", "Yes.", calibration=file)


def test_a_detector_answers_what_it_knows_and_the_model_the_rest(run, models):
    models["hf:detector"] = Detector(dog=3, cat=0)
    record = run(Subject(), DESCRIBE, "There are two dogs, a cat and a lamp.", detector="hf:detector")
    found = [(check["witness"], check["verdict"], len(check["boxes"])) for check in record["rounds"][0]["checks"]]
    assert found == [
        ("detector", "supported", 3),
        ("detector", "refuted", 3),
        ("detector", "refuted", 0),
        ("model", "supported", 0),
    ]
    assert record["final"] == "There are two dogs and a lamp."
