"""The defaults, with their real weights, on a bundled photo and on pictures that the tests draw."""

from unittest.mock import patch

import pytest
from PIL import Image, ImageDraw

from core import ImageSettings, check_image
from core.models import defaults
from core.models.detector import ClosedDetector
from core.models.vision import VisionModel
from core.models.vqa import Blip
from tests.support.needs import EXAMPLES

pytestmark = pytest.mark.slow

SETTINGS = ImageSettings(model=defaults.SMALL_VISION, reviewer="quick")
CAT = EXAMPLES / "cat.jpg"


def test_a_wrong_option_is_caught():
    record = check_image(CAT, "Which animal is this?\nA. dog\nB. cat\nC. horse\nD. bird", "C", SETTINGS)
    assert (record["verdict"], record["final"]) == ("hallucinated", "B")


def test_a_second_answer_about_a_photo_does_not_encode_it_again():
    true = check_image(CAT, "Describe it.", "There is a cat.", SETTINGS)
    with (
        patch.object(VisionModel, "_encode", side_effect=AssertionError),
        patch.object(Blip, "_encode", side_effect=AssertionError),
        patch.object(ClosedDetector, "_detect", side_effect=AssertionError),
    ):
        false = check_image(CAT, "Describe it.", "There is a cat and a bus.", SETTINGS)
    assert (true["verdict"], false["final"]) == ("supported", "There is a cat.")
    assert true["score"] > false["score"]


def test_a_bar_chart_is_left_to_a_judge():
    chart = Image.new("RGB", (640, 480), "white")
    draw = ImageDraw.Draw(chart)
    draw.text((180, 10), "Pets in the survey", "black", font_size=32)
    for number, (name, count) in enumerate({"Cats": 20, "Dogs": 34, "Fish": 9}.items()):
        left = 90 + 170 * number
        draw.rectangle((left, 420 - 10 * count, left + 110, 420), "steelblue")
        draw.text((left + 20, 430), name, "black", font_size=28)
    record = check_image(chart, "Is the bar for Dogs the tallest?", "Yes.", SETTINGS)
    assert (record["cannot_judge"], record["final"], record["outcome"]) == (
        "a chart or a document",
        "Yes.",
        "not_checked",
    )
