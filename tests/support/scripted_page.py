"""Serve the page with scripted models. Run as `python -m tests.support.scripted_page`.

Only the sentence encoder is real. Served models reach whatever endpoint the environment names.
"""

import os

from core.errors import ModelError
from core.hearing.training import esc10
from core.models import defaults, registry
from core.models.downloads import WebFile
from core.models.roles import Reply
from demo.server import serve
from tests.support.scripted import Detector, Subject
from tests.support.scripted_sound import Describer, ToneEvents, ToneListener

OFFER = {
    "SECOND_OPINION_DESCRIBERS": f"video-llama,openai:served,{defaults.SMALL_VISION}",
    "SECOND_OPINION_LISTENERS": "ms-clap,yamnet,whisper",
    "SECOND_OPINION_MODELS": "hf:scripted,openai:served",
    "SECOND_OPINION_REVIEWERS": "quick,openai:served",
    "SECOND_OPINION_DETECTORS": "hf:detector",
    "SECOND_OPINION_VQAS": "none",
}
MODELS = {
    "video-llama": Describer("I hear a dog barking and a violin playing.", "I hear a violin playing."),
    "ms-clap": ToneListener(),
    "yamnet": ToneEvents(),
    "hf:scripted": Subject(
        logits={"laptop": -8.0, "bus": -8.0, "cat": -8.0, "white saucer": -8.0},
        answers={
            "Describe": Reply(
                "**Objects:**\n\n- A cup stands on a table.\n- A laptop is open.\n\nThe light", cut_off=True
            ),
            "color": "Red.",
        },
    ),
    "hf:detector": Detector(cup=1, laptop=0, bus=0),
}
get_real = registry.get


def get_scripted(role, spec, beside=()):
    if spec == "whisper":
        raise ModelError("Could not load whisper: the download was refused (HTTP 403).")
    return MODELS.get(spec) or get_real(role, spec, beside)


if __name__ == "__main__":
    os.environ.update(OFFER)
    registry.get = get_scripted
    esc10.ARCHIVE = WebFile("", "ESC-10.zip", variable="ESC_10")
    esc10.MIXTURES = 2
    serve()
