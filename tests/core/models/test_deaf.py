"""How a model that cannot hear is asked about a clip, and where its reply is ended."""

from dataclasses import replace

import pytest

from core.errors import InputError
from core.media.clip import open_clip
from core.models.deaf import OPENING, DeafDescriber, clearest_frame
from core.models.roles import Decoding, Reply, whole
from tests.support.files import tone, video


class Rambler:
    """A model under test that continues any opening with `words`, and is then cut off."""

    def __init__(self, words):
        self.info = {"spec": "hf:rambler"}
        self.words = words.split()

    def look(self, _image):
        return self

    def answer(self, _question, _decoding, opening=""):
        for count in range(1, len(self.words) + 1):
            text = " ".join([opening, *self.words[:count]]).strip()
            yield Reply(text, cut_off=count == len(self.words), opening=opening)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Its first 1.6 of 3 seconds are black."""
    file = tmp_path_factory.mktemp("clip") / "fading.mp4"
    return open_clip(video(file, tone("dog barking", 3), "-vf", "fade=in:st=1.6:d=0.2"))


def described(clip, words, question="What do you hear?"):
    return whole(DeafDescriber(Rambler(words)).describe(clip, question, Decoding()))


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        ("rain. It is loud. It is wet. It is", "rain. It is loud."),
        ("rain. It is", "rain."),
        ("rain, wind, birds, wind, birds, wi", "rain, wind, birds."),
    ],
)
def test_a_reply_ends_at_a_sentence_before_it_rambles(clip, words, kept):
    reply = described(clip, words)
    assert reply.text == f"{OPENING} {kept}"
    assert not reply.cut_off


@pytest.mark.parametrize("question", ["Is a dog barking?", "What do you hear?\nA. Rain\nB. Wind"])
def test_a_short_answer_is_left_to_the_model(clip, question):
    assert described(clip, "No.", question).text == "No."


def test_a_black_frame_is_not_the_one_that_is_seen(clip):
    assert clearest_frame(clip).convert("L").getextrema()[1] > 200


def test_a_file_with_no_picture_is_refused(clip):
    with pytest.raises(InputError, match="has no picture, and the model that answers cannot hear"):
        described(replace(clip, frame_times=()), "rain.")
