"""A vision model as a describer. It sees a few frames and cannot hear."""

from collections.abc import Iterator

from PIL import Image

from core.media.clip import Clip
from core.models.roles import Decoding, Reply, Subject

GRID = 2  # frames along each side of one sheet, which costs a single pass of the image encoder


class DeafDescriber:
    hears = False

    def __init__(self, subject: Subject) -> None:
        self.subject, self.card = subject, subject.card

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        return self.subject.look(contact_sheet(clip)).answer(question, decoding)


def contact_sheet(clip: Clip) -> Image.Image:
    frames = clip.spread(GRID**2)
    width, height = frames[0].size
    sheet = Image.new("RGB", (GRID * width, GRID * height))
    for cell in range(GRID**2):
        sheet.paste(frames[cell * len(frames) // GRID**2], (cell % GRID * width, cell // GRID * height))
    return sheet
