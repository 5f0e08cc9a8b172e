"""Build true and false sentences, of each type, from clips that have class labels or captions."""

import os
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.claims import Claim, Type
from core.english.sentences import Span
from core.english.words import can_be, lemma, participle, with_article
from core.hearing.claims import read_sentence
from core.hearing.tagger.network import Tagger
from core.hearing.training.labels import Label
from core.hearing.vocabulary import PEOPLE, VOCABULARY, NamedSound, relation
from core.models.roles import Encoder
from core.records.hear import TYPES
from core.rows import Row

FRAMES = (
    "I hear {}.",
    "I can hear {}.",
    "I hear the sound of {}.",
    "There is the sound of {} in the background.",
    "The sound of {} can be heard.",
)
COLUMNS = ("media|file", "label|caption|captions|sound")
NEAREST_FIRST: tuple[Type, ...] = ("B", "C", "A")
VOICES = PEOPLE | {"speech", "male", "female", "adult", "kid", "baby", "infant"}
UNSPECIFIC = {"music", "orchestra", "engine", "machine", "wind", "static"}  # true of too many clips to be called false


Described = tuple[Row, list[Claim]]
"""A clip's row, and the sounds that its labels or captions name."""


def describe(rows: Sequence[Row], encoder: Encoder) -> list[Described]:
    tagger = Tagger(encoder)
    return [(row, _sounds_in(row, tagger)) for row in rows]


def build(described: Sequence[Described], folder: Path, per_clip: int, seed: int) -> Iterator[Label]:
    """For each clip, `per_clip` true sentences and as many false ones, with paths relative to `folder`."""
    dice = random.Random(seed)
    # Other clips' sounds make the best false claims: a head cannot tell those from true ones by the text alone.
    pool = list(dict.fromkeys(_entry(sound) for _, sounds in described for sound in sounds))
    for row, sounds in described:
        if not sounds:
            continue
        media = Path(os.path.relpath(row.path("media" if row.get("media") else "file"), folder))
        false = _false_sounds(sounds, VOCABULARY) | _false_sounds(sounds, pool, near=bool(row.get("label")))
        kinds = dice.sample(sorted(false), len(false)) * per_clip
        for kind in kinds[:per_clip]:
            true = dice.choice(sounds)
            wrong = dice.choice(false[kind])
            yield Label(media, dice.choice(FRAMES).format(_entry(true).wording.strip()), False, None, row.get("split"))
            yield Label(media, dice.choice(FRAMES).format(wrong.wording), True, kind, row.get("split"))


def _sounds_in(row: Row, tagger: Tagger) -> list[Claim]:
    if names := [label.lower().replace("_", " ") for label in row.items("label")]:
        firsts = [name.split(" or ")[0].strip() for name in names]
        return [claim for name in firsts for claim in _sounds_of(f"I hear {_as_caption(name)}.", tagger)[:1]]
    captions = row.items("caption") or row.items("captions") or row.items("sound")
    return [claim for caption in captions for claim in _sounds_of(caption, tagger)]


def _sounds_of(caption: str, tagger: Tagger) -> list[Claim]:
    sounds = read_sentence(Span(caption, 0, len(caption)), tagger).sounds
    return [claim for claim in sounds if not claim["negated"]]


def _as_caption(name: str) -> str:
    """Write "dog bark" as "dog barking", and "helicopter" as the vocabulary has it."""
    *source, last = name.split() or [""]
    if entry := next((entry for entry in VOCABULARY if entry.source in (name, last)), None):
        return entry.wording
    return " ".join([*source, participle(last)]) if source and can_be(last, "VERB") and last != "hat" else name


def _entry(claim: Claim) -> NamedSound:
    first_word = claim["wording"].lower().split()[0]
    if claim["object"] and first_word in ("a", "an"):
        return NamedSound(with_article(claim["object"]), claim["action"])
    return NamedSound(claim["object"], claim["action"])


def _false_sounds(
    sounds: Sequence[Claim], candidates: Sequence[NamedSound], near: bool = True
) -> dict[Type, list[NamedSound]]:
    """Without `near`, only type A: in free captions, "a river flowing" and "water flowing" may be one sound."""
    false: dict[Type, list[NamedSound]] = {kind: [] for kind in TYPES}
    for candidate in candidates:
        kinds = {relation(sound, candidate) for sound in sounds}
        kind = min(filter(None, kinds), key=NEAREST_FIRST.index, default=NEAREST_FIRST[-1])
        if None not in kinds and (near or kind == "A") and not _may_be_true(candidate, sounds):
            false[kind].append(candidate)
    return {kind: entries for kind, entries in false.items() if entries}


def _may_be_true(candidate: NamedSound, sounds: Sequence[Claim]) -> bool:
    """A label seldom says who a voice belongs to, or all that it does."""
    both_voices = _is_voice(candidate.source) and any(_is_voice(sound["object"]) for sound in sounds)
    return both_voices or candidate.source in UNSPECIFIC or not (candidate.source and candidate.action)


def _is_voice(source: str) -> bool:
    return any(lemma(word, "NOUN") in VOICES for word in source.split())
