"""The reasoning branch of the `quick` reviewer, with its real entailment model and a scripted model under test."""

import pytest

from core import ImageSettings, ModelError, check_image
from core.claims import findings
from core.models import defaults
from core.models.roles import Reply
from tests.support.scripted import Subject

pytestmark = pytest.mark.slow

PEARS = "There are pears on a table. Each costs 2, so three cost 6."
RAIN = "A woman holds an umbrella. So the reason is rain."
SIGNAL = "There is a traffic light. The driver must stop, and wait for the signal to change."
WHY = "Why is she holding an umbrella?"
WHAT = "What should the driver do?"


@pytest.fixture
def run(models, photo):
    def treat(answer, steps, conclusion, question="What follows?", absent=(), is_own=True, **options):
        replies = {"": answer, "step by step": steps, "what is the final answer": conclusion}
        models["hf:scripted"] = Subject(dict.fromkeys(absent, -5), replies)
        chosen = {"model": "hf:scripted", "reviewer": "quick", "detector": None, "vqa": None, "branch": "reasoning"}
        return check_image(photo, question, "" if is_own else answer, ImageSettings(**chosen, **options))

    return treat


def result(record):
    return record["rounds"][0]["comparison"], record["outcome"], record["final"]


@pytest.mark.parametrize(
    ("answer", "conclusion", "comparison", "final"),
    [
        ("4", "6", "differs", "6"),
        ("Five.", "6", "differs", "6."),
        ("They cost $4.", "$6", "differs", "They cost $6."),
        ("They cost $4 in all, as each one is on offer.", "6", "differs", ""),
        ("There are 6 people now, so there will be 8 people.", "6", "differs", ""),
        ("In all, the three of them come to six dollars.", "6", "agrees", ""),
        ("$6.00, which is 3 times 2.", "Six.", "agrees", ""),
        ("4", "7", "not_compared", ""),
    ],
)
def test_numbers_are_compared_exactly_with_no_further_model(run, answer, conclusion, comparison, final):
    record = run(answer, PEARS, conclusion)
    unchanged = {"agrees": "no_fault_found", "differs": "doubts_remain", "not_compared": "not_checked"}
    assert result(record) == (comparison, "corrected" if final else unchanged[comparison], final or answer)
    assert "entailment" not in record["models"]


@pytest.mark.parametrize(
    ("question", "answer", "steps", "conclusion", "comparison", "final"),
    [
        (WHY, "Because it is very sunny", RAIN, "Rain.", "differs", "Rain."),
        (WHY, "It is a sunny day, and there is no rain at all.", RAIN, "Rain.", "differs", ""),
        (WHY, "Because it is raining.", RAIN, "Rain.", "agrees", ""),
        (WHY, "To stay dry.", RAIN, "Rain.", "not_compared", ""),
        (WHAT, "The driver should keep going.", SIGNAL, "Stop.", "differs", "Stop."),
        (WHAT, "Wait until it turns green.", SIGNAL, "Wait for the signal to change.", "agrees", ""),
    ],
)
def test_other_answers_are_compared_by_meaning(run, question, answer, steps, conclusion, comparison, final):
    record = run(answer, steps, conclusion, question)
    assert (record["rounds"][0]["comparison"], record["final"]) == (comparison, final or answer)
    assert record["models"]["entailment"]["spec"] == defaults.ENTAILMENT


def test_an_answer_that_is_its_steps_agrees_with_them(run):
    assert run(SIGNAL, SIGNAL, "Maybe.", WHAT)["rounds"][0]["comparison"] == "agrees"


@pytest.mark.parametrize(("answer", "comparison"), [("4", "differs"), ("6", "agrees")])
def test_steps_with_a_false_premise_neither_overturn_an_answer_nor_clear_it(run, answer, comparison):
    record = run(answer, PEARS, "6", absent=["pear"])
    assert (record["rounds"][0]["comparison"], record["verdict"], record["final"]) == (
        comparison,
        "cannot_tell",
        answer,
    )
    assert "speaks of “pears”" in findings(record["sentences"])[0]["reason"]


def test_steps_that_were_cut_off_overturn_nothing(run):
    assert result(run("4", Reply(f"{PEARS} But", cut_off=True), "6")) == ("differs", "doubts_remain", "4")


@pytest.mark.parametrize(
    ("question", "answer", "steps", "conclusion"),
    [
        ("What is it for?\nA. cutting bread\nB. stirring coffee", "A", "B. stirring coffee", ""),
        ("If one more came, how many would there be?", "3", "There are two dogs, so there would be two.", "2"),
    ],
)
def test_a_conclusion_that_is_stated_and_not_worked_out_only_casts_doubt(run, question, answer, steps, conclusion):
    record = run(answer, steps, conclusion, question)
    assert (*result(record), record["verdict"]) == ("differs", "doubts_remain", answer, "cannot_tell")


def test_a_choice_and_a_yes_are_overturned_by_steps_that_stand(run):
    assert run("A", "There is a spoon. The answer is B.", "", "What for?\nA. cutting\nB. stirring")["final"] == "B"
    assert run("Yes.", RAIN, "No.", "Is it a good day for a picnic?")["final"] == "No."
    assert run("Yes.", RAIN, "No.", "Could one sit or lie on the grass?")["final"] == "No."


@pytest.mark.parametrize("answer", ["Yes.", "No."])
def test_steps_that_cannot_tell_are_not_taken_for_a_no(run, answer):
    record = run(answer, "It is unclear from the photo. There is a bench.", "No.", "Could one rest here?")
    assert result(record) == ("not_compared", "not_checked", answer)


def test_mark_only_overturns_nothing(run):
    record = run("4", PEARS, "6", mark_only=True)
    assert (*result(record), record["verdict"]) == ("differs", "doubts_remain", "4", "hallucinated")


def test_the_steps_are_not_told_to_be_brief(run, models):
    run("6", PEARS, "6", "What do three cost?\nAnswer with a single number.")
    assert models["hf:scripted"].asked[1] == "Let's think step by step. What do three cost?"


def test_thinking_is_no_part_of_the_steps_or_of_the_answer(run):
    record = run("<think>6?</think><answer>4</answer>", f"<think>I see a zebra.</think>{PEARS}", "6", absent=["zebra"])
    assert record["final"] == "<think>6?</think><answer>6</answer>"


def test_an_entailment_model_that_cannot_load_costs_one_note(run, models):
    models[defaults.ENTAILMENT] = ModelError("Could not load it.")
    record = run("Because it is very sunny", RAIN, "Rain.", WHY)
    assert result(record) == ("not_compared", "not_checked", "Because it is very sunny")
    assert record["notes"] == ["Could not load it. The answer was not compared with the steps."]


def test_the_small_models_steps_only_put_anothers_answer_in_doubt(run):
    record = run("4", PEARS, "6", is_own=False)
    assert (*result(record), record["verdict"]) == ("differs", "doubts_remain", "4", "cannot_tell")


def test_what_the_question_supposes_is_not_looked_for(run):
    steps = "There are 2 plates. There is an eaten pizza on one. So 1 is left."
    record = run("5", steps, "1", "If I eat a pizza, how many will be left?", absent=["pizza"])
    assert record["final"] == "1"
