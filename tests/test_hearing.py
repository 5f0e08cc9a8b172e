"""Verdicts, with a listener that hears pure tones as named sounds."""

import pickle

import pytest

from core import InputError, ModelError, SoundSettings, check_sound
from core.hearing.check import check
from core.hearing.steps import rejudge
from tests.support.files import silence, tone, video, wav
from tests.support.scripted import Describer, ToneListener

pytestmark = pytest.mark.usefixtures("listener")


def hear(media, answer="", **settings):
    return check_sound(
        media, answer, SoundSettings(**{"listeners": ["ms-clap"], "describer": "video-llama"} | settings)
    )


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("I hear a dog barking.", "supported"),
        ("I hear a violin playing.", "hallucinated"),
        ("I hear dogs.", "supported"),
        ("I hear barking.", "supported"),
        ("I hear a cat.", "hallucinated"),
        ("There is no violin playing.", "supported"),
        ("I do not hear a dog barking.", "hallucinated"),
        ("I hear a dog barking or a cat meowing.", "supported"),
        ("I hear nothing.", "hallucinated"),
        ("The wall is white.", "no_claim"),
        ("The wall is white. I hear a dog barking.", "supported"),
        ("I hear a dog barking. I hear rain falling.", "hallucinated"),
    ],
)
def test_an_answer_is_judged_by_its_claims(barking, answer, verdict):
    assert hear(barking, answer)["verdict"] == verdict


def test_a_sentence_can_be_half_wrong_where_the_papers_rule_passes_it(barking):
    record = hear(barking, "I hear a dog barking and a violin playing.")
    assert [claim["verdict"] for claim in record["sentences"][0]["claims"]] == ["supported", "hallucinated"]
    assert record["listeners"]["ms-clap"]["paper_rule"]["verdict"] == "supported"
    assert record["corrected"] == "I hear a dog barking."


def test_a_correction_names_what_is_clearly_heard_and_keeps_the_rest(barking):
    record = hear(barking, "The wall is white.  I hear a cat meowing.")
    assert record["corrected"] == "The wall is white.  I hear a dog barking."
    assert hear(barking, "I hear a cat meowing. I also hear a dog barking.")["corrected"] == "I hear a dog barking."


@pytest.mark.parametrize(("claim", "kind"), [("a violin playing", "A"), ("a dog singing", "B"), ("a cat barking", "C")])
def test_a_hallucination_gets_the_papers_type(barking, claim, kind):
    assert hear(barking, f"I hear {claim}.")["sentences"][0]["type"] == kind


def test_a_low_cosine_alone_is_not_clear_evidence(barking, models):
    models["ms-clap"] = ToneListener(present=0.2)
    record = hear(barking, "I hear a dog barking.")
    assert (record["verdict"], record["corrected"]) == ("cannot_tell", "I hear a dog barking.")
    assert record["listeners"]["ms-clap"]["paper_rule"]["verdict"] == "hallucinated"


def test_each_clap_has_the_papers_threshold(barking, models):
    models.update({name: ToneListener(name, present=0.4) for name in ("ms-clap", "laion-clap")})
    results = hear(barking, "I hear a dog barking.", listeners=["ms-clap", "laion-clap"])["listeners"].values()
    rules = [(result["paper_rule"]["threshold"], result["paper_rule"]["verdict"]) for result in results]
    assert rules == [(0.3, "supported"), (0.45, "hallucinated")]


def test_moving_the_threshold_runs_no_model(barking, listener):
    record = hear(barking, "I hear a dog barking.")
    listener.scored.clear()
    moved = rejudge(record, "ms-clap", 0.7)
    assert (moved["verdict"], moved["sentences"][0]["threshold"], listener.scored) == ("cannot_tell", 0.7, [])
    assert rejudge(moved, "ms-clap", 0.3)["sentences"] == record["sentences"]


@pytest.mark.parametrize("seconds", [0.3, 7.0, 7.01, 120])
def test_the_end_of_any_length_is_heard_with_its_time(tmp_path, seconds):
    bark = min(seconds, 2)
    file = wav(tmp_path / "a.wav", silence(seconds - bark), tone("dog barking", bark))
    (sentence,) = hear(file, "I hear a dog barking.")["sentences"]
    assert sentence["verdict"] == "supported"
    assert (sentence["start"], sentence["end"]) == pytest.approx((seconds - bark, seconds), abs=0.05)


def test_work_grows_with_length_in_windows_of_one_size(tmp_path, listener):
    hear(wav(tmp_path / "a.wav", tone("rain falling", 301)), "I hear rain falling. I hear a dog barking.")
    assert listener.scored == [7 * listener.rate] * 85


@pytest.mark.parametrize(("sound", "state"), [(None, "none"), (silence(2), "silent")])
def test_no_sound_is_a_result(tmp_path, sound, state):
    record = hear(video(tmp_path / "a.mp4", sound), "I hear a dog barking. I hear nothing.")
    assert [sentence["verdict"] for sentence in record["sentences"]] == ["hallucinated", "supported"]
    assert record["input"]["sound"] == state


@pytest.mark.parametrize(
    ("transcript", "verdict"),
    [("Well, good morning to you all!", "supported"), ("The train is late.", "hallucinated"), (None, "cannot_tell")],
)
def test_quoted_speech_is_checked_against_the_transcript(barking, listener, transcript, verdict):
    listener.transcript = transcript
    quote = hear(barking, 'A man says "good morning to you".')["sentences"][0]["claims"][-1]
    assert quote["verdict"] == verdict
    assert ("CLAP cannot check wording" in quote["reason"]) == (transcript is None)


def test_a_listener_that_cannot_load_says_why_and_the_next_one_answers(barking, models):
    models["laion-clap"] = ModelError("Refused.")
    record = hear(barking, "I hear a dog barking.", listeners=["laion-clap", "ms-clap"])
    assert (record["listener"], record["listeners"]["laion-clap"]) == ("ms-clap", {"error": "Refused."})
    with pytest.raises(ModelError, match="Refused"):
        hear(barking, "I hear a dog barking.", listeners=["laion-clap"])


def test_the_control_marks_sounds_that_are_claimed_over_zeros(barking, models):
    models["video-llama"] = describer = Describer("I hear a dog barking and rain falling.", "Dogs are barking.")
    claims = hear(barking, control=True)["control"]["claims"]
    assert {one["wording"]: one["also_without_sound"] for one in claims} == {
        "a dog barking": True,
        "rain falling": False,
    }
    (real, question), (muted, again) = describer.asked
    assert (muted.sound.channels.shape, muted.frame_times, again) == (
        real.sound.channels.shape,
        real.frame_times,
        question,
    )


def test_a_deaf_describer_is_refused_the_control_and_a_sound_file(barking, tmp_path):
    with pytest.raises(InputError, match="can hear"):
        hear(barking, describer="hf:deaf", control=True)
    with pytest.raises(InputError, match="cannot hear"):
        hear(wav(tmp_path / "a.wav", tone("dog barking", 1)), describer="hf:deaf")


def test_steps_can_cross_a_fork(barking):
    steps = list(check(barking, "I hear a dog barking.", SoundSettings(listeners=["ms-clap"])))
    assert pickle.loads(pickle.dumps(steps)) == steps
