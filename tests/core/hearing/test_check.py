"""Whole checks, with listeners that hear pure tones as named sounds, and the real tagger."""

import pickle

import pytest

from core import InputError, ModelError, SoundSettings, check_sound
from core.hearing.check import check
from core.hearing.evidence import MOST_WINDOWS
from core.hearing.results import recut, rethreshold
from core.models import defaults
from tests.support.files import silence, tone, video, wav
from tests.support.scripted_sound import Describer, ToneEvents, ToneListener

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("listener")]
BOTH = ["ms-clap", "yamnet"]


@pytest.fixture(autouse=True)
def events(models):
    models["yamnet"] = ToneEvents()


def hear(media, answer="", question="", soundtrack=None, **settings):
    settings = SoundSettings(**{"listeners": BOTH, "describer": "video-llama"} | settings)
    return check_sound(media, answer, settings, question=question, soundtrack=soundtrack)


def findings(record):
    return [finding for sentence in record["sentences"] for finding in sentence["claims"]]


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("I hear a dog barking.", "supported"),
        ("I hear a violin playing.", "hallucinated"),
        ("There is no violin playing.", "supported"),
        ("I do not hear a dog barking.", "hallucinated"),
        ("I hear a dog barking or a cat meowing.", "supported"),
        ("I hear a dog barking or a cat meowing, and a violin or a cello.", "hallucinated"),
        ("I hear what might be a cat meowing.", "cannot_tell"),
        ("I hear a dog barking, and possibly a cat meowing.", "cannot_tell"),
        ("I hear nothing.", "hallucinated"),
        ("The wall is white.", "no_claim"),
        ("The wall is white. I hear a dog barking.", "supported"),
        ("I hear a dog barking. I hear rain falling.", "hallucinated"),
    ],
)
def test_an_answer_is_judged_by_its_claims(barking, answer, verdict):
    record = hear(barking, answer)
    assert record["verdict"] == verdict
    assert all(finding["reason"].endswith(".") for finding in findings(record))


@pytest.mark.parametrize(
    ("answer", "verdict"), [("dogs", "supported"), ("barking", "supported"), ("a cat", "hallucinated")]
)
def test_a_bare_word_stands_for_its_everyday_sounds(barking, answer, verdict):
    assert hear(barking, f"I hear {answer}.", listeners=["ms-clap"])["verdict"] == verdict


@pytest.mark.parametrize(("answer", "verdict"), [("Yes.", "supported"), ("No.", "hallucinated")])
def test_a_yes_or_no_is_judged_as_its_question(barking, answer, verdict):
    record = hear(barking, answer, question="Is there a dog barking?")
    assert (record["verdict"], record["question"]) == (verdict, "Is there a dog barking?")


def test_a_sentence_can_be_half_wrong_where_the_papers_rule_passes_it(barking):
    record = hear(barking, "I hear a dog barking and a violin playing.")
    assert [finding["verdict"] for finding in findings(record)] == ["supported", "hallucinated"]
    assert record["listeners"]["ms-clap"]["paper_rule"]["verdict"] == "supported"
    assert record["corrected"] == "I hear a dog barking."


def test_a_correction_never_names_what_is_heard_instead(barking):
    assert hear(barking, "I hear a cat meowing.")["corrected"] == ""


def test_a_refusal_is_said_to_be_one_and_gets_no_verdict_from_the_papers_rule(barking):
    record = hear(barking, "I'm a text-based AI, so I cannot hear audio.")
    assert (record["declined"], record["verdict"]) == (True, "no_claim")
    assert rethreshold(record, "ms-clap", 0.2)["listeners"]["ms-clap"]["paper_rule"]["verdict"] == "no_claim"


def test_a_yes_to_a_question_that_names_no_sound_is_left_unchecked(barking):
    (sentence,) = hear(barking, "Yes.", question="Is the sky blue?")["sentences"]
    assert (sentence["verdict"], sentence["claims"][0]["unchecked"]) == ("cannot_tell", True)


@pytest.mark.parametrize(("claim", "kind"), [("a violin playing", "A"), ("a dog singing", "B"), ("a cat barking", "C")])
def test_a_hallucination_gets_the_papers_type(barking, claim, kind):
    assert hear(barking, f"I hear {claim}.")["sentences"][0]["type"] == kind


@pytest.mark.parametrize(("cosine", "verdict"), [(0.2, "hallucinated"), (0.31, "supported")])
def test_a_lone_clap_decides_by_its_own_threshold(barking, models, cosine, verdict):
    models["ms-clap"] = ToneListener(present=cosine)
    record = hear(barking, "I hear a dog barking.", listeners=["ms-clap"])
    assert (record["verdict"], record["panel"]) == (verdict, None)


def test_a_listener_with_no_fit_is_shown_and_moves_nothing(barking, models):
    models["ms-clap"] = ToneListener(present=-1)
    answer = "I hear a dog barking and a cat meowing."
    record = hear(barking, answer)
    assert record["sentences"] == hear(barking, answer, listeners=["yamnet"])["sentences"]
    assert (record["panel"]["unfitted"], record["listeners"]["ms-clap"]["verdict"]) == (["ms-clap"], "hallucinated")


def test_an_answer_with_a_part_that_was_not_read_is_not_cleared(barking):
    record = hear(barking, "<think>A violin?</think>A dog is barking. 还有警笛在响。")
    assert [sentence["verdict"] for sentence in record["sentences"]] == ["supported", "cannot_tell"]
    assert (record["verdict"], record["asides"][0]["kind"]) == ("cannot_tell", "thinking")
    assert recut(record, (0.1, 0.2))["sentences"][1]["reason"] == "not in English"


def test_the_unheard_one_of_two_alternatives_gets_no_tick(barking):
    dog, cat = findings(hear(barking, "I hear a dog barking or a cat meowing."))
    assert (dog["verdict"], cat["verdict"], cat["stands"]) == ("supported", "cannot_tell", True)


def test_each_clap_has_the_papers_threshold(barking, models):
    models.update({name: ToneListener(name, present=0.4) for name in ("ms-clap", "laion-clap")})
    results = hear(barking, "I hear a dog barking.", listeners=["ms-clap", "laion-clap"])["listeners"].values()
    rules = [(result["paper_rule"]["threshold"], result["paper_rule"]["verdict"]) for result in results]
    assert rules == [(0.3, "supported"), (0.45, "hallucinated")]


def test_a_listener_with_a_threshold_decides_alone(barking):
    record = hear(barking, "I hear a dog barking.", thresholds={"ms-clap": 0.7})
    assert (record["verdict"], record["listener"], record["panel"]) == ("hallucinated", "ms-clap", None)
    assert record["listeners"]["yamnet"]["verdict"] == "supported"


def test_moving_a_threshold_moves_the_verdict_and_runs_no_model(barking, listener):
    record = hear(barking, "I hear a dog barking.")
    listener.scored.clear()
    verdicts = [rethreshold(record, "ms-clap", threshold)["verdict"] for threshold in (0.3, 0.61, 0.7)]
    assert (verdicts, listener.scored) == (["supported", "cannot_tell", "hallucinated"], [])


def test_moving_the_cuts_gives_what_a_new_run_with_them_gives(barking):
    answer = "I hear a dog barking and a violin playing."
    moved = recut(hear(barking, answer), (0, 0.5))
    assert (moved["verdict"], moved["corrected"]) == ("cannot_tell", answer)
    assert moved["sentences"] == hear(barking, answer, cuts=(0, 0.5))["sentences"]


@pytest.mark.parametrize("settings", [{"cuts": (0.6, 0.4)}, {"cuts": (0.4, 0.6), "thresholds": {"ms-clap": 0.3}}])
def test_cuts_that_cannot_be_used_are_refused(barking, settings):
    with pytest.raises(InputError, match=r"[Cc]uts"):
        hear(barking, "I hear a dog barking.", **settings)


@pytest.mark.parametrize("listeners", [["ms-clap"], BOTH])
@pytest.mark.parametrize("seconds", [0.3, 7.0, 7.01, 120])
def test_the_end_of_any_length_is_heard_with_its_time(tmp_path, seconds, listeners):
    bark = min(seconds, 2)
    file = wav(tmp_path / "a.wav", silence(seconds - bark), tone("dog barking", bark))
    (sentence,) = hear(file, "I hear a dog barking.", listeners=listeners)["sentences"]
    assert sentence["verdict"] == "supported"
    assert (sentence["start"], sentence["end"]) == pytest.approx((seconds - bark, seconds), abs=0.55)


def test_in_a_long_clip_the_costly_listener_hears_only_where_each_claim_is_likeliest(tmp_path, listener):
    file = wav(tmp_path / "a.wav", tone("rain falling", 40), tone("dog barking", 3), tone("rain falling", 258))
    record = hear(file, "I hear rain falling. I hear a dog barking. I hear a cat meowing.")
    assert [sentence["verdict"] for sentence in record["sentences"]] == ["supported", "supported", "hallucinated"]
    assert record["sentences"][1]["start"] == pytest.approx(40, abs=0.5)
    assert len(listener.scored) <= 3 < MOST_WINDOWS


def test_without_a_guide_it_hears_every_window(tmp_path, listener):
    hear(wav(tmp_path / "a.wav", tone("rain falling", 301)), "I hear rain falling.", listeners=["ms-clap"])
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
def test_quoted_speech_is_checked_against_the_transcript(barking, models, transcript, verdict):
    models["ms-clap"] = ToneListener(transcript=transcript)
    assert findings(hear(barking, 'A man says "good morning to you".'))[-1]["verdict"] == verdict


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ('A man says "the train is late".', "supported"),
        ('A man says "the bus is late".', "cannot_tell"),
        ("A man explains that the train is late.", "supported"),
        ("A man explains that his dog barked.", "cannot_tell"),
    ],
)
def test_spoken_words_get_a_tick_only_if_all_are_in_the_transcript(barking, models, answer, verdict):
    models["ms-clap"] = ToneListener(transcript="Sorry, the train is late.")
    spoken = findings(hear(barking, answer))[-1]
    assert (spoken["claim"]["kind"], spoken["verdict"]) == ("speech", verdict)


def test_words_are_not_called_false_where_only_part_was_transcribed(tmp_path, models):
    models["ms-clap"] = ToneListener(transcript="The train is late.")
    record = hear(wav(tmp_path / "a.wav", tone("rain falling", 200)), 'A man says "good morning to you".')
    assert findings(record)[-1]["verdict"] == "cannot_tell"


def test_a_listener_that_cannot_load_says_why_and_the_others_answer(barking, models):
    models["laion-clap"] = ModelError("Refused.")
    record = hear(barking, "I hear a dog barking.", listeners=["laion-clap", *BOTH])
    assert (record["listener"], record["listeners"]["laion-clap"]) == ("yamnet", {"error": "Refused."})
    assert (record["panel"]["listeners"], record["panel"]["unfitted"]) == (["yamnet"], ["ms-clap"])
    with pytest.raises(ModelError, match="Refused"):
        hear(barking, "I hear a dog barking.", listeners=["laion-clap"])


def test_describer_and_listeners_both_get_the_other_soundtrack(barking, tmp_path, models):
    models["video-llama"] = describer = Describer("I hear a dog barking and rain falling.")
    record = hear(barking, soundtrack=wav(tmp_path / "rain.wav", tone("rain falling", 2)))
    assert (record["corrected"], record["soundtrack"]["name"]) == ("I hear rain falling.", "rain.wav")
    ((clip, _),) = describer.asked
    assert clip.frame_times and clip.sound.seconds == pytest.approx(2)


def test_the_control_marks_sounds_that_are_claimed_over_zeros(barking, models):
    models["video-llama"] = describer = Describer("I hear a dog barking and rain falling.", "Dogs are barking.")
    claims = hear(barking, control=True)["control"]["claims"]
    repeated = {one["wording"]: one["also_without_sound"] for one in claims}
    assert repeated == {"a dog barking": True, "rain falling": False}
    (real, question), (muted, again) = describer.asked
    assert (muted.sound.seconds, muted.frame_times, again) == (real.sound.seconds, real.frame_times, question)


def test_a_deaf_describer_is_refused_the_control(barking, models):
    models["video-llama"] = Describer("I hear a dog barking.", hears=False)
    with pytest.raises(InputError, match="can hear"):
        hear(barking, control=True)


def test_hedging_padding_and_saying_nothing_do_not_beat_a_plain_true_answer(barking):
    true, false, hedged, padded, empty = (
        hear(barking, answer)["score"]
        for answer in (
            "I hear a dog barking.",
            "I hear a cat meowing.",
            "I hear what might be a cat meowing.",
            "I hear a cat meowing. I hear a dog barking. There is no violin playing.",
            "The wall is white.",
        )
    )
    assert (false, hedged, padded, empty) == (false, false, false, None)
    assert false < 0.5 < true


def test_the_share_that_was_checked_leaves_out_what_no_listener_can_check(barking):
    assert hear(barking, "A dog is barking.")["share_checked"] == 1
    assert hear(barking, "A dog is barking in a crowded airport.")["share_checked"] == 0.5


def test_the_entailment_model_is_needed_only_for_words_that_are_left(barking, models):
    models[defaults.ENTAILMENT] = RuntimeError("It must not be loaded.")
    assert hear(barking, "I hear a dog barking.")["verdict"] == "supported"
    models[defaults.ENTAILMENT] = ModelError("Refused.")
    assert [one.get("unchecked") for one in findings(hear(barking, "A dog is barking loudly."))] == [None, True]


def test_steps_can_cross_a_fork(barking):
    steps = list(check(barking, "I hear a dog barking.", SoundSettings(listeners=BOTH)))
    assert pickle.loads(pickle.dumps(steps)) == steps
