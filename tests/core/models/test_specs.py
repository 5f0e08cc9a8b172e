"""A server for each role, and a function in the place of a model."""

import json
import pickle

import pytest
from PIL import Image

from core import Endpoint, ImageSettings, InputError, ModelError, SoundSettings, check_image
from core.media.clip import open_clip
from core.models import connection, registry
from core.models.adapters import DESCRIBER, DETECTOR, MODEL, REVIEWER
from core.models.roles import Decoding, whole
from core.models.specs import OPENAI, server_for
from tests.support import files
from tests.support.loopback import Loopback

REVIEWS = ("perception", "Is there a dog in the image?", "There is a bench.", "no", "None")


@pytest.fixture
def servers():
    with Loopback("sk-model-0123456789") as model, Loopback("sk-reviewer-0123456789") as reviewer:
        model.respond = lambda _: "No."
        reviewer.queue = list(REVIEWS)
        yield model, reviewer


def assert_apart(record, model, reviewer):
    assert record["rounds"][0]["revised"] == "There is a bench."
    assert (model.keys_seen, reviewer.keys_seen) == ({model.key}, {reviewer.key})
    for kept in (json.dumps(record).encode(), pickle.dumps(dict(record))):
        assert not any(secret.encode() in kept for secret in (model.key, reviewer.key, model.address))


def test_in_python_each_key_goes_only_to_its_own_server(servers, endpoint, photo):
    model, reviewer = servers
    settings = ImageSettings(
        model=Endpoint("eyes", model.address, model.key),
        reviewer=Endpoint("pen", reviewer.address, reviewer.key),
        paper=True,
    )
    assert_apart(check_image(photo, "What is here?", "There is a dog and a bench.", settings), *servers)
    assert endpoint.requests == []
    assert model.key not in repr(settings)


def test_the_environment_and_the_command_line_give_each_role_its_server(servers, cli, photo, monkeypatch):
    model, reviewer = servers
    monkeypatch.setenv("SECOND_OPINION_MODEL_BASE_URL", model.address)
    monkeypatch.setenv("SECOND_OPINION_MODEL_API_KEY", model.key)
    monkeypatch.setenv("LAB_KEY", reviewer.key)
    roles = ["--model", "openai:eyes", "--reviewer", "openai:pen", "--paper", "--json"]
    own = ["--reviewer-url", reviewer.address, "--reviewer-key-env", "LAB_KEY"]
    outcome = cli("dentist", photo, "What is here?", "--answer", "There is a dog and a bench.", *roles, *own)
    assert_apart(outcome.record, *servers)


def test_the_shared_key_does_not_follow_a_role_to_another_address(servers, endpoint, monkeypatch):
    model, _ = servers
    monkeypatch.setenv("SECOND_OPINION_REVIEWER_BASE_URL", model.address)
    for spec in ("openai:pen", Endpoint("pen", model.address)):
        registry.get(REVIEWER, spec).reply([{"role": "user", "content": "Hello"}], 4)
    assert model.keys_seen == {"none"}


def test_a_roles_key_does_not_go_to_the_shared_address(endpoint, monkeypatch):
    monkeypatch.setenv("SECOND_OPINION_REVIEWER_API_KEY", "sk-hosted-0123456789")
    assert str(connection.connect(server_for("reviewer")).base_url) == f"{OPENAI}/"  # and nothing is sent


def test_a_key_that_is_typed_on_the_command_line_is_refused_and_not_repeated(cli, photo):
    outcome = cli("dentist", photo, "Why?", "--model", "openai:m", "--model-key-env", "sk-typed-0123456789")
    assert outcome.status == 2
    assert "sk-typed" not in outcome.err


@pytest.mark.parametrize(
    ("returned", "text", "logit"), [(" Yes", "Yes", None), (("No", 0.1), "No", -2.197), (0.9, "Yes.", 2.197)]
)
def test_a_function_may_give_its_chance_of_yes(returned, text, logit):
    model = registry.get(MODEL, ImageSettings(model=lambda image, prompt: returned).model)
    (reply,) = model.look(Image.new("RGB", (4, 4))).weigh(["Is it?"])
    assert (reply.text, reply.logit) == (text, logit and pytest.approx(logit, abs=1e-3))


def test_a_functions_failure_is_a_model_error_with_its_cause():
    def broken(image, prompt):
        raise KeyError("pixel_values")

    view = registry.get(MODEL, ImageSettings(model=broken).model).look(Image.new("RGB", (4, 4)))
    with pytest.raises(ModelError, match="The function broken raised KeyError: 'pixel_values'") as raised:
        view.weigh(["Is it?"])
    assert isinstance(raised.value.__cause__, KeyError)


@pytest.mark.parametrize("returned", [None, ["a", "b"], ("Yes", 7)])
def test_a_function_that_returns_something_else_is_told_what_to_return(returned):
    reviewer = registry.get(REVIEWER, ImageSettings(reviewer=lambda prompt: returned).reviewer)
    with pytest.raises(ModelError, match="must return text"):
        reviewer.reply([{"role": "user", "content": "Hello"}], 4)


def test_a_function_is_given_a_file_with_the_sound_that_is_judged(barking, tmp_path):
    def listen(path, prompt):
        clip = open_clip(path)
        return f"{path == str(barking)} {clip.sound.is_silent} {clip.sound.seconds:.0f} {bool(clip.frame_times)}"

    describer = registry.get(DESCRIBER, SoundSettings(describer=listen).describer)
    clip = open_clip(barking)
    other = open_clip(files.wav(tmp_path / "rain.wav", files.tone("rain falling", 5)))
    heard = [whole(describer.describe(one, "What?", Decoding())).text for one in (clip, clip.muted(), clip.over(other))]
    assert heard == ["True False 3 True", "False True 3 True", "False False 5 True"]


def test_text_cannot_name_a_function_and_a_detector_cannot_be_one():
    with pytest.raises(InputError, match="There is no model called"):
        MODEL.parse("function:print")
    with pytest.raises(InputError, match="There is no detector called"):
        DETECTOR.parse(print)
