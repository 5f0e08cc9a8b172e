"""Fit the object tagger, and say what it finds in sentences that it was not fitted on.

    python -m benchmarks.objects LABELLED.jsonl PREDICTIONS.jsonl

Each line of the labels has a `sentence` and its `objects`, each with its `text`, its `start` and whether it is
`optional`. Each line of the predictions lists that sentence's sub-questions, from a tagger fitted on the other folds.
"""

import json
import re
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from core.dentist import kinds
from core.dentist.mentions import OTHER, SCENERY, THING, WEIGHTS, ObjectTagger, features, read
from core.english.words import tag
from core.models import registry
from core.models.roles import Encoder, Matrix

WRITTEN = WEIGHTS.with_name("object_sentences.txt")
MARK = re.compile(r"\[(\? )?([^\]]+)\]")
FOLDS = 5
INVERSE_PENALTY = 0.1  # chosen by cross-validation


@dataclass(frozen=True)
class Labelled:
    """A sentence, and the features and class of each of its words."""

    sentence: str
    features: Matrix
    classes: list[int]


def labelled(encoder: Encoder, sentence: str, objects: Sequence[tuple[int, int, bool]]) -> Labelled:
    words = tag(sentence)
    classes = [OTHER] * len(words)
    for start, end, is_optional in objects:
        for number, word in enumerate(words):
            if start <= word.start < end:
                classes[number] = SCENERY if is_optional else THING
    return Labelled(sentence, features(encoder, words), classes)


def written(encoder: Encoder) -> Iterator[Labelled]:
    for line in WRITTEN.read_text("utf-8").splitlines():
        objects = []
        for mark in MARK.finditer(line):
            start = len(MARK.sub(r"\2", line[: mark.start()]))
            objects.append((start, start + len(mark[2]), bool(mark[1])))
        if not line.startswith("#"):
            yield labelled(encoder, MARK.sub(r"\2", line), objects)


def given(encoder: Encoder, file: Path) -> Iterator[Labelled]:
    for row in map(json.loads, file.read_text("utf-8").splitlines()):
        objects = [(one["start"], one["start"] + len(one["text"]), one["optional"]) for one in row["objects"]]
        yield labelled(encoder, row["sentence"], objects)


def fit(examples: Sequence[Labelled]) -> Matrix:
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
    model.fit(np.concatenate([one.features for one in examples]), np.concatenate([one.classes for one in examples]))
    return np.column_stack([model.coef_, model.intercept_]).astype(np.float32, order="C")


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.objects")
    parser.add_argument("labels", type=Path)
    parser.add_argument("predictions", type=Path)
    arguments = parser.parse_args()
    encoder = registry.encoder()
    ours = list(written(encoder))
    theirs = list(given(encoder, arguments.labels))

    taggers = []
    for fold in range(FOLDS):
        others = [example for number, example in enumerate(theirs) if number % FOLDS != fold]
        taggers.append(ObjectTagger(encoder, fit(ours + others)))
    with arguments.predictions.open("w", encoding="utf-8") as lines:
        for number, example in enumerate(theirs):
            tagger = taggers[number % FOLDS]
            asked = kinds.find(read("", example.sentence, tagger))
            print(json.dumps([[one.kind, one.about, one.text] for one in asked]), file=lines)
    save_file({"weights": fit(ours + theirs)}, WEIGHTS)


if __name__ == "__main__":
    main()
