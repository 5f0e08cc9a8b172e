"""Siblings, voices, times and order, with a listener that hears what it is told to, and the real tagger."""

import numpy as np
import pytest

from core import SoundSettings, check_sound
from core.claims import findings
from tests.support.files import RATE, tone
from tests.support.scripted_sound import Timeline, ToneListener

pytestmark = pytest.mark.slow

THROUGHOUT = [(0, 10, 0.8)]
RAIN_THEN_DOG = {"rain": [(0, 4, 0.8)], "dog": [(6, 10, 0.8)], "bark": [(6, 10, 0.8)]}


@pytest.fixture
def hear(models):
    def check(answer, heard, samples=None, listeners=("yamnet",)):
        models["yamnet"] = Timeline(**heard)
        sound = tone("rain falling", 10) if samples is None else samples
        return check_sound(sound, answer, SoundSettings(listeners=listeners), rate=RATE)

    return check


def last(record):
    return findings(record["sentences"])[-1]


def voice(pitch, seconds=10):
    """Syllables of a harmonic tone, with pauses."""
    times = np.arange(seconds * RATE) / RATE
    harmonics = sum(np.sin(2 * np.pi * pitch * number * times) / number for number in range(1, 8))
    return (0.1 * harmonics * (times % 0.6 < 0.25)).astype(np.float32)


def test_the_wrong_instrument_is_caught_and_what_is_heard_is_named(hear):
    heard = {"bowed_string": THROUGHOUT, "cello": THROUGHOUT, "violin": [(0, 10, 0.005)]}
    violin = last(hear("I hear a violin playing.", heard))
    assert (violin["verdict"], violin["type"], violin["instead"]) == ("hallucinated", "C", "cello")
    assert "hear “bowed string”, but more like “cello”" in violin["reason"]
    assert hear("I hear a cello playing.", heard)["verdict"] == "supported"


def test_the_right_source_with_the_wrong_action_is_of_type_b(hear):
    growl = last(hear("I hear a dog growling.", {"dog": THROUGHOUT, "bark": THROUGHOUT}))
    assert (growl["verdict"], growl["type"], growl["instead"]) == ("hallucinated", "B", "bark")


def test_a_close_contest_says_which_part_stands(hear):
    heard = {"bowed_string": THROUGHOUT, "cello": THROUGHOUT, "violin": [(0, 10, 0.08)]}
    violin = last(hear("I hear a violin playing.", heard))
    assert violin["verdict"] == "cannot_tell"
    assert "hear “bowed string”, but it may be “cello”" in violin["reason"]


def test_two_siblings_can_both_be_there(hear):
    heard = {"violin": [(0, 3, 0.4)], "cello": [(3, 10, 0.9)]}
    assert hear("I hear a violin playing and a cello playing.", heard)["verdict"] == "supported"


def test_a_lone_listener_of_windows_gives_no_tick_where_a_sibling_is_far_ahead(models):
    models["ms-clap"] = listener = ToneListener()
    scores = {"cello playing": 0.7, "violin playing": 0.35}
    listener.score = lambda _, texts: np.array([scores.get(text.partition("sound of ")[2], 0) for text in texts])
    sound = tone("rain falling", 3)
    violin = last(check_sound(sound, "I hear a violin playing.", SoundSettings(listeners=["ms-clap"]), rate=RATE))
    assert (violin["verdict"], "a cello playing" in violin["reason"]) == ("cannot_tell", True)


def test_a_low_score_says_less_under_speech(hear):
    faint = {"rain": [(0, 10, 0.003)]}
    alone, covered = (last(hear("I hear rain falling.", faint | more)) for more in ({}, {"speech": THROUGHOUT}))
    assert covered["chance"] > alone["chance"]
    assert "may be covering it" in covered["reason"]


@pytest.mark.parametrize(
    ("pitch", "answer", "verdict"),
    [
        (110, "A man is speaking.", "supported"),
        (110, "A woman is speaking.", "hallucinated"),
        (110, "A child is speaking.", "hallucinated"),
        (110, "There is no woman speaking.", "supported"),
        (220, "A woman is speaking.", "supported"),
        (220, "A man is speaking.", "hallucinated"),
        (220, "A child is speaking.", "cannot_tell"),
        (300, "A child is speaking.", "supported"),
        (168, "A man is speaking.", "cannot_tell"),
        (168, "A woman is speaking.", "cannot_tell"),
        (168, "Someone is speaking.", "supported"),
    ],
)
def test_pitch_is_a_witness_for_the_voice_and_abstains_between_the_ranges(hear, pitch, answer, verdict):
    assert hear(answer, {"speech": THROUGHOUT}, voice(pitch))["verdict"] == verdict


def test_a_claim_of_two_voices_is_not_condemned_while_one_of_them_is_heard(hear):
    assert hear("A man and a woman talk.", {"speech": THROUGHOUT}, voice(110))["verdict"] == "cannot_tell"


def test_pitch_rules_out_no_voice_under_other_sound(hear):
    woman = last(hear("A woman is speaking.", {"speech": THROUGHOUT, "rain": THROUGHOUT}, voice(110)))
    assert (woman["verdict"], "covers the voice" in woman["reason"]) == ("cannot_tell", True)


def test_an_unlike_sibling_that_is_also_claimed_is_no_rival(hear):
    heard = {"cello": THROUGHOUT, "violin": [(0, 10, 0.03)]}
    alone, beside = (last(hear(f"I hear {more}a violin playing.", heard)) for more in ("", "a cello playing and "))
    assert beside["chance"] > alone["chance"]


def test_speech_with_no_clear_pitch_is_nobodys(hear):
    noise = np.random.default_rng(0).normal(0, 0.1, 10 * RATE)
    man = last(hear("A man is speaking.", {"speech": THROUGHOUT}, noise))
    assert (man["verdict"], man["reason"].startswith("Speech is heard")) == ("cannot_tell", True)


def test_two_voices_are_both_heard_in_their_order(hear):
    both = np.concatenate([voice(110, 5), voice(220, 5)])
    answers = ("A man speaks followed by a woman speaking.", "A woman speaks followed by a man speaking.")
    assert [hear(answer, {"speech": THROUGHOUT}, both)["verdict"] for answer in answers] == [
        "supported",
        "hallucinated",
    ]


@pytest.mark.parametrize(
    ("answer", "verdict", "reason"),
    [
        ("From 0:06 to 0:10 a dog is barking.", "supported", "heard at that time"),
        ("From 0:00 to 0:04 a dog is barking.", "hallucinated", "heard from 0:06 to 0:10, and not at that time"),
        ("A dog is barking at the end.", "supported", "heard at that time"),
        ("A dog is barking at the start.", "hallucinated", "not at that time"),
        ("From 01:10 to 01:25 a dog is barking.", "hallucinated", "The clip ends at 0:10"),
        ("I hear rain falling followed by a dog barking.", "supported", "It is heard"),
        ("I hear a dog barking followed by rain falling.", "hallucinated", "before the sound"),
        ("I hear a violin playing followed by rain falling.", "supported", "its order was not checked"),
    ],
)
def test_a_time_and_an_order_are_checked(hear, answer, verdict, reason):
    finding = last(hear(answer, RAIN_THEN_DOG))
    assert finding["verdict"] == verdict
    assert reason in finding["reason"]


@pytest.mark.parametrize("answer", ["Rain is falling at the start.", "I hear rain falling followed by a dog barking."])
def test_a_listener_of_windows_does_not_tick_a_time_or_an_order(hear, listener, answer):
    both = tone("rain falling", 5) + tone("dog barking", 5)
    assert hear(answer, {}, both, listeners=["ms-clap"])["verdict"] == "cannot_tell"


def test_what_is_clearly_there_is_listed_once_with_whether_it_is_named(hear):
    assert hear("I hear a dog barking.", RAIN_THEN_DOG)["present"] == {"rain": False, "bark": True}


def test_whisper_is_asked_only_about_what_is_left_open(hear, models):
    models["whisper"] = whisper = ToneListener("whisper")
    listeners = ["yamnet", "whisper"]
    heard = {"cello": THROUGHOUT, "rain": [(0, 10, 0.005)]}
    settled = hear("I hear a cello playing and a dog barking.", heard, listeners=listeners)
    assert (whisper.scored, list(settled["listeners"])) == ([], ["yamnet"])

    answer = "I hear a cello playing and rain falling."
    record = hear(answer, heard, listeners=listeners)
    assert record["listeners"]["whisper"]["evidence"]["asked"] == ["rain falling"]
    (cello, rain), (cello_before, rain_before) = (findings(one["sentences"]) for one in (record, hear(answer, heard)))
    assert cello["chance"] == cello_before["chance"]
    assert rain["chance"] > rain_before["chance"]
