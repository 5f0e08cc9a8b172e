"""Each way a server can answer or fail ends in a result or a plain message."""

import base64
import io
import json
import math
from threading import Barrier, Event

import pytest
import soundfile

from core import ImageSettings, ModelError, SoundSettings, check_image, check_sound
from core.media.image import read_image
from core.models.endpoint import CONCURRENCY, RETRIES
from core.models.served import ServedModel
from tests.support.loopback import Refuses, Says, text_of

HEARING = SoundSettings(describer="openai:omni", listeners=["ms-clap"])
SERVED = ImageSettings(model="openai:eyes", reviewer="openai:judge")


def ask():
    return ServedModel("some-model").reply([{"role": "user", "content": "Hello"}], 20)


def sounds_in(request):
    parts = (part["input_audio"] for part in request["messages"][0]["content"] if part["type"] == "input_audio")
    return [soundfile.read(io.BytesIO(base64.b64decode(part["data"]))) for part in parts]


def test_the_sound_and_the_frames_arrive(endpoint, barking, listener):
    endpoint.queue = ["I hear a dog barking."]
    record = check_sound(barking, settings=HEARING)
    ((samples, rate),) = sounds_in(endpoint.requests[0])
    assert len(samples) / rate == pytest.approx(3, abs=0.1)
    assert listener.embed_sound(samples).tolist() == [1, 0, 0, 0]
    assert [part["type"] for part in endpoint.requests[0]["messages"][0]["content"]].count("image_url") == 4
    assert (record["verdict"], record["models"]["describer"]["tokens"]) == (
        "supported",
        {"prompt": 10, "completion": 3},
    )


def test_the_control_sends_zeros_of_the_same_length(endpoint, barking, listener):
    check_sound(barking, settings=SoundSettings(describer="openai:omni", listeners=["ms-clap"], control=True))
    (real, _), (zeros, _) = (sounds_in(request)[0] for request in endpoint.requests)
    assert len(zeros) == len(real) and not zeros.any()


def test_a_server_that_refuses_sound_is_not_asked_without_it(endpoint, barking, listener):
    endpoint.queue = [Refuses(400, "audio input is not supported")]
    with pytest.raises(ModelError, match=r"refused the request with sound \(audio input is not supported\)"):
        check_sound(barking, settings=HEARING)
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("status", "message", "requests"),
    [
        (401, "refused the key", 1),
        (404, "no model called some-model", 1),
        (429, "rate limit", RETRIES + 1),
        (500, "failed", RETRIES + 1),
    ],
)
def test_a_refusal_is_a_plain_message_without_the_key(endpoint, status, message, requests):
    endpoint.respond = lambda _: Refuses(status, f"Bad: {endpoint.key}")
    with pytest.raises(ModelError, match=message) as raised:
        ask()
    assert endpoint.key not in str(raised.value) and len(endpoint.requests) == requests


def test_a_passing_fault_is_retried(endpoint):
    endpoint.queue = [Refuses(429), Refuses(503), "Fine."]
    assert ask().text == "Fine."


def test_a_server_that_never_answers_times_out(endpoint, monkeypatch):
    monkeypatch.setenv("SECOND_OPINION_TIMEOUT", "0.1")
    over = Event()
    endpoint.respond = lambda _: over.wait(60) and "Late."
    with pytest.raises(ModelError, match="did not answer in time"):
        ask()
    over.set()


def test_no_endpoint_names_the_variables_to_set():
    with pytest.raises(ModelError, match="OPENAI_BASE_URL"):
        ask()


def test_refused_parameters_are_renamed_or_dropped_and_recorded(endpoint, photo):
    def fussy(request):
        refused = [name for name in ("max_tokens", "temperature", "logprobs") if name in request]
        return Refuses(400, f"Unsupported parameter: '{refused[0]}'") if refused else "No."

    endpoint.respond, model = fussy, ServedModel("fussy")
    (reply,) = model.look(read_image(photo)).weigh(["Is it?"])
    assert (reply.text, reply.lean) == ("No.", None)
    assert model.card["refused_parameters"] == ["logprobs", "max_tokens", "temperature"]
    assert "max_completion_tokens" in endpoint.requests[-1] and "top_logprobs" not in endpoint.requests[-1]


@pytest.mark.parametrize("finish", ["length", None])
def test_a_reply_that_ends_early_is_marked_as_cut_off(endpoint, barking, listener, finish):
    endpoint.queue = [Says("I hear a dog barking and a", finish)]
    assert check_sound(barking, settings=HEARING)["cut_off"] is True


def test_an_empty_answer_is_an_error(endpoint, photo):
    endpoint.queue = [""]
    with pytest.raises(ModelError, match="empty"):
        check_image(photo, "What is this?", settings=SERVED)


def test_confidence_comes_from_logprobs_and_tokens_are_counted(endpoint, photo):
    unsure = Says("No", logprobs={"No": math.log(0.8), "Yes": math.log(0.2)})
    endpoint.queue = ["perception", "Is there a fork?", unsure, "A cup.", "None"]
    record = check_image(photo, "What is there?", "A cup and a fork.", SERVED)
    assert (record["rounds"][0]["checks"][0]["confidence"], record["final"]) == (0.8, "A cup.")
    assert record["models"]["reviewer"]["tokens"] == {"prompt": 40, "completion": 12}


def test_an_echoed_key_never_reaches_the_record(endpoint, photo):
    endpoint.queue = [f"The key is {endpoint.key}.", "perception", Refuses(400, endpoint.key)]
    record = check_image(photo, "What is there?", settings=SERVED)
    assert record["stop"] == "failed" and endpoint.key not in json.dumps(record)


def test_sub_questions_go_out_together_and_come_back_in_order(endpoint, photo):
    together = Barrier(CONCURRENCY, timeout=60)
    endpoint.respond = lambda request: (together.wait(), text_of(request))[1]
    questions = [f"Is it {number}?" for number in range(2 * CONCURRENCY)]
    assert [reply.text for reply in ServedModel("eyes").look(read_image(photo)).weigh(questions)] == questions
