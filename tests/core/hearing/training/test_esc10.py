"""The fit to ESC-10, on the shared copy of its clips, laid out as its makers' archive is."""

import numpy as np
import pytest

from core import SoundSettings, check_sound
from core.hearing.calibration import kept_file
from core.hearing.training import esc10
from core.models.downloads import WebFile
from tests.support.scripted_sound import ToneListener, esc10_archive

pytestmark = pytest.mark.slow

COMMAND = ("calibrate", "hear", "--listener", "yamnet", "--listener", "ms-clap", "--json")


@pytest.fixture(autouse=True)
def mixed(data, tmp_path, monkeypatch):
    """The sounds of each mixture so far."""
    monkeypatch.setattr(esc10, "ARCHIVE", WebFile("", "ESC-10.zip", variable="ESC_10"))
    monkeypatch.setenv("ESC_10", str(esc10_archive(data, tmp_path / "ESC-10.zip")))
    monkeypatch.setattr(esc10, "MIXTURES", 8)
    mixtures = []
    mixture = esc10._mixture
    monkeypatch.setattr(esc10, "_mixture", lambda *given: mixtures.append(mixture(*given)) or mixtures[-1])
    return mixtures


def test_a_listener_that_helps_is_kept_and_then_used(cli, models, mixed, data):
    models["ms-clap"] = listener = ToneListener()

    def knowing(_, texts):
        sounds = [wording.removeprefix("a ") for wording in mixed[-1][1]]
        return np.array([any(sound in text for sound in sounds) for text in texts], np.float32)

    listener.score = knowing
    summary = cli(*COMMAND).record
    assert (summary["sentences"], summary["file"]) == (80, str(kept_file()))
    assert summary["fitted_loss"] < summary["shipped_loss"]

    def panel(*listeners):
        return check_sound(
            data / "sounds" / "esc10" / "1-30226-A.ogg", "A dog barks.", SoundSettings(listeners=listeners)
        )["panel"]

    assert panel("ms-clap", "yamnet")["fit"]["weights"]["ms-clap"] > 0
    assert "ms-clap" not in panel("yamnet")["fit"]["weights"]


def test_a_listener_that_guesses_is_not_kept(cli, listener):
    rng = np.random.default_rng(0)
    listener.score = lambda _, texts: rng.normal(size=len(texts)).astype(np.float32)
    assert "not kept" in cli(*COMMAND).record["result"]
    assert not kept_file().exists()


def test_with_nothing_to_fit_it_says_what_to_name(cli):
    refused = cli("calibrate", "hear", "--listener", "yamnet")
    assert (refused.status, "no fit yet" in refused.err) == (2, True)
