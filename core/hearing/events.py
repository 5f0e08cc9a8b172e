"""What a listener that hears every moment measures: how strongly each sound is there, when, and beside what."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.claims import Claim, Type
from core.english.words import lemma
from core.hearing.vocabulary import PEOPLE, PHRASES, SHARPNESS, SPEECH, Query, Reading, traces
from core.media.sound import Samples
from core.models.pitch import voiced
from core.models.roles import Classes, EventListener, Matrix, Ontology
from core.records.hear import Evidence, Heard, Peak, Sibling

FLOOR = 1 / 2048  # added to a score's level before its logarithm; saved thresholds depend on it
FINE_FLOOR = 1e-5  # likewise, for the levels that only a fit weighs
FRAMES_AVERAGED = 3  # one loud frame is often a slip
SEGMENT_SECONDS = 10.0  # a sound is weighed in the segment of this length that holds most of it
LASTING_SHARE = 0.5  # of its best level, down to which a sound is taken to last
TIE = 0.03  # classes whose cosines with a phrase are within this of the best all stand for it
SAME_NAME = 0.9  # the cosine from which a source or an action is itself a class
NEAR_NAME = 0.6  # and that from which a claim names a class
ALIKE = 0.45  # and that from which two sounds are taken for each other
FAMILY_HEARD = 0.3  # of the family's best level; siblings are compared in the frames that reach it
LEAST_CHANCE = 0.1  # of a class that is shown, or that counts as a sibling
CLEAR_CHANCE = 0.2  # of one that is more than a guess; not fitted
NARROWER = 0.6  # of a class's chance, from which a kind of it is named in its place
SOUNDS_SHOWN = 5
NO_SOUNDS = ("silence", "inside", "outside")  # classes for a gap, or for a place
MASKERS = (SPEECH, "music")  # under these, the chance of every other class falls
VOICED_CHANCE = 0.2  # of speech, in a frame whose pitch is taken
CHILD = "child speech"


def measure_events(listener: EventListener, samples: Samples, spans: list[list[float]], reading: Reading) -> Evidence:
    """Measure every claimed and everyday sound in every frame of a clip."""
    frames = Frames(listener, listener.listen(samples), reading.seconds, reading.asserted)
    parts = [word for one in reading.queries.values() for word in (one.claim["object"], one.claim["action"]) if word]
    listener.likeness([*reading.claimed, *reading.sentences, *parts, *MASKERS, CHILD])  # in one pass; it keeps them
    whole = frames.levels([*PHRASES, *reading.sentences])
    levels = {key: frames.level(query) for key, query in reading.queries.items()}
    overlaps = [(frames.starts <= end) & (frames.starts + listener.frame_seconds >= start) for start, end in spans]
    columns = np.column_stack([whole, *levels.values()])
    scores = np.log(np.stack([columns[inside].max(axis=0, initial=0) for inside in overlaps]) + FLOOR)
    everyday, sentences, claimed = np.split(scores, [len(PHRASES), whole.shape[1]], axis=1)
    evidence = Evidence(
        spans=spans,
        phrases=traces(PHRASES, everyday) | traces(list(levels), claimed),
        sentences=traces(reading.sentences, sentences),
        head={},
        transcript=None,
        peaks={key: frames.peak(query, levels[key]) for key, query in reading.queries.items()},
        classes=frames.strongest(),
    )
    if any(target.get("voices") for target in reading.targets.values()):
        evidence["voiced"] = frames.voiced(samples)
    return evidence


def classes_for(listener: EventListener, phrase: str) -> tuple[Classes, float]:
    """Return the classes that stand for a phrase, and the cosine of the nearest with it."""
    cosines = listener.likeness([phrase])[0]
    return cosines >= cosines.max() - TIE, float(cosines.max())


@dataclass(frozen=True, eq=False)
class Frames:
    """The chance of each class in each frame of a clip of this length."""

    listener: EventListener
    raw: Matrix
    seconds: float
    asserted: Sequence[str] = ()
    """The phrases of the sounds that the answer says are there."""

    def named(self, phrases: Iterable[str]) -> Classes:
        """Return the classes that some phrases name, and those above or below them."""
        matches = (classes_for(self.listener, phrase) for phrase in phrases)
        near = [number for classes, cosine in matches if cosine >= NEAR_NAME for number in np.flatnonzero(classes)]
        return np.asarray(self.ontology.lineal[near].any(axis=0))

    @property
    def ontology(self) -> Ontology:
        return self.listener.ontology

    @cached_property
    def chances(self) -> Matrix:
        return _smoothed(self.raw)

    @cached_property
    def starts(self) -> NDArray[np.float64]:
        return np.arange(len(self.raw)) * self.listener.hop_seconds

    def levels(self, phrases: Sequence[str]) -> Matrix:
        """Return the phrases' levels in each frame: the classes' mean chance, weighted by nearness in meaning."""
        return self.chances @ self._weights(phrases)

    def level(self, query: Query) -> Matrix:
        """Return a query's level in every frame. It is 0 outside the stretch that the claim names."""
        level = np.zeros(len(self.raw), np.float32)
        inside, chances = self._during(query.during)
        level[inside] = chances @ self._weights([query.phrase])[:, 0]
        return level

    def peak(self, query: Query, level: Matrix) -> Peak:
        inside, chances = self._during(query.during)
        length = min(len(chances), round(SEGMENT_SECONDS / self.listener.hop_seconds) - 1)
        means = np.convolve(level[inside], np.full(length, 1 / length), "valid")
        segment = chances[means.argmax() :][:length]
        own, likeness = classes_for(self.listener, query.phrase)
        maskers = np.any([classes_for(self.listener, phrase)[0] for phrase in MASKERS], axis=0)
        lent = chances @ (self._weights([query.phrase])[:, 0] * (maskers & ~own))  # by speech to "singing", say
        unaided = level.copy()
        unaided[inside] = (level[inside] - lent).clip(0)
        if query.phrase == SPEECH:
            maskers = ~self.ontology.lineal[own].any(axis=0) & ~np.isin(self.ontology.labels, NO_SOUNDS)
        start, end = self._stretch(level)
        peak = Peak(
            start=start,
            end=end,
            timeline=np.sqrt(unaided).astype(float).round(2).tolist(),  # so a quiet sound shows beside a loud one
            sustained=_log(means.max()),
            masking=round(float(segment[:, maskers & ~own].max(axis=1, initial=0).mean()), 3),
            likeness=round(likeness, 3),
        )
        if sibling := self._sibling(segment, query, own):
            peak["sibling"] = sibling
        return peak

    def strongest(self) -> list[Heard]:
        """Return the likeliest classes, without those above or below a likelier one."""
        best = self.chances.max(axis=0)
        left = (best >= LEAST_CHANCE) & ~np.isin(self.ontology.labels, NO_SOUNDS)
        found: list[Heard] = []
        while left.any() and len(found) < SOUNDS_SHOWN:
            number = self._narrowest(best, left)
            left &= ~self.ontology.lineal[number]
            start, end = self._stretch(self.chances[:, number])
            chance = round(float(best[number]), 2)
            heard = Heard(
                wording=self.ontology.labels[number], score=chance, start=start, end=end, clear=chance >= CLEAR_CHANCE
            )
            found.append(heard | {"named": bool(self.named(self.asserted)[number])})
        return sorted(found, key=lambda heard: -heard["score"])

    def voiced(self, samples: Samples) -> list[list[float]]:
        """Find the runs of clear pitch in speech, a segment at a time, since the background changes."""
        listener = self.listener
        speech, child = (self.raw[:, classes_for(self.listener, phrase)[0]].max(axis=1) for phrase in (SPEECH, CHILD))
        centres = self.starts + listener.frame_seconds / 2
        runs = []
        offset = 0.0
        for segment in np.array_split(samples, max(1, round(self.seconds / SEGMENT_SECONDS))):
            start, offset = offset, offset + len(segment) / listener.rate
            if speech[(self.starts < offset) & (centres > start)].max(initial=0) < VOICED_CHANCE:
                continue
            for first, length, pitch in voiced(segment, listener.rate):
                frame = np.abs(centres - (start + first + length / 2)).argmin()
                if speech[frame] >= VOICED_CHANCE:
                    runs.append([round(start + first, 2), length, round(pitch), round(float(child[frame]), 2)])
        return runs

    def _sibling(self, segment: Matrix, query: Query, own: Classes) -> Sibling | None:
        """Find the class of its family that does best against the sound, or against its source or action."""
        # Speech is heard beside anything, so it is never a rival.
        speech = self.named([SPEECH])
        if speech[own].any():
            return None
        claim = query.claim
        # A different sound that the answer also claims is simply there too. One that is alike may have been mistaken.
        beside = self.named(set(self.asserted) - {query.phrase}) & (self.listener.likeness([query.phrase])[0] < ALIKE)
        related = (self.ontology.lineal | self.ontology.kin)[own].any(axis=0) & ~speech
        parts = [classes_for(self.listener, word) for word in (claim["object"], claim["action"]) if word]
        exact = [classes & related for classes, likeness in parts if likeness >= SAME_NAME]
        best = segment.max(axis=0)
        contests = []
        for classes in filter(np.any, [own, *exact]):
            others = self.ontology.kin[classes].any(axis=0) & ~self.ontology.lineal[classes].any(axis=0) & ~speech
            others &= ~beside
            if best[others].max(initial=0) >= LEAST_CHANCE:
                this, other = (segment[:, side].max(axis=1) for side in (classes, others))
                is_heard = this + other >= FAMILY_HEARD * (this + other).max()
                margin = _log(((this + FINE_FLOOR) / (other + FINE_FLOOR))[is_heard].max())
                contests.append((margin, self._narrowest(best, others), classes))
        if not contests:
            return None
        margin, number, classes = min(contests, key=lambda contest: contest[0])
        is_clear = bool(best[number] >= CLEAR_CHANCE)
        sibling = Sibling(
            wording=self.ontology.labels[number], margin=margin, type=self._type(claim, number), clear=is_clear
        )
        shared = self.ontology.ancestors[number] & self.ontology.ancestors[classes].any(axis=0) & (best >= LEAST_CHANCE)
        if shared.any():
            sibling["family"] = self.ontology.labels[
                max(np.flatnonzero(shared), key=lambda n: self.ontology.ancestors[n].sum())
            ]
        return sibling

    def _type(self, claim: Claim, number: int) -> Type:
        """Give the claim a type, by which part of it is also said of the class that is heard, or of one above it."""
        words = self.ontology.words(self.ontology.lineal[number] & ~self.ontology.ancestors[:, number])
        source = lemma(claim["object"].rpartition(" ")[2], "NOUN")
        if source in words or (
            source in PEOPLE and self.ontology.kin[number][classes_for(self.listener, SPEECH)[0]].any()
        ):
            return "B"
        return "C" if claim["action"] in words else "A"

    def _narrowest(self, best: Matrix, among: Classes) -> int:
        """Return the likeliest of these classes, or a kind of it that is nearly as likely."""
        number = int((best * among).argmax())
        kinds = among & self.ontology.ancestors[:, number] & (best >= NARROWER * best[number])
        return self._narrowest(best, kinds) if kinds.any() else number

    def _weights(self, phrases: Sequence[str]) -> Matrix:
        weights = np.exp(SHARPNESS * self.listener.likeness(phrases))
        shares: Matrix = (weights / weights.sum(axis=1, keepdims=True)).T
        return shares

    def _during(self, during: tuple[float, float] | None) -> tuple[slice, Matrix]:
        """Return the frames within a stretch, smoothed alone so that its neighbours do not leak in."""
        if not during:
            return slice(None), self.chances
        first = min(int(np.searchsorted(self.starts, during[0])), len(self.raw) - 1)
        stop = int(np.searchsorted(self.starts + self.listener.frame_seconds, during[1], "right"))
        inside = slice(first, max(stop, first + 1))
        return inside, _smoothed(self.raw[inside])

    def _stretch(self, level: Matrix) -> tuple[float, float]:
        """Return the seconds around the best frame in which the level stays high."""
        best = int(level.argmax())
        low = np.flatnonzero(level < LASTING_SHARE * level[best])
        first = int(low[low < best].max(initial=-1)) + 1
        last = int(low[low > best].min(initial=len(level))) - 1
        end = min(self.starts[last] + self.listener.frame_seconds, self.seconds)
        return float(self.starts[first]), round(float(end), 2)


def _smoothed(chances: Matrix) -> Matrix:
    """Return the running mean over time."""
    padded = np.pad(chances, ((FRAMES_AVERAGED // 2,) * 2, (0, 0)), mode="edge")
    mean: Matrix = np.lib.stride_tricks.sliding_window_view(padded, FRAMES_AVERAGED, axis=0).mean(axis=-1)
    return mean


def _log(level: float) -> float:
    return round(float(np.log(level + FINE_FLOOR)), 3)
