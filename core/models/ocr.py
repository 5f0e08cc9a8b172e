"""Read the text in an image, with RapidOCR. Its weights come with its package, and load on first use."""

from functools import cache
from typing import Any

from cachetools import LRUCache, cached
from PIL.Image import Image

from core.media.image import digest
from core.models.device import inference
from core.models.roles import Box, box_of


@cached(LRUCache(1), key=digest)  # several answers may be about one image
@inference
def read_text(image: Image) -> list[Box]:
    """Read each line of text, from the top down, with its words as the `label`."""
    found = _engine()(image)
    if not found.txts:
        return []
    lines = zip(found.txts, found.scores, found.boxes / image.size, strict=True)
    return [box_of(words, score, (*corners.min(axis=0), *corners.max(axis=0))) for words, score, corners in lines]


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})
