"""YAMNet: its download, from a server of the test's own, and what its real weights hear."""

import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest

from core import ModelError, SoundSettings, check_sound
from core.media.clip import open_clip
from core.models import yamnet
from tests.support.files import RATE, wav
from tests.support.needs import EXAMPLES

CONTENT = b"the model"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that the makers' address stands for."""
    (tmp_path / "served").write_bytes(CONTENT)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=partial(server.serve_forever, poll_interval=0.01), daemon=True).start()
        monkeypatch.setattr(yamnet, "ADDRESS", "http://{}:{}/served".format(*server.server_address))
        monkeypatch.setattr(yamnet, "SHA256", hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setattr(yamnet.constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SECOND_OPINION_YAMNET", str(tmp_path / "cache" / "yamnet.tflite"))
        yield tmp_path / "served"
        server.shutdown()


def test_it_is_downloaded_once(served):
    assert yamnet.read() == CONTENT
    served.unlink()
    assert yamnet.read() == CONTENT


def test_a_download_with_the_wrong_checksum_is_refused_and_not_kept(served):
    served.write_bytes(b"something else")
    with pytest.raises(ModelError, match="checksum"):
        yamnet.read()
    assert not yamnet.default_file().exists()


def test_a_failed_download_says_how_to_go_on(served):
    served.unlink()
    with pytest.raises(ConnectionError, match="where to put the file"):
        yamnet.read()


def hear(media, answer, *listeners):
    return check_sound(media, answer, SoundSettings(listeners=listeners))


@pytest.mark.slow
def test_it_hears_drums_and_no_cat(shared):
    record = hear(EXAMPLES / "cat_over_drums.mp4", "I hear drums and a cat meowing.", "yamnet")
    assert record["corrected"] == "I hear drums."
    assert any("drum" in sound["wording"] for sound in record["heard"])


@pytest.mark.slow
def test_speech_gets_one_verdict_however_it_is_worded_and_no_speaker_is_denied(shared):
    answer = "I hear a man speaking. I hear a man talking. I hear a woman speaking. There is no woman speaking."
    *asserted, denied = hear(EXAMPLES / "launch.mp4", answer, "yamnet")["sentences"]
    assert {(sentence["verdict"], sentence["chance"]) for sentence in asserted} == {("supported", denied["chance"])}
    assert "who speaks was not checked" in asserted[0]["claims"][0]["reason"]
    assert denied["verdict"] == "cannot_tell"


@pytest.mark.slow
def test_the_panel_places_a_dog_in_three_minutes_of_drums_and_catches_a_siren(data, tmp_path):
    drums = np.resize(open_clip(EXAMPLES / "cat_over_drums.mp4").sound.mono(RATE), 90 * RATE)
    barks = open_clip(data / "videos" / "videollama_dog_barking.mp4").sound.mono(RATE)[3 * RATE : 7 * RATE]
    record = hear(wav(tmp_path / "a.wav", drums, barks, drums), "A dog barks. A siren wails.", "yamnet", "whisper")
    dog, siren = record["sentences"]
    assert (dog["verdict"], siren["verdict"]) == ("supported", "hallucinated")
    assert 89 <= dog["start"] < dog["end"] <= 95.5
