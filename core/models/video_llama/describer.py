"""Video-LLaMA as a describer: its prompts, and generation from their embeddings."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from sentencepiece import SentencePieceProcessor
from tqdm import tqdm

from core.media.clip import Clip
from core.models.decoding import advance_with, decode, spell
from core.models.device import device, dtype, inference
from core.models.roles import Decoding, ModelInfo, Reply
from core.models.video_llama import REPOSITORY, inputs, weights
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

    def __init__(self, source: str = "", bits: int | None = None) -> None:
        source = source or REPOSITORY
        files = weights.locate(source, bits)
        self.tokenizer = SentencePieceProcessor(model_file=str(files.llama / "tokenizer.model"))
        self.llama = weights.load_llama(files.llama, files.bits)
        with torch.device("meta"):
            self.branches = Branches(files.sizes, self.llama.config.hidden_size).eval()
        weights.fill(
            self.branches, files.branches, device(), torch.float32 if device().type == "cpu" else torch.float16
        )
        is_vicuna = "vicuna" in (files.llama.name + files.branches["video"].name).lower()
        self.template = "vicuna" if is_vicuna else "llama_v2"
        self.info = ModelInfo(
            spec=f"video-llama:{source}",
            revision=files.revision,
            hears=True,
            sees=True,
            precision=str(dtype()).removeprefix("torch."),
            bits=files.bits,
            template=self.template,
        )

    def prompt(self, clip: Clip, question: str) -> str:
        if clip.sound:
            media = BOTH if clip.frame_times else HEARD
        else:
            times = [str(round(index / clip.fps, 1)) for index in inputs.frame_indices(len(clip.frame_times))]
            media = FRAMES_ONLY.format(count=len(times), times=", ".join(times))
        return TEMPLATES[self.template][0].format(f"{media} {question.replace(SLOT, '')}")

    @inference
    def embed(self, clip: Clip, question: str) -> torch.Tensor:
        """Return the prompt's embeddings, with the sound's tokens and then the frames' in its slots."""
        media = []
        if clip.sound:
            media.append(self.branches.hear(inputs.spectrograms(clip.sound)))
        if clip.frame_times:
            media.append(self.branches.see(inputs.pixels(clip)))
        first, *rest = self.prompt(clip, question).split(SLOT)
        parts = [self._embedded(first, add_bos=True)]
        for tokens, text in zip(media, rest, strict=True):
            parts += [tokens.to(parts[0]), self._embedded(text)]
        return torch.cat(parts)

    @inference
    def tokens(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[int]:
        with tqdm(desc="Video-LLaMA is watching, then writing", unit=" tokens", leave=False, disable=None) as progress:
            start = self.llama(inputs_embeds=self.embed(clip, question)[None], use_cache=True, logits_to_keep=1)
            for token in decode(start.logits[0, -1], advance_with(self.llama, start.past_key_values), decoding):
                progress.update()
                yield token

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        _, end, role = TEMPLATES[self.template]
        for reply in spell(self.tokens(clip, question, decoding), self._to_text, {self.tokenizer.eos_id()}):
            text, ended, _ = reply.text.partition(end)
            yield replace(reply, text=text.rpartition(role)[2].strip())
            if ended:
                return

    def _embedded(self, text: str, add_bos: bool = False) -> torch.Tensor:
        tokens = torch.tensor(self.tokenizer.encode(text, add_bos=add_bos), device=self.llama.device)
        embeddings: torch.Tensor = self.llama.get_input_embeddings()(tokens)
        return embeddings

    def _to_text(self, tokens: list[int]) -> str:
        """Decode the tokens, leaving out Vicuna's padding token, which SentencePiece does not know."""
        return str(self.tokenizer.decode([token for token in tokens if 0 < token < len(self.tokenizer)]))
