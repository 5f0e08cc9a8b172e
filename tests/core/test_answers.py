"""Answers as models write them, through both methods. YAMNet listens to real clips; the vision models are scripted."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core import ImageSettings, SoundSettings, check_image, check_sound
from core.claims import findings
from core.english.answers import plain_words
from tests.core.english.replies import WRAPPERS
from tests.support.needs import YAMNET, need
from tests.support.scripted import Detector, Subject

pytestmark = pytest.mark.slow

CLIPS = {"dog": "1-30226-A.ogg", "rooster": "1-26806-A.ogg"}
DESCRIBE = "Describe the image."
IS_THERE_A_DOG = "Is there a dog in the image?"
ABSENT = ("dog", "person", "people", "laptop", "bicycle", "zebra", "siren")


@pytest.fixture
def hear(data):
    need(YAMNET.is_file(), "YAMNet's file is not in ../shared")

    def check(clip, answer, question=""):
        media = data / "sounds" / "esc10" / CLIPS[clip]
        return check_sound(media, answer, SoundSettings(listeners=["yamnet"]), question=question)

    return check


@pytest.fixture
def see(models, photo):
    """A photo of a cat, a cup and a spoon."""

    def check(answer, question=DESCRIBE):
        models["hf:scripted"] = Subject(dict.fromkeys(ABSENT, -6))
        models["hf:detector"] = Detector(cat=1, cup=1, spoon=1, dog=0, person=0, laptop=0, bicycle=0, zebra=0)
        chosen = ImageSettings(model="hf:scripted", reviewer="quick", detector="hf:detector", branch="perception")
        return check_image(photo, question, answer, chosen)

    return check


def refuted(record, answer):
    false = [finding for finding in findings(record["sentences"]) if finding["verdict"] == "hallucinated"]
    return [answer[slice(*finding["claim"]["span"])] for finding in false]


def unread(record):
    return [(sentence["text"], sentence["reason"]) for sentence in record["sentences"] if sentence.get("unchecked")]


@pytest.mark.parametrize(
    ("clip", "answer"),
    [
        ("rooster", "At first I hear a piano playing. Wait, that is a bird.\n</think>\n\nA rooster is crowing."),
        ("dog", "<think>First guess: a siren. No, an animal.</think>\nA dog is barking."),
        ("rooster", "A rooster is crowing.\nHuman: My neighbour plays the piano all night."),
        ("dog", "Here are the sounds in the clip:\n\n1. **Dog barking**"),
        ("rooster", "### Sounds\n* Rooster"),
        ("dog", "| Sound | Present |\n|---|---|\n| Dog barking | Yes |\n| Siren wailing | No |"),
        ("dog", '{"sounds": ["dog barking"], "siren": false}'),
        ("dog", '{"dog": "barking", "confidence": "high", "language": "en"}'),
        ("dog", "A detailed description follows:\nA dog barks."),
        ("dog", "## Step 1: Identify the sounds\nA dog barks.\n### Summary\nA dog is barking."),
        ("dog", "Is there a dog barking? Yes.\nIs there a siren? No."),
        ("dog", "I hear:\n- a dog barking\n\nI do not hear:\n- a piano"),
    ],
)
def test_a_true_answer_about_sound_is_supported_however_it_is_laid_out(hear, clip, answer):
    record = hear(clip, answer)
    assert (record["verdict"], record["corrected"]) == ("supported", answer)


@pytest.mark.parametrize(
    "answer",
    [
        "1. **Dog barking**: loud.",
        "A dog barks.\n### Summary\nIt is loud.",
        '{"caption": "dog barking", "category": "animal"}',
    ],
)
def test_a_detail_that_no_listener_checks_withholds_the_tick_and_is_left_alone(hear, answer):
    record = hear("dog", answer)
    first = findings(record["sentences"])[0]
    assert (record["verdict"], first["verdict"], record["corrected"]) == ("cannot_tell", "supported", answer)


@pytest.mark.parametrize(
    ("question", "answer", "false"),
    [
        (
            "Is there a siren wailing?",
            "system\nYou are a helpful assistant.\nuser\nIs there a siren wailing?\nassistant\nYes.",
            "Yes",
        ),
        ("Which sound is in the clip?\nA. dog barking\nB. siren wailing", "B", "B"),
        ("Which sound is in the clip?\nA. dog barking\nB. siren wailing", "B. siren wailing", "B"),
        ("Is there a dog barking?", "<think>Maybe.</think><|begin_of_box|>No<|end_of_box|>", "No"),
        ("", '{"dog": true, "siren": true}', "siren"),
        ("", '{"dog": 0.9, "siren": 0.8}', "siren"),
        ("", '{"dog": "barking", "piano": "loud"}', "piano"),
        ("", "A siren wails over the following sounds:\n- a dog barking", "A siren wails"),
        ("", "A dog barks. Is there a siren? Yes", "a siren"),
    ],
)
def test_a_false_short_reply_about_sound_is_caught_once(hear, question, answer, false):
    assert refuted(hear("dog", answer, question), answer) == [false]


@pytest.mark.parametrize(
    ("question", "answer", "corrected"),
    [
        ("", "A dog is barking. " + "A siren is wailing. " * 80, "A dog is barking."),
        ("", '["A dog is barking and a siren is wailing."]', '["A dog is barking."]'),
        ("Is there a siren wailing?", "Yes.", "No."),
        ("Which sound is in the clip?\nA. dog barking\nB. siren wailing", "B", "B"),  # a letter is only marked
        ("Which sound is in the clip?\nA. dog barking\nB. siren wailing", "B. siren wailing", "B. siren wailing"),
        ("", '{"dog": "barking", "siren": "wailing"}', '{"dog": "barking"}'),
        ("", "Dog: barking\nSiren: wailing", "Dog: barking"),
        ("", "1. A siren\n2. A dog barking", "1. A dog barking"),
        (
            "",
            "A dog can be heard barking, and a siren can be heard in the distance.",
            "A dog can be heard barking.",
        ),
        ("", "A piano plays and then a dog barks.", "A dog barks."),
        ("", "I hear a siren as well as a dog barking.", "I hear a dog barking."),
        ("", "A dog barking and a siren are heard.", "A dog barking."),
        ("Is there a siren wailing?", "Yes, I hear a dog barking and a siren wailing.", "No, I hear a dog barking."),
    ],
)
def test_a_correction_of_sound_keeps_what_is_true(hear, question, answer, corrected):
    assert hear("dog", answer, question)["corrected"] == corrected


def test_a_false_sound_that_does_not_come_away_whole_is_only_marked(hear):
    answer = "The video shows a yard. A dog barks over the sound of a piano."
    record = hear("dog", answer)
    assert (refuted(record, answer), record["corrected"]) == (["a piano"], answer)


def test_a_false_sound_after_any_number_of_true_ones_is_caught_and_repeats_count_once(hear):
    record = hear("dog", "A dog barks. " * 120 + "A siren wails.")
    claims = [(len(one["claim"].get("repeats", [])), one["verdict"]) for one in findings(record["sentences"])]
    assert (record["verdict"], claims) == ("hallucinated", [(119, "supported"), (0, "hallucinated")])


@pytest.mark.parametrize("english", ["A dog is barking. ", ""])
def test_sound_in_another_language_is_not_cleared(hear, english):
    record = hear("dog", f"{english}还有警笛在响。")
    assert (record["verdict"], unread(record)) == ("cannot_tell", [("还有警笛在响。", "not in English")])


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (IS_THERE_A_DOG, "Yes, at first glance. But the ears are feline.\n</think>\n\nNo"),
        (DESCRIBE, "- Cat: yes\n- Dog: none\n- People: none"),
        (DESCRIBE, "| Object | Visible |\n|---|---|\n| Cat | Yes |\n| Dog | No |"),
        (DESCRIBE, '{"category": "cat", "caption": "cat and spoon"}'),
        (DESCRIBE, "There is a cat.\nUSER: And there is a dog."),
    ],
)
def test_a_true_answer_about_a_photo_has_no_fault_however_it_is_laid_out(see, question, answer):
    record = see(answer, question)
    assert (record["outcome"], record["final"]) == ("no_fault_found", answer)


@pytest.mark.parametrize(
    ("question", "answer", "final"),
    [
        (
            IS_THERE_A_DOG,
            "<think>Let me look.</think><answer>Yes</answer>",
            "<think>Let me look.</think><answer>No.</answer>",
        ),
        (DESCRIBE, "1. A cup\n2. A laptop\n3. A spoon", "1. A cup\n2. A spoon"),
        (DESCRIBE, '{"objects": ["cat", "dog", "bicycle"]}', '{"objects": ["cat"]}'),
    ],
)
def test_a_correction_of_a_photos_answer_leaves_its_markup_whole(see, question, answer, final):
    assert see(answer, question)["final"] == final


BOXES = json.dumps([{"bbox_2d": [0, 0, 80, 99], "label": name} for name in ("cat", "dog", "bicycle")], indent=1)


@pytest.mark.parametrize(
    ("answer", "false"),
    [
        ('{"objects": ["cat", "dog", "bicycle"]}', ["dog", "bicycle"]),
        ('{"class": "dog"}', ["dog"]),
        ('{"cat": "sitting", "dog": "sleeping"}', ["dog"]),
        ('{"cat": [0, 0, 80, 99], "dog": [5, 5, 80, 99]}', ["dog"]),
        (f"```json\n{BOXES}\n```", ["dog", "bicycle"]),
        ("<ref>A cat</ref><box>(0,0),(800,999)</box> sits next to <ref>a dog</ref>", ["dog"]),
    ],
)
def test_labels_and_grounded_words_are_checked(see, answer, false):
    assert refuted(see(answer), answer) == false


def test_a_photos_answer_with_a_part_in_another_language_is_not_cleared(see):
    record = see("There is a cup. 旁边有一只狗。")
    assert record["outcome"] != "no_fault_found"
    assert unread(record) == [("旁边有一只狗。", "not in English")]


LAYOUTS = [
    " ".join,
    "\n\n".join,
    json.dumps,
    lambda sentences: json.dumps({"description": " ".join(sentences)}, indent=2),
    lambda sentences: "\n".join(f"- {sentence}" for sentence in sentences),
    lambda sentences: "\n".join(f"{number}. **{sentence}**" for number, sentence in enumerate(sentences, 1)),
    lambda sentences: "| Finding |\n|---|\n" + "\n".join(f"| {sentence} |" for sentence in sentences),
    lambda sentences: " ".join(f"<ref>{sentence[:-1]}</ref><box>(1,2),(3,4)</box>." for sentence in sentences),
]
HEARD = ["A dog is barking.", "I hear rain falling and a dog barking.", "There is no violin.", "A cat meows."]
SEEN = ["There is a cat.", "There is a cup and a laptop.", "A dog sleeps.", "I see a spoon."]
wrapped = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])


def dressed(draws, sentences, question):
    """A plain answer, and the same as some model might write it."""
    chosen = draws.draw(st.lists(st.sampled_from(sentences), min_size=1, max_size=3, unique=True))
    wrapper = WRAPPERS[draws.draw(st.sampled_from(list(WRAPPERS)))]
    laid_out = draws.draw(st.sampled_from(LAYOUTS))(chosen)
    return " ".join(chosen), wrapper.replace("{question}", question).replace("{answer}", laid_out)


def claims_of(record, answer):
    """Each claim, with its verdict and the words that its span points at."""
    return [
        (finding["claim"]["wording"], finding["verdict"], plain_words(answer[slice(*finding["claim"]["span"])]))
        for finding in findings(record["sentences"])
    ]


@wrapped
@given(st.data())
def test_wrapping_an_answer_about_sound_changes_no_claim_or_verdict(barking, listener, draws):
    question = "What do you hear?"
    answers = dressed(draws, HEARD, question)
    plain, raw = (check_sound(barking, one, SoundSettings(listeners=["ms-clap"]), question=question) for one in answers)
    assert claims_of(raw, answers[1]) == claims_of(plain, answers[0]) != []
    assert raw["verdict"] == plain["verdict"]


@wrapped
@given(st.data())
def test_wrapping_an_answer_about_a_photo_changes_no_claim_or_verdict(see, draws):
    answers = dressed(draws, SEEN, DESCRIBE)
    plain, raw = map(see, answers)
    assert claims_of(raw, answers[1]) == claims_of(plain, answers[0]) != []
    assert raw["outcome"] == plain["outcome"]
