"""The tagger, which says what each word of a sentence does, for both methods.

It is a few small BiLSTMs over the sentence encoder's frozen word states, whose chances are averaged.
`python -m benchmarks.tagger` fits them.
"""

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Protocol, cast, get_args

import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from core.english.parse import CLAIMING, Function, Joint, Medium, Mention, Parse, Role, Stance, Word, trimmed
from core.english.sentences import Span, sentences
from core.english.words import TOKEN

WEIGHTS = Path(__file__).with_name("tagger.safetensors")
ENCODER_LAYERS = [0, 2, 4, 6]  # the early ones know the word, and the late ones its sense
FLAGS = 3  # the features that follow the encoder's
WORDS_PER_PASS = 120  # what the encoder can read at once, at two pieces a word
PENN_TAGS = (
    "CC CD DT EX IN JJ JJR JJS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP TO UH VB VBD VBG VBN VBP VBZ"
    " WDT WP WRB , . : SYM"
)
IN_MENTION = ("begin", "inside")
LABELS: dict[str, Sequence[Any]] = {
    "place": ("outside", *IN_MENTION, *get_args(Joint)),
    "stance": get_args(Stance),
    "role": get_args(Role),
    "tag": PENN_TAGS.split(),
    "function": get_args(Function),
}
"""What the network chooses among for each word."""

# Each cut leans to the side on which a misreading ends as "not checked".
SURE_MENTION = 0.6  # the chance that its head is in a mention, and that it has its stance
SURE_JOINT = 0.6
SURE_FUNCTION = 0.8
SURE_NO_CLAIM = 0.6  # under this, a word is taken to claim something

Chances = Mapping[str, Mapping[Any, float]]
"""For one word, the chance of each label of each kind in `LABELS`."""


class WordEncoder(Protocol):
    """The part of a sentence encoder that the tagger needs."""

    def read(self, words: Sequence[str]) -> NDArray[Any]:
        """Each word's state in its context, shaped (layer, word, width)."""


class Tagger:
    """Reads the sentences of a plain text."""

    def __init__(self, encoder: WordEncoder) -> None:
        self.encoder = encoder

    def read(self, text: str, medium: Medium) -> list[Parse]:
        """Parse each sentence of an answer or a question about a sound or a picture."""
        return [self.parse(span, medium) for span in sentences(text)]

    def parse(self, sentence: Span, medium: Medium) -> Parse:
        tokens = list(TOKEN.finditer(sentence.text))
        texts = tuple(token[0] for token in tokens)
        chances = _with_and_without_brackets(self.encoder, texts, medium) if tokens else []
        words = [_word(token, sentence.start, own) for token, own in zip(tokens, chances, strict=True)]
        return Parse(sentence, medium, tuple(words), _mentions(sentence, dict(zip(words, chances, strict=True))))


def features(states: NDArray[Any], words: Sequence[str], medium: Medium) -> Tensor:
    """A row for each word: the encoder's states, then what it cannot know, which is the medium and the capitals."""
    layers = torch.from_numpy(states[ENCODER_LAYERS])
    normal = functional.layer_norm(layers, layers.shape[-1:]).transpose(0, 1).flatten(1)
    flags = [[medium == "sound", number > 0 and word.istitle(), word.isupper()] for number, word in enumerate(words)]
    return torch.cat([normal, torch.tensor(flags)], dim=1)


def logits(weights: Mapping[str, Tensor], rows: Tensor, dropout: float = 0.0) -> dict[str, Tensor]:
    """One network's logits for sentences of one length, given as (sentence, word, feature).

    It is no `nn.Module`, because transformers empties any that is built while it loads a model in another thread.
    """

    def linear(name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, weights[f"{name}.weight"], weights[f"{name}.bias"])

    flags = rows[..., -FLAGS:]
    states = functional.gelu(linear("narrow", rows[..., :-FLAGS]) + linear("flags", flags))
    for layer in ("lower", "upper"):
        parts = [f"{kind}_{source}_l0" for kind in ("weight", "bias") for source in ("ih", "hh")]
        lstm = [weights[f"{layer}.{part}{way}"] for way in ("", "_reverse") for part in parts]
        start = states.new_zeros(2, len(rows), lstm[1].shape[1])
        inputs = torch.cat([functional.dropout(states, dropout), flags], dim=-1)
        output, _, _ = torch.lstm(
            inputs,
            (start, start),
            lstm,
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=dropout > 0,
            bidirectional=True,
            batch_first=True,
        )
        states = output if layer == "lower" else states + output
    states = functional.dropout(states, dropout)
    return {kind: linear(kind, states) for kind in LABELS}


@cache
def _networks() -> list[dict[str, Tensor]]:
    """The file stacks each weight over the networks."""
    stacked = load_file(WEIGHTS)
    count = len(stacked["narrow.bias"])
    return [{name: weight[number].float() for name, weight in stacked.items()} for number in range(count)]


def _with_and_without_brackets(encoder: WordEncoder, words: tuple[str, ...], medium: Medium) -> list[Chances]:
    """Read the words outside brackets a second time, by themselves, as an aside can hide or split a claim."""
    chances = dict(enumerate(_chances(cast(Hashable, encoder), words, medium)))
    depths = accumulate((word == "(") - (word == ")") for word in words)
    outer = {number: words[number] for number, depth in enumerate(depths) if depth <= 0 and words[number] != ")"}
    if outer and "(" in words:
        alone = _chances(cast(Hashable, encoder), tuple(outer.values()), medium)
        chances |= {number: _agreed(chances[number], own) for number, own in zip(outer, alone, strict=True)}
    return list(chances.values())


def _agreed(whole: Chances, alone: Chances) -> Chances:
    """Join two readings of a word. It claims something if either says so, but is in a mention only if both agree."""
    is_meant_alike = _best(whole["stance"]) == _best(alone["stance"])
    shared = {place: min(whole["place"][place], alone["place"][place]) if is_meant_alike else 0 for place in IN_MENTION}
    claiming = whole if _may_claim(whole) else alone
    return {**whole, "place": {**whole["place"], **shared}, "stance": claiming["stance"]}


@lru_cache(maxsize=512)
@torch.inference_mode()
def _chances(encoder: WordEncoder, words: tuple[str, ...], medium: Medium) -> list[Chances]:
    passes = [words[start : start + WORDS_PER_PASS] for start in range(0, len(words), WORDS_PER_PASS)]
    rows = torch.cat([features(encoder.read(part), part, medium) for part in passes])
    votes = [logits(network, rows[None]) for network in _networks()]
    means = {kind: torch.cat([vote[kind] for vote in votes]).softmax(-1).mean(0).tolist() for kind in LABELS}
    return [
        {kind: dict(zip(labels, means[kind][number], strict=True)) for kind, labels in LABELS.items()}
        for number in range(len(words))
    ]


def _best(chances: Mapping[Any, float], among: Sequence[Any] = ()) -> Any:
    return max(among or chances, key=chances.__getitem__)


def _may_claim(chances: Chances) -> bool:
    return sum(chances["stance"][stance] for stance in CLAIMING) > 1 - SURE_NO_CLAIM


def _word(token: re.Match[str], offset: int, chances: Chances) -> Word:
    joints = {joint: chances["place"][joint] for joint in get_args(Joint)}
    joint: Joint | None = None
    if sum(joints.values()) >= SURE_JOINT:
        joint = _best(joints) if max(joints.values()) >= SURE_JOINT else "tail"  # which lets the least be removed
    function = _best(chances["function"])
    return Word(
        text=token[0],
        start=offset + token.start(),
        end=offset + token.end(),
        tag=_best(chances["tag"]),
        stance=_best(chances["stance"], CLAIMING if _may_claim(chances) else ()),
        role="joint" if joint else _best(chances["role"]),
        joint=joint,
        function=function if chances["function"][function] >= SURE_FUNCTION else "other",
    )


def _mentions(sentence: Span, chances: Mapping[Word, Chances]) -> tuple[Mention, ...]:
    """A run of words that names nothing, or whose head is only compared or supposed, is no mention."""
    runs: list[list[Word]] = [[]]
    for word, own in chances.items():
        place = own["place"]
        is_in_mention = place["begin"] + place["inside"] > 0.5
        if not is_in_mention or place["begin"] > place["inside"]:
            runs.append([])
        if is_in_mention:
            runs[-1].append(word)
    mentions = []
    for words in map(trimmed, runs):
        heads = [word for word in words if word.role in ("name", "scenery")]
        heads = heads or [word for word in words if word.role == "action"]
        if heads and heads[-1].stance in CLAIMING:
            own = chances[heads[-1]]
            chance = min(own["place"]["begin"] + own["place"]["inside"], own["stance"][heads[-1].stance])
            mentions.append(Mention(words, sentence.part(words[0].start, words[-1].end), chance >= SURE_MENTION))
    return tuple(mentions)
