"""The server as strangers reach it. Its models are behind a scripted endpoint."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from core import records
from demo import server
from demo.offer import Offer
from tests.support.files import silence, video
from tests.support.loopback import Loopback, text_of
from tests.support.servers import serving

SERVED = {f"SECOND_OPINION_{role}": "openai:m" for role in ("DESCRIBERS", "MODELS", "REVIEWERS")}


def echo(request):
    """As reviewer it finds nothing to ask; as model it repeats the question."""
    system = str(request["messages"][0]["content"])
    return "perception" if "sort questions" in system else "None" if "Write a yes" in system else text_of(request)


@pytest.fixture(scope="module")
def served():
    with Loopback() as endpoint:
        endpoint.respond = echo
        yield endpoint


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def address(served, temporary):
    variables = SERVED | {"OPENAI_BASE_URL": served.address, "OPENAI_API_KEY": served.key, "TMPDIR": temporary}
    with serving([sys.executable, "app.py"], SECOND_OPINION_LISTENERS="whisper", **variables) as address:
        yield address


@pytest.fixture
def client(address):
    with closing(Client(address, verbose=False)) as client:
        yield client


def ask(client, photo, question="What?", **options):
    return client.submit(image=handle_file(photo), question=question, api_name="/dentist", **options)


def test_only_the_two_named_routes_are_public(client):
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {"/hear", "/dentist"}


def test_the_hear_route_returns_the_record(client, tmp_path):
    media = handle_file(video(tmp_path / "a.mp4", silence(1)))
    record = client.predict(media=media, answer="I hear rain.", api_name="/hear")
    assert (record["kind"], record["verdict"], record["stop"]) == ("hear", "hallucinated", "finished")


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


def test_a_client_that_disconnects_holds_up_nobody(address, client, served, photo, monkeypatch):
    asked, gone = Event(), Event()

    def slowly(request):
        if text_of(request) == "Leaving?":
            asked.set()
            gone.wait(120)
        return echo(request)

    monkeypatch.setattr(served, "respond", slowly)
    with httpx.Client(base_url=f"{address}/gradio_api") as leaver:
        (path,) = leaver.post("/upload", files={"files": photo.read_bytes()}).json()
        data = [
            {"path": path, "meta": {"_type": "gradio.FileData"}},
            "Leaving?",
            "",
            "openai:m",
            "openai:m",
            False,
            3,
            9,
        ]
        event = leaver.post("/call/dentist", json={"data": data}).json()["event_id"]
        with leaver.stream("GET", f"/call/dentist/{event}"):
            assert asked.wait(60)
            staying = ask(client, photo, "Staying?")
    gone.set()
    assert staying.result(120)["final"] == "Staying?"


@pytest.mark.parametrize("option", ["model", "reviewer"])
def test_a_visitor_cannot_name_another_model(client, photo, tmp_path, option):
    with pytest.raises(AppError, match="not in the list of choices"):
        ask(client, photo, **{option: f"hf:{tmp_path}"}).result(60)


def test_a_visitor_cannot_name_a_path_or_an_address(address, served, photo):
    served.requests.clear()
    for path in (str(photo), f"{served.address}/photo.png"):
        for file in ({"path": path, "meta": {"_type": "gradio.FileData"}}, {"path": path}):
            data = [file, "What?", "", "openai:m", "openai:m", False, 3, 9]
            reply = httpx.post(f"{address}/gradio_api/call/dentist", json={"data": data})
            if reply.is_success:
                assert "event: error" in httpx.get(f"{reply.url}/{reply.json()['event_id']}", timeout=60).text
    assert served.requests == []


def test_the_key_reaches_neither_the_page_nor_a_record(address, client, served, photo):
    assert served.key not in httpx.get(address).text + json.dumps(ask(client, photo).result(60))


def test_a_run_leaves_only_its_upload_behind(client, photo, temporary):
    ask(client, photo).result(60)
    before = set(temporary.rglob("*"))
    ask(client, photo, "Again?").result(60)
    assert set(temporary.rglob("*")) == before


def test_the_queue_and_uploads_are_bounded_and_the_page_is_local(monkeypatch):
    monkeypatch.setattr(server, "MAX_FILE_MB", 1)
    page = server.build(Offer.from_environment(public=False))
    server.launch(page, prevent_thread_lock=True, quiet=True)
    with closing(page):
        refused = httpx.post(f"{page.local_url}gradio_api/upload", files={"files": bytes(2**20 + 1)})
    assert (refused.status_code, page.server_name, page.analytics_enabled) == (413, "127.0.0.1", False)
    assert page._queue.max_size == server.QUEUE_SIZE and page.delete_cache


def test_a_public_server_offers_only_what_it_loads_at_the_start(monkeypatch):
    assert not server.is_public()
    monkeypatch.setenv("SPACE_ID", "someone/second-opinion")
    offer = Offer.from_environment(server.is_public())
    assert (len(offer.describers), len(offer.models), offer.detectors) == (1, 1, ())
