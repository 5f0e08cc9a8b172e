"""Video-LLaMA as a describer: its prompts, and generation from their embeddings."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from sentencepiece import SentencePieceProcessor
from transformers import LlamaForCausalLM

from core.media.clip import Clip
from core.models import pretrained
from core.models.decoding import advance_with, decode, spell
from core.models.device import inference
from core.models.roles import Decoding, Reply
from core.models.video_llama import inputs, weights
from core.models.video_llama.files import REPOSITORY, locate
from core.models.video_llama.network import Branches

# The checkpoints' own wording, with the runs of spaces that the original's indentation put in it.
SLOT = "<ImageHere>"
HEARD = f"Close your eyes, open your ears and you imagine only based on the sound that: {SLOT}."
SEEN = f"Close your ears, open your eyes and you see that <Video>{SLOT}</Video>."
BOTH = HEARD + " " * 17 + SEEN + " " * 18 + "Now answer my question based on what you have just seen and heard."
FRAMES_ONLY = f"<Video>{SLOT}</Video> The video contains {{count}} frames sampled at {{times}} seconds. "
# The frame around a question, the text that ends an answer, and the role that an answer may begin with.
TEMPLATES = {
    "llama_v2": ("[INST] <<SYS>>\n\n<</SYS>>\n\n{} [/INST]", "</s>", "ASSISTANT:"),
    "vicuna": ("###Human: {}###Assistant:", "###", "Assistant:"),
}


class VideoLlama:
    """The `video-llama` describer. `source` is a folder or a repository, or empty for the official one."""

    def __init__(self, source: str = "") -> None:
        files = locate(source or REPOSITORY)
        self.tokenizer = SentencePieceProcessor(model_file=str(files.llama / "tokenizer.model"))
        self.llama = pretrained.load(LlamaForCausalLM, str(files.llama), weights_only=True)
        with torch.device("meta"):
            self.branches = Branches(files.sizes, self.llama.config.hidden_size).eval()
        on_cpu = self.llama.device.type == "cpu"
        weights.fill(self.branches, files.checkpoints, self.llama.device, torch.float32 if on_cpu else torch.float16)
        is_vicuna = "vicuna" in (files.llama.name + files.checkpoints["video"].name).lower()
        self.template = "vicuna" if is_vicuna else "llama_v2"
        self.info = pretrained.info(f"video-llama:{source or REPOSITORY}", self.llama)
        self.info.update({"revision": files.revision, "template": self.template, "hears": True, "sees": True})

    def prompt(self, clip: Clip, question: str) -> str:
        if clip.sound:
            media = BOTH if clip.frame_times else HEARD
        else:
            times = [str(round(index / clip.fps, 1)) for index in inputs.frame_indices(len(clip.frame_times))]
            media = FRAMES_ONLY.format(count=len(times), times=", ".join(times))
        return TEMPLATES[self.template][0].format(f"{media} {question.replace(SLOT, '')}")

    @inference
    def embed(self, clip: Clip, question: str) -> torch.Tensor:
        """The prompt's embeddings, with the sound's tokens and then the frames' in its slots."""
        media = []
        if clip.sound:
            media.append(self.branches.hear(inputs.spectrograms(clip.sound)))
        if clip.frame_times:
            media.append(self.branches.see(inputs.pixels(clip)))
        table = self.llama.get_input_embeddings().weight
        first, *rest = self.prompt(clip, question).split(SLOT)
        parts = [table[self.tokenizer.encode(first, add_bos=True)]]
        for tokens, text in zip(media, rest, strict=True):
            parts += [tokens.to(table), table[self.tokenizer.encode(text)]]
        return torch.cat(parts)

    @inference
    def tokens(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[int]:
        start = self.llama(inputs_embeds=self.embed(clip, question)[None], use_cache=True, logits_to_keep=1)
        yield from decode(start.logits[0, -1], advance_with(self.llama, start.past_key_values), decoding)

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        _, end, role = TEMPLATES[self.template]
        for reply in spell(self.tokens(clip, question, decoding), self._to_text, {self.tokenizer.eos_id()}):
            text, ended, _ = reply.text.partition(end)
            yield replace(reply, text=text.rpartition(role)[2].strip())
            if ended:
                return

    def _to_text(self, tokens: list[int]) -> str:
        """Vicuna's vocabulary has a padding token that SentencePiece does not know."""
        return str(self.tokenizer.decode([token for token in tokens if 0 < token < len(self.tokenizer)]))
