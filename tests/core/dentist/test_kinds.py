"""The `quick` reviewer, with its real sentence encoder and a scripted model under test."""

import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core import ImageSettings, InputError, check_image, records
from core.dentist import calibration
from core.dentist.quick.classifier import Classifier
from core.english.edits import edited
from core.english.sentences import listed
from core.models import registry
from core.models.roles import Reply
from core.records.outcome import doubts
from tests.support.needs import ROOT
from tests.support.scripted import Detector, Subject

pytestmark = pytest.mark.slow

DESCRIBE = "Describe the image."
with_fixtures = settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def run(models, photo):
    def treat(subject, answer, question=DESCRIBE, detector=None, **options):
        models.update({"hf:scripted": subject, "hf:detector": detector})
        chosen = ImageSettings(model="hf:scripted", reviewer="quick", detector=detector and "hf:detector", **options)
        record = check_image(photo, question, answer, chosen)
        assert edited(record["original"], record["edits"]) == record["final"]
        return record

    return treat


def claims(record):
    return [(check["kind"], check["about"]) for check in record["rounds"][0]["checks"]]


def without(*names):
    return Subject(dict.fromkeys(names, -5))


@pytest.mark.parametrize(
    ("answer", "objects"),
    [
        ("Shoppers are going about their daily business.", ["shopper"]),
        ("A laptop is open, with the keyboard facing the camera.", ["laptop", "keyboard"]),
        ("A dog stands on the bed of the truck.", ["dog", "truck"]),
        ("A ferry waits for cars to board.", ["ferry", "car"]),
        ("A man without a hat walks a dog.", ["man", "dog"]),
        ("A woman in glasses holds sunglasses.", ["woman", "glasses", "sunglasses"]),
        ("There is a bottle of wine.", ["bottle", "wine"]),
        ("The shelf shows the owner's love of reading.", ["shelf"]),
        ("A dog runs. There is no cat.", ["dog"]),
        ("There are people.", ["person"]),
    ],
)
def test_only_what_is_said_to_be_in_view_is_asked_for(run, answer, objects):
    assert [about for kind, about in claims(run(Subject(), answer)) if kind == "object"] == objects


@pytest.mark.parametrize(
    ("answer", "question", "words"),
    [
        ("The van is red and silver.", "Is there a red and silver van in the image?", "red and silver"),
        ("The truck is painted red.", "Is there a red truck in the image?", "red"),
        ("The buses are yellow and parked.", "Is there a yellow bus in the image?", "yellow"),
        ("There is only one bus.", "Is there only one bus in the image?", "one"),
        ("The cup is on the left of the plate.", "Is there a cup on the left of a plate?", "on the left of"),
    ],
)
def test_a_colour_count_or_place_is_checked_however_it_is_worded(run, answer, question, words):
    spans = {check["question"]: check["spans"] for check in run(Subject(), answer)["rounds"][0]["checks"]}
    assert [answer[start:end] for start, end in spans[question]] == [words]


@pytest.mark.parametrize(
    ("absent", "answer", "final"),
    [
        ("fork", "There is a cup, a fork, and a knife on the table.", "There is a cup and a knife on the table."),
        ("fork", "A fork and a knife are on the plate.", "A knife is on the plate."),
        ("fork", "There are forks, a cup and a knife.", "There is a cup and a knife."),
        ("fork", "Cups sit here, while the forks and knives lie there.", "Cups sit here, while the knives lie there."),
        ("harp", "A woman sits next to a harp and a drum.", "A woman sits next to a drum."),
        ("bench", "A man is reading a book on a bench.", "A man is reading a book."),
        ("ball", "A pug sits next to two red balls.", "A pug sits."),
        ("kite", "A boy stands on the beach, holding a kite.", "A boy stands on the beach."),
        ("hat", "The boy, dressed in a hat, is skating.", "The boy is skating."),
        ("cat", "The room is cool, as the cat is lying near a window.", "The room is cool."),
        ("cat", "A cat sleeps, and a dog barks.", "A dog barks."),
        ("cat", "A dog runs. A cat sleeps. It is very calm.", "A dog runs."),
        ("cat", "In view:\n- A dog\n- A cat\n- A lamp", "In view:\n- A dog\n- A lamp"),
        ("woman", "A dog runs. The woman laughs, and her face is bright.", "A dog runs."),
        ("surfer", "A surfer flips a board in the air.", ""),
    ],
)
def test_an_absent_object_goes_and_the_rest_stays(run, absent, answer, final):
    record = run(without(absent), answer)
    assert (record["final"], record["outcome"]) == (final, "corrected")


@pytest.mark.parametrize(
    ("absent", "answer"),
    [
        ("chair", "The lamp stands between a sofa and a chair."),
        ("cat", "A man is holding a cat."),
        ("desk", "A lamp is placed on a desk."),
        ("horse", "A man riding a horse and a dog running"),
        ("cat", "A man sits next to a cat. It is asleep."),
        ("cat", "A cat sleeps. A dog lies beside it."),
        ("tennis", "There is a soccer ball, a tennis ball and a bat."),
        ("horse", "The horse's rider is smiling."),
        ("cook", "A cook is at work. Later, she will serve lunch."),
        ("xbox", "A boy sits next to an Xbox."),
    ],
)
def test_where_no_edit_is_safe_the_words_stay_and_are_marked(run, absent, answer):
    record = run(without(absent), answer)
    assert (record["final"], record["outcome"]) == (answer, "doubts_remain")


def test_a_doubt_that_survives_an_edit_leaves_the_answer_partly_corrected(run):
    record = run(without("cat", "racket"), "A cat sleeps. A man is holding a racket.")
    assert (record["final"], record["outcome"]) == ("A man is holding a racket.", "partly_corrected")
    assert [check["about"] for check in doubts(record)] == ["racket"]


@pytest.mark.parametrize(
    ("logit", "final", "outcome"),
    [(-5, "A dog.", "corrected"), (-1.5, None, "doubts_remain"), (-0.2, None, "no_fault_found")],
)
def test_a_claim_is_edited_marked_or_left_by_the_strength_of_the_evidence(run, logit, final, outcome):
    record = run(Subject({"cat": logit}), "A dog and a cat.")
    assert (record["final"], record["outcome"]) == (final or record["original"], outcome)


def test_mark_only_changes_nothing(run):
    record = run(without("cat"), "A dog and a cat.", mark_only=True)
    assert (record["final"], record["outcome"]) == ("A dog and a cat.", "doubts_remain")


@with_fixtures
@given(st.permutations(["cup", "apple", "knife", "spoon", "bowl"]), st.sets(st.integers(0, 4), max_size=4))
def test_removing_any_items_of_a_list_leaves_a_list_of_the_others(run, names, places):
    items = [f"{'an' if name == 'apple' else 'a'} {name}" for name in names]
    kept = [item for place, item in enumerate(items) if place not in places]
    record = run(without(*(names[place] for place in places)), f"The table holds {listed(items)}.")
    assert record["final"] == f"The table holds {listed(kept)}."


@with_fixtures
@given(st.lists(st.sampled_from("a the two cat cats dog red white and , . on of is are there with 's it (".split())))
def test_no_order_of_words_breaks_the_editor_or_adds_a_thing(run, words):
    subject = Subject({"cat": -5, "white": -5, "two": -5}, {"What color": "Red.", "How many": "1"})
    record = run(subject, " ".join(["A", *words]), detector=Detector(dog=1, cat=0))
    assert record["stop"] in ("converged", "limit")
    assert record["final"].count("dog") <= words.count("dog")


def test_an_object_stays_if_the_model_affirms_it_with_its_colour(run):
    assert run(without("a shirt"), "A boy in a blue shirt.")["final"] == "A boy in a blue shirt."


def test_a_wrong_colour_is_replaced_and_the_next_round_checks_the_new_one(run):
    record = run(Subject({"white": -1}, {"color is the cup": "It is orange."}), "A white cup stands here.")
    assert (record["final"], record["outcome"]) == ("An orange cup stands here.", "corrected")
    assert [check["question"] for check in record["rounds"][1]["checks"]] == ["Is there an orange cup in the image?"]


def test_a_colour_is_not_replaced_by_the_one_beside_it(run):
    answer = "A black with red spotted kite flies."
    record = run(Subject({"red": -3}, {"What color": "Black."}), answer)
    assert (record["final"], record["outcome"]) == (answer, "doubts_remain")


def test_a_colour_is_not_replaced_on_the_open_question_alone(run):
    record = run(Subject({"white": -2, "red": -2}, {"What color": "Red."}), "A white cup stands here.")
    assert (record["final"], record["outcome"]) == ("A white cup stands here.", "doubts_remain")


@pytest.mark.parametrize(
    ("other", "final", "outcome"),
    [("Yellow.", "A white car is parked.", "doubts_remain"), ("Blue.", "A blue car is parked.", "corrected")],
)
def test_a_colour_that_the_model_affirms_too_is_replaced_only_by_one_in_the_pixels(run, other, final, outcome):
    record = run(Subject({"white": 2}, {"What color": other}), "A white car is parked.")
    assert (record["final"], record["outcome"]) == (final, outcome)


@pytest.mark.parametrize(
    ("answer", "by_model", "by_detector", "final", "outcome"),
    [
        ("There are two dogs.", "Three.", 3, "There are three dogs.", "corrected"),
        ("There are two dogs on a rug.", "1", 1, "There is one dog on a rug.", "corrected"),
        ("There are two dogs.", "4", 3, None, "doubts_remain"),
        ("There are two dogs.", "2", 3, None, "no_fault_found"),
        ("Two dogs are barking.", "1", 1, None, "doubts_remain"),
        ("Two dogs are barking.", "5", 5, None, "no_fault_found"),
    ],
)
def test_a_count_is_replaced_only_if_both_witnesses_agree(run, answer, by_model, by_detector, final, outcome):
    record = run(Subject(answers={"How many": by_model}), answer, detector=Detector(dog=by_detector))
    assert (record["final"], record["outcome"]) == (final or answer, outcome)


@pytest.mark.parametrize(
    ("logit", "question", "answer", "final"),
    [
        (-5, "Is there a dog in the image?", "Yes", "No."),
        (5, "Is there a dog in the image?", "Yes", "Yes"),
        (-5, "Is there a dog in the image?", "Yes, there is a dog. It is brown. A lamp is lit.", "No. A lamp is lit."),
        (-5, "Is the dog black?", "The dog is black.", "No."),
        (5, "Is there snow on the dog?", "No, there is no snow on the dog.", "Yes."),
    ],
)
def test_a_yes_or_no_is_joined_to_its_question_and_turned_round_whole(run, logit, question, answer, final):
    assert run(Subject({"dog": logit}), answer, question)["final"] == final


@pytest.mark.parametrize(
    ("question", "answer", "reply", "final"),
    [
        ("What colour is the coat?", "Blue.", "Red.", "Red."),
        ("What is the gate made of?", "Blue steel", "Wood.", "Wood"),
        ("What colour is the car?\nA. Blue\nB. Red", "A", "", "B"),
    ],
)
def test_a_refuted_short_answer_is_replaced(run, question, answer, reply, final):
    assert run(Subject({"blue": -5, "Blue": -5}, {"What": reply}), answer, question)["final"] == final


@pytest.mark.parametrize(
    ("wood", "steel", "final", "outcome"),
    [
        (-2, -6, "A", "no_fault_found"),
        (-4, -4, "A", "not_checked"),
        (4, 5, "A", "doubts_remain"),
        (-6, -2, "B", "corrected"),
    ],
)
def test_an_option_is_judged_against_the_others(run, wood, steel, final, outcome):
    subject = Subject({'"Wood"': wood, '"Steel"': steel, '"Stone"': -8})
    record = run(subject, "A", "What is the gate made of?\nA. Wood\nB. Steel\nC. Stone", branch="perception")
    assert (record["final"], record["outcome"]) == (final, outcome)


def test_the_detector_weighs_in_on_kinds_of_its_classes_and_abstains_on_the_rest(run):
    detector = Detector(dog=1, person=1, cat=0, **{"dining table": 0})
    record = run(Subject({"": 0.5, "desk": 5}), "There is a pug, a woman, a cat and a desk.", detector=detector)
    found = [(check["witness"], check["verdict"], len(check["boxes"])) for check in record["rounds"][0]["checks"]]
    assert found == [
        ("detector", "supported", 1),
        ("detector", "supported", 1),
        ("detector", "refuted", 0),
        ("model", "supported", 0),
    ]


def test_a_chance_that_removes_an_object_with_two_witnesses_only_marks_it_with_one(run):
    alone = run(Subject({"cat": -1}), "A dog and a cat.")
    both = run(Subject({"cat": -1}), "A dog and a cat.", detector=Detector(cat=0))
    assert [(record["final"], record["outcome"]) for record in (alone, both)] == [
        ("A dog and a cat.", "doubts_remain"),
        ("A dog.", "corrected"),
    ]


def test_the_detector_alone_cannot_remove_what_the_model_is_sure_of(run):
    assert run(Subject(), "A dog and a cat.", detector=Detector(cat=0))["final"] == "A dog and a cat."


def test_a_calibration_sees_through_a_habit_of_saying_yes(run, tmp_path):
    subject = Subject({"dog": 1}, blank=3)
    file = tmp_path / "calibration.json"
    weights = {"lean_weight": 1, "blank_weight": -1, "intercept": 0, "claim_weight": 1, "claim_intercept": 0}
    records.save(file, calibration.KIND, {"model": "hf:scripted", "questions": 100, **weights})
    assert run(subject, "Yes.", "Is there a dog?")["final"] == "Yes."
    assert run(subject, "Yes.", "Is there a dog?", Detector(dog=1), calibration=file)["final"] == "Yes."
    assert subject.blank_looks == 0
    assert run(subject, "Yes.", "Is there a dog?", calibration=file)["final"] == "No."
    records.save(file, calibration.KIND, {"model": "hf:another", "questions": 100, **weights})
    with pytest.raises(InputError, match="fitted for hf:another"):
        run(subject, "Yes.", "Is there a dog?", calibration=file)


@pytest.mark.parametrize(
    ("answer", "steps", "conclusion", "comparison", "final"),
    [
        ("4", "Each costs 2, so three cost 6.", "6", "differs", "6"),
        ("They cost $4.", "Each costs 2, so three cost 6.", "$6", "differs", "They cost $6."),
        ("They cost $4 in all, as each one is on offer.", "So three cost 6.", "6", "differs", ""),
        ("In all, the three of them come to six dollars.", "So three cost 6.", "6", "agrees", ""),
        ("It is a sunny day, and so everyone is outside.", "The road is wet, so rain.", "Rain.", "not_compared", ""),
        ("It is a sunny day, and there is no rain at all.", "The road is wet, so rain.", "Rain.", "not_compared", ""),
        ("4", "Each costs 2.", "6", "not_compared", ""),
        ("The time is 9.", Reply("1. Look.\n2. Think.\n3.", cut_off=True), "3", "not_compared", ""),
    ],
)
def test_an_answer_of_any_length_is_compared_with_the_steps(run, answer, steps, conclusion, comparison, final):
    subject = Subject(answers={"step by step": steps, "what is the final answer": conclusion})
    record = run(subject, answer, "What follows?", branch="reasoning")
    assert (record["rounds"][0]["comparison"], record["final"]) == (comparison, final or answer)
    unchanged = {"agrees": "no_fault_found", "differs": "doubts_remain", "not_compared": "not_checked"}
    assert record["outcome"] == ("corrected" if final else unchanged[comparison])


def test_questions_are_classified():
    asked = [DESCRIBE, "Is there a bus in the image?", "Why is the floor wet?", "What should he do next?"]
    classes = list(map(Classifier(registry.encoder()).classify, asked))
    assert classes == ["perception", "perception", "reasoning", "reasoning"]


def test_a_plain_yes_or_no_imports_no_lexicon_and_no_scikit_learn(photo):
    Classifier(registry.encoder())  # leaves its weights on disk
    program = f"""
import sys
from core import ImageSettings, check_image
from core.models import registry
from tests.support.scripted import Detector, Subject
get, scripted = registry.get, {{"hf:scripted": Subject(), "hf:detector": Detector(dog=1)}}
registry.get = lambda role, spec, beside=(): scripted.get(spec) or get(role, spec)
settings = ImageSettings(model="hf:scripted", reviewer="quick", detector="hf:detector")
record = check_image({str(photo)!r}, "Is there a dog?", "Yes, there is a dog in the image.", settings)
print(record["outcome"], *{{"sklearn", "textblob", "lemminflect"}} & set(sys.modules))
"""
    finished = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True)
    assert finished.stdout.split() == ["no_fault_found"]
