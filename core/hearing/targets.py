"""What the listeners listen for, to check each claimed sound."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from core.claims import Claim
from core.english.classes import read_classes
from core.hearing.claims import phrase_of
from core.hearing.vocabulary import PHRASES
from core.models.roles import Encoder
from core.models.stored import stored
from core.records.hear import Sort, Target

SPEECH = "person speaking"
SORTS = dict.fromkeys(PHRASES, "plain") | read_classes(Path(__file__).with_name("sorts.txt"))
LEAST_COSINE = 0.6  # with a phrase for speech, under which a claim is listened for in its own words
SHARPNESS = 13.0  # of the softmax over cosines

Targets = Mapping[str, Target]


def targets_for(sounds: Sequence[Claim], encoder: Encoder) -> dict[str, Target]:
    """All speech has one target, since no listener that has been measured can tell who speaks."""
    phrases = list(dict.fromkeys(map(phrase_of, sounds)))
    if not phrases:
        return {}
    examples = list(SORTS)
    sorts = np.array(list(SORTS.values()))
    cosines = encoder.embed(phrases) @ stored(encoder.info, examples, lambda: encoder.embed(examples)).T
    targets = {}
    for phrase, row in zip(phrases, cosines, strict=True):
        if sorts[row.argmax()] == "speech" and row.max() >= LEAST_COSINE:
            targets[phrase] = Target(phrase=SPEECH, sort="speech", faint=0.0)
            continue
        weights = np.exp(SHARPNESS * row)
        faint = float(weights[sorts == "faint"].sum() / weights.sum())
        sort: Sort = "faint" if faint > 0.5 else "plain"
        targets[phrase] = Target(phrase=phrase, sort=sort, faint=round(faint, 3))
    return targets


def target_of(claim: Claim, targets: Targets) -> Target:
    """A record of the first release has no targets: there, each claim was listened for in its own words."""
    return targets.get(phrase_of(claim)) or Target(phrase=phrase_of(claim), sort="plain", faint=0.0)
