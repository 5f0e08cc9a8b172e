"""The API, and the server as strangers reach it. Its models are scripted."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from threading import Event

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from core import ImageSettings, SoundSettings, records
from core.errors import InputError
from core.models import defaults, registry
from core.options import Option, options_of
from demo import forms, server, uploads
from demo.catalogue import Catalogue
from tests.support.files import tone, wav
from tests.support.loopback import Loopback, text_of
from tests.support.needs import ROOT
from tests.support.servers import free_port, serving

pytestmark = pytest.mark.slow  # importing Gradio alone takes seconds

SERVED = "openai:served"
RELEASED_ORDER = {
    "/hear": [
        "media",
        "answer",
        "describer",
        "listeners",
        "control",
        "max_new_tokens",
        "question",
        "soundtrack",
        "seed",
        "head",
        "calibration",
        "thresholds",
        "cuts",
    ],
    "/dentist": [
        "image",
        "question",
        "answer",
        "model",
        "reviewer",
        "paper",
        "rounds",
        "max_new_tokens",
        "detector",
        "mark_only",
        "branch",
        "seed",
        "calibration",
    ],
}


OWN_PAGE = """
from demo.server import serve

def my_model(image, prompt):
    return "A cup." if "What" in prompt else "Yes."

serve(model=my_model)
"""


def echo(request):
    """As reviewer it finds nothing to ask; as model it repeats the question."""
    system = str(request["messages"][0]["content"])
    if "sort questions" in system:
        return "perception"
    return "None" if "Write a yes" in system else text_of(request)


def aged(file, minutes):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("An upload.")
    then = time.time() - 60 * minutes
    os.utime(file, (then, then))
    return file


@pytest.fixture(scope="module")
def served():
    with Loopback() as endpoint:
        endpoint.respond = echo
        yield endpoint


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    """It holds what an earlier start left behind, and a file of another app's."""
    folder = tmp_path_factory.mktemp("server")
    aged(folder / "gradio" / uploads.NAME / "a" / "old.mp4", 61)
    aged(folder / "gradio" / uploads.NAME / "b" / "fresh.mp4", 5)
    aged(folder / "gradio" / "c" / "theirs.mp4", 61)
    return folder


@pytest.fixture(scope="module")
def address(served, temporary):
    variables = {"OPENAI_BASE_URL": served.address, "OPENAI_API_KEY": served.key, "TMPDIR": temporary}
    with serving([sys.executable, "-m", "tests.support.scripted_page"], **variables) as address:
        yield address


@pytest.fixture(scope="module")
def client(address):
    with closing(Client(address, verbose=False)) as client:
        yield client


@pytest.fixture
def http(address):
    with httpx.Client(base_url=f"{address}/gradio_api", timeout=120) as http:
        yield http


def ask(client, photo, question="What?", **options):
    options = {"model": SERVED, "reviewer": SERVED} | options
    return client.submit(image=handle_file(photo), question=question, api_name="/dentist", **options)


def uploaded(http, file):
    (path,) = http.post("/upload", files={"files": (file.name, file.read_bytes())}).json()
    return {"path": path, "meta": {"_type": "gradio.FileData"}}


def called(http, route, *data):
    """The events of a raw request, as text."""
    event = http.post(f"/call/{route}", json={"data": data}).json()["event_id"]
    return http.get(f"/call/{route}/{event}").text


def last_record(events):
    return json.loads(events.rpartition("event: complete\ndata: ")[2])[0]


def test_the_two_public_routes_keep_their_order_and_take_every_setting(client):
    routes = client.view_api(return_format="dict")["named_endpoints"]
    assert routes.keys() == RELEASED_ORDER.keys()
    for route, settings in (("/hear", SoundSettings), ("/dentist", ImageSettings)):
        names = [parameter["parameter_name"] for parameter in routes[route]["parameters"]]
        assert names[: len(RELEASED_ORDER[route])] == RELEASED_ORDER[route]
        assert {name for name, option in options_of(settings).items() if option.in_page} <= set(names)


def test_a_new_option_gets_a_control_and_the_apis_last_place(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Grown(ImageSettings):
        tiles: int = Option("number", "evidence", "Tiles", "Look closer.", bounds=(1, 9)).field(default=4)

    monkeypatch.setitem(forms.SETTINGS, "dentist", Grown)
    page = server.build(Catalogue.from_environment(public=False))
    last = page.get_api_info()["named_endpoints"]["/dentist"]["parameters"][-1]
    assert (last["parameter_name"], last["label"], last["parameter_default"]) == ("tiles", "Tiles", 4)


def test_a_released_program_calls_hear_by_position_by_keyword_or_raw(client, http, barking):
    values = ["I hear rain falling.", "video-llama", ["ms-clap"], False, 20]
    keywords = dict(zip(RELEASED_ORDER["/hear"][1:], values, strict=False))
    for record in (
        client.predict(handle_file(barking), *values, api_name="/hear"),
        client.predict(media=handle_file(barking), **keywords, api_name="/hear"),
        last_record(called(http, "hear", uploaded(http, barking), *values)),
    ):
        assert (record["question"], record["verdict"], record["stop"]) == (
            "What do you hear?",
            "hallucinated",
            "finished",
        )
        assert (record["settings"]["listeners"], record["settings"]["max_new_tokens"]) == (["ms-clap"], 20)


def test_a_released_program_calls_dentist_by_position_by_keyword_or_raw(client, http, photo):
    values = ["Is there a bus?", "Yes.", "hf:scripted", "quick", False, 2, 20]
    keywords = dict(zip(RELEASED_ORDER["/dentist"][1:], values, strict=False))
    for record in (
        client.predict(handle_file(photo), *values, api_name="/dentist"),
        client.predict(image=handle_file(photo), **keywords, api_name="/dentist"),
        last_record(called(http, "dentist", uploaded(http, photo), *values)),
    ):
        assert (record["final"], record["settings"]["rounds"]) == ("No.", 2)


def test_the_newer_options_reach_the_record(client, barking, photo, tmp_path):
    rain = handle_file(wav(tmp_path / "rain.wav", tone("rain falling", 2)))
    options = {"question": "Is rain falling?", "soundtrack": rain, "cuts": [0.2, 0.7], "seed": 4}
    heard = client.predict(handle_file(barking), "Yes.", **options, api_name="/hear")
    assert (heard["verdict"], heard["settings"]["cuts"], heard["settings"]["seed"]) == ("supported", [0.2, 0.7], 4)

    options = {"detector": "none", "mark_only": True}
    seen = client.predict(handle_file(photo), "Is there a bus?", "Yes.", **options, api_name="/dentist")
    assert (seen["final"], seen["outcome"], seen["settings"]["detector"]) == ("Yes.", "doubts_remain", None)


def test_the_published_method_goes_without_the_default_detector(client, photo):
    assert ask(client, photo).result(60)["settings"]["detector"] == "hf:detector"
    assert ask(client, photo, paper=True).result(60)["settings"]["detector"] is None


@pytest.mark.parametrize(
    ("option", "rule"), [("cuts", "two numbers"), ("thresholds", "by listener"), ("seed", "whole")]
)
def test_a_misshapen_option_is_refused_in_a_sentence(client, barking, option, rule):
    with pytest.raises(AppError, match=rule):
        client.predict(handle_file(barking), "I hear rain.", **{option: ["high"]}, api_name="/hear")


def test_eight_clients_at_once_each_get_their_own_record(address, tmp_path):
    def visit(number):
        photo = tmp_path / str(number) / "photo.png"
        photo.parent.mkdir()
        Image.new("RGB", (8, 8), (number, 0, 0)).save(photo)
        with closing(Client(address, verbose=False)) as client:
            record = ask(client, photo, f"What is {number}?").result(120)
        return record["final"], record["input"] == records.fingerprint(photo)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(visit, range(8))) == [(f"What is {number}?", True) for number in range(8)]


def test_others_are_answered_during_a_check_and_one_who_leaves_holds_up_nobody(
    address, client, http, served, photo, monkeypatch
):
    asked = Event()
    gone = Event()

    def slowly(request):
        if text_of(request) == "Leaving?":
            asked.set()
            gone.wait(120)
        return echo(request)

    monkeypatch.setattr(served, "respond", slowly)
    data = [uploaded(http, photo), "Leaving?", "", SERVED, SERVED]
    event = http.post("/call/dentist", json={"data": data}).json()["event_id"]
    with http.stream("GET", f"/call/dentist/{event}"):
        assert asked.wait(60)
        assert "Second Opinion" in httpx.get(address, timeout=60).text
        assert uploaded(http, photo)["path"].endswith(photo.name)
        staying = ask(client, photo, "Staying?")
    gone.set()
    assert staying.result(120)["final"] == "Staying?"


@pytest.mark.parametrize("option", ["model", "reviewer", "detector"])
def test_a_visitor_cannot_name_another_model(client, photo, tmp_path, option):
    with pytest.raises(AppError, match="not in the list of choices"):
        ask(client, photo, **{option: f"hf:{tmp_path}"}).result(60)


def test_a_visitor_cannot_name_a_path_or_an_address(http, served, photo):
    served.requests.clear()
    for path in (str(photo), f"{served.address}/photo.png"):
        for file in ({"path": path, "meta": {"_type": "gradio.FileData"}}, {"path": path}):
            reply = http.post("/call/dentist", json={"data": [file, "What?", "", SERVED, SERVED]})
            if reply.is_success:
                assert "event: error" in http.get(f"/call/dentist/{reply.json()['event_id']}").text
    assert served.requests == []


def test_the_key_reaches_neither_the_page_nor_a_record(address, client, served, photo):
    assert served.key not in httpx.get(address).text + json.dumps(ask(client, photo).result(60))


def test_a_run_leaves_only_its_upload_behind(client, photo, temporary):
    ask(client, photo).result(60)
    before = set(temporary.rglob("*"))
    ask(client, photo, "Again?").result(60)
    assert set(temporary.rglob("*")) == before


def test_a_start_sweeps_our_old_uploads_and_no_other_apps(http, photo, temporary):
    assert uploaded(http, photo)["path"].startswith(str(temporary / "gradio" / uploads.NAME))
    names = {file.name for file in temporary.rglob("*.mp4")}
    assert names & {"old.mp4", "fresh.mp4", "theirs.mp4"} == {"fresh.mp4", "theirs.mp4"}


def test_an_upload_that_breaks_off_is_left_where_it_will_be_swept(http, photo, temporary):
    def half_a_form():
        yield b'--edge\r\nContent-Disposition: form-data; name="files"; filename="a.mp4"\r\n\r\n' + bytes(2**20)
        uploaded(http, photo)  # by now the server has begun to write the first
        raise ConnectionAbortedError

    before = set(temporary.rglob("tmp*"))
    with pytest.raises((ConnectionAbortedError, httpx.TransportError)):
        http.post("/upload", content=half_a_form(), headers={"Content-Type": "multipart/form-data; boundary=edge"})
    assert {file.parent.name for file in set(temporary.rglob("tmp*")) - before} == {uploads.NAME}


def test_a_converted_copy_is_swept_with_its_upload(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    folder = uploads.claim_folder()
    upload = aged(folder / "a" / "old.avi", 59.5)
    uploads.expire_with(aged(folder / "copy.mp4", 0), [upload])
    uploads.sweep(folder)
    assert [path for path in folder.rglob("*") if path.is_file()] == []


def test_the_queue_and_uploads_are_bounded_and_the_page_is_local(monkeypatch, tmp_path):
    monkeypatch.setattr(server, "MAX_FILE_MB", 1)
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    page = server.build(Catalogue.from_environment(public=False))
    server.launch(page, prevent_thread_lock=True, quiet=True, server_port=free_port())
    with closing(page):
        refused = httpx.post(f"{page.local_url}gradio_api/upload", files={"files": bytes(2**20 + 1)})
    assert (refused.status_code, page.server_name, page.analytics_enabled) == (413, "127.0.0.1", False)
    assert page._queue.max_size == server.QUEUE_SIZE


def test_with_a_login_a_users_own_function_serves_only_those_who_have_it(photo, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_PAGE)
    variables = {"SECOND_OPINION_LOGIN": "ada:open:sesame bo:other", "GRADIO_TEMP_DIR": tmp_path, "PYTHONPATH": ROOT}
    variables |= {"SECOND_OPINION_DESCRIBERS": SERVED, "SECOND_OPINION_LISTENERS": "yamnet"}
    variables |= {"SECOND_OPINION_DETECTORS": "none", "SECOND_OPINION_VQAS": "none"}
    with serving([sys.executable, tmp_path / "mine.py"], **variables) as address:
        with closing(Client(address, auth=("ada", "open:sesame"), verbose=False)) as client:
            record = client.predict(handle_file(photo), "What is there?", api_name="/dentist")
        assert (record["original"], record["answered_by"]) == ("A cup.", "function:my_model")

        with httpx.Client(base_url=address, timeout=60) as http:
            assert http.post("/login", data={"username": "ada", "password": "other"}).status_code == 400
            file = f"/gradio_api/file={next(tmp_path.glob(f'{uploads.NAME}/*/{photo.name}'))}"
            assert "Try an example" not in http.get("/").text
            refused = [http.get(path) for path in ("/config", "/gradio_api/info", file)]
            refused += [http.post(f"/gradio_api/{path}", json={"data": []}) for path in ("call/hear", "queue/join")]
            refused.append(http.post("/gradio_api/upload", files={"files": b"photo"}))
            assert {reply.status_code for reply in refused} == {401}

            http.post("/login", data={"username": "bo", "password": "other"})
            assert "Try an example" in http.get("/").text
            assert http.get(file).content == photo.read_bytes()


@pytest.mark.parametrize("written", ["sesame", "ada:", "ada:open sesame"])
def test_a_miswritten_login_serves_nothing_and_is_not_repeated(monkeypatch, written):
    monkeypatch.setenv("SECOND_OPINION_LOGIN", written)
    with pytest.raises(InputError, match="NAME:PASSWORD") as refusal:
        server.serve()
    assert "sesame" not in str(refusal.value)


def test_a_public_server_offers_only_what_it_loads_at_the_start(monkeypatch):
    assert not server.is_public()
    monkeypatch.setenv("SPACE_ID", "someone/second-opinion")
    catalogue = Catalogue.from_environment(server.is_public())
    describers, models, listeners = (catalogue.choices[name].specs for name in ("describer", "model", "listeners"))
    assert (len(describers), len(models), listeners) == (1, 1, list(defaults.LISTENERS))
    assert "Fit the chosen models" not in str(server.build(catalogue).get_config_file())


def test_a_local_page_warms_the_default_models_and_no_others(monkeypatch):
    warmed = set()
    monkeypatch.setattr(registry, "warm", lambda role, spec: warmed.add(spec))
    Catalogue.from_environment(public=False).warm()
    assert warmed >= {defaults.describer(), defaults.DETECTOR, defaults.ENCODER, *defaults.LISTENERS}
    assert not warmed & {"laion-clap", defaults.SMALL_CHAT}


def test_a_spaces_login_offers_a_way_out_of_its_frame(monkeypatch):
    assert server.login_message() is None
    monkeypatch.setenv("SPACE_HOST", "someone-page.hf.space,example.org")
    assert 'href="https://someone-page.hf.space"' in server.login_message()


def test_no_judge_is_chosen_unasked_and_only_a_local_page_takes_an_address(monkeypatch):
    monkeypatch.setenv("SECOND_OPINION_JUDGES", SERVED)
    local = server.build(Catalogue.from_environment(public=False))
    assert "Its key" in str(local.get_config_file())
    for route in local.get_api_info()["named_endpoints"].values():
        last = route["parameters"][-1]
        assert (last["parameter_name"], last["parameter_default"]) == ("judge", "none")

    assert "Its key" not in str(server.build(Catalogue.from_environment(public=True)).get_config_file())
    monkeypatch.setenv("GRADIO_SHARE", "True")
    assert "Its key" not in str(server.build(Catalogue.from_environment(public=False)).get_config_file())


def test_a_users_own_judge_is_chosen_at_the_start_and_leaves_the_witnesses_on_offer():
    def my_judge(media, prompt):
        raise AssertionError("It was asked before any check.")

    choices = Catalogue.from_environment(public=False, judge=my_judge).choices
    assert [spec.function for spec in choices["judge"].chosen] == [my_judge]
    assert (choices["detector"].chosen, choices["listeners"].chosen) == ([defaults.DETECTOR], list(defaults.LISTENERS))
