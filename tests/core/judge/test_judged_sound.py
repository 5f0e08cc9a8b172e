"""A check of sound with a judge."""

import base64
import io

import pytest
import soundfile

from core import Endpoint, ImageSettings, InputError, ModelError, SoundSettings, check_image, check_sound
from core.claims import findings
from core.hearing import judged
from core.hearing.check import check
from core.hearing.record import fold
from core.models import connection, defaults, served
from core.models.deaf import DeafDescriber
from core.steps import unfolding
from tests.support.files import tone, video, wav
from tests.support.loopback import Refuses, Says, parts_of, text_of
from tests.support.scripted import Subject
from tests.support.scripted_judge import claim, knowing, reply
from tests.support.scripted_sound import ToneEvents

ANSWER = "A dog barking. A violin playing."
CLAIMS = [claim("A dog barking"), claim("A violin", "hallucinated")]
SERVED = SoundSettings(judge="openai:judge")


@pytest.fixture(autouse=True)
def clap(models, listener):
    models[defaults.LISTENERS[0]] = listener


def verdicts(record):
    return [one["verdict"] for one in findings(record["sentences"])]


def sounds_in(request):
    return [part["input_audio"]["data"] for part in request["messages"][-1]["content"][:-1]]


def seconds_in(request):
    return [round(soundfile.info(io.BytesIO(base64.b64decode(data))).duration) for data in sounds_in(request)]


def test_the_judge_decides_and_the_papers_verdict_stays_in_view(barking, models):
    for spec in (defaults.ENCODER, "yamnet", "whisper"):
        models[spec] = AssertionError(f"{spec} was loaded")
    paths = []
    against_clap = reply(claim("A dog", "hallucinated"), claim("A violin"))
    record = check_sound(barking, ANSWER, SoundSettings(judge=lambda path, _: paths.append(path) or against_clap))
    assert paths == [str(barking)]
    assert (verdicts(record), record["corrected"]) == (["hallucinated", "supported"], "A violin playing.")
    [result] = record["listeners"].values()
    assert [one["verdict"] for one in result["paper_rule"]["sentences"]] == ["supported", "hallucinated"]


def test_any_language_is_judged_even_without_clap(barking, models):
    models[defaults.LISTENERS[0]] = ModelError("The download was refused.")
    judge = knowing(claim("Ein Hund bellt"), claim("Spanisch", "hallucinated", instead="Deutsch"))
    record = check_sound(barking, "Ein Hund bellt. Ein Mann spricht Spanisch.", SoundSettings(judge=judge))
    assert (record["stop"], record["corrected"]) == ("finished", "Ein Hund bellt. Ein Mann spricht Deutsch.")
    assert list(record["listeners"].values()) == [{"error": "The download was refused."}]


@pytest.mark.slow
def test_a_listener_that_is_named_adds_times_and_dissent_and_moves_nothing(barking, models):
    models["yamnet"] = ToneEvents()
    judge = knowing(claim("A dog barking"), claim("A violin playing"))
    record = check_sound(barking, ANSWER, SoundSettings(judge=judge, listeners=["yamnet"]))
    dog, violin = findings(record["sentences"])
    assert dog["start"] < dog["end"] and "YAMNet disputes" in violin["reason"]
    assert (record["verdict"], record["corrected"], len(record["listeners"])) == ("supported", ANSWER, 2)


def test_an_endpoint_gets_all_of_the_sound_in_short_pieces_and_no_frames(tmp_path, endpoint):
    endpoint.queue.append(reply(*CLAIMS))
    record = check_sound(video(tmp_path / "long.mp4", tone("dog barking", 66)), ANSWER, SERVED)
    [sent] = endpoint.requests
    assert (parts_of(sent), seconds_in(sent)) == ([*["input_audio"] * 3, "text"], [22, 22, 22])
    assert (verdicts(record), record["notes"]) == (["supported", "hallucinated"], [])


def test_sound_past_what_the_judge_takes_is_said_to_be_unheard(tmp_path, endpoint, monkeypatch):
    monkeypatch.setattr(judged, "SERVED_SECONDS", 2)
    endpoint.queue.append(reply(*CLAIMS, claim("Nobody speaks")))
    answer = f"{ANSWER} Nobody speaks."
    record = check_sound(wav(tmp_path / "long.wav", tone("dog barking", 5)), answer, SERVED)
    assert seconds_in(endpoint.requests[0]) == [2] and "first 2 seconds" in text_of(endpoint.requests[0])
    assert (verdicts(record), record["corrected"]) == (["supported", "cannot_tell", "cannot_tell"], answer)
    assert "unheard" in record["notes"][0]


def test_a_missing_sound_track_is_judged_as_silence(tmp_path, endpoint):
    endpoint.queue.append(reply(claim("A dog", "hallucinated")))
    record = check_sound(video(tmp_path / "mute.mp4"), "A dog barks.", SERVED)
    assert (record["verdict"], seconds_in(endpoint.requests[0])) == ("hallucinated", [1])


@pytest.mark.parametrize("said", [reply(*CLAIMS, attached=False), Refuses(400, "This model takes no audio input.")])
def test_a_judge_that_did_not_get_the_sound_is_refused(barking, endpoint, said):
    endpoint.respond = lambda _: said
    with pytest.raises(InputError, match="sound, so it cannot judge this"):
        check_sound(barking, ANSWER, SERVED)


@pytest.mark.parametrize(("name", "takes"), [("claude-opus", None), ("judge", ["frames"])])
def test_a_judge_that_is_known_to_drop_sound_is_sent_nothing(barking, endpoint, name, takes):
    with pytest.raises(InputError, match="takes no sound"):
        check_sound(barking, ANSWER, SoundSettings(judge=Endpoint(name, endpoint.address, takes=takes)))
    assert endpoint.requests == []


def test_only_alibabas_servers_get_sound_as_a_data_url(barking, endpoint, monkeypatch):
    endpoint.respond = lambda _: reply(*CLAIMS)
    check_sound(barking, ANSWER, SERVED)
    monkeypatch.setattr(served, "sound_prefix", lambda _: connection.sound_prefix("dashscope-intl.aliyuncs.com"))
    check_sound(barking, ANSWER, SERVED)
    assert [sounds_in(sent)[0].partition("UklGR")[0] for sent in endpoint.requests] == ["", "data:;base64,"]


def test_a_failure_takes_back_what_had_been_shown(barking, endpoint):
    endpoint.respond = lambda _: Says(reply(*CLAIMS)[:-9], "length")
    shown = []
    with pytest.raises(ModelError, match="asked twice"):
        shown += (verdicts(record) for _, record in unfolding(check(barking, ANSWER, SERVED), fold))
    assert ["supported"] in shown and shown[-1] == []


@pytest.mark.parametrize("option", [{"cuts": [0.2, 0.6]}, {"thresholds": {"ms-clap": 0.3}}, {"head": "mine"}])
def test_options_that_a_judge_would_override_are_refused(barking, option):
    with pytest.raises(InputError, match="A judge decides"):
        check_sound(barking, ANSWER, SoundSettings(judge=knowing(), **option))


def test_a_local_model_that_only_sees_judges_an_image_and_is_refused_for_sound(photo, barking, models):
    models["hf:vision"] = DeafDescriber(Subject(answers={"<answer": reply(claim("A cup"))}))
    assert check_image(photo, "What is it?", "A cup.", ImageSettings(judge="hf:vision"))["verdict"] == "supported"
    with pytest.raises(InputError, match="takes no sound"):
        check_sound(barking, ANSWER, SoundSettings(judge="hf:vision"))
