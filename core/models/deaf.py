"""A vision model as a describer. It cannot hear, so it is led to say what the scene would sound like."""

import re
from collections.abc import Iterator
from dataclasses import replace

from PIL import ImageStat
from PIL.Image import Image

from core.english.answers import is_yes_or_no_question, options, plain_words
from core.english.sentences import end_of_whole_sentences, is_whole, sentences
from core.errors import InputError
from core.media.clip import Clip
from core.models.roles import Decoding, ModelInfo, Reply, Subject

OPENING = "In this video, I can hear the sound of"  # asked bare, such a model mostly says that it cannot hear
CANDIDATES = 3  # frames, of which it sees one; given a sheet of several, it describes the sheet
SENTENCES = 2  # after these it rambles
LONGEST_SENTENCE = 40  # words; a longer one is a list that will not end


class DeafDescriber:
    """A describer that sees one frame of the video, and hears nothing."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    @property
    def info(self) -> ModelInfo:
        return {**self.subject.info, "hears": False, "sees": True}

    def decide(self, media: Image | Clip, prompt: str, decoding: Decoding) -> Iterator[Reply]:
        """Reply about an image, as a judge. It is never given a clip, since it cannot hear."""
        assert isinstance(media, Image)
        return self.subject.look(media).answer(prompt, decoding)

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        if not clip.frame_times:
            raise InputError(
                f"{clip.file.name} has no picture, and the model that answers cannot hear. "
                "Give an answer to check, or choose a model that can hear."
            )
        view = self.subject.look(clearest_frame(clip))
        for reply in view.answer(question, decoding, opening_for(question)):
            if ended := _ended(reply):
                yield replace(reply, text=ended, cut_off=False)
                return
            yield reply


def opening_for(question: str) -> str:
    """Return the words that begin the model's reply. A yes, a no or a letter is left for it to choose."""
    return "" if is_yes_or_no_question(question) or options(question) else OPENING


def clearest_frame(clip: Clip) -> Image:
    """Return the frame with the most contrast, so as to avoid a fade or a blank."""
    return max(clip.spread(CANDIDATES), key=lambda frame: ImageStat.Stat(frame.convert("L")).stddev[0])


def _ended(reply: Reply) -> str:
    """Return the reply up to the end of a sentence, once it has said enough. Until then, return nothing."""
    spans = sentences(reply.text)
    if len(spans) > SENTENCES:
        return reply.text[: spans[SENTENCES - 1].end]
    if not spans or is_whole(reply.text):
        return ""
    last = spans[-1]
    if not reply.cut_off and len(plain_words(last.text)) <= LONGEST_SENTENCE:
        return ""
    return reply.text[: end_of_whole_sentences(reply.text)] or _closed_list(last.text, len(reply.opening))


def _closed_list(sentence: str, start: int) -> str:
    """End a runaway list at its last whole item, or before the first that it repeats."""
    end = start
    seen = set()
    for item in re.finditer(r"([^,]+),", sentence[start:]):
        if item[1].strip() in seen:
            break
        seen.add(item[1].strip())
        end = start + item.end(1)
    return f"{sentence[:end]}." if seen else ""
