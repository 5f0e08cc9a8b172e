"""Dentist's check, and decoding."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from statistics import median

import torch
from PIL.Image import Image

from benchmarks.baselines import Untuned
from benchmarks.timing import row, seconds
from core.dentist.calibration import calibration_for
from core.dentist.loop import Case, treat
from core.dentist.quick.reviewer import QuickReviewer
from core.dentist.witness import BLANK, Witness
from core.evaluation.chair import PROMPT
from core.media.image import read_image
from core.models import defaults, shelf
from core.models.roles import Decoding, Subject, whole
from core.models.vision import PlainView, VisionModel
from demo.examples import IMAGES

DESCRIPTION = Decoding(max_new_tokens=100)


def checking(repeats: int) -> Iterator[str]:
    """Each run has another photo, so no sub-answer is cached."""
    model = shelf.get("model", defaults.SMALL_VISION)
    _check(model, BLANK, "A warm-up with a dog.")
    times = defaultdict(list)
    for image in _photos(repeats):
        answer: list[str] = []
        times["answer"].append(seconds(partial(_describe, model, image, answer)))
        for name, subject in {"tuned": model, "fresh": Untuned(model, False), "kept": Untuned(model, True)}.items():
            times[name].append(seconds(partial(_check, subject, image, answer[0])))
    yield row("Check a 100-token description", times["fresh"], times["tuned"])
    yield row("The same, against a baseline that keeps the image's encoding", times["kept"], times["tuned"])
    yield row("The same, against the product's time to encode and describe", times["answer"], times["tuned"])


def decoding(repeats: int) -> Iterator[str]:
    model = shelf.get("model", defaults.SMALL_VISION)
    plain, tuned = [], []
    for image in _photos(repeats):
        plain.append(_hundred_tokens(PlainView(model, image).answer(PROMPT, DESCRIPTION)))
        tuned.append(_hundred_tokens(model.look(image).answer(PROMPT, DESCRIPTION)))
    yield row("Decode 100 tokens", plain, tuned)
    weights = sum(
        weight.numel()
        for part in (model.model.model.text_model.layers, model.model.lm_head)
        for weight in part.parameters()
    )
    yield row(
        "The same, against reading the 8-bit weights 100 times", [100 * weights / _bytes_a_second()] * len(tuned), tuned
    )


def _photos(count: int) -> list[Image]:
    """The examples, each a pixel narrower on every lap, so that no cache knows it."""
    photos = [read_image(IMAGES[number % len(IMAGES)].file) for number in range(count)]
    return [photo.crop((lap // len(IMAGES), 0, *photo.size)) for lap, photo in enumerate(photos)]


def _describe(model: VisionModel, image: Image, into: list[str]) -> None:
    into.append(whole(model.look(image).answer(PROMPT, DESCRIPTION)).text)


def _check(model: Subject, image: Image, answer: str) -> None:
    witness = Witness(model, image, model.look(image), calibration=calibration_for(defaults.SMALL_VISION))
    deque(treat(Case(PROMPT, answer, QuickReviewer({}, witness.briefly), witness)))


def _hundred_tokens(replies: Iterator[object]) -> float:
    """The first token is left out, since it includes reading the prompt."""
    next(replies)
    rest: list[object] = []
    return 100 * seconds(lambda: rest.extend(replies)) / min(len(rest), DESCRIPTION.max_new_tokens - 1)


def _bytes_a_second() -> float:
    """The speed of a matrix-vector product over a gigabyte, which memory alone limits."""
    matrix, vector = torch.ones(2**16, 2**12), torch.ones(2**12)
    return matrix.nbytes / median(seconds(lambda: matrix @ vector) for _ in range(9))
