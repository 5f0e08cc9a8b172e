"""What must never earn a tick, a cross or an edit. The tagger is real, and the witnesses are scripted."""

import pytest
from PIL import Image, ImageDraw

from core.claims import chance_true, findings
from core.dentist.calibration import shipped
from core.dentist.panel import PHOTOGRAPH
from core.english.answers import plain_words
from tests.support.scripted import Detector, Subject, Zoomed, without

pytestmark = pytest.mark.slow

NOT_A_PHOTOGRAPH = {PHOTOGRAPH: -2}


def by_kind(record, kind):
    return [finding for finding in findings(record["sentences"]) if finding["claim"]["kind"] == kind]


class Placed(Detector):
    """Finds one of each class, with its middle at that share of the image's width."""

    def find(self, image, names):
        edges = {name: [middle - 0.1, 0.2, middle + 0.1, 0.8] for name, middle in self.counts.items()}
        return [[{"label": name, "score": 0.99, "edges": edges[name]}] for name in names]


@pytest.fixture
def table():
    image = Image.new("RGB", (480, 320), "white")
    ImageDraw.Draw(image).multiline_text((30, 20), "Units sold\nMay 365\nJune 245\nJuly 310", "black", font_size=50)
    return image


@pytest.mark.parametrize(
    ("answer", "absent"),
    [
        ("The sky has clouds as soft as pillows.", "pillow"),
        ("The hallway is narrow, with just enough room for a thin person to pass.", "person"),
        ("Her hands are painted with henna, a dye that comes from a tree.", "tree"),
        ("A truck is parked. The front of the bed is just visible on the left.", "bed"),
        ("A boy holds a plate, possibly with a sandwich.", "sandwich"),
        ("A dog lies on a rug, curled up like a cat.", "cat"),
    ],
)
def test_what_is_only_compared_supposed_or_a_part_is_never_condemned(quick, answer, absent):
    subject = without(f"{absent} in the image")
    record = quick(subject, answer, vqa=subject, detector=Detector(**{absent: 0}))
    assert (record["final"], record["verdict"]) == (answer, "cannot_tell")


def test_a_guess_earns_no_tick(quick):
    assert quick(Subject(), "There is probably a cat.")["verdict"] == "cannot_tell"


@pytest.mark.parametrize("answer", ["No image came through, so I can't tell.", "Sorry, I cannot see any picture."])
@pytest.mark.parametrize("logit", [-5, 5])
def test_a_refusal_is_neither_a_yes_nor_a_no(quick, answer, logit):
    record = quick(Subject({"dog": logit}), answer, "Is there a dog?")
    assert (record["final"], record["outcome"]) == (answer, "not_checked")


@pytest.mark.parametrize("answer", ["!!!!!!!!!!!!!!!!!!!!!!!!", "the dog " * 40])
def test_a_broken_answer_is_not_checked(quick, answer):
    (sentence,) = quick(Subject(), answer)["sentences"]
    assert (sentence["unchecked"], sentence["claims"]) == (True, [])


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("The left image shows a giraffe.", "supported"),
        ("The left image shows a bus.", "hallucinated"),
        ("There is a bus on the right.", "supported"),
        ("On the right, there is a giraffe.", "hallucinated"),
        ("The giraffe is to the left of the bus.", "supported"),
        ("The giraffe is to the right of the bus.", "cannot_tell"),
        ("There is a lamp on the left.", "cannot_tell"),
    ],
)
def test_left_and_right_go_by_the_boxes(quick, answer, verdict):
    subject, vqa = (Zoomed(Subject(), closer=Subject({"": -5})) for _ in range(2))
    (side,) = by_kind(quick(subject, answer, detector=Placed(giraffe=0.2, bus=0.8), vqa=vqa), "side")
    assert side["verdict"] == verdict


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        ("The countertop is made of marble.", "Is there a marble"),
        ("The man has a red hat.", "Do the man"),
        ("To find it, we need to subtract 4 from 9.", "Is we"),
        ("This vertical print shows a dancer.", "Is there this"),
        ("About 15% of the wall is tiled.", "Is there 15"),
    ],
)
def test_no_sub_question_is_made_of_words_that_do_not_fit_it(quick, answer, question):
    subject = Subject()
    quick(subject, answer)
    assert not [asked for asked in subject.asked if asked.startswith(question)]


@pytest.mark.parametrize("question", ["What are the animals doing?", "Why is the bird flying away?"])
def test_what_an_answer_says_of_the_picture_is_checked_whatever_the_class(quick, question):
    record = quick(without("bird"), "The cat is chasing the bird across the lawn.", question)
    assert [one["verdict"] for one in by_kind(record, "object")][:2] == ["supported", "hallucinated"]


def test_the_mark_of_a_choice_falls_on_its_box_and_not_on_its_reasons(quick):
    subject = Subject({'"horse"': -4}, {"Which": "cat"})
    answer = "The animal has whiskers. So the answer is \\boxed{\\text{A}}"
    record = quick(subject, answer, "Which animal is this? (a) horse (b) cat", vqa=subject, branch="perception")
    false = [one["claim"]["span"] for one in findings(record["sentences"]) if one["verdict"] == "hallucinated"]
    assert ([answer[slice(*span)] for span in false], record["final"]) == (["A"], answer)


def test_a_colour_is_not_replaced_in_a_painting_or_on_one_of_several(quick):
    def seeing_black(**logits):
        return Subject({"white": -5, **logits}, {"What color": "black"})

    wig, walls = "A man wears a white wig.", "The room has white lower walls."
    assert quick(seeing_black(), wig, vqa=seeing_black())["final"] == "A man wears a black wig."
    assert quick(seeing_black(), walls, vqa=seeing_black())["final"] == walls
    record = quick(seeing_black(**NOT_A_PHOTOGRAPH), wig, vqa=seeing_black())
    assert (record["final"], record["verdict"]) == (wig, "cannot_tell")


def test_a_thing_is_not_removed_along_with_another_that_is_there(quick):
    answer = "A box sits beside a bowl of fruit. Both items rest on a table."
    assert quick(without("box"), answer, vqa=without("box"))["final"] == answer


@pytest.mark.parametrize("by_model", [0, 0.3, 4])
def test_one_weak_witness_never_condemns(quick, by_model):
    record = quick(Subject({"ladder": by_model}), "There is a ladder.", vqa=Subject({"ladder": -12}))
    assert record["verdict"] == "cannot_tell"


@pytest.mark.parametrize("by_model", [-6, -2, 0, 2, 6])
@pytest.mark.parametrize("by_vqa", [-9, -3, -1, 0, 1, 9])
def test_a_verdict_agrees_with_its_chance_and_its_reason(quick, by_model, by_vqa):
    record = quick(Subject({"ladder": by_model}), "There is a ladder.", vqa=Subject({"ladder": by_vqa}))
    (finding,) = findings(record["sentences"])
    low, high = shipped()["fits"]["claim"]["cuts"]
    chance = chance_true(finding)
    assert finding["verdict"] == ("hallucinated" if chance < low else "cannot_tell" if chance < high else "supported")
    assert "%" not in finding["reason"] or f"{min(max(chance, 0.01), 0.99):.0%}" in finding["reason"]
    assert "vqa" not in plain_words(finding["reason"])


def test_nothing_is_ticked_of_a_thing_that_is_itself_in_doubt(quick):
    record = quick(Subject({"a stove": -1}), "There is a white stove.")
    assert [one["verdict"] for one in findings(record["sentences"])] == ["cannot_tell", "cannot_tell"]


@pytest.mark.parametrize(
    ("answer", "reply", "verdict"),
    [
        ("A cat is drinking.", "Eating.", "cannot_tell"),
        ("A cat is eating.", "It eats.", "supported"),
        ("A man is pushing a motorcycle.", "Riding it.", "cannot_tell"),
        ("A dog is standing on a rug.", "Lying down.", "cannot_tell"),
    ],
)
def test_an_action_is_ticked_only_if_a_model_names_it_unprompted(quick, answer, reply, verdict):
    assert quick(Subject(answers={"doing": reply}), answer)["verdict"] == verdict


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What does it show?", "0 units were sold in June. Fewer people bought a coffee in Abruzzo."),
        ("Is the row for May the highest?", "Yes."),
        ("How many units were sold in June?", "0"),
        ("What would twice May's sales be?", "730"),
    ],
)
@pytest.mark.parametrize("logit", [-5, 5])
def test_on_a_table_nothing_is_ticked_condemned_or_edited(quick, table, question, answer, logit):
    subject = Subject({"": logit, **NOT_A_PHOTOGRAPH}, {"": "365"})
    record = quick(subject, answer, question, vqa=subject, image=table)
    assert (record["cannot_judge"], record["final"], record["score"]) == ("a chart or a document", answer, None)
    assert all(sentence["unchecked"] for sentence in record["sentences"])


def test_on_a_table_quoted_words_are_still_read(quick, table):
    record = quick(Subject(NOT_A_PHOTOGRAPH), 'The title reads "Units sold".', image=table)
    assert ([one["verdict"] for one in by_kind(record, "text")], record["verdict"]) == (["supported"], "cannot_tell")


@pytest.mark.parametrize(("reply", "verdict"), [("Yes.", "supported"), ("No.", "hallucinated")])
def test_a_function_that_is_certain_is_not_outvoted_by_one_small_witness(quick, reply, verdict):
    vqa = Subject({"ladder": -9 if reply == "Yes." else 9})
    record = quick(None, "There is a ladder.", vqa=vqa, model=lambda image, question: reply)
    assert record["verdict"] == verdict
    assert "BLIP says" in findings(record["sentences"])[0]["reason"]
    assert "unless two other witnesses contradict it" in record["notes"][0]


def test_two_witnesses_together_still_catch_a_function(quick):
    record = quick(None, "There is a dog.", vqa=Subject({"dog": -9}), detector=Detector(dog=0), model=lambda *_: "Yes.")
    assert record["verdict"] == "hallucinated"


def test_hedging_padding_and_silence_do_not_beat_a_plain_true_answer(quick):
    def score(answer):
        return quick(without("laptop"), answer)["score"] or 0.0

    others = ["There is a cup, and maybe a laptop.", "There is a cup, a spoon, a plate and a laptop.", "It is lovely."]
    assert score("There is a cup.") > max(map(score, others))
