"""Build true and false sentences, of each type, from clips that have class labels or captions."""

import os
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.english.words import can_be, lemma, participle
from core.hearing.claims import Claim, claims_of
from core.hearing.labels import Label
from core.hearing.rivals import TYPES, Type, relation
from core.hearing.vocabulary import PEOPLE, VOCABULARY, Entry
from core.rows import Row

FRAMES = (
    "I hear {}.",
    "I can hear {}.",
    "I hear the sound of {}.",
    "There is the sound of {} in the background.",
    "The sound of {} can be heard.",
)
COLUMNS = ("media|file", "label|caption|captions|sound")
VOICES = PEOPLE | {"speech", "male", "female", "adult", "kid", "baby", "infant"}
UNSPECIFIC = {"music", "orchestra", "engine", "machine", "wind", "static"}  # true of too many clips to be called false


def build(rows: Sequence[Row], folder: Path, per_clip: int, seed: int) -> Iterator[Label]:
    """For each clip, `per_clip` true sentences and as many false ones, with paths relative to `folder`."""
    dice, described = random.Random(seed), [(row, sounds_in(row)) for row in rows]
    # Other clips' sounds make the best false claims: a head cannot tell those from true ones by the text alone.
    pool = list(dict.fromkeys(_entry(sound) for _, sounds in described for sound in sounds))
    for row, sounds in described:
        media = Path(os.path.relpath(row.path("media" if row.get("media") else "file"), folder))
        false = _false_sounds(sounds, VOCABULARY) | _false_sounds(sounds, pool, near=bool(row.get("label")))
        kinds = dice.sample(sorted(false), len(false)) * per_clip
        for kind in kinds[:per_clip] if sounds else ():
            true, wrong = dice.choice(sounds), dice.choice(false[kind])
            yield Label(media, dice.choice(FRAMES).format(true.wording), False, None, row.get("split"))
            yield Label(media, dice.choice(FRAMES).format(wrong.wording), True, kind, row.get("split"))


def sounds_in(row: Row) -> list[Claim]:
    if names := [label.lower().replace("_", " ") for label in row.items("label")]:
        return [claim for name in names for claim in _sounds_of(_as_caption(name.split(" or ")[0].strip()))[:1]]
    captions = row.items("caption") or row.items("captions") or row.items("sound")
    return [claim for caption in captions for claim in _sounds_of(caption)]


def _sounds_of(caption: str) -> list[Claim]:
    return [claim for claim in claims_of(f"I hear {caption.strip()}") if claim.kind == "sound" and not claim.negated]


def _as_caption(name: str) -> str:
    """ "dog bark" as "dog barking", and "helicopter" as the vocabulary has it."""
    *source, last = name.split() or [""]
    if entry := next((entry for entry in VOCABULARY if entry.source in (name, last)), None):
        return entry.wording
    return " ".join([*source, participle(last)]) if source and can_be(last, "VERB") and last != "hat" else name


def _entry(claim: Claim) -> Entry:
    return Entry(claim.wording.removesuffix(claim.action).strip(), claim.action)


def _false_sounds(sounds: Sequence[Claim], candidates: Sequence[Entry], near: bool = True) -> dict[Type, list[Entry]]:
    """Without `near`, only type A: in free captions, "a river flowing" and "water flowing" may be one sound."""
    false: dict[Type, list[Entry]] = {kind: [] for kind in TYPES}
    for candidate in candidates:
        kinds = {relation(sound, candidate) for sound in sounds}
        kind: Type = "B" if "B" in kinds else "C" if "C" in kinds else "A"
        if None not in kinds and (near or kind == "A") and not _may_be_true(candidate, sounds):
            false[kind].append(candidate)
    return {kind: entries for kind, entries in false.items() if entries}


def _may_be_true(candidate: Entry, sounds: Sequence[Claim]) -> bool:
    """A label seldom says who a voice belongs to, or all that it does."""
    both_voices = _is_voice(candidate.source) and any(_is_voice(sound.object) for sound in sounds)
    return both_voices or candidate.source in UNSPECIFIC or not (candidate.source and candidate.action)


def _is_voice(source: str) -> bool:
    return any(lemma(word, "NOUN") in VOICES for word in source.split())
