"""Fit the tagger, and write its weights where the product reads them. `guide.md` gives the steps."""

import argparse
import json
import random
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

from benchmarks.tagger.fitting import encoded, train
from benchmarks.tagger.labels import Example, read_examples
from benchmarks.tagger.variants import Variants
from core.english.tagger import WEIGHTS
from core.models import defaults
from core.models.bert import MiniLm

HERE = Path(__file__).parent
NETWORKS = 2
VARIANTS = 3  # of each labelled sentence, for each network
EPOCHS = 8


def with_grammar(examples: Sequence[Example], file: Path) -> list[Example]:
    """The examples with spaCy's labels. A joint or a sign gets no stance, since that is never read."""
    rows = {tuple(row["words"]): row for row in map(json.loads, file.read_text("utf-8").splitlines())}
    taught = []
    for example in examples:
        row = rows.get(example.words, {})
        tokens = []
        for number, token in enumerate(example.tokens):
            if row:
                token = replace(token, tag=row["tags"][number], function=row["functions"][number])
            is_joint = token.place not in ("outside", "begin", "inside")
            tokens.append(replace(token, stance=None) if is_joint or token.text in ".,;:" else token)
        taught.append(Example(example.medium, tuple(tokens)))
    return taught


def fit(examples: Sequence[Example], seed: int) -> dict[str, Tensor]:
    """One network. Each has variants of its own, so that their errors differ."""
    labelled = [example for example in examples if example.tokens[0].place]
    variants = Variants(labelled, random.Random(seed))
    varied = [variants.of(example) for example in labelled * VARIANTS]
    encoder = MiniLm(defaults.ENCODER.removeprefix("hf:"))
    encoder.weights.products = torch.bfloat16  # quicker, and its rounding is lost in the dropout
    return train(list(encoded([*examples, *varied], encoder)), EPOCHS, seed)


def save(networks: Sequence[dict[str, Tensor]]) -> None:
    save_file({name: torch.stack([network[name] for network in networks]).half() for name in networks[0]}, WEIGHTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spacy", help="a Python that has spaCy and en_core_web_trf")
    parser.add_argument("folder", type=Path, help="more files of sentences; spaCy's labels are kept here too")
    arguments = parser.parse_args()
    files = sorted([*HERE.glob("*.txt"), *arguments.folder.glob("*.txt")])
    examples = [example for file in files for example in read_examples(file)]
    sentences, grammar = arguments.folder / "sentences.jsonl", arguments.folder / "grammar.jsonl"
    sentences.write_text("".join(f"{json.dumps(example.words)}\n" for example in examples), "utf-8")
    subprocess.run([arguments.spacy, HERE / "grammar.py", sentences, grammar], check=True)
    examples = with_grammar(examples, grammar)
    save([fit(examples, seed) for seed in range(NETWORKS)])


if __name__ == "__main__":
    main()
