"""Train a head as the paper does: frozen encoders, binary cross-entropy, AdamW, and the best epoch on validation."""

import random
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from core.english.sentences import Span
from core.errors import InputError
from core.hearing.claims import Statement, read_answer
from core.hearing.evidence import as_read_by, audible_windows
from core.hearing.head import Head
from core.hearing.training.labels import Label
from core.media.clip import open_clip
from core.models.roles import Listener, WindowListener

BATCH = 32
EPOCHS = 60
VALIDATION_SHARE = 0.2  # of media files, as in the paper's 400 to 100
VALIDATION_SPLITS = ("val", "valid", "validation", "dev")


@dataclass(frozen=True)
class Embedded:
    """`windows` are the embeddings of the label's media, and `text` that of its sentence."""

    label: Label
    windows: torch.Tensor
    text: torch.Tensor


@dataclass(frozen=True)
class Training:
    """The head of the best epoch, with its F1 on validation, and how many sentences went to each side."""

    head: Head
    epoch: int
    f1: float
    trained_on: int
    validated_on: int


def embed(listener: Listener, labels: Sequence[Label]) -> list[Embedded]:
    """Embed each file and each sentence once. Silent files are left out, since no head is asked about them."""
    if not isinstance(listener, WindowListener):
        raise InputError("A head is trained on the embeddings of a CLAP or of whisper.")
    sounds: dict[Path, torch.Tensor] = {}
    for media in tqdm(dict.fromkeys(label.media for label in labels), "Listening", unit="file"):
        if windows := audible_windows(open_clip(media).sound, listener.rate, listener.window_seconds):
            sounds[media] = torch.tensor(np.stack([listener.embed_sound(window.samples) for window in windows]))

    sentences = sorted({label.sentence for label in labels})
    statements = [Statement(Span(text, 0, len(text)), read_answer(text).whole_claims) for text in sentences]
    captions = [as_read_by(listener.profile, statement) for statement in statements]
    texts = dict(zip(sentences, torch.tensor(listener.embed_text(captions)), strict=True))
    return [Embedded(label, sounds[label.media], texts[label.sentence]) for label in labels if label.media in sounds]


def split_by_media(examples: Sequence[Embedded], seed: int) -> tuple[list[Embedded], list[Embedded]]:
    """Put each file wholly in training or wholly in validation, by the rows' own split if they have one."""
    files = sorted({example.label.media.resolve() for example in examples})
    held_out = {example.label.media.resolve() for example in examples if example.label.split in VALIDATION_SPLITS}
    if not held_out and len(files) > 1:
        held_out = set(random.Random(seed).sample(files, max(1, round(VALIDATION_SHARE * len(files)))))
    training = [example for example in examples if example.label.media.resolve() not in held_out]
    if not training or not held_out:
        raise InputError("Training needs at least two media files with sound: one to learn from, one to validate on.")
    return training, [example for example in examples if example.label.media.resolve() in held_out]


def train(listener: Listener, examples: Sequence[Embedded], epochs: int = EPOCHS, seed: int = 0) -> Training:
    training, validation = split_by_media(examples, seed)
    profile = listener.profile
    rng = random.Random(seed)
    torch.manual_seed(seed)
    head = Head(listener.info["spec"], examples[0].windows.shape[1], len(examples[0].text), profile.hidden_size)
    model = _Standardised(head, training)
    optimiser = torch.optim.AdamW(model.head.parameters(), profile.learning_rate)
    truth = _targets(validation)
    best = None
    best_marks = (-1.0, 0.0)
    for epoch in tqdm(range(1, epochs + 1), "Training", unit="epoch"):
        rng.shuffle(training)
        for start in range(0, len(training), BATCH):
            batch = training[start : start + BATCH]
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(model.logits(batch), _targets(batch)).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        with torch.no_grad():
            logits = model.logits(validation)
            f1 = 2 * float(truth[logits > 0].sum()) / max(float(truth.sum() + (logits > 0).sum()), 1)
            marks = (f1, -float(binary_cross_entropy_with_logits(logits, truth)))
            if marks > best_marks:
                best = Training(model.folded(), epoch, f1, len(training), len(validation))
                best_marks = marks
    assert best
    return best


class _Standardised:
    """A head that learns on standardised embeddings, which differ in scale by orders of magnitude."""

    def __init__(self, head: Head, training: Sequence[Embedded]) -> None:
        self.head = head
        self.sound = _moments(torch.cat([example.windows for example in training]))
        self.text = _moments(torch.stack([example.text for example in training]))

    def logits(self, batch: Sequence[Embedded]) -> torch.Tensor:
        """A sentence is true if it is true of any window of its file."""
        counts = [len(example.windows) for example in batch]
        sounds = torch.cat([example.windows for example in batch])
        texts = torch.stack([example.text for example in batch]).repeat_interleave(torch.tensor(counts), dim=0)
        logits = self.head((sounds - self.sound[0]) / self.sound[1], (texts - self.text[0]) / self.text[1])
        return torch.stack([windows.min() for windows in logits.split(counts)])

    def folded(self) -> Head:
        """Return a copy with the standardisation folded into its first layers, which is the paper's model."""
        head = deepcopy(self.head)
        for layer, (mean, spread) in ((head.sound, self.sound), (head.text, self.text)):
            layer.weight.div_(spread)
            layer.bias.sub_(layer.weight @ mean)
        return head


def _moments(embeddings: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    spread = embeddings.std(dim=0, correction=0)
    return embeddings.mean(dim=0), spread + 0.1 * spread.mean() + 1e-6


def _targets(examples: Sequence[Embedded]) -> torch.Tensor:
    return torch.tensor([float(example.label.hallucinated) for example in examples])
