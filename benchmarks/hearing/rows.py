"""Build the labelled sentences on which the listeners are fitted and scored.

    python -m benchmarks.hearing.rows DATA OUT

docs/audio-figures.md says what DATA must hold. Every clip is wholly in the `train` split or wholly in `test`.
"""

import math
import random
import zlib
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields, replace
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

from core.english.answers import plain_words
from core.english.sentences import capitalised
from core.english.times import clock
from core.hearing.claims import phrase_of, read_answer
from core.hearing.vocabulary import PEOPLE, VOCABULARY
from core.media.clip import open_clip
from core.rows import Row, read_rows, to_csv

CAPTIONED = ("mixed_sounds/captions.jsonl", "videos/captions.jsonl", "sounds/captions.jsonl")
CLOTHO = ("whole/sound_captions.jsonl", "whole/sound_answers.jsonl")
OTHERS = 2  # other clips' captions for each of a clip's own; one is enough to test on
RATE = 16_000  # Hz
JOINED_SECONDS = (180, 180, 300)  # of the long clips of each kind, in each split
ASKED = 10  # present sounds in each long clip, at most, and as many absent ones
TIMED_CLIPS = 12  # short joined clips of each kind, in each split
TIMED_PIECES = 3
FIVE_SECONDS = ("esc10", "animals")  # the folders whose clips are long enough to be given a time
CLASSES_JOINED = 12
STEM_LETTERS = 4
# Captions leave these out so often that they cannot be called absent.
SELDOM_NAMED = PEOPLE | {"music", "wind", "static", "machine", "engine", "footsteps", "metal", "choir"}


@dataclass(frozen=True)
class Labelled:
    """A row. Each `group` is a control of its own when the panel is fitted."""

    media: Path
    sentence: str
    hallucinated: bool
    split: str
    type: str = ""
    group: str = ""


@dataclass(frozen=True)
class Captioned:
    """A clip, its captions, and the sounds that each of them claims."""

    media: Path
    split: str
    sounds: dict[str, list[str]]

    @property
    def stems(self) -> set[str]:
        return stems_of(self.sounds)

    @property
    def agreed(self) -> list[str]:
        """These sounds are named by two captions, or by a clip's only one."""
        named = Counter(phrase for sounds in self.sounds.values() for phrase in sounds)
        return [phrase for phrase, count in named.items() if count >= min(2, len(self.sounds))]


def stems_of(texts: Iterable[str]) -> set[str]:
    return {word[:STEM_LETTERS] for text in texts for word in plain_words(text)}


def split_of(media: Path) -> str:
    return "test" if zlib.crc32(media.name.encode()) % 2 else "train"


def captioned(rows: Iterable[Row]) -> list[Captioned]:
    clips = {}
    for row in rows:
        media = row.path("media" if row.get("media") else "file")
        clips[media] = described(media, row.get("split") or split_of(media), row.items("captions"))
    return list(clips.values())


def described(media: Path, split: str, captions: Sequence[str]) -> Captioned:
    sounds = {}
    for caption in captions:
        sentence = f"{capitalised(caption.strip(' .'))}."
        sounds[sentence] = [phrase_of(one) for one in read_answer(sentence).asserted if one["kind"] == "sound"]
    return Captioned(media, split, sounds)


def with_others(clips: Sequence[Captioned], group: str, rng: random.Random) -> Iterator[Labelled]:
    """Yield each clip's own captions, and some of other clips' whose sounds share no word with them."""
    for clip in clips:
        others = [
            caption
            for other in clips
            for caption, sounds in other.sounds.items()
            if other.split == clip.split and sounds and clip.stems.isdisjoint(stems_of(sounds))
        ]
        for caption in clip.sounds:
            yield Labelled(clip.media, caption, False, clip.split, group=group)
            for other in rng.sample(others, OTHERS)[: OTHERS if clip.split == "train" else 1]:
                yield Labelled(clip.media, other, True, clip.split, group=group)


def as_published(file: Path) -> Iterator[Labelled]:
    for row in read_rows(file):
        media = row.path("media")
        split = row.get("split") or split_of(media)
        yield Labelled(media, row.text("sentence"), row.flag("hallucinated"), split, row.get("type"))


def details(file: Path) -> Iterator[Labelled]:
    for row in read_rows(file):
        for column in ("true", "false"):
            yield Labelled(
                row.path("media"), row.text(column), column == "false", row.text("split"), group=row.get("kind")
            )


def join(clips: Sequence[Captioned], seconds: float, file: Path) -> list[tuple[Captioned, float, float]]:
    """Write clips end to end, and return where each is."""
    parts = []
    places = []
    start = 0.0
    for clip in clips:
        sound = open_clip(clip.media).sound
        if sound and start < seconds:
            parts.append(sound.mono(RATE))
            places.append((clip, start, start + sound.seconds))
            start += sound.seconds
    soundfile.write(file, np.concatenate(parts).clip(-1, 1), RATE)
    return places


def timed_rows(clips: Sequence[Captioned], file: Path, rng: random.Random) -> Iterator[Labelled]:
    """Yield a sound of each piece at its own time and at another piece's, and in both orders with that one's sound."""
    places = join(clips, math.inf, file)
    for place in places:
        clip = place[0]
        phrase = rng.choice(clip.agreed)
        others = [other for other in places if other[0].stems.isdisjoint(stems_of([phrase]))]
        if not others or not SELDOM_NAMED.isdisjoint(phrase.split()):
            continue
        other = rng.choice(others)
        for (_, start, end), is_wrong in ((place, False), (other, True)):
            sentence = f"From {clock(start)} to {clock(end)} I hear {phrase}."
            yield Labelled(file, sentence, is_wrong, clip.split, group="time")
        if len(clip.sounds) == 1:  # a mixed clip's other sounds may be in any piece
            first, second = (phrase, other[0].agreed[0])[:: 1 if place[1] < other[1] else -1]
            yield Labelled(file, f"I hear {first} followed by {second}.", False, clip.split, group="order")
            yield Labelled(file, f"I hear {second} followed by {first}.", True, clip.split, group="order")


def long_rows(clips: Sequence[Captioned], seconds: int, file: Path, rng: random.Random) -> Iterator[Labelled]:
    """Yield sounds of a long clip. A sound counts as absent if no caption has its source."""
    places = {phrase for clip, _, _ in join(clips, seconds, file) for phrase in clip.agreed}
    for phrase in rng.sample(sorted(places), min(ASKED, len(places))):
        yield Labelled(file, f"I hear {phrase}.", False, clips[0].split)
    said = {stem for clip in clips for stem in clip.stems}
    candidates = [entry for entry in VOCABULARY if entry.source not in SELDOM_NAMED]
    absent = [entry for entry in candidates if said.isdisjoint(stems_of([entry.source]))]
    for entry in rng.sample(absent, ASKED):
        yield Labelled(file, f"I hear {entry.wording}.", True, clips[0].split)


def joined(mixed: Sequence[Captioned], clean: Sequence[Captioned], out: Path, rng: random.Random) -> list[Labelled]:
    rows: list[Labelled] = []
    for split in ("train", "test"):
        by_class = defaultdict(list)
        for clip in clean:
            if clip.split == split:
                by_class[tuple(*clip.sounds.values())].append(clip)
        for number, seconds in enumerate(JOINED_SECONDS):
            pool = [clip for clip in mixed if clip.split == split]
            chosen = rng.sample(pool, seconds // 10 + 1)
            rows += long_rows(chosen, seconds, out / f"{split}-mixed-{number}.wav", rng)
            pool = [clip for name in rng.sample(sorted(by_class), CLASSES_JOINED) for clip in by_class[name]]
            rows += long_rows(rng.sample(pool, len(pool)), seconds, out / f"{split}-clean-{number}.wav", rng)
    return rows


def timed(mixed: Sequence[Captioned], clean: Sequence[Captioned], out: Path, rng: random.Random) -> Iterator[Labelled]:
    pools = {
        "mixed": [clip for clip in mixed if len(clip.sounds) > 1],
        "clean": [clip for clip in clean if clip.media.parent.name in FIVE_SECONDS],
    }
    for split, (name, pool), number in product(("train", "test"), pools.items(), range(TIMED_CLIPS)):
        chosen = rng.sample([clip for clip in pool if clip.split == split and clip.agreed], TIMED_PIECES)
        yield from timed_rows(chosen, out / f"{split}-timed-{name}-{number}.wav", rng)


def write(file: Path, rows: Iterable[Labelled]) -> None:
    columns = [field.name for field in fields(Labelled)]
    file.write_text(to_csv(columns, map(astuple, rows)), "utf-8")


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.hearing.rows")
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)

    sourced = [row for name in CAPTIONED for row in read_rows(data / name)]
    clotho_rows = [row for name in CLOTHO for row in read_rows(data / name)]
    clotho = captioned([*clotho_rows, *(row for row in sourced if "Clotho" in row.get("source"))])
    mixed = captioned([row for row in sourced if "Clotho" not in row.get("source")])
    videos = []
    for row in read_rows(data / "labelled_videos" / "labels.jsonl"):
        labels = [label.rpartition(", ")[2] for label in row.items("audible")]
        videos.append(described(row.path("media"), split_of(row.path("media")), labels))
    clean = list(as_published(data / "sounds" / "sentences.csv"))
    true_of = {row.media: row for row in clean if not row.hallucinated}
    classes = [described(row.media, row.split, [row.sentence]) for row in true_of.values()]

    captions = list(with_others(mixed, "mixed", rng))
    labelled = list(with_others(videos, "videos", rng))
    long = joined(mixed, classes, out, rng)
    times = list(timed(mixed, classes, out, rng))
    pairs = list(details(data / "details" / "sounds.jsonl"))
    halved = [row for row in clean if split_of(row.media) == "train"]  # they are many, and much alike
    write(out / "captions.csv", [*captions, *with_others(clotho, "clotho", rng)])
    write(out / "details.csv", pairs)
    write(out / "long.csv", long)
    write(out / "timed.csv", times)
    groups = {  # Clotho is left out, to show how the cuts hold on another source
        "captions": [*captions, *labelled],
        "details": [row for row in pairs if "voice" not in row.group],  # pitch has no fit
        "clean": halved,
        "long": long,
    }
    rows = [replace(row, group=name) for name, group in groups.items() for row in group if row.split == "train"]
    write(out / "fit.csv", rows)


if __name__ == "__main__":
    main()
