"""The whisper listener, with its real weights."""

import json

import numpy as np
import pytest
import torch

from core import SoundSettings, check_sound
from core.media.clip import open_clip
from core.models import registry
from core.models.whisper import REPOSITORY
from core.models.whisper.listener import START, Whisper
from tests.support.files import RATE, silence, wav
from tests.support.needs import EXAMPLES, RELEASED

pytestmark = pytest.mark.slow


def hear(media, answer):
    return check_sound(media, answer, SoundSettings(listeners=["whisper"]))


@pytest.fixture
def dog(data):
    return data / "videos" / "videollama_dog_barking.mp4"


def test_the_dog_is_heard_and_the_violin_is_not(dog):
    assert hear(dog, "I hear a dog barking.")["verdict"] == "supported"
    assert hear(dog, "I hear a violin playing.")["verdict"] == "hallucinated"


def test_a_dog_is_not_heard_over_speech_and_quotations_are_checked():
    answer = 'I hear a dog. He says "the weather is fine for the launch". He says "we have lost the second engine".'
    dog, true, false = (sentence["claims"][-1] for sentence in hear(EXAMPLES / "launch.mp4", answer)["sentences"])
    assert [dog["verdict"], true["verdict"], false["verdict"]] == ["hallucinated", "supported", "hallucinated"]


def test_a_sound_in_the_last_two_seconds_of_a_minute_is_found_with_its_time(data, tmp_path):
    barks = open_clip(data / "sounds" / "esc10" / "1-110389-A.ogg").sound.mono(RATE)
    start = max(0, min(int(np.abs(barks).argmax()) - RATE // 2, len(barks) - 2 * RATE))
    room = silence(58)
    file = wav(tmp_path / "a.wav", room, barks[start : start + 2 * RATE])
    (sentence,) = hear(file, "I hear a dog barking.")["sentences"]
    assert sentence["verdict"] == "supported" and 57.5 <= sentence["start"] < sentence["end"] <= 60


def test_a_false_sound_at_the_end_of_150_words_is_caught(dog):
    record = hear(
        dog,
        "I hear a dog barking. " + "The video shows a small room with a white wall. " * 15 + "I hear a violin playing.",
    )
    assert [sentence["verdict"] for sentence in record["sentences"]] == [
        "supported",
        *["no_claim"] * 15,
        "hallucinated",
    ]


@torch.inference_mode()
def test_packed_phrases_score_as_transformers_scores_them_one_at_a_time(monkeypatch):
    from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

    monkeypatch.setenv("SECOND_OPINION_DTYPE", "float32")
    whisper = Whisper("", registry.encoder())
    reference = WhisperForConditionalGeneration.from_pretrained(REPOSITORY)
    sound = open_clip(EXAMPLES / "cat_over_drums.mp4").sound.mono(RATE)
    features = WhisperFeatureExtractor()(sound, sampling_rate=RATE, return_tensors="pt").input_features
    expected_states = reference.model.encoder(features).last_hidden_state

    phrases = ["dog barking", "dog growling loudly", "rain"]
    states, _ = whisper.network.encode(sound, 30)
    for phrase, packed in zip(phrases, whisper._likelihoods(states, phrases), strict=True):
        tokens = torch.tensor(whisper.caption(phrase))
        logits = reference(encoder_outputs=(expected_states,), decoder_input_ids=tokens[None, :-1]).logits[0]
        alone = logits.log_softmax(-1).gather(1, tokens[1:, None])[len(START) - 1 :].sum()
        assert float(packed) == pytest.approx(float(alone), abs=0.01)


def test_a_score_is_that_of_the_first_release_so_saved_thresholds_hold():
    saved = json.loads((RELEASED / "hear.json").read_text())["listeners"]["whisper"]["evidence"]["phrases"]
    scores = hear(EXAMPLES / "launch.mp4", "I hear a dog barking.")["listeners"]["whisper"]["evidence"]["phrases"]
    assert max(abs(scores[phrase][0] - saved[phrase][0]) for phrase in saved) < 0.1
