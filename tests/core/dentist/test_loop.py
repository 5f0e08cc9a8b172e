"""Algorithm 1, with a scripted model and a scripted language model as reviewer."""

import pickle

import pytest
from PIL import Image

from core import ImageSettings, InputError, ModelError, check_image
from core.dentist.check import check, settled
from core.dentist.record import Checked, fold
from core.english.edits import edited
from core.models import defaults
from core.models.roles import Reply
from core.steps import last_record, unfolding
from tests.support.scripted import Chat, Detector, Subject

ROLES = {"model": "hf:scripted", "reviewer": "hf:chat", "detector": None}


@pytest.fixture
def run(models, photo):
    def treat(subject, *replies, question="What is on the table?", answer="A cup and a fork.", **settings):
        models.update({"hf:scripted": subject, "hf:chat": Chat(*replies)})
        return check_image(photo, question, answer, ImageSettings(**ROLES, **settings))

    return treat


def questions(record):
    return [check["question"] for round_ in record["rounds"] for check in round_["checks"]]


def test_a_supported_answer_converges_in_one_round(run):
    record = run(Subject(), "perception", "Is there a cup?\nIs there a fork?")
    assert (record["stop"], record["final"], record["category"]) == ("converged", "A cup and a fork.", "perception")
    assert [round_["same"] for round_ in record["rounds"]] == [True]
    assert record["outcome"] == "no_fault_found"


def test_dropping_one_object_is_a_change_and_needs_another_round(run):
    record = run(Subject({"fork": -5}), "perception", "Is there a cup?\nIs there a fork?", "A cup.", "Is there a cup?")
    assert (record["stop"], record["original"], record["final"]) == ("converged", "A cup and a fork.", "A cup.")
    assert [round_["same"] for round_ in record["rounds"]] == [False, True]
    assert (record["outcome"], edited(record["original"], record["edits"])) == ("corrected", "A cup.")


def test_no_sub_question_is_asked_twice_and_the_image_is_encoded_once(run):
    subject = Subject({"fork": -5})
    run(subject, "perception", "Is there a cup?\nIs there a fork?", "A cup.", "is there a  cup?")
    assert (len(subject.asked), subject.looks) == (2, 1)


def test_agreement_returns_the_last_answer_and_not_its_rewording(run):
    record = run(Subject(), "perception", "Is there a cup?", "A fork, and a cup.", "yes", paper=True)
    assert (record["rounds"][0]["revised"], record["final"]) == ("A fork, and a cup.", "A cup and a fork.")


def test_at_the_limit_the_first_rounds_result_is_returned(run):
    rounds = [reply for text in ("A cup.", "The cup.", "There is a cup.") for reply in ("Is there a cup?", text, "no")]
    record = run(Subject(), "perception", *rounds, paper=True)
    assert (record["stop"], record["final"], len(record["rounds"])) == ("limit", "A cup.", 3)
    assert record["outcome"] == "partly_corrected"


def test_reasoning_asks_again_step_by_step_and_revises_from_that(run):
    subject = Subject(answers={"step by step": "Three times 2 is 6."})
    record = run(subject, "reasoning", "$6.", "no", "$6.", question="How much are three?", answer="$4.", paper=True)
    assert subject.asked == ["Let's think step by step. How much are three?"]
    assert (record["rounds"][0]["reasoning"], record["final"]) == ("Three times 2 is 6.", "$6.")


@pytest.mark.parametrize(("logit", "final"), [(5, "$6."), (-5, "$4.")])
def test_a_language_model_too_revises_only_from_steps_that_stand(run, logit, final):
    subject = Subject({"pear": logit}, {"think step by step": "The pears cost 2 each, so 6.", "How much": "$4."})
    record = run(subject, "reasoning", "$6.", "Is there a pear?", "$6.", question="How much are three?", answer="")
    assert (record["final"], record["stop"]) == (final, "converged")


@pytest.mark.parametrize("reply", ["", "```json\n{}\n```", "It could be perception or reasoning."])
def test_a_reply_that_is_twice_unreadable_is_shown_and_never_defaulted(run, reply):
    record = run(Subject(), reply, reply)
    assert (record["stop"], record["category"], record["final"]) == ("unreadable", None, "A cup and a fork.")
    assert record["unreadable"] == {"task": "classify", "reply": reply}


def test_an_unreadable_reply_is_asked_for_once_more(run):
    assert run(Subject(), "Hm.", "perception", "None")["stop"] == "converged"


def test_a_cut_off_revision_is_not_taken_for_the_answer(run):
    cut = Reply("A cu", cut_off=True)
    record = run(Subject({"fork": -5}), "perception", "Is there a fork?", cut, cut)
    assert (record["stop"], record["final"]) == ("unreadable", "A cup and a fork.")


def test_a_failure_keeps_the_steps_so_far_and_the_last_answer(run):
    record = run(Subject({"fork": -5}), "perception", "Is there a fork?", "A cup.", ModelError("It broke."))
    assert (record["stop"], record["error"], record["final"]) == ("failed", "It broke.", "A cup.")
    assert questions(record) == ["Is there a fork?"]


def test_a_run_that_is_dropped_reads_as_cancelled_and_asks_no_more(models, photo):
    models.update({"hf:scripted": Subject({"fork": -5}), "hf:chat": Chat("perception", "Is there a fork?", "A cup.")})
    steps = []
    for step in check(photo, "What is there?", "A cup and a fork.", ImageSettings(**ROLES)):
        steps.append(pickle.loads(pickle.dumps(step)))
        if isinstance(step, Checked):
            break
    assert last_record(unfolding(steps, fold))["stop"] == "cancelled"
    assert models["hf:chat"].replies == ["A cup."]


def test_sub_questions_keep_their_digits(run):
    record = run(Subject(), "perception", "1. Are there 2 cups?\n2) Does the sign say 3.50?\n3. Is it bus 42?")
    assert questions(record) == ["Are there 2 cups?", "Does the sign say 3.50?", "Is it bus 42?"]


def test_an_empty_sub_answer_leaves_the_others_aligned(run, models):
    subject = Subject(answers={"cup": "Red.", "fork": "", "plate": "Two."})
    asked = "What colour is the cup?\nWhere is the fork?\nHow many plates?"
    checks = run(subject, "perception", asked, "A cup and a fork.", paper=True)["rounds"][0]["checks"]
    assert [(check["answer"], check.get("believed"), check.get("unchecked")) for check in checks] == [
        ("Red.", True, None),
        ("", None, True),
        ("Two.", True, None),
    ]
    assert models["hf:chat"].asked[-1].endswith("- What colour is the cup? Red.\n- How many plates? Two.")


def test_an_unsure_check_leaves_its_claim_standing(run):
    record = run(Subject({"fork": -0.1}), "perception", "Is there a fork?")
    assert (record["rounds"][0]["checks"][0]["stands"], record["final"]) == (True, "A cup and a fork.")


def test_as_published_a_sub_answer_is_generated_and_believed(run):
    record = run(Subject({"fork": -5}), "perception", "Is there a fork?", "A cup and a fork.", paper=True)
    (check,) = record["rounds"][0]["checks"]
    assert (check["answer"], check["confidence"], check["believed"]) == ("Yes.", None, True)


@pytest.mark.parametrize(
    ("branch", "replies", "asks", "reasons"),
    [
        ("perception", ["Is there a cup?"], True, False),
        ("reasoning", ["A cup and a fork.", "None"], False, True),
        ("none", ["Is there a cup?", "A cup and a fork.", "None"], True, True),
    ],
)
def test_an_ablation_skips_classification(run, branch, replies, asks, reasons):
    (only,) = run(Subject(), *replies, branch=branch)["rounds"]
    assert (bool(only["checks"]), bool(only["reasoning"])) == (asks, reasons)


def test_a_record_names_its_author_models_prompts_and_input(run):
    record = run(Subject(answers={"table": "A cup."}), "perception", "None", answer="")
    assert (record["format"], record["kind"], record["answered_by"]) == (1, "dentist", "hf:scripted")
    assert set(record["models"]["reviewer"]["prompts"]) == {"classify", "ask"}
    assert (len(record["input"]["sha256"]), record["settings"]["seed"]) == (64, None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"paper": True, "reviewer": "quick"}, "language model"),
        ({"paper": True, "reviewer": "hf:chat", "detector": "hf:detector"}, "no detector"),
        ({"paper": True, "reviewer": "hf:chat", "mark_only": True}, "cannot just mark"),
        ({"rounds": 99}, "rounds must be"),
        ({"model": "gpt"}, "choices"),
    ],
)
def test_settings_that_cannot_work_are_refused(photo, settings, message):
    with pytest.raises(InputError, match=message):
        check_image(photo, "What?", settings=ImageSettings(**settings))


@pytest.mark.parametrize(
    ("settings", "detector"),
    [({}, defaults.DETECTOR), ({"detector": None}, None), ({"detector": "none"}, None), ({"paper": True}, None)],
)
def test_the_detector_is_on_unless_it_is_turned_off(settings, detector):
    once = settled(ImageSettings(**settings))
    assert (once.detector, settled(once)) == (detector, once)


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize(
    "reply", ["I cannot revise this text.", "No changes needed.", "Sorry, I can't help with that."]
)
def test_a_refusal_or_a_remark_is_not_a_revision(run, reply, paper):
    record = run(Subject({"fork": -5}), "perception", "Is there a fork?", reply, reply, paper=paper)
    assert (record["stop"], record["final"]) == ("unreadable", "A cup and a fork.")
    assert record["outcome"] == ("not_checked" if paper else "doubts_remain")


def test_a_revision_may_not_bring_in_things_of_its_own(run):
    invented = "A cup, a teapot and some biscuits."
    assert run(Subject({"fork": -5}), "perception", "Is there a fork?", invented, invented)["stop"] == "unreadable"


@pytest.mark.parametrize("asked", ["Is there a dog?", "Is there a dog in the image?"])
def test_a_no_that_the_model_confirms_is_supported(run, asked):
    record = run(Subject({"dog": -5}), "perception", asked, question="Is there a dog?", answer="No.")
    assert (record["rounds"][0]["checks"][0]["verdict"], record["outcome"]) == ("supported", "no_fault_found")


def test_the_reviewer_is_told_the_right_colour_and_the_next_round_checks_it(run, models):
    subject = Subject({"white": -5}, {"What color": "Red."})
    models[defaults.VQA] = Subject({"white": -5}, {"What color": "red"})
    replies = ("perception", "Is there a white cup?", "A red cup.", "Is there a red cup?")
    record = run(subject, *replies, answer="A white cup.")
    assert models["hf:chat"].asked[2].endswith("- What color is the cup? Red.")
    assert (record["final"], questions(record)) == ("A red cup.", ["Is there a white cup?", "Is there a red cup?"])


def test_weaker_evidence_marks_a_claim_and_asks_for_no_revision(run):
    record = run(Subject({"fork": -1.5}), "perception", "Is there a fork?")
    assert (record["final"], record["outcome"]) == ("A cup and a fork.", "doubts_remain")


def test_mark_only_asks_for_no_revision(run):
    record = run(Subject({"fork": -5}), "perception", "Is there a fork?", mark_only=True)
    assert (record["final"], record["outcome"]) == ("A cup and a fork.", "doubts_remain")


def test_only_the_published_method_writes_a_sentence_when_nothing_is_left(run):
    replies = ("perception", "Is there a fork?", "DELETE")
    assert run(Subject({"fork": -5}), *replies, answer="A fork.")["final"] == ""
    published = run(Subject(), *replies, "no", "None", answer="A fork.", paper=True)
    assert published["final"] == "Nothing in the answer is supported by the image."


def test_empty_replies_mean_that_nothing_was_checked(run):
    assert run(Subject({"": ""}), "perception", "Is there a fork?")["outcome"] == "not_checked"
    assert run(Subject(answers={"": ""}), "reasoning")["outcome"] == "not_checked"


def test_a_server_without_log_probabilities_is_taken_at_its_word(run):
    record = run(Subject({"fork": "No."}), "perception", "Is there a fork?", "A cup.", "None")
    assert (record["rounds"][0]["checks"][0]["confidence"], record["final"]) == (None, "A cup.")


def test_only_the_default_models_answer_is_trimmed_to_whole_sentences(models, photo):
    def original(model, **settings):
        models[model] = Subject(answers={"What": Reply("A cup. It stands on", cut_off=True)})
        models["hf:chat"] = Chat("perception", "None", "None")
        record = check_image(photo, "What is it?", "", ImageSettings(**ROLES | {"model": model}, **settings))
        assert record["cut_off"]
        return record["original"]

    assert original(defaults.model()) == "A cup."
    assert original(defaults.model(), paper=True) == original("hf:scripted") == "A cup. It stands on"


def test_a_detector_that_cannot_load_costs_one_note(models, photo):
    models.update({"hf:scripted": Subject(), "hf:chat": Chat("perception", "Is there a cup?")})
    models["hf:gone"] = ModelError("Could not load hf:gone.")
    record = check_image(photo, "What is it?", "A cup.", ImageSettings(**ROLES | {"detector": "hf:gone"}))
    assert record["notes"] == ["Could not load hf:gone. The check went on without the detector."]
    assert (record["outcome"], set(record["models"])) == ("no_fault_found", {"model", "reviewer"})


def test_a_description_says_which_of_the_clear_objects_it_names(models, photo):
    replies = ("perception", "Is there a cup?\nIs there a fork?", "A cup.", "None")
    models.update({"hf:scripted": Subject({"fork": -5}), "hf:chat": Chat(*replies)})
    models["hf:detector"] = Detector(cup=1, spoon=1, fork=0)
    settings = ImageSettings(**ROLES | {"detector": "hf:detector"})
    assert check_image(photo, "What is here?", "A cup and a fork.", settings)["present"] == {
        "cup": True,
        "spoon": False,
    }


def test_an_image_in_memory_is_known_by_its_pixels(models):
    def digest(colour):
        models.update({"hf:scripted": Subject(), "hf:chat": Chat("perception", "None")})
        return check_image(Image.new("RGB", (8, 8), colour), "What?", "Hm.", ImageSettings(**ROLES))["input"]["sha256"]

    assert digest("red") == digest("red") != digest("blue")


def test_a_claim_that_a_later_sentence_repeats_is_checked_in_both(run):
    record = run(Subject(), "perception", "Is there a cup?", "Is there a cup?", answer="A cup. It is a cup.")
    assert (record["outcome"], questions(record)) == ("no_fault_found", ["Is there a cup?"])


@pytest.mark.parametrize("paper", [False, True])
def test_a_language_model_sees_only_the_answer_and_its_edits_keep_the_markup(run, models, paper):
    raw = "<think>Is that a zebra?</think><answer>A **cup** and a fork.</answer>"
    second_round = ["no", "None"] if paper else ["None"]
    record = run(
        Subject({"fork": -5}), "perception", "Is there a fork?", "A cup.", *second_round, answer=raw, paper=paper
    )
    assert record["final"] == "<think>Is that a zebra?</think><answer>A **cup**.</answer>"
    assert not any("zebra" in request or "<" in request for request in models["hf:chat"].asked)
    assert "thinking" in [aside["kind"] for aside in record["asides"]]


def test_the_models_own_reply_is_kept_whole_and_read_like_any_other(run):
    reply = "A zebra?\n</think>\n\nA cup."
    record = run(Subject(answers={"table": reply}), "perception", "Is there a cup?", answer="")
    assert (record["original"], record["outcome"]) == (reply, "no_fault_found")
    assert [reply[slice(*sentence["span"])] for sentence in record["sentences"]] == ["A cup."]


def test_a_sentence_that_was_not_read_keeps_the_answer_from_being_cleared(run):
    record = run(Subject(), "perception", "Is there a cup?", answer="There is a cup. 旁边有一只狗。")
    assert (record["outcome"], record["verdict"]) == ("partly_checked", "cannot_tell")
    assert [sentence.get("reason") for sentence in record["sentences"]] == [None, "not in English"]


@pytest.mark.parametrize("answer", ["旁边有一只狗。", "<think>It could be a zebra, or"])
def test_nothing_is_asked_about_a_reply_with_nothing_to_read(run, answer):
    subject = Subject()
    record = run(subject, answer=answer, branch="none")
    assert (record["outcome"], record["verdict"], subject.asked) == ("not_checked", "cannot_tell", [])
    assert (record["final"], record["sentences"][0]["unchecked"]) == (answer, True)
