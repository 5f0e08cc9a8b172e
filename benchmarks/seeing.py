"""Writing about an image, and checking what was written."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import cast
from unittest.mock import patch

from benchmarks.baselines import Fresh
from benchmarks.timing import row, seconds
from benchmarks.versions import EXAMPLES, PROBES, Plan, run
from core import ImageSettings, check_image
from core.media.image import read_image
from core.models import defaults, registry
from core.models.adapters import MODEL
from core.models.roles import Decoding, View
from core.models.vision import PlainView, VisionModel

PHOTOS = [EXAMPLES / name for name in ("coffee.jpg", "astronaut.jpg", "rocket.jpg")]
WARM_UP = EXAMPLES / "cat.jpg"
DESCRIBE = "Describe this image in detail."
SETTINGS = ImageSettings(model=defaults.SMALL_VISION, reviewer=defaults.QUICK, max_new_tokens=100)
SKIPPED_TOKENS = 1  # which comes with the prompt
TIMED_TOKENS = 25


def asking(plan: Plan) -> Iterator[str]:
    runs = [run(version, PROBES / "first_question.py", WARM_UP, *PHOTOS) for version in plan.versions]
    yield row("From a description to its first sub-question", *(list(map(float, one.printed.split())) for one in runs))


def checking(_plan: Plan) -> Iterator[str]:
    """Each run has another photo, so no sub-answer is cached. The times are those in the record."""
    check_image(WARM_UP, "What is this?", "A brown cat sits by two dogs.", SETTINGS)
    records = [check_image(photo, DESCRIBE, settings=SETTINGS) for photo in PHOTOS]
    answers = [record["seconds"]["answer"] for record in records]
    checks = [record["seconds"]["check"] for record in records]
    yield row("Check a description of up to 100 tokens, against the time to write it", answers, checks)
    yield row(
        "The same, against a fresh `generate` for each sub-question",
        [_untuned_check(PHOTOS[0], records[0]["original"])],
        checks[:1],
    )


def decoding(_plan: Plan) -> Iterator[str]:
    model = _model()
    plain = []
    tuned = []
    for image in map(read_image, PHOTOS):
        plain.append(_hundred_tokens(PlainView(model, image)))
        tuned.append(_hundred_tokens(model.look(image)))
    yield row("Write 100 tokens, against `generate` in float32", plain, tuned)


def _model() -> VisionModel:
    return cast(VisionModel, registry.get(MODEL, defaults.SMALL_VISION))


def _untuned_check(photo: Path, answer: str) -> float:
    model = _model()
    with patch.object(model, "look", partial(Fresh, model)):
        return check_image(photo, DESCRIBE, answer, SETTINGS)["seconds"]["check"]


def _hundred_tokens(view: View) -> float:
    replies = view.answer(DESCRIBE, Decoding(SKIPPED_TOKENS + TIMED_TOKENS))
    list(islice(replies, SKIPPED_TOKENS))
    return seconds(lambda: list(replies)) * 100 / TIMED_TOKENS
