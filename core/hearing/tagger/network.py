"""A few small BiLSTMs over the sentence encoder's frozen word states, whose votes are averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from core.hearing.tagger import ROLES, STANCES, TOPICS, Role, Stance, Topic
from core.models import registry
from core.models.roles import Encoder

WEIGHTS = Path(__file__).with_name("tagger.safetensors")
LAYERS = [0, 2, 4, 6]  # of the encoder; the early ones know the word, and the late ones its sense
ENCODER_WIDTH = 384
WIDTH = 96
MEMBERS = 3  # as many as fit in 2 MB
DROPOUT = 0.3
OUTSIDE, BEGIN, INSIDE = range(3)
WORDS_PER_PASS = 120  # what the encoder can read at once, at two pieces a word
LEAST_CONFIDENCE = 0.7  # that a span's object and action lie in a claim; chosen on the tuning sentences


class Tags(NamedTuple):
    """Logits or chances. The first three have a row for each word, and `topic` one for the sentence."""

    place: Tensor
    stance: Tensor
    role: Tensor
    topic: Tensor


@dataclass(frozen=True)
class Tagged:
    """A claim, from word `first` up to but not including word `stop`."""

    first: int
    stop: int
    stance: Stance
    roles: tuple[Role, ...]


class Member(nn.Module):
    """One voter. It takes a batch of sentences of one length, shaped (sentence, word, feature)."""

    def __init__(self) -> None:
        super().__init__()
        self.drop = nn.Dropout(DROPOUT)
        self.narrow = nn.Linear(len(LAYERS) * ENCODER_WIDTH, WIDTH)
        self.context = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.place = nn.Linear(2 * WIDTH, 3)
        self.stance = nn.Linear(2 * WIDTH, len(STANCES))
        self.role = nn.Linear(2 * WIDTH, len(ROLES))
        self.topic = nn.Linear(2 * WIDTH, len(TOPICS))

    def forward(self, features: Tensor) -> Tags:
        narrowed = nn.functional.gelu(self.narrow(self.drop(features)))
        states = self.drop(self.context(self.drop(narrowed))[0])
        return Tags(self.place(states), self.stance(states), self.role(states), self.topic(states.amax(dim=1)))


def features(encoder: Encoder, words: Sequence[str]) -> Tensor:
    """A row for each word."""
    passes = [words[start : start + WORDS_PER_PASS] for start in range(0, len(words), WORDS_PER_PASS)]
    states = torch.cat([torch.from_numpy(encoder.read(part)[LAYERS]) for part in passes], dim=1)
    return nn.functional.layer_norm(states, (ENCODER_WIDTH,)).transpose(0, 1).flatten(1)


@cache
def _members() -> nn.ModuleList:
    with registry.building:
        members = nn.ModuleList(Member() for _ in range(MEMBERS)).eval()
        members.load_state_dict(load_file(WEIGHTS))
    return members


class Tagger:
    """Reads the topic of a sentence, and the sounds that it claims."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.members = _members()

    @torch.inference_mode()
    def tag(self, words: Sequence[str]) -> tuple[Topic, list[Tagged]]:
        batch = features(self.encoder, words)[None]
        votes = [member(batch) for member in self.members]
        chances = Tags(*(torch.cat(logits).softmax(-1).mean(0) for logits in zip(*votes, strict=True)))
        claims = [_tagged(chances, first, stop) for first, stop in _spans(chances.place.argmax(-1).tolist())]
        return TOPICS[int(chances.topic.argmax())], [claim for claim in claims if claim]


def _spans(places: Sequence[int]) -> list[list[int]]:
    spans: list[list[int]] = []
    for number, place in enumerate(places):
        if place == INSIDE and spans and spans[-1][1] == number:
            spans[-1][1] += 1
        elif place != OUTSIDE:
            spans.append([number, number + 1])
    return spans


def _tagged(chances: Tags, first: int, stop: int) -> Tagged | None:
    """A span with neither an object nor an action names no sound."""
    roles = chances.role[first:stop].argmax(-1)
    naming = roles != ROLES.index("none")
    if not naming.any() or 1 - chances.place[first:stop, OUTSIDE][naming].mean() < LEAST_CONFIDENCE:
        return None
    stance = STANCES[int(chances.stance[first:stop].sum(0).argmax())]
    return Tagged(first, stop, stance, tuple(ROLES[role] for role in roles))
