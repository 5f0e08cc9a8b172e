"""Wordings that were once ticked, condemned or edited wrongly, over real clips and with the real models."""

import numpy as np
import pytest

from core import SoundSettings, check_sound
from core.claims import chance_true, findings
from core.media.clip import open_clip
from core.models import registry
from core.models.adapters import LISTENER
from tests.support.files import RATE, wav

pytestmark = pytest.mark.slow

CLIPS = {
    "dog": "sounds/esc10/1-30226-A.ogg",
    "man": "sounds/speech/common_voice_en_17845943.ogg",
    "piano": "sounds/music/ragtime.ogg",
    "talk": "awkward/says_dog.wav",
    "train": "whole/sounds/nnus_forklift_driveby.ogg",
}


@pytest.fixture
def hear(data, tmp_path):
    """The clip "early dog" has its dog in the first 5 s of 16."""

    def check(clip, answer, question="", listeners=("yamnet",)):
        file = data / CLIPS[clip.removeprefix("early ")]
        if clip.startswith("early"):
            hush = np.random.default_rng(0).normal(0, 0.002, 11 * RATE).astype(np.float32)
            file = wav(tmp_path / "early.wav", open_clip(file).sound.mono(RATE), hush)
        return check_sound(file, answer, SoundSettings(listeners=listeners), question=question)

    return check


def worded(record, verdict=None):
    """The words of the claims that have a verdict or, with none, of those that were not checked."""
    found = findings(record["sentences"])
    chosen = [one for one in found if (one["verdict"] == verdict if verdict else one.get("unchecked"))]
    return " | ".join(record["answer"][slice(*one["claim"]["span"])] for one in chosen)


@pytest.mark.parametrize(
    ("clip", "answer", "ticked", "unchecked"),
    [
        ("man", "A man speaks in German.", "man speaks", "German"),
        ("man", "A man is speaking very angrily.", "man is speaking", "angrily"),
        ("man", "Five people are speaking.", "speaking", "Five"),
        ("piano", "I hear heavy metal.", "", "heavy metal"),
        ("piano", "A piano plays in C sharp minor at 200 BPM.", "piano plays", "200 BPM"),
        ("dog", "A dog barks in a crowded airport terminal during a thunderstorm.", "dog barks", "airport"),
        ("dog", "A dog is barking at a passing train.", "dog is barking", "train"),
        ("dog", "A dog is growling at a passing train.", "", "train"),
        ("early dog", "A dog barks throughout.", "dog barks", "throughout"),
    ],
)
def test_words_that_nobody_checked_get_no_tick_and_the_rest_keeps_its_own(hear, clip, answer, ticked, unchecked):
    record = hear(clip, answer)
    assert record["verdict"] != "supported"
    assert ticked in worded(record, "supported")
    assert unchecked not in worded(record, "supported")
    assert unchecked in worded(record) + worded(record, "hallucinated")


@pytest.mark.parametrize(
    ("clip", "answer"),
    [
        ("dog", "There is no music."),
        ("piano", "There is a melody played on a piano."),
        ("man", "He is speaking."),
        ("dog", "A dog is barking."),
    ],
)
def test_a_plain_true_sentence_is_supported(hear, clip, answer):
    assert hear(clip, answer)["verdict"] == "supported"


def test_she_is_a_claim_about_the_voice(hear):
    assert hear("man", "She is speaking.")["verdict"] == "hallucinated"


def test_a_hedge_softens_a_verdict_and_earns_no_tick(hear):
    record = hear("dog", "A dog barks, probably with a helicopter, and maybe gunshots and a siren.")
    assert (record["verdict"], worded(record, "supported")) == ("cannot_tell", "A dog barks")


@pytest.mark.parametrize(
    "answer",
    [
        "A dog barks 12 seconds into the clip.",
        "A dog barks in the second half.",
        "A dog barks. This happens at 0:12.",
        "- Dog barking\n  - 0:11-0:15",
        "| Time | Sound |\n|-|-|\n| 0:11-0:15 | Wind and a dog barking |",
    ],
)
def test_a_wrong_time_is_caught_wherever_it_is_written(hear, answer):
    assert "barks" in worded(hear("early dog", answer), "hallucinated").replace("barking", "barks")


@pytest.mark.parametrize(
    ("clip", "question", "answer"),
    [
        ("man", "Is the man speaking French?", "No."),
        ("man", "Is more than one person speaking?", "No."),
        ("dog", "", "A dog is barking, and no other animals can be heard."),
        ("piano", "", "A piano plays, with no vocals."),
        ("man", "", "I hear a man talking about his dog and his car."),
        ("man", "", "I hear a man explaining a language model."),
        ("piano", "", "I hear 70s-80s rock music."),
        ("dog", "", "The overall effect is a cacophony of sounds."),
    ],
)
def test_true_words_are_neither_condemned_nor_edited(hear, clip, question, answer):
    record = hear(clip, answer, question)
    assert (worded(record, "hallucinated"), record["corrected"]) == ("", answer)


def test_a_time_that_is_not_read_withholds_the_tick(hear):
    assert hear("early dog", "The clip opens with a dog barking and ends with a dog barking.")["verdict"] != "supported"


def test_a_no_is_refuted_if_the_whole_question_is_borne_out(hear):
    assert hear("man", "No.", "Is someone speaking?")["corrected"] == "Yes."


def test_what_is_said_is_checked_against_the_transcript_and_is_no_claim_of_sound(hear):
    both = ("yamnet", "whisper")
    transcript = "Our dog barked all night because the thunder was so loud."
    assert hear("talk", transcript, "Transcribe the speech.", both)["verdict"] == "supported"
    reported = hear("talk", "A woman explains that her dog barked all night.", listeners=both)
    assert ("dog barked all night" in worded(reported, "supported"), reported["edits"]) == (True, [])


def test_an_hour_is_no_timestamp(hear):
    assert not any(one["claim"].get("during") for one in findings(hear("dog", "A clock chimes 12:00.")["sentences"]))


def test_a_refusal_is_neither_a_yes_nor_a_no(hear):
    record = hear("dog", "No audio was attached, so I can't tell you.", "Is a dog barking?")
    assert (record["declined"], record["verdict"], record["edits"]) == (True, "no_claim", [])


def test_a_caption_with_no_verb_of_sound_is_a_claim(hear):
    record = hear("dog", "Children are playing in a playground.")
    assert record["verdict"] in ("hallucinated", "cannot_tell")
    assert findings(record["sentences"])[0]["claim"]["wording"].startswith("Children")


def test_the_mark_of_a_wrong_choice_falls_on_its_box(hear):
    record = hear("dog", r"I hear a dog barking. \boxed{\text{B}}", "Which is heard? (a) a dog (b) a siren wailing")
    assert (worded(record, "hallucinated"), worded(record, "supported")) == ("B", "a dog barking")


def test_a_broken_answer_is_not_checked(hear):
    (sentence,) = hear("dog", "!" * 40)["sentences"]
    assert (sentence["verdict"], sentence["unchecked"]) == ("cannot_tell", True)


@pytest.mark.parametrize(
    ("clip", "answer", "allowed"),
    [
        ("dog", "A dog barks and a siren wails.", ["A dog barks."]),
        ("man", "A man speaks and plays a trumpet.", ["A man speaks."]),
        ("man", "There are two speakers, a man and a woman.", []),
        ("early dog", "0:00-0:05 | Dog barking and piano music", ["0:00-0:05 | Dog barking"]),
        ("early dog", "0:00-0:05\nDog barking\n0:06-0:10\nA siren wails", ["0:00-0:05\nDog barking"]),
    ],
)
def test_a_correction_is_whole_english_or_the_answer_as_it_was(hear, clip, answer, allowed):
    assert hear(clip, answer)["corrected"] in [answer, *allowed]


def test_paraphrases_get_like_chances(hear):
    answers = ("I hear a train wheel squealing.", "The wheels are screeching.")
    first, second = (findings(hear("train", answer)["sentences"])[0]["chance"] for answer in answers)
    assert first == pytest.approx(second, abs=0.25)


def test_a_verdict_agrees_with_its_chance_and_its_reason(hear):
    record = hear("dog", "I hear a dog barking, a cat, rain, wind, a siren, footsteps and an engine. No music plays.")
    low, high = record["panel"]["fit"]["cuts"]
    for finding in findings(record["sentences"]):
        assert "%" not in finding["reason"]
        if finding["verdict"] == "cannot_tell" and finding["chance"] is not None:
            assert low <= chance_true(finding) <= high


def test_several_answers_about_one_file_encode_it_once(hear, monkeypatch):
    hear("piano", "A piano plays.")
    monkeypatch.setattr(registry.get(LISTENER, "yamnet").network, "chances", None)
    assert hear("piano", "A dog barks.")["verdict"] == "hallucinated"
