"""Labelled sentences: the rows that `train`, `calibrate hear` and `eval sentences` read, and how to build them."""

import os
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from core.claims import Claim, Type
from core.english.words import can_be, lemma, participle, with_article
from core.errors import InputError
from core.hearing.claims import read_answer
from core.hearing.vocabulary import PEOPLE, UNSPECIFIC, VOCABULARY, NamedSound, relation
from core.media.limits import require_short
from core.records import FORMAT
from core.records.hear import TYPES
from core.rows import Row, read_rows, to_csv

COLUMNS = ("media", "sentence", "hallucinated", "type", "split", "label_format")
FRAMES = (
    "I hear {}.",
    "I can hear {}.",
    "I hear the sound of {}.",
    "There is the sound of {} in the background.",
    "The sound of {} can be heard.",
)
CLIP_COLUMNS = ("media|file", "label|caption|captions|sound")
NEAREST_FIRST: tuple[Type, ...] = ("B", "C", "A")
VOICE_SOURCES = PEOPLE | {"speech", "male", "female", "adult", "kid", "baby", "infant"}


@dataclass(frozen=True)
class Label:
    """Whether a sentence is true of a clip."""

    media: Path
    sentence: str
    hallucinated: bool
    type: Type | None = None
    split: str = ""
    question: str = ""
    """That the sentence answers, which matters if it is a yes or no."""


def label_of(row: Row) -> Label:
    kind = row.keyword("type").upper().removeprefix("TYPE").strip(" ()-")
    if kind not in ("", "NONE", "NA", "N/A", "NAN", *TYPES):
        raise row.error(f"its type is {row.get('type')!r}, which is not A, B or C")
    sentence = row.get("sentence") or row.text("answer" if "answer" in row.cells else "sentence")
    hallucinated = row.flag("hallucinated")
    typed = kind if hallucinated and kind in TYPES else None
    media = row.path("soundtrack" if row.get("soundtrack") else "media")
    return Label(
        media, require_short(sentence, "answer"), hallucinated, typed, row.keyword("split"), row.get("question")
    )


def label_rows(path: str | Path, split: str = "") -> list[Row]:
    """Read one split: by default the test split, if the file has one. An audit's sample may be half labelled."""
    rows = read_rows(path, "media", "sentence|answer", "hallucinated")
    rows = [row for row in rows if row.fault or row.get("hallucinated") or "drawn_from" not in row.cells]
    if not rows:
        raise InputError(f"{Path(path).name} has no labels yet. Fill in its hallucinated column.")
    chosen = [row for row in rows if row.keyword("split") == (split or "test").lower()]
    if split not in ("", "all") and not chosen:
        raise InputError(f"{Path(path).name} has no rows in a split called {split}.")
    return chosen or rows


def rows_for_fitting(path: str | Path) -> list[Row]:
    """Read every row but those of the test split."""
    rows = [row for row in label_rows(path, "all") if row.keyword("split") != "test"]
    if len({label_of(row).hallucinated for row in rows}) < 2:
        raise InputError(f"{Path(path).name} needs both true and hallucinated sentences outside its test split.")
    return rows


def to_label_file(labels: Iterable[Label]) -> str:
    rows = (
        (label.media.as_posix(), label.sentence, str(label.hallucinated).lower(), label.type or "", label.split, FORMAT)
        for label in labels
    )
    return to_csv(COLUMNS, rows)


# Sentences of each type, from clips that have class labels or captions


def build(described: Sequence[tuple[Row, list[Claim]]], folder: Path, per_clip: int, seed: int) -> Iterator[Label]:
    """Write `per_clip` true sentences and as many false ones for each clip, with paths relative to `folder`."""
    rng = random.Random(seed)
    # Other clips' sounds make the best false claims: a head cannot tell those from true ones by the text alone.
    pool = list(dict.fromkeys(_entry(sound) for _, sounds in described for sound in sounds))
    for row, sounds in described:
        if not sounds:
            continue
        media = Path(os.path.relpath(row.path("media" if row.get("media") else "file"), folder))
        false = _false_sounds(sounds, VOCABULARY) | _false_sounds(sounds, pool, near=bool(row.get("label")))
        kinds = rng.sample(sorted(false), len(false)) * per_clip
        for kind in kinds[:per_clip]:
            true = rng.choice(sounds)
            wrong = rng.choice(false[kind])
            yield Label(media, rng.choice(FRAMES).format(_entry(true).wording.strip()), False, None, row.get("split"))
            yield Label(media, rng.choice(FRAMES).format(wrong.wording), True, kind, row.get("split"))


def sounds_in(row: Row) -> list[Claim]:
    """Return the sounds that a clip's labels or captions name."""
    if names := [label.lower().replace("_", " ") for label in row.items("label")]:
        firsts = [name.split(" or ")[0].strip() for name in names]
        return [claim for name in firsts for claim in _sounds_of(f"I hear {_as_caption(name)}.")[:1]]
    captions = row.items("caption") or row.items("captions") or row.items("sound")
    return [claim for caption in captions for claim in _sounds_of(caption)]


def _sounds_of(caption: str) -> list[Claim]:
    return [claim for claim in read_answer(caption).asserted if claim["kind"] == "sound"]


def _as_caption(name: str) -> str:
    """Write "dog bark" as "dog barking", and "helicopter" as the vocabulary has it."""
    *source, last = name.split() or [""]
    if entry := next((entry for entry in VOCABULARY if entry.source in (name, last)), None):
        return entry.wording
    is_action = source and can_be(last, "VERB") and last != "hat"  # a "hi hat" does no hatting
    return " ".join([*source, participle(last)]) if is_action else name


def _entry(claim: Claim) -> NamedSound:
    first_word = claim["wording"].lower().split()[0]
    if claim["object"] and first_word in ("a", "an"):
        return NamedSound(with_article(claim["object"]), claim["action"])
    return NamedSound(claim["object"], claim["action"])


def _false_sounds(
    sounds: Sequence[Claim], candidates: Sequence[NamedSound], near: bool = True
) -> dict[Type, list[NamedSound]]:
    """Sort the false candidates by type. Free captions get only type A, as "river" may be "water"."""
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
    return any(lemma(word, "NOUN") in VOICE_SOURCES for word in source.split())
