"""Video-LLaMA at its real size, with random weights, and what fewer bits do to a real model of its type.

python -m benchmarks.video_llama write FOLDER       # 17 GB of checkpoints in the official layout
python -m benchmarks.video_llama rehearse [FOLDER] [--bits 4 8 16]
python -m benchmarks.video_llama agree
"""

import io
import json
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from huggingface_hub import snapshot_download
from sentencepiece import SentencePieceTrainer
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

from benchmarks.versions import EXAMPLES, HERE, PROBES, run
from core.dentist.reviewers import QUESTIONS
from core.models import defaults
from core.models.video_llama import FROM_LAVIS
from core.models.video_llama.network import OFFICIAL, Branches
from core.models.video_llama.weights import load_llama, source_of

NAMES = {
    "video": "VL_LLaMA_2_7B_Finetuned.pth",
    "audio": "AL_LLaMA_2_7B_Finetuned.pth",
    "imagebind": "imagebind_huge.pth",
    **{kind: file.place.name for kind, file in FROM_LAVIS.items()},
}
SHARD_BYTES = 10e9  # as in the official repository
NOISE = 0.02 * torch.randn(2**28, generator=torch.Generator().manual_seed(0), dtype=torch.float16)
TOKENS = 12  # that each rehearsal writes
PROSE = [HERE / "LICENSE", HERE / "core" / "dentist" / "prompts" / "revise.txt"]
TOKENS_COMPARED = 400  # of each text


def write(folder: Path) -> None:
    llama = folder / "llama-2-7b-chat-hf"
    llama.mkdir(parents=True, exist_ok=True)
    config = LlamaConfig(rms_norm_eps=1e-5)
    config.save_pretrained(llama)
    with torch.device("meta"):
        language = LlamaForCausalLM(config).state_dict()
        branches = Branches(OFFICIAL, config.hidden_size).state_dict()
    _write_shards(llama, language)
    _write_tokenizer(llama / "tokenizer.model")
    files: defaultdict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    for name, like in branches.items():
        kind, key = source_of(name)
        precision = torch.float16 if kind == "vit" else torch.float32
        if key.endswith("attn.qkv.bias"):
            for part in ("q_bias", "v_bias"):
                files[kind][key.replace("qkv.bias", part)] = _random(key, like[: len(like) // 3], precision)
        else:
            files[kind][key] = _random(key, like, precision)
    for kind, tensors in files.items():
        torch.save(tensors if kind in ("vit", "imagebind") else {"model": tensors}, folder / NAMES[kind])


def rehearse(folder: Path, choices: Sequence[int]) -> Iterator[str]:
    """Run the public command, with the default listeners. Its peak is that of the whole process."""
    yield "| Bits | Peak | Loading | To the first token | Tokens a second |\n|---|---|---|---|---|"
    for bits in choices:
        words = ["--describer", f"video-llama:{folder}", "--bits", str(bits), "--max-new-tokens", str(TOKENS)]
        done = run(HERE, PROBES / "timed_describer.py", "hear", EXAMPLES / "launch.mp4", *words, "--json")
        times = json.loads(done.printed.splitlines()[-1])
        first, *later = times["tokens"]
        rate = len(later) / (later[-1] - first)
        yield f"| {bits} | {done.peak_gb:.1f} GB | {times['loading']:.0f} s | {first:.0f} s | {rate:.1f} |"


@torch.inference_mode()
def agree() -> Iterator[str]:
    """Compare the likeliest next token at each place in some prose, by the loader that Video-LLaMA uses."""
    name = defaults.SMALL_CHAT.removeprefix("hf:")
    folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
    tokenizer = AutoTokenizer.from_pretrained(folder)
    texts = [torch.tensor([tokenizer.encode(file.read_text())[:TOKENS_COMPARED]]) for file in (*PROSE, QUESTIONS)]
    chosen = {}
    for bits in (16, 8, 4):
        llama = load_llama(folder, bits)
        chosen[bits] = torch.cat([llama(text).logits[0].argmax(dim=1) for text in texts])
        del llama
        yield f"{bits} bits: {(chosen[bits] == chosen[16]).float().mean():.1%} of {len(chosen[16])} tokens"


def _random(name: str, like: torch.Tensor, precision: torch.dtype) -> torch.Tensor:
    """Return a stretch of one array of noise, which a file still holds once for each tensor."""
    if "norm" in name.lower() and name.endswith("weight"):
        return torch.ones(like.shape, dtype=precision)
    start = int(torch.randint(len(NOISE) - like.numel(), ()))
    return torch.from_numpy(NOISE.numpy()[start : start + like.numel()]).view(like.shape).to(precision)


def _write_shards(folder: Path, tensors: Mapping[str, torch.Tensor]) -> None:
    shards: defaultdict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    size = 0
    for name, like in tensors.items():
        size += 2 * like.numel()
        shards[f"pytorch_model-{int(size // SHARD_BYTES) + 1:05}-of-00002.bin"][name] = _random(name, like, torch.half)
    for file, shard in shards.items():
        torch.save(shard, folder / file)
    index = {"weight_map": {name: file for file, shard in shards.items() for name in shard}}
    (folder / "pytorch_model.bin.index.json").write_text(json.dumps(index))


def _write_tokenizer(file: Path) -> None:
    """Write a tokenizer with Llama's 32,000 pieces, nearly all made up, so that any token can be spelt."""
    model = io.BytesIO()
    lines = (line for text in (QUESTIONS, HERE / "README.md") for line in text.read_text().splitlines())
    fillers = [f"▁w{number}x" for number in range(30_000)]
    SentencePieceTrainer.train(
        sentence_iterator=lines,
        model_writer=model,
        user_defined_symbols=fillers,
        vocab_size=32_000,
        model_type="bpe",
        byte_fallback=True,
        minloglevel=2,
    )
    file.write_bytes(model.getvalue())


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.video_llama", usage=__doc__)
    parser.add_argument("task", choices=("write", "rehearse", "agree"))
    parser.add_argument("folder", type=Path, nargs="?", help="without one, a temporary folder is written and removed")
    parser.add_argument("--bits", type=int, nargs="+", default=[4, 8, 16])
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        if arguments.task == "write" or (arguments.task == "rehearse" and not arguments.folder):
            write(folder)
        lines = {"write": (), "rehearse": rehearse(folder, arguments.bits), "agree": agree()}[arguments.task]
        for line in lines:
            print(line, flush=True)


if __name__ == "__main__":
    main()
