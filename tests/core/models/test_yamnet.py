"""YAMNet: its download, from a server of the test's own, and what its real weights hear."""

import hashlib
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest

from core import ModelError, SoundSettings, check_sound
from core.media.clip import open_clip
from core.models import registry, yamnet
from core.models.adapters import LISTENER
from tests.support.files import RATE, wav
from tests.support.needs import EXAMPLES

CONTENT = b"the model"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that the makers' address stands for."""
    (tmp_path / "served").write_bytes(CONTENT)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=partial(server.serve_forever, poll_interval=0.01), daemon=True).start()
        address = "http://{}:{}/served".format(*server.server_address)
        pinned = replace(yamnet.YAMNET, address=address, sha256=hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setattr(yamnet, "YAMNET", pinned)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SECOND_OPINION_YAMNET", str(tmp_path / "cache" / "yamnet.tflite"))
        yield tmp_path / "served"
        server.shutdown()


def test_it_is_downloaded_once(served):
    assert yamnet.default_model() == CONTENT
    served.unlink()
    assert yamnet.default_model() == CONTENT


def test_a_download_with_the_wrong_checksum_is_refused_and_not_kept(served):
    served.write_bytes(b"something else")
    with pytest.raises(ModelError, match="checksum"):
        yamnet.default_model()
    assert not yamnet.YAMNET.cached()


def test_a_failed_download_shows_its_cause(served, monkeypatch):
    served.unlink()
    monkeypatch.setitem(LISTENER.loaders, "yamnet", lambda *_: yamnet.default_model())
    with pytest.raises(ModelError, match="404"):
        registry.get(LISTENER, "yamnet")


@pytest.mark.slow
def test_the_cut_network_gives_the_chances_of_the_whole_file(shared):
    from ai_edge_litert.interpreter import Interpreter

    sound = open_clip(EXAMPLES / "launch.mp4").sound.mono(RATE)[: 4 * RATE + yamnet.FRAME_SAMPLES]
    network = registry.get(LISTENER, "yamnet").network
    whole = Interpreter(model_content=yamnet.default_model())
    whole.allocate_tensors()
    for number, chances in enumerate(network.chances(network.patches(sound, RATE))):
        whole.set_tensor(whole.get_input_details()[0]["index"], sound[number * RATE :][: yamnet.FRAME_SAMPLES])
        whole.invoke()
        assert chances == pytest.approx(whole.get_tensor(whole.get_output_details()[0]["index"])[0], abs=0.05)
    assert number == 4


def hear(media, answer, *listeners):
    return check_sound(media, answer, SoundSettings(listeners=listeners))


@pytest.mark.slow
def test_it_hears_drums_and_no_cat(shared):
    record = hear(EXAMPLES / "cat_over_drums.mp4", "I hear drums and a cat meowing.", "yamnet")
    assert record["corrected"] == "I hear drums."
    assert any("drum" in sound["wording"] for sound in record["heard"])


@pytest.mark.slow
def test_a_real_voice_is_told_from_the_other_however_it_is_worded(data):
    answers = ["I hear a man speaking.", "A man is talking.", "I hear a woman speaking.", "There is no woman speaking."]
    verdicts = [hear(data / "details" / "clips" / "speaker1309.ogg", answer, "yamnet")["verdict"] for answer in answers]
    assert verdicts == ["supported", "supported", "hallucinated", "supported"]


@pytest.mark.slow
def test_a_real_violin_is_not_a_clarinet(data):
    answer = "I hear a violin playing. I hear a clarinet playing."
    violin, clarinet = hear(data / "sounds" / "instruments" / "b38409bb.ogg", answer, "yamnet")["sentences"]
    assert (violin["verdict"], clarinet["verdict"], clarinet["type"]) == ("supported", "hallucinated", "C")
    assert clarinet["claims"][0]["instead"] == "violin"


@pytest.mark.slow
def test_the_panel_places_a_dog_in_three_minutes_of_drums_and_catches_a_siren(data, tmp_path):
    drums = np.resize(open_clip(EXAMPLES / "cat_over_drums.mp4").sound.mono(RATE), 90 * RATE)
    barks = open_clip(data / "videos" / "videollama_dog_barking.mp4").sound.mono(RATE)[3 * RATE : 7 * RATE]
    record = hear(wav(tmp_path / "a.wav", drums, barks, drums), "A dog barks. A siren wails.", "yamnet", "whisper")
    dog, siren = record["sentences"]
    assert (dog["verdict"], siren["verdict"]) == ("supported", "hallucinated")
    assert 89 <= dog["start"] < dog["end"] <= 95.5
