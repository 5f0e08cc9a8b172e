"""Train one of the tagger's networks."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from tqdm import tqdm

from benchmarks.tagger.labels import Example
from core.english.tagger import ENCODER_LAYERS, FLAGS, LABELS, features, logits
from core.models.bert import MiniLm

ENCODER_WIDTH = 384  # MiniLM's
WIDTH = 128
DROPOUT = 0.25
FEATURE_DROPOUT = 0.2
BATCH = 32
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05
SMOOTHING = 0.03  # of the labels, which keeps an unsure reading unsure
LOSS_WEIGHTS = {"place": 1.0, "stance": 1.0, "role": 1.0, "tag": 0.5, "function": 0.4}
IGNORED = -100  # a label that cross-entropy passes over


@dataclass(frozen=True)
class Encoded:
    """An example as a network sees it: `rows` is (word, feature), and `labels` is (word, kind of label)."""

    rows: Tensor
    labels: Tensor


def encoded(examples: Sequence[Example], encoder: MiniLm) -> Iterator[Encoded]:
    """The examples, from the shortest to the longest."""
    ordered = sorted(examples, key=lambda example: len(example.tokens))
    for start in tqdm(range(0, len(ordered), BATCH), "Encoding", unit="batch"):
        batch = ordered[start : start + BATCH]
        for example, states in zip(batch, encoder.read_together([one.words for one in batch]), strict=True):
            yield Encoded(features(states, example.words, example.medium).bfloat16(), _labels(example))


def train(examples: Sequence[Encoded], epochs: int, seed: int) -> dict[str, Tensor]:
    """The weights of a network that is trained from a random start."""
    torch.manual_seed(seed)
    dice = random.Random(seed)
    weights: dict[str, Tensor] = dict(_layers().named_parameters())
    batches = [batch for _ in range(epochs) for batch in _batches(examples, dice)]
    optimiser = torch.optim.AdamW(weights.values(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=len(batches), pct_start=0.1)
    for batch in tqdm(batches, "Training", unit="batch"):
        optimiser.zero_grad()
        torch.autograd.backward(_loss(weights, batch))
        nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()
    return {name: weight.detach() for name, weight in weights.items()}


def _layers() -> nn.Module:
    """The layers that `core.english.tagger.logits` runs."""
    layers: dict[str, nn.Module] = {
        "narrow": nn.Linear(len(ENCODER_LAYERS) * ENCODER_WIDTH, WIDTH),
        "flags": nn.Linear(FLAGS, WIDTH),
        "lower": nn.LSTM(WIDTH + FLAGS, WIDTH, bidirectional=True),
        "upper": nn.LSTM(2 * WIDTH + FLAGS, WIDTH, bidirectional=True),
    }
    return nn.ModuleDict(layers | {kind: nn.Linear(2 * WIDTH, len(labels)) for kind, labels in LABELS.items()})


def _labels(example: Example) -> Tensor:
    def number(kind: str, label: str | None) -> int:
        return LABELS[kind].index(label) if label in LABELS[kind] else IGNORED

    return torch.tensor([[number(kind, getattr(token, kind)) for kind in LABELS] for token in example.tokens])


def _batches(examples: Sequence[Encoded], dice: random.Random) -> list[list[Encoded]]:
    """Sentences of one length go together, so that none is padded."""
    by_length = defaultdict(list)
    for example in dice.sample(examples, len(examples)):
        by_length[len(example.rows)].append(example)
    made = [alike[start : start + BATCH] for alike in by_length.values() for start in range(0, len(alike), BATCH)]
    return dice.sample(made, len(made))


def _loss(weights: dict[str, Tensor], batch: Sequence[Encoded]) -> Tensor:
    rows = torch.stack([example.rows for example in batch])
    kept = torch.rand(len(rows), 1, rows.shape[-1]) >= FEATURE_DROPOUT  # one mask for a whole sentence is far quicker
    scales = kept / (1 - FEATURE_DROPOUT)
    scales[..., -FLAGS:] = 1
    with torch.autocast("cpu", torch.bfloat16):
        guesses = logits(weights, rows * scales.bfloat16(), DROPOUT)
    truths = torch.cat([example.labels for example in batch]).T
    loss = torch.zeros(())
    for (kind, guess), truth in zip(guesses.items(), truths, strict=True):
        errors = nn.functional.cross_entropy(
            guess.flatten(0, 1).float(), truth, reduction="sum", label_smoothing=SMOOTHING
        )
        loss = loss + LOSS_WEIGHTS[kind] * errors
    return loss / (16 * BATCH * math.sqrt(rows.shape[1]))  # a long sentence counts for more, but not by its length
