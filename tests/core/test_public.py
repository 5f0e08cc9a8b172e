"""`check_sound` and `check_image` as a notebook uses them."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from core import ImageSettings, InputError, SoundSettings, check_image, check_sound
from core.public import DrawnRecord
from core.records.saved import from_json
from tests.support import files
from tests.support.needs import ROOT
from tests.support.saved import sound_row
from tests.support.scripted import Subject

ANSWER = "I hear a dog barking and a violin playing."
SETTINGS = SoundSettings(listeners=["ms-clap"])
BARK = files.tone("dog barking", 3)
RATE = files.RATE


def verdicts(record):
    return [finding["verdict"] for finding in record["sentences"][0]["claims"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("media", "options"),
    [
        (BARK, {"rate": RATE}),
        ((BARK, RATE), {}),
        ((np.int32(RATE), (BARK * 2**15).astype(np.int16)), {}),
        (np.stack([BARK, BARK], axis=1), {"rate": float(RATE)}),
        ((files.tone("violin playing", 3), RATE), {"soundtrack": BARK, "rate": RATE}),
    ],
    ids=["with a rate", "as librosa gives it", "as SciPy gives it", "in stereo", "as a soundtrack"],
)
def test_an_array_is_heard(listener, media, options):
    record = check_sound(media, ANSWER, SETTINGS, **options)
    assert verdicts(record) == ["supported", "hallucinated"]
    assert record["input"]["seconds"] == 3


@pytest.mark.slow
def test_a_yes_is_judged_by_its_question(listener):
    record = check_sound((BARK, RATE), "Yes.", SETTINGS, question="Is a violin playing?")
    assert verdicts(record) == ["hallucinated"]


@pytest.mark.parametrize(
    ("media", "message"),
    [(BARK, "needs its rate"), ((BARK, BARK), "samples and its rate"), ((["a"], RATE), "array of samples")],
)
def test_what_is_no_sound_is_refused_with_the_cause(media, message):
    with pytest.raises(InputError, match=message):
        check_sound(media, ANSWER, SETTINGS)


def test_an_array_is_refused_as_an_image_with_the_remedy():
    with pytest.raises(InputError, match="fromarray"):
        check_image(np.zeros((8, 8, 3), np.uint8), "What is this?")


@pytest.mark.slow
def test_a_pil_image_is_checked_and_left_as_it_was(models):
    models["hf:scripted"] = Subject({"dog": -9.0})
    image = Image.new("RGBA", (3000, 20), "teal")
    settings = ImageSettings(model="hf:scripted", reviewer="quick", detector=None)
    record = check_image(image, "Is there a dog in the image?", "Yes.", settings)
    assert record["final"] == "No."
    assert (image.mode, image.size) == ("RGBA", (3000, 20))
    assert "hallucinated" in record._repr_html_()
    assert from_json(json.loads(json.dumps(record)), "the record") == record


def test_a_record_is_still_a_dictionary_and_draws_itself_after_a_copy():
    plain = from_json(sound_row("a", {"dog <u>barking": "hallucinated", "rain falling": "supported"}), "a row")
    record = DrawnRecord(plain)
    assert json.loads(json.dumps(record)) == plain == record
    assert repr(record) == repr(plain)
    for same in (pickle.loads(pickle.dumps(record)), copy.deepcopy(record)):
        drawn = same._repr_html_()
        assert "1 of 2 sounds is not in the soundtrack" in drawn
        assert "&lt;u&gt;" in drawn
        assert "<u>" not in drawn


@pytest.mark.slow
def test_the_public_names_load_no_heavy_library_and_change_no_setting():
    program = """
import os, sys
from PIL import Image
import numpy
before = Image.MAX_IMAGE_PIXELS, dict(os.environ), numpy.geterr()
from core import *
assert before == (Image.MAX_IMAGE_PIXELS, dict(os.environ), numpy.geterr())
print(sorted({"torch", "transformers", "gradio", "jinja2"} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("[]\n", "")
