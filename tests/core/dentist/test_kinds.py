"""The `quick` reviewer, with its real sentence encoder and a scripted model under test."""

import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from core import InputError, records
from core.dentist import calibration, existence
from core.dentist.reviewers import classify
from core.english.sentences import listed
from core.models import registry
from core.records.outcome import doubts, is_disputed
from tests.support.needs import ROOT
from tests.support.scripted import Detector, Subject, Zoomed, without

pytestmark = pytest.mark.slow

DESCRIBE = "Describe the image."
with_fixtures = settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])


def claims(record):
    return [(check["kind"], check["about"]) for check in record["rounds"][0]["checks"]]


def state(check):
    if is_disputed(check):
        return "refuted"
    return "unchecked" if check.get("unchecked") else "unsure" if check.get("stands") else check["verdict"]


def verdicts(record):
    return {check["claim"]["wording"]: state(check) for check in record["rounds"][0]["checks"]}


@pytest.mark.parametrize(
    ("answer", "objects"),
    [
        ("A woman in glasses holds sunglasses.", ["woman", "glasses", "sunglasses"]),
        ("There is a bottle of wine.", ["bottle", "wine"]),
        ("The shelf shows the owner's love of reading.", ["shelf"]),
        ("A dog runs. There is no cat.", ["dog"]),
        ("There are people.", ["person"]),
        ("The image does not show a fork, so it is hard to say.", []),
        ("cat\ndog\nsink", ["cat", "dog", "sink"]),
    ],
)
def test_only_what_is_said_to_be_in_view_is_asked_for(quick, answer, objects):
    assert [about for kind, about in claims(quick(Subject(), answer)) if kind == "object"] == objects


@pytest.mark.parametrize(
    ("answer", "question", "words"),
    [
        ("The car is red and silver.", "Is there a red and silver car in the image?", "red and silver"),
        ("A boy wears gray sweatpants.", "Are there any gray sweatpants in the image?", "gray"),
        ("There is only one bus.", "Is there only one bus in the image?", "one"),
        ("The cup is under the plate.", "Is the cup under the plate?", "The cup is under the plate"),
        ("A man rides a horse.", "Is it true that a man rides a horse?", "A man rides a horse"),
        ("Cows grazing in a field", "Does the image show cows grazing in a field?", "Cows grazing in a field"),
        ("The image shows a wooden bench.", "Does the image show a wooden bench?", "a wooden bench"),
        ("A boy runs, holding a kite.", "Is it true that a boy runs, holding a kite?", "holding a kite"),
        ("It is wet, with a mop close by.", "Does the image show a mop close by?", "a mop close by"),
        ("A cat is on a mat, probably at home.", "Is a cat on a mat?", "A cat is on a mat"),
        ("Overall, the sky is clear.", "Is the sky clear?", "the sky is clear"),
    ],
)
def test_a_colour_count_or_clause_is_checked_however_it_is_worded(quick, answer, question, words):
    spans = {check["question"]: check["spans"] for check in quick(Subject(), answer)["rounds"][0]["checks"]}
    assert [answer[start:end] for start, end in spans[question]] == [words]


@pytest.mark.parametrize(
    ("absent", "answer", "final"),
    [
        ("fork", "There is a cup, a fork, and a knife on the table.", "There is a cup and a knife on the table."),
        ("fork", "There is a fork and a knife on the plate.", "There is a knife on the plate."),
        ("fork", "There are forks, a cup and a knife.", "There is a cup and a knife."),
        ("kite", "A boy stands on the beach, holding a kite.", "A boy stands on the beach."),
        ("cat", "A cat sleeps, and a dog barks.", "A dog barks."),
        ("cat", "A dog runs. A cat sleeps. It is very calm.", "A dog runs."),
        ("cat", "In view:\n- A dog\n- A cat\n- A lamp", "In view:\n- A dog\n- A lamp"),
        ("cook", "A cook is at work. Later, she will serve lunch.", ""),
        ("woman", "A dog runs. The woman laughs, and her face is bright.", "A dog runs."),
    ],
)
def test_an_absent_object_goes_and_the_rest_stays(quick, absent, answer, final):
    record = quick(without(absent), answer)
    assert (record["final"], record["outcome"]) == (final, "corrected")


@pytest.mark.parametrize(
    ("absent", "answer"),
    [
        ("bench", "A man is reading a book on a bench."),
        ("surfer", "A surfer flips a board in the air."),
        ("raft", "A man on a raft waving at a friend."),
        ("chair", "The lamp stands between a sofa and a chair."),
        ("cat", "A man is holding a cat."),
        ("desk", "A lamp is placed on a desk."),
        ("horse", "A man riding a horse and a dog running"),
        ("cat", "A man sits next to a cat. It is asleep."),
        ("cat", "A cat sleeps. A dog lies beside it."),
        ("horse", "The horse's rider is smiling."),
        ("xbox", "A boy sits next to an Xbox."),
    ],
)
def test_where_no_edit_is_safe_the_words_stay_and_are_marked(quick, absent, answer):
    record = quick(without(absent), answer)
    assert (record["final"], record["outcome"]) == (answer, "doubts_remain")


def test_a_doubt_that_survives_an_edit_leaves_the_answer_partly_corrected(quick):
    record = quick(without("cat", "racket"), "A cat sleeps. A man is holding a racket.")
    assert (record["final"], record["outcome"]) == ("A man is holding a racket.", "partly_corrected")
    assert [check["about"] for check in doubts(record)] == ["racket"]


@pytest.mark.parametrize(
    ("logit", "final", "outcome"),
    [(-5, "A dog.", "corrected"), (-1.5, None, "doubts_remain"), (-0.2, None, "partly_checked")],
)
def test_a_claim_is_edited_marked_or_left_by_the_strength_of_the_evidence(quick, logit, final, outcome):
    record = quick(Subject({"cat": logit}), "A dog and a cat.")
    assert (record["final"], record["outcome"]) == (final or record["original"], outcome)


def test_mark_only_changes_nothing(quick):
    record = quick(without("cat"), "A dog and a cat.", mark_only=True)
    assert (record["final"], record["outcome"]) == ("A dog and a cat.", "doubts_remain")


@with_fixtures
@given(st.permutations(["cup", "apple", "knife", "spoon", "bowl"]), st.sets(st.integers(0, 4), max_size=4))
def test_removing_any_items_of_a_list_leaves_a_list_of_the_others(quick, names, places):
    items = [f"{'an' if name == 'apple' else 'a'} {name}" for name in names]
    kept = [item for place, item in enumerate(items) if place not in places]
    record = quick(without(*(names[place] for place in places)), f"The table holds {listed(items)}.")
    assert record["final"] == f"The table holds {listed(kept)}."


@with_fixtures
@given(st.lists(st.sampled_from("a the two cat cats dog red white and , . on of is are there with 's it (".split())))
def test_no_order_of_words_breaks_the_editor_or_adds_a_thing(quick, words):
    subject = Subject({"cat": -5, "white": -5, "two": -5}, {"What color": "Red.", "How many": "1"})
    record = quick(subject, " ".join(["A", *words]), detector=Detector(dog=1, cat=0), vqa=subject)
    assert record["stop"] in ("converged", "limit")
    assert record["final"].count("dog") <= words.count("dog")


def test_an_object_stays_if_the_model_affirms_it_with_its_colour(quick):
    assert quick(without("a shirt"), "A boy in a blue shirt.")["final"] == "A boy in a blue shirt."


def seeing(colour, claimed):
    return Subject({claimed: -5}, {"What color": colour})


def test_a_wrong_colour_is_replaced_and_the_next_round_checks_the_new_one(quick):
    record = quick(seeing("It is orange.", "white"), "There is a white cup.", vqa=seeing("orange", "white"))
    assert (record["final"], record["outcome"]) == ("There is an orange cup.", "corrected")
    assert [check["question"] for check in record["rounds"][1]["checks"]] == ["Is there an orange cup in the image?"]
    assert record["rounds"][0]["checks"][1]["reason"] == "Asked for its colour, the model and BLIP say orange."


@pytest.mark.parametrize("vqa", [None, seeing("green", "white"), Subject({"white": -5, "red": -5}, {"What": "red"})])
def test_a_colour_is_only_marked_unless_both_models_give_and_affirm_the_same_one(quick, vqa):
    record = quick(seeing("Red.", "white"), "There is a white cup.", vqa=vqa)
    assert (record["final"], record["outcome"]) == ("There is a white cup.", "doubts_remain")


def test_a_colour_is_not_replaced_by_the_one_beside_it(quick):
    answer = "A black with red spotted kite flies."
    record = quick(seeing("Black.", "red"), answer, vqa=seeing("black", "red"))
    assert (record["final"], record["outcome"]) == (answer, "doubts_remain")


@pytest.mark.parametrize(("men", "final"), [(1, "A man wears a white shirt."), (2, "A man wears a black shirt.")])
def test_a_colour_is_not_replaced_by_one_that_may_be_another_wearers(quick, men, final):
    subject = seeing("White.", "black")
    assert quick(subject, "A man wears a black shirt.", detector=Detector(person=men), vqa=subject)["final"] == final


def test_a_colour_is_not_replaced_where_the_answer_tells_two_such_things_apart(quick):
    subject = seeing("Pink.", "blue")
    answer = "There is a pink lid. There is a blue lid."
    assert quick(subject, answer, vqa=subject)["final"] == answer


def test_a_colour_stands_if_any_boxed_object_has_it(quick):
    vqa = Zoomed(seeing("white", "blue"), closer=Subject())
    record = quick(seeing("White.", "blue"), "There is a blue truck.", detector=Detector(truck=2), vqa=vqa)
    assert (record["final"], record["outcome"]) == ("There is a blue truck.", "partly_checked")


@pytest.mark.parametrize(
    ("answer", "counts", "final", "outcome"),
    [
        ("There are two dogs.", ("Three.", "3", 3), "There are three dogs.", "corrected"),
        ("There are two dogs on a rug.", ("1", "1", 1), None, "doubts_remain"),
        ("There are two dogs.", ("2", "2", 2), None, "no_fault_found"),
        ("There are two dogs.", ("4", "3", 3), None, "doubts_remain"),
        ("There are two dogs.", ("2", None, 3), None, "doubts_remain"),
        ("There are two dogs.", ("2", "2", 3), None, "partly_checked"),
        ("There are two dogs.", ("3", "2", 3), None, "doubts_remain"),
        ("Two dogs are barking.", ("1", "1", 1), None, "doubts_remain"),
        ("Two dogs are barking.", ("5", "5", 5), None, "doubts_remain"),
    ],
)
def test_a_count_is_ticked_or_replaced_only_if_every_witness_agrees(quick, answer, counts, final, outcome):
    by_model, by_vqa, by_detector = counts
    vqa = by_vqa and Subject(answers={"How many": by_vqa})
    record = quick(Subject(answers={"How many": by_model}), answer, detector=Detector(dog=by_detector), vqa=vqa)
    assert (record["final"], record["outcome"]) == (final or answer, outcome)


def test_a_count_is_not_replaced_on_the_models_word_alone(quick):
    subject = Subject(answers={"How many": "10"})
    record = quick(subject, "There are two plates.", vqa=subject)
    assert (record["final"], record["outcome"]) == ("There are two plates.", "doubts_remain")


@pytest.mark.parametrize("logit", [step / 2 for step in range(-8, 9)])
def test_a_tick_never_stands_beside_a_chance_under_a_half_nor_a_refutation_beside_one_over_it(quick, logit):
    subject = Subject({"ladder": logit})
    for check in quick(subject, "A ladder leans on a wall.", vqa=subject)["rounds"][0]["checks"]:
        if check.get("chance") is not None and not check.get("stands"):
            assert (check["chance"] > 0.5) == (check["verdict"] == "supported")


def test_what_is_said_of_an_object_in_doubt_is_shown_as_not_checked(quick):
    subject = Subject({"raft": -1})
    assert verdicts(quick(subject, "A man paddles a raft.", vqa=subject))["A man paddles a raft"] == "unchecked"


def test_an_object_that_is_only_guessed_at_is_never_removed(quick):
    answer = "A boy holds a plate, possibly with a sandwich and a fork."
    assert quick(without("sandwich"), answer)["final"] == answer


def test_other_things_are_a_claim_beyond_their_kind(quick):
    assert verdicts(quick(without("other"), "There are other animals."))["other animals"] == "refuted"


def test_the_word_one_gets_no_tick_unasked(quick):
    assert verdicts(quick(without("one dog"), "There is one dog."))["one dog"] == "refuted"


@pytest.mark.parametrize(("word", "name"), [("occupants", "occupant"), ("sweatpants", "sweatpants")])
def test_a_word_that_only_ends_like_a_pair_has_a_singular(word, name):
    assert existence.one(word) == name


def test_an_owner_need_not_be_in_view(quick):
    subject = without("a chef in")
    record = quick(subject, "There is a chef's knife.", vqa=subject)
    assert (record["final"], record["verdict"] == "hallucinated") == ("There is a chef's knife.", False)


@pytest.mark.parametrize(("by_model", "verdict"), [(1, "cannot_tell"), (-1, "hallucinated")])
def test_one_witness_against_another_leaves_a_clause_in_doubt(quick, by_model, verdict):
    assert quick(Subject({"ride": by_model}), "A man rides a horse.", vqa=Subject({"ride": -9}))["verdict"] == verdict


def test_a_wrong_action_is_marked_and_not_edited(quick):
    record = quick(without("ride"), "A man rides a horse.", vqa=without("ride"))
    assert (record["final"], record["outcome"]) == ("A man rides a horse.", "doubts_remain")
    assert verdicts(record) == {"man": "supported", "horse": "supported", "A man rides a horse": "refuted"}


@pytest.mark.parametrize(
    ("by_model", "by_vqa", "said"), [(5, -0.5, "yes and BLIP says no"), (-1, 8, "no and BLIP says yes")]
)
def test_an_object_that_one_model_denies_is_in_doubt(quick, by_model, by_vqa, said):
    record = quick(Subject({"ladder": by_model}), "There is a ladder.", vqa=Subject({"ladder": by_vqa}))
    (check,) = record["rounds"][0]["checks"]
    assert check["verdict"] == "cannot_tell"
    assert check["reason"] == f"The model says {said}."


def test_the_second_model_checks_for_a_model_that_gives_no_log_probabilities(quick):
    record = quick(Subject({"": "Yes."}), "There is a ladder.", vqa=Subject({"ladder": -9}))
    assert verdicts(record) == {"ladder": "refuted"}


@pytest.mark.parametrize(
    ("answer", "words", "reason"),
    [
        ("A dog sleeps, creating a calm atmosphere.", "creating a calm atmosphere", "a mood or a remark"),
        ("A dog sleeps. It might be dreaming.", "It might be dreaming", "a guess"),
        ("A boat is moored in Lisbon.", "Lisbon", "a name or a figure"),
        ("A dog sleeps. The dog is not black.", "The dog is not black", "a denial of a detail"),
    ],
)
def test_what_cannot_be_checked_is_shown_so_and_the_answer_is_not_cleared(quick, answer, words, reason):
    record = quick(Subject(), answer)
    (check,) = [check for check in record["rounds"][0]["checks"] if check.get("unchecked")]
    assert (check["claim"]["wording"], check["reason"]) == (words, reason)
    assert record["outcome"] in ("partly_checked", "not_checked")


@pytest.mark.parametrize(("logit", "outcome"), [(-5, "no_fault_found"), (5, "doubts_remain")])
@pytest.mark.parametrize("answer", ["There are no dogs or cats.", "- Dog: none", "A dog is not visible."])
def test_a_denial_is_checked_and_never_edited(quick, answer, logit, outcome):
    record = quick(Subject({"dog": logit, "cat": -5}), answer)
    assert (record["final"], record["outcome"]) == (answer, outcome)


def test_every_claim_of_a_long_answer_is_checked_and_a_repeat_once(quick):
    subject = without("harp")
    answer = " ".join(f"A dog sits {number} metres away. There is a lamp." for number in range(100, 210))
    record = quick(subject, f"{answer} There is a harp.", mark_only=True)
    assert verdicts(record)["harp"] == "refuted"
    assert len(subject.asked) == len(set(subject.asked)) > 110


def test_an_object_is_asked_for_again_in_its_phrase(quick):
    subject = Subject({"a bicycle in": -5})
    record = quick(subject, "A poster of a bicycle.", detector=Detector(bicycle=0), vqa=subject)
    assert (record["final"], record["outcome"]) == ("A poster of a bicycle.", "no_fault_found")


@pytest.mark.parametrize(("size", "final"), [((3000, 200), "A cup."), ((2000, 1500), "A cup."), ((300, 200), "")])
def test_a_wide_or_large_image_is_looked_at_in_tiles(quick, size, final):
    subject, vqa = (Zoomed(without("cup", "dog"), closer=without("dog")) for _ in range(2))
    assert quick(subject, "A cup. A dog.", vqa=vqa, image=Image.effect_noise(size, 40))["final"] == final


@pytest.mark.parametrize(
    ("answer", "words", "verdict"),
    [
        ('A sign reads "Fresh bread".', "Fresh bread", "supported"),
        ("The sign says 'Fresh fruit'.", "Fresh fruit", "refuted"),
        ('A sign reads "42".', "42", "supported"),
        ('A sign reads "47".', "47", "refuted"),
    ],
)
def test_quoted_words_and_numbers_are_read_from_the_image(quick, answer, words, verdict):
    sign = Image.new("RGB", (480, 240), "white")
    ImageDraw.Draw(sign).multiline_text((30, 30), "FRESH BREAD\n42", "black", font_size=60)
    record = quick(Subject({"written": -2}), answer, image=sign)
    assert (verdicts(record)[words], record["final"]) == (verdict, answer)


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
def test_a_yes_or_no_is_joined_to_its_question_and_turned_round_whole(quick, logit, question, answer, final):
    assert quick(Subject({"dog": logit}), answer, question)["final"] == final


@pytest.mark.parametrize(
    ("question", "answer", "reply", "final"),
    [
        ("What colour is the coat?", "Blue.", "Red.", "Red."),
        ("What is the gate made of?", "Blue-ish", "Wood.", "Wood"),
        ("What colour is the car?\nA. Blue\nB. Red", "A", "red", "B"),
    ],
)
def test_a_refuted_short_answer_is_replaced_only_if_two_models_give_another(quick, question, answer, reply, final):
    subject = Subject({"blue": -5, "Blue": -5}, {"What": reply})
    assert quick(subject, answer, question, vqa=subject)["final"] == final
    assert quick(subject, answer, question)["final"] == answer


@pytest.mark.parametrize(
    ("wood", "steel", "final", "outcome"),
    [
        (-2, -6, "A", "no_fault_found"),
        (-4, -4, "A", "not_checked"),
        (4, 5, "A", "doubts_remain"),
        (-6, -2, "B", "corrected"),
    ],
)
def test_an_option_is_judged_against_the_others(quick, wood, steel, final, outcome):
    subject = Subject(
        {'"Wood"': wood, '"Steel"': steel, '"Stone"': -8}, {"What": "steel" if steel > wood + 1 else "oak"}
    )
    record = quick(
        subject, "A", "What is the gate made of?\nA. Wood\nB. Steel\nC. Stone", vqa=subject, branch="perception"
    )
    assert (record["final"], record["outcome"]) == (final, outcome)


def test_the_detector_weighs_in_on_kinds_of_its_classes_and_abstains_on_the_rest(quick):
    detector = Detector(dog=1, person=1, cat=0, **{"dining table": 0})
    record = quick(Subject({"": 0.5, "desk": 5}), "There is a pug, a woman, a cat and a desk.", detector=detector)
    found = [(check["witness"], state(check), len(check["boxes"])) for check in record["rounds"][0]["checks"]]
    assert found == [
        ("detector", "supported", 1),
        ("detector", "supported", 1),
        ("detector", "refuted", 0),
        ("model", "supported", 0),
    ]


def test_the_detector_alone_cannot_remove_what_the_model_is_sure_of(quick):
    assert quick(Subject(), "A dog and a cat.", detector=Detector(cat=0))["final"] == "A dog and a cat."


def test_a_calibration_sees_through_a_habit_of_saying_yes(quick, tmp_path):
    subject = Subject({"dog": 1}, blank=3)
    file = tmp_path / "calibration.json"
    weights = {"lean_weight": 1, "blank_weight": -1, "intercept": 0, "claim_weight": 1, "claim_intercept": 0}
    records.save(file, calibration.KIND, {"model": "hf:scripted", "questions": 100, **weights})
    assert quick(subject, "Yes.", "Is there a dog?")["final"] == "Yes."
    assert quick(subject, "Yes.", "Is there a dog?", Detector(dog=1), calibration=file)["final"] == "Yes."
    assert subject.blank_looks == 0
    assert quick(subject, "Yes.", "Is there a dog?", calibration=file)["final"] == "No."
    records.save(file, calibration.KIND, {"model": "hf:another", "questions": 100, **weights})
    with pytest.raises(InputError, match="fitted for hf:another"):
        quick(subject, "Yes.", "Is there a dog?", calibration=file)


def test_a_plain_yes_or_no_imports_no_lexicon_and_no_scikit_learn(photo):
    classify(registry.encoder(), "Is there a dog?")  # leaves its weights on disk
    program = f"""
import sys
from itertools import chain, repeat
from core import ImageSettings, check_image
from core.models import registry
from tests.support.scripted import Detector, Subject
get, scripted = registry.get, {{"hf:scripted": Subject(), "hf:detector": Detector(dog=1)}}
registry.get = lambda role, spec, beside=(): scripted.get(spec) or get(role, spec)
settings = ImageSettings(model="hf:scripted", reviewer="quick", detector="hf:detector", vqa=None)
record = check_image({str(photo)!r}, "Is there a dog?", "Yes, there is a dog in the image.", settings)
print(record["outcome"], *{{"sklearn", "textblob", "lemminflect", "rapidocr"}} & set(sys.modules))
"""
    finished = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True)
    assert finished.stdout.split() == ["no_fault_found"]


@pytest.mark.parametrize("answer", ["There is no cat on the sofa.", "There are no other cats."])
def test_the_denial_of_a_detail_is_not_refuted_by_the_thing_itself(quick, answer):
    assert quick(Subject(), answer, vqa=Subject())["verdict"] == "cannot_tell"
