"""A local model that hears (`hf:NAME`), such as Qwen2.5-Omni, Qwen2-Audio or Gemma 3n, describes or judges."""

from collections.abc import Iterator
from inspect import signature
from typing import Any

import transformers
from PIL.Image import Image
from transformers import PROCESSOR_MAPPING, AutoConfig, AutoProcessor, ProcessorMixin

from core.errors import InputError
from core.media.clip import Clip
from core.media.sound import Sound
from core.models import pretrained
from core.models.decoding import generate, written
from core.models.device import inference
from core.models.roles import Decoding, ModelInfo, Reply

FRAMES = 4
AUDIO_PARTS = ("feature_extractor", "audio_processor")  # what processors call the part that takes sound
USUAL_SECONDS = 30  # of sound, where a feature extractor states no limit of its own
TEXT_ONLY = {"qwen2_5_omni": "Qwen2_5OmniThinkerForConditionalGeneration"}  # the rest of it only speaks the reply


def takes_sound(name: str) -> bool:
    """Tell whether a model hears, from the class of its processor, since loading one takes a second."""
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    processor = PROCESSOR_MAPPING.get(type(config), None)
    return processor is not None and any(part in signature(processor).parameters for part in AUDIO_PARTS)


class OmniModel:
    """This is any model whose processor takes sound. It also gets frames, if the processor takes images."""

    def __init__(self, name: str) -> None:
        self.processor = AutoProcessor.from_pretrained(name, trust_remote_code=False)
        self.extractor = next(getattr(self.processor, part) for part in AUDIO_PARTS if hasattr(self.processor, part))
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        architecture = getattr(transformers, TEXT_ONLY.get(config.model_type) or config.architectures[0])
        self.model = pretrained.load(architecture, name, pretrained.precision_for(name))
        self.info: ModelInfo = {
            **pretrained.info(f"hf:{name}", self.model),
            "hears": True,
            "sees": hasattr(self.processor, "image_processor"),
            "seconds_heard": getattr(self.extractor, "chunk_length", USUAL_SECONDS),
        }

    @inference
    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        tokens = generate(self.model, self.inputs(clip, question), decoding)
        yield from written(self.model, self.processor.tokenizer, tokens)

    @inference
    def decide(self, media: Image | Clip, prompt: str, decoding: Decoding) -> Iterator[Reply]:
        """Reply as a judge, about an image, or about a clip's sound alone."""
        inputs = (
            self._encode([media], None, prompt) if isinstance(media, Image) else self._encode([], media.sound, prompt)
        )
        yield from written(self.model, self.processor.tokenizer, generate(self.model, inputs, decoding))

    def inputs(self, clip: Clip, question: str) -> dict[str, Any]:
        frames = clip.spread(FRAMES) if self.info["sees"] else []
        if not (frames or clip.sound):
            raise InputError(f"{clip.file.name} has no sound track, and this describer cannot see.")
        return self._encode(frames, clip.sound, question)

    def _encode(self, images: list[Image], sound: Sound | None, question: str) -> dict[str, Any]:
        tokenizer = self.processor.tokenizer
        parts = [{"type": "image"} for _ in images]
        media: dict[str, Any] = {"images": images} if images else {}
        if sound:
            rate = self.extractor.sampling_rate
            media["audio"] = [sound.mono(rate)[: round(self.info["seconds_heard"] * rate)]]
            parts.append({"type": "audio", "audio": ""})  # Qwen2-Audio's template looks for this key
        parts.append({"type": "text", "text": pretrained.as_plain_text(question, tokenizer)})
        turns = [{"role": "user", "content": parts}]
        # Qwen2.5-Omni's own method only adds a warning that it cannot speak its reply.
        prompt = ProcessorMixin.apply_chat_template(self.processor, turns, add_generation_prompt=True)
        opens = pretrained.lacks_opening_token(prompt, tokenizer)
        encoded = self.processor(text=prompt, **media, add_special_tokens=opens, return_tensors="pt")
        return dict(encoded.to(self.model.device, self.model.dtype))
