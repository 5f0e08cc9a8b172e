"""Fit the tagger to its file of sentences: `python -m benchmarks.hearing.tagger`."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from tqdm import tqdm

from core.english.words import TOKEN
from core.hearing.tagger import ROLES, STANCES, TOPICS, Role, Stance, Topic
from core.hearing.tagger.network import BEGIN, INSIDE, MEMBERS, OUTSIDE, WEIGHTS, Member, Tags, features
from core.models import registry

FILE = WEIGHTS.with_name("sentences.txt")
CLAIM = re.compile(r"\[([?-] )?([^\]]+)\]")
STANCE_MARKS: dict[str | None, Stance] = {None: "asserted", "? ": "hedged", "- ": "denied"}
ROLE_MARKS: dict[str, Role] = {"@": "object", "*": "action"}

COPIES = 6  # of each sentence, with other sounds in place of its own
KEPT_SHARE = 0.25  # of the sounds in a copy
EPOCHS = 8
BATCH = 32
LEARNING_RATE = 3e-3
IGNORED = -100  # a label that cross-entropy passes over

Labelled = tuple[Tensor, Tags]


@dataclass(frozen=True)
class Stretch:
    """Some words of a sentence, each with its role. Those that are no claim have no `stance`."""

    words: tuple[str, ...]
    roles: tuple[Role, ...]
    stance: Stance | None = None


@dataclass(frozen=True)
class LabelledSentence:
    """A labelled sentence."""

    topic: Topic
    stretches: tuple[Stretch, ...]

    @property
    def words(self) -> list[str]:
        return [word for stretch in self.stretches for word in stretch.words]


def read_examples() -> list[LabelledSentence]:
    examples = []
    topic = TOPICS[0]
    for line in FILE.read_text("utf-8").splitlines():
        if line.startswith("== "):
            topic = TOPICS[TOPICS.index(line.removeprefix("== "))]
        elif line and not re.match(r"#(?: |$)", line):
            examples.append(LabelledSentence(topic, _stretches(line)))
    return examples


def _stretches(line: str) -> tuple[Stretch, ...]:
    stretches = []
    cursor = 0
    for claim in CLAIM.finditer(line):
        stretches.append(_stretch(line[cursor : claim.start()], None))
        stretches.append(_stretch(claim[2], STANCE_MARKS[claim[1]]))
        cursor = claim.end()
    return (*stretches, _stretch(line[cursor:], None))


def _stretch(text: str, stance: Stance | None) -> Stretch:
    tokens = [token for token in TOKEN.finditer(text) if token[0] != "@"]
    marks = [text[token.start() - 1 : token.start()] if stance else "" for token in tokens]
    roles = tuple(ROLE_MARKS.get(mark, "none") for mark in marks)
    return Stretch(tuple(token[0] for token in tokens), roles, stance)


def form_of(claim: Stretch) -> str:
    """Claims of one form can stand in for each other: "a dog barks" for "rain falls", but not for "barking"."""
    actions = [word for word, role in zip(claim.words, claim.roles, strict=True) if role == "action"]
    is_clause = {"is", "are", "be"} & set(claim.words) or any(not action.endswith("ing") for action in actions)
    if {"not", "No", "Nobody"} & set(claim.words):
        return "denial"
    if is_clause:
        return "clause" if "object" in claim.roles else "verb"
    return "action" if actions and "object" in claim.roles else "name"


def with_copies(examples: Sequence[LabelledSentence], dice: random.Random) -> Iterator[LabelledSentence]:
    """The copies teach that a claim is known by its place in the sentence, whatever the sound."""
    by_form = defaultdict(list)
    for example in examples:
        for stretch in example.stretches:
            if stretch.stance:
                by_form[form_of(stretch)].append(stretch)

    def swapped(stretch: Stretch) -> Stretch:
        if not stretch.stance or dice.random() < KEPT_SHARE:
            return stretch
        return replace(dice.choice(by_form[form_of(stretch)]), stance=stretch.stance)

    for example in examples:
        yield example
        for _ in range(COPIES):
            *stretches, last = map(swapped, example.stretches)
            if last.words[-1:] == (".",) and len(example.words) > 1 and dice.random() < KEPT_SHARE:
                last = Stretch(last.words[:-1], last.roles[:-1])
            yield LabelledSentence(example.topic, (*stretches, last))


def labels_of(example: LabelledSentence) -> Tags:
    places: list[int] = []
    stances: list[int] = []
    roles: list[int] = []
    for stretch in example.stretches:
        length = len(stretch.words)
        if stretch.stance:
            places += [BEGIN, *[INSIDE] * (length - 1)]
            stances += [STANCES.index(stretch.stance)] * length
        else:
            places += [OUTSIDE] * length
            stances += [IGNORED] * length
        roles += map(ROLES.index, stretch.roles)
    return Tags(*map(torch.tensor, (places, stances, roles, TOPICS.index(example.topic))))


def batches(labelled: Sequence[Labelled], dice: random.Random) -> list[list[Labelled]]:
    """Sentences of one length go together, so that none is padded."""
    by_length = defaultdict(list)
    for pair in dice.sample(labelled, len(labelled)):
        by_length[len(pair[0])].append(pair)
    made = [pairs[start : start + BATCH] for pairs in by_length.values() for start in range(0, len(pairs), BATCH)]
    return dice.sample(made, len(made))


def loss_of(member: Member, batch: Sequence[Labelled]) -> Tensor:
    logits = member(torch.stack([sentence for sentence, _ in batch]).float())
    labels = [torch.stack(part) for part in zip(*(labels for _, labels in batch), strict=True)]
    losses = [
        nn.functional.cross_entropy(guess.flatten(0, -2), truth.flatten(), reduction="sum")
        for guess, truth in zip(logits, labels, strict=True)
    ]
    return torch.stack(losses).sum() / BATCH


def train(labelled: Sequence[Labelled], seed: int) -> Member:
    torch.manual_seed(seed)
    dice = random.Random(seed)
    member = Member()
    steps = [batch for _ in range(EPOCHS) for batch in batches(labelled, dice)]
    optimiser = torch.optim.AdamW(member.parameters(), LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=len(steps), pct_start=0.1)
    for batch in tqdm(steps, "Training", unit="batch"):
        optimiser.zero_grad()
        torch.autograd.backward(loss_of(member, batch))
        nn.utils.clip_grad_norm_(member.parameters(), 5.0)
        optimiser.step()
        schedule.step()
    return member


def main() -> None:
    encoder = registry.encoder()
    examples = list(with_copies(read_examples(), random.Random(0)))
    labelled = [(features(encoder, one.words).half(), labels_of(one)) for one in tqdm(examples, "Reading")]
    members = nn.ModuleList(train(labelled, seed) for seed in range(MEMBERS))
    save_file(members.half().state_dict(), WEIGHTS)


if __name__ == "__main__":
    main()
