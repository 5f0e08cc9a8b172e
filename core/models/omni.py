"""A local model that hears (`hf:NAME`), such as Qwen2.5-Omni, Qwen2-Audio or Gemma 3n, as a describer."""

from collections.abc import Iterator
from typing import Any

import transformers
from transformers import PROCESSOR_MAPPING, AutoConfig, AutoProcessor, ProcessorMixin

from core.errors import InputError
from core.media.clip import Clip
from core.models import pretrained
from core.models.decoding import generate, written
from core.models.device import inference
from core.models.roles import Decoding, Reply

FRAMES = 4
EARS = ("feature_extractor", "audio_processor")  # the names of the part of a processor that takes sound
USUAL_SECONDS = 30  # of sound, where a feature extractor states no limit of its own
TEXT_ONLY = {"qwen2_5_omni": "Qwen2_5OmniThinkerForConditionalGeneration"}  # the rest of it only speaks the reply


def takes_sound(name: str) -> bool:
    """Read from the class of the model's processor, since loading one takes a second."""
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    processor = PROCESSOR_MAPPING.get(type(config), None)
    return any(part in getattr(processor, "attributes", ()) for part in EARS)


class OmniModel:
    """Any model whose processor takes sound. It also gets frames, if the processor takes images."""

    def __init__(self, name: str) -> None:
        self.processor = AutoProcessor.from_pretrained(name, trust_remote_code=False)
        self.ear = next(getattr(self.processor, part) for part in EARS if part in self.processor.attributes)
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        architecture = getattr(transformers, TEXT_ONLY.get(config.model_type) or config.architectures[0])
        self.model = pretrained.load(architecture, name, pretrained.precision_for(name))
        self.info = pretrained.info(f"hf:{name}", self.model)
        self.info["hears"] = True
        self.info["sees"] = hasattr(self.processor, "image_processor")
        self.info["seconds_heard"] = getattr(self.ear, "chunk_length", USUAL_SECONDS)

    @inference
    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        tokens = generate(self.model, self.inputs(clip, question), decoding)
        yield from written(self.model, self.processor.tokenizer, tokens)

    def inputs(self, clip: Clip, question: str) -> dict[str, Any]:
        tokenizer = self.processor.tokenizer
        parts = []
        media: dict[str, Any] = {}
        if self.info["sees"] and clip.frame_times:
            media["images"] = clip.spread(FRAMES)
            parts += [{"type": "image"} for _ in media["images"]]
        if clip.sound:
            rate = self.ear.sampling_rate
            media["audio"] = [clip.sound.mono(rate)[: round(self.info["seconds_heard"] * rate)]]
            parts.append({"type": "audio", "audio": ""})  # Qwen2-Audio's template looks for this key
        if not media:
            raise InputError(f"{clip.file.name} has no sound track, and this describer cannot see.")
        parts.append({"type": "text", "text": pretrained.as_plain_text(question, tokenizer)})
        turns = [{"role": "user", "content": parts}]
        # Qwen2.5-Omni's own method only adds a warning that it cannot speak its reply.
        prompt = ProcessorMixin.apply_chat_template(self.processor, turns, add_generation_prompt=True)
        opens = pretrained.lacks_opening_token(prompt, tokenizer)
        encoded = self.processor(text=prompt, **media, add_special_tokens=opens, return_tensors="pt")
        return dict(encoded.to(self.model.device, self.model.dtype))
