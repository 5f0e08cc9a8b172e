"""Variants of labelled sentences, which teach that a word's part is known by its place and not by its meaning."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmarks.tagger.labels import Example, Token
from core.english.parse import Medium

SWAPPED_SHARE = 0.6  # of the mentions and of the nouns that only seem to be mentions
JOINED_SHARE = 0.2  # of the variants, which get the tail of another sentence
UNSTOPPED_SHARE = 0.15  # of the variants, which lose their full stop
NOT_CLAIMED = ("compared", "supposed", "reported")

Run = tuple[Token, ...]


class Variants:
    """Makes variants from the mentions, names and tails of all the examples."""

    def __init__(self, examples: Sequence[Example], dice: random.Random) -> None:
        self.dice = dice
        self.mentions = defaultdict(list)
        self.names = defaultdict(list)
        self.tails = defaultdict(list)
        for example in examples:
            for run in filter(_is_plain_mention, _runs(example)):
                self.mentions[example.medium, _form(run)].append(run)
            for token in example.tokens:
                if token.role == "name":
                    self.names[example.medium, token.tag].append(token.text.lower())
            places = [token.place for token in example.tokens]
            if "tail" in places and example.tokens[places.index("tail")].text == ",":
                self.tails[example.medium].append(example.tokens[places.index("tail") :])

    def of(self, example: Example) -> Example:
        tokens = [token for run in _runs(example) for token in self._swapped(run, example.medium)]
        if tokens[-1].text == "." and len(tokens) > 2:
            has_mention = any(token.place == "begin" and token.stance == "asserted" for token in tokens)
            if has_mention and tokens[-2].stance == "asserted" and self.dice.random() < JOINED_SHARE:
                tokens[-1:] = self.dice.choice(self.tails[example.medium])
            elif self.dice.random() < UNSTOPPED_SHARE:
                tokens.pop()
        return Example(example.medium, tuple(tokens))

    def _swapped(self, run: Run, medium: Medium) -> Run:
        first = run[0]
        if self.dice.random() > SWAPPED_SHARE:
            return run
        if _is_plain_mention(run):
            other = self.dice.choice(self.mentions[medium, _form(run)])
            opening = other[0].text.capitalize() if first.text.istitle() else other[0].text.lower()
            other = (replace(other[0], text=opening), *other[1:])
            return tuple(replace(token, stance=first.stance) for token in other)
        if first.stance in NOT_CLAIMED and first.tag in ("NN", "NNS") and self.dice.random() < SWAPPED_SHARE:
            return (replace(first, text=self.dice.choice(self.names[medium, first.tag])), *run[1:])
        return run


def _runs(example: Example) -> Iterator[Run]:
    """Each mention whole, and each other word alone."""
    run: list[Token] = []
    for token in example.tokens:
        if run and token.place != "inside":
            yield tuple(run)
            run = []
        run.append(token)
    yield tuple(run)


def _is_plain_mention(run: Run) -> bool:
    """Whether it is a mention that could stand elsewhere: it has one stance, and no negation of its own."""
    has_negation = any(token.text.lower() in ("no", "not", "n't", "nobody", "never") for token in run)
    return run[0].place == "begin" and len({token.stance for token in run}) == 1 and not has_negation


def _form(mention: Run) -> tuple[object, ...]:
    """Mentions of one form can stand in for each other: "a dog barks" for "a bell rings", but not for "ringing"."""
    names = [token for token in mention if token.role in ("name", "scenery")]
    verbs = [token.tag for token in mention if token.function == "verb" or token.role == "action"]
    opening = mention[0].text.lower().replace("an", "a") if mention[0].tag == "DT" else ""
    return opening, names[-1].tag if names else "", *verbs[:1], mention[0].function
