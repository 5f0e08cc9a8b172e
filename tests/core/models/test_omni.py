"""Local models that hear, on tiny random weights of their real architectures."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from core.errors import InputError
from core.media.clip import open_clip
from core.media.sound import from_array
from core.models import registry
from core.models.adapters import DESCRIBER, JUDGE
from core.models.roles import Decoding, whole
from tests.support.files import RATE, tone, video

pytestmark = pytest.mark.slow

QUESTION = "What do you hear?"
SEES = {"qwen2_5_omni": True, "qwen2_audio": False, "gemma3n": True}


@pytest.fixture(scope="module", params=SEES)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def describer(kind, tmp_path_factory):
    from tests.support import tiny

    folder = getattr(tiny, kind)(tmp_path_factory.mktemp(kind))
    return registry.get(DESCRIBER, f"hf:{folder}")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return open_clip(video(tmp_path_factory.mktemp("clip") / "barking.mp4", tone("dog barking", 2)))


@torch.inference_mode()
def first_logits(describer, clip):
    return describer.model(**describer.inputs(clip, QUESTION)).logits[0, -1]


def test_its_card_says_what_it_takes(describer, kind):
    assert describer.info["hears"] is True
    assert describer.info["sees"] is SEES[kind]


def test_the_sound_reaches_the_model(describer, clip):
    violin = replace(clip, sound=from_array(tone("violin playing", clip.sound.seconds), RATE))
    heard = first_logits(describer, clip)
    assert torch.equal(heard, first_logits(describer, clip))
    assert not torch.allclose(heard, first_logits(describer, violin), atol=1e-4)
    assert not torch.allclose(heard, first_logits(describer, clip.muted()), atol=1e-4)


def test_its_reply_is_that_of_its_own_processor_and_generate(describer, clip, kind):
    frames = clip.spread(4) if SEES[kind] else []
    parts = [{"type": "image", "image": frame} for frame in frames]
    parts += [{"type": "audio", "audio": clip.sound.mono(16_000)}, {"type": "text", "text": QUESTION}]
    inputs = describer.processor.apply_chat_template(
        [{"role": "user", "content": parts}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    assert describer.inputs(clip, QUESTION)["input_ids"].tolist() == inputs["input_ids"].tolist()

    tokens = describer.model.generate(**inputs, max_new_tokens=8, do_sample=False)[0, inputs["input_ids"].shape[1] :]
    expected = describer.processor.tokenizer.decode(tokens, skip_special_tokens=True).strip()
    assert whole(describer.describe(clip, QUESTION, Decoding(8))).text == expected != ""


def test_sound_past_its_limit_is_left_out(describer, clip):
    limit = describer.info["seconds_heard"]
    within = tone("dog barking", limit)
    longer = np.concatenate([within, tone("violin playing", 5)])
    features = []
    for samples in (within, longer):
        sound_only = replace(clip, sound=from_array(samples, RATE), frame_times=())
        features.append(describer.inputs(sound_only, QUESTION)["input_features"])
    assert torch.equal(*features)


def test_a_video_without_sound_needs_a_model_that_sees(describer, clip, kind):
    mute = replace(clip, sound=None)
    if SEES[kind]:
        assert "input_features" not in describer.inputs(mute, QUESTION)
        assert whole(describer.describe(mute, QUESTION, Decoding(2))).cut_off
    else:
        with pytest.raises(InputError, match="has no sound track, and this describer cannot see"):
            whole(describer.describe(mute, QUESTION, Decoding(2)))


def test_as_a_judge_it_gets_the_sound_without_the_frames_or_else_the_image(describer, clip, kind):
    judge = registry.get(JUDGE, describer.info["spec"])
    assert judge is describer
    sound_alone = whole(describer.describe(replace(clip, frame_times=()), QUESTION, Decoding(8)))
    assert whole(judge.decide(clip, QUESTION, Decoding(8))) == sound_alone
    if SEES[kind]:
        still = replace(clip, sound=None, frame_times=clip.frame_times[:1])
        frame_alone = whole(describer.describe(still, QUESTION, Decoding(8)))
        assert whole(judge.decide(still.spread(1)[0], QUESTION, Decoding(8))) == frame_alone
