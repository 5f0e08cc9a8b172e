"""Each way a server can answer or fail ends in a result or a plain message. The refusals are as users report them."""

import base64
import io
import json
import math
from dataclasses import replace
from threading import Barrier, Event

import numpy as np
import pytest
import soundfile
from PIL import Image

from core.errors import InputError, ModelError
from core.media.clip import open_clip
from core.models import registry
from core.models.adapters import DESCRIBER
from core.models.connection import RETRIES
from core.models.deaf import OPENING
from core.models.endpoint import CONCURRENCY, THINKING_TOKENS
from core.models.roles import Decoding, whole
from core.models.served import ServedModel
from core.models.specs import Server
from tests.support.files import tone, video
from tests.support.loopback import Refuses, Says, Sends, Thinks, parts_of, text_of

FRAMES = ["image_url"] * 4
UNSURE = Says("No", logprobs={"No": math.log(0.8), "Yes": math.log(0.2)})
NO_IMAGES = Refuses(400, "Invalid content type. image_url is only supported by certain models.")
NO_SOUND = Refuses(400, "Invalid 'messages[0]'. Content blocks are expected to be either text or image_url type.")


@pytest.fixture
def model(endpoint):
    return ServedModel("some-model")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return open_clip(video(tmp_path_factory.mktemp("clip") / "barking.mp4", tone("dog barking", 3)))


def ask(model):
    return model.reply([{"role": "user", "content": "Hello"}], 16)


def weigh(model, *questions):
    return model.look(Image.new("RGB", (8, 8))).weigh(questions)


def describe(model, clip):
    return whole(model.describe(clip, "What do you hear?", Decoding()))


def sound_in(request):
    (part,) = [part for part in request["messages"][0]["content"] if part["type"] == "input_audio"]
    return soundfile.read(io.BytesIO(base64.b64decode(part["input_audio"]["data"])))


def refusing(part, refusal):
    return lambda request: refusal if part in parts_of(request) else f"{OPENING} a dog."


def test_the_sound_and_the_frames_arrive(endpoint, model, clip):
    describe(model, clip)
    samples, rate = sound_in(endpoint.requests[0])
    pitch = np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)
    assert len(samples) / rate == pytest.approx(3, abs=0.1)
    assert pitch == pytest.approx(400, abs=1)
    assert parts_of(endpoint.requests[0]) == [*FRAMES, "input_audio", "text"]
    assert model.info["given"] == ["frames", "sound"]
    assert model.info["tokens"] == {"prompt": 10, "completion": 3}


def test_a_muted_clip_sends_zeros_of_the_same_length(endpoint, model, clip):
    describe(model, clip)
    describe(model, clip.muted())
    real, zeros = (sound_in(request)[0] for request in endpoint.requests)
    assert len(zeros) == len(real)
    assert not zeros.any()


def test_a_model_that_takes_no_pictures_is_given_the_sound(endpoint, model, clip):
    endpoint.respond = refusing("image_url", NO_IMAGES)
    assert describe(model, clip).opening == ""
    assert parts_of(endpoint.requests[-1]) == ["input_audio", "text"]
    assert (model.info["hears"], model.info["sees"], model.info["given"]) == (True, False, ["sound"])


@pytest.mark.parametrize("refusal", [NO_SOUND, Refuses(500, "audio input is not supported")])
def test_a_model_that_takes_no_sound_is_given_the_frames_and_called_deaf(endpoint, model, clip, refusal):
    endpoint.respond = refusing("input_audio", refusal)
    assert describe(model, clip).opening == OPENING
    assert parts_of(endpoint.requests[-1]) == [*FRAMES, "text"]
    assert (model.info["hears"], model.info["sees"], model.info["given"]) == (False, True, ["frames"])


def test_what_a_model_takes_is_learnt_once(endpoint, model, clip):
    endpoint.respond = refusing("input_audio", NO_SOUND)
    describe(model, clip)
    endpoint.requests.clear()
    later = ServedModel("some-model")
    assert later.info["hears"] is False
    describe(later, clip)
    with pytest.raises(InputError, match="has no picture, and the model that answers cannot hear"):
        describe(later, replace(clip, frame_times=()))
    assert len(endpoint.requests) == 1


def test_a_model_that_takes_neither_fails_in_the_servers_words(endpoint, model, clip):
    endpoint.respond = lambda _: Refuses(400, "This is not a multimodal model")
    with pytest.raises(ModelError, match="not a multimodal model"):
        describe(model, clip)


@pytest.mark.parametrize("shown", ["reasoning", "reasoning_content", "content", None])
def test_a_thinking_model_is_given_room_and_only_its_answer_is_read(endpoint, model, shown):
    endpoint.respond = lambda _: Thinks(UNSURE, shown)
    for reply in weigh(model, "Is there a dog?") + weigh(model, "Is there a cat?"):
        assert reply.text == "No"
        assert reply.logit == pytest.approx(math.log(0.2 / 0.8))
    assert [request["max_tokens"] for request in endpoint.requests] == [8, 8 + THINKING_TOKENS, 8 + THINKING_TOKENS]
    assert model.info["thinks"] is True


def test_an_answer_keeps_its_thoughts_for_the_reader(endpoint, model, clip):
    endpoint.queue = [Thinks(Says("I hear a dog."), "content", tokens=20, thoughts="Rain?")]
    assert describe(model, clip).text == "<think>Rain?</think>\nI hear a dog."


@pytest.mark.parametrize("shown", ["reasoning", "content", None])
def test_a_model_that_only_thinks_is_a_failure(endpoint, model, shown):
    endpoint.respond = lambda _: Thinks(Says("Yes."), shown, tokens=10 * THINKING_TOKENS)
    with pytest.raises(ModelError, match="only thought, and gave no answer"):
        ask(model)
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize(
    "refusal",
    [
        Refuses(403, "You are not allowed to request logprobs from this model"),
        Refuses(400, "Logprobs is not enabled for this model"),
        Refuses(400, "Logprobs is not enabled for this model", listed=True),
    ],
)
def test_a_server_that_refuses_logprobs_still_answers(endpoint, model, refusal):
    endpoint.respond = lambda request: refusal if "logprobs" in request else UNSURE
    (reply,) = weigh(model, "Is it?")
    assert (reply.text, reply.logit) == ("No", None)
    assert model.info["refused_parameters"] == ["logprobs"]


def test_refused_parameters_are_renamed_or_dropped_and_recorded(endpoint, model):
    def fussy(request):
        refused = [name for name in ("max_tokens", "temperature", "logprobs") if name in request]
        return Refuses(400, f"Unsupported parameter: '{refused[0]}'") if refused else "No."

    endpoint.respond = fussy
    assert weigh(model, "Is it?")[0].text == "No."
    assert model.info["refused_parameters"] == ["logprobs", "max_tokens", "temperature"]
    assert "max_completion_tokens" in endpoint.requests[-1]
    assert "top_logprobs" not in endpoint.requests[-1]


def test_an_overflow_that_names_the_cap_is_not_taken_for_a_refusal_of_it(endpoint, model):
    endpoint.queue = [Refuses(400, "'max_tokens' is too large: 16. This model's maximum context length is 2048 tokens")]
    with pytest.raises(ModelError, match="maximum context length"):
        ask(model)
    ask(model)
    assert [request["max_tokens"] for request in endpoint.requests] == [16, 16]


@pytest.mark.parametrize(
    ("refusal", "message", "requests"),
    [
        (Refuses(401), "refused the key", 1),
        (Refuses(403), r"does not allow this request \(Bad: \[key\]\)", 1),
        (Refuses(404), r"for some-model \(Bad: \[key\]\). Check the name", 1),
        (Refuses(429), "rate limit", RETRIES + 1),
        (Refuses(500), r"failed \(Bad: \[key\]\)", RETRIES + 1),
        (Refuses(400, listed=True), r"failed \(Bad: \[key\]\)", 1),
    ],
)
def test_a_refusal_is_a_plain_message_without_the_key(endpoint, model, refusal, message, requests):
    endpoint.respond = lambda _: replace(refusal, message=f"Bad: {endpoint.key}")
    with pytest.raises(ModelError, match=message) as raised:
        ask(model)
    assert endpoint.key not in str(raised.value)
    assert len(endpoint.requests) == requests


def test_an_echoed_key_is_taken_out_of_a_reply(endpoint, model):
    endpoint.queue = [f"The key is {endpoint.key}."]
    assert ask(model).text == "The key is [key]."


def test_a_passing_fault_is_retried(endpoint, model):
    endpoint.queue = [Refuses(429), Refuses(503), "Fine."]
    assert ask(model).text == "Fine."


@pytest.mark.slow
def test_a_server_that_never_answers_times_out(endpoint, monkeypatch):
    monkeypatch.setenv("SECOND_OPINION_TIMEOUT", "0.1")
    over = Event()
    endpoint.respond = lambda _: over.wait(60) and "Late."
    with pytest.raises(ModelError, match="did not answer in time"):
        ask(ServedModel("slow"))
    over.set()


def test_no_endpoint_names_the_variables_to_set():
    with pytest.raises(ModelError, match="OPENAI_BASE_URL"):
        ServedModel("some-model")


@pytest.mark.parametrize(("finish", "cut_off"), [("length", True), ("stop", False)])
def test_a_reply_that_ends_early_is_marked_as_cut_off(endpoint, model, finish, cut_off):
    endpoint.queue = [Says("I hear a dog barking and a", finish)]
    assert ask(model).cut_off is cut_off


def chunk(content, finish=None, **usage):
    return {"choices": [{"index": 0, "delta": {"content": content}, "finish_reason": finish}], "usage": usage or None}


def test_thoughts_that_show_only_in_the_total_get_room(endpoint, model):
    stub = chunk("I can hear the", "length", prompt_tokens=10, completion_tokens=4, total_tokens=310)
    endpoint.queue = [Sends.events(stub), "I can hear the rain."]
    assert ask(model).text == "I can hear the rain."
    assert endpoint.requests[-1]["max_tokens"] == 16 + THINKING_TOKENS


def test_of_a_running_count_of_tokens_the_last_stands(endpoint, model):
    counts = [chunk("a ", prompt_tokens=1000, completion_tokens=count) for count in range(1, 10)]
    endpoint.queue = [Sends.events(*counts, chunk("b", "stop", prompt_tokens=1000, completion_tokens=10))]
    ask(model)
    assert model.info["tokens"] == {"prompt": 1000, "completion": 10}


@pytest.mark.parametrize(("name", "takes"), [("claude-sonnet", ""), ("some-model", "Frames")])
def test_a_model_that_would_drop_the_sound_is_given_none_and_called_deaf(endpoint, clip, monkeypatch, name, takes):
    monkeypatch.setenv("SECOND_OPINION_DESCRIBER_TAKES", takes)
    deaf = registry.get(DESCRIBER, f"openai:{name}")
    assert deaf.info["hears"] is False
    describe(deaf, clip)
    assert (parts_of(endpoint.requests[0]), deaf.info["given"]) == ([*FRAMES, "text"], ["frames"])


@pytest.mark.parametrize("address", ["https://api.anthropic.com/v1", "https://api.poe.com/v1"])
def test_a_server_that_is_known_to_drop_sound_is_deaf_before_anything_is_sent(address):
    assert ServedModel("some-model", Server(address, "key")).info["hears"] is False


def test_a_server_that_refuses_to_stream_is_asked_without(endpoint, model):
    refusal = Refuses(400, "Your organization must be verified to stream this model.")
    body = {"choices": [{"message": {"content": "Fine."}, "finish_reason": "stop"}]}
    endpoint.respond = lambda request: refusal if request["stream"] else Sends(json.dumps(body), "application/json")
    assert ask(model).text == "Fine."
    assert "stream_options" not in endpoint.requests[-1]
    assert model.info["refused_parameters"] == ["stream"]


def test_a_reply_in_parts_is_read(endpoint, model):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Yes?"}]}
    endpoint.queue = [Sends.events(chunk([thought]), chunk([{"type": "text", "text": "No."}], "stop"))]
    assert ask(model).text == "No."


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Says("There is a dog and a", None), "hung up"),
        (Sends("<!doctype html><title>Welcome</title>", "text/html"), "not a chat API. Check OPENAI_BASE_URL"),
        (Sends('{"status": "ok"}', "application/json"), "not a chat API"),
        (Refuses(404, "No endpoints found that support image input"), "No endpoints found that support image input"),
        (Says("", "content_filter"), "refused to answer: its content filter"),
        (Sends.events({"choices": [{"delta": {"refusal": "I can't."}, "finish_reason": "stop"}]}), "refused.*I can't"),
    ],
)
def test_a_reply_that_is_no_answer_fails_with_its_cause(endpoint, model, reply, message):
    endpoint.queue = [reply]
    with pytest.raises(ModelError, match=message):
        ask(model)


def test_sub_questions_go_out_together_and_come_back_in_order(endpoint, model):
    together = Barrier(CONCURRENCY, timeout=60)

    def echo(request):
        together.wait()
        return text_of(request)

    endpoint.respond = echo
    questions = [f"Is it {number}?" for number in range(2 * CONCURRENCY)]
    assert [reply.text for reply in weigh(model, *questions)] == questions


@pytest.mark.slow
def test_a_thinking_describers_rejected_guesses_are_not_claims(cli, endpoint, barking, listener):
    endpoint.respond = lambda _: Thinks(Says("I hear a dog barking."), "content", thoughts="I hear a violin playing.")
    record = cli("hear", barking, "--describer", "openai:thinker", "--listener", "ms-clap", "--json").record
    assert (record["sentences"][0]["text"], record["verdict"]) == ("I hear a dog barking.", "supported")
    assert [aside["kind"] for aside in record["asides"]] == ["thinking"]
    assert record["models"]["describer"]["given"] == ["frames", "sound"]


@pytest.mark.slow
def test_a_describer_that_refuses_sound_is_not_asked_whether_it_listened(cli, endpoint, barking, listener):
    endpoint.respond = refusing("input_audio", NO_SOUND)
    record = cli("hear", barking, "--describer", "openai:eyes", "--listener", "ms-clap", "--control", "--json").record
    assert not record.get("control")
    assert "a describer that can hear" in record["notes"][0]


@pytest.mark.slow
def test_a_thinking_model_is_really_checked(cli, endpoint, photo):
    endpoint.respond = lambda _: Thinks(Says("No", logprobs={"No": -0.001, "Yes": -7}))
    options = ["--answer", "Yes.", "--model", "openai:thinker", "--detector", "none", "--vqa", "none", "--json"]
    record = cli("dentist", photo, "Is there a dog in the image?", *options).record
    assert [check["verdict"] for check in record["rounds"][0]["checks"]] == ["hallucinated"]
    assert endpoint.key not in json.dumps(record)


@pytest.mark.slow
@pytest.mark.parametrize("reply", [Says(""), Thinks(Says("Yes."), tokens=10 * THINKING_TOKENS)])
def test_a_model_that_answers_nothing_is_never_a_success(cli, endpoint, photo, reply):
    endpoint.respond = lambda _: reply
    options = ["--answer", "A dog sits on a bench.", "--model", "openai:mute", "--detector", "none", "--vqa", "none"]
    assert cli("dentist", photo, "Describe the image.", *options).status == 1
