"""What each listener measures. Verdicts are drawn from this alone."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from core.claims import Claim
from core.english.words import ARTICLES, lemma
from core.hearing.claims import Statement
from core.hearing.events import SEGMENT_SECONDS, SOUNDS_SHOWN, measure_events
from core.hearing.vocabulary import PHRASES, VOCABULARY, Reading, target_of, traces
from core.media.sound import Samples, Sound, audible_part, is_silent, windows
from core.models.roles import EventListener, Listener, Matrix, Profile, Transcriber, WindowListener
from core.records.hear import Evidence, Heard, Peak

if TYPE_CHECKING:
    from core.hearing.head import Head

LONG_SECONDS = 30  # a shorter clip is heard whole by every listener
MOST_WINDOWS = 12  # of a longer one
NEARLY_AS_CLEAR = 0.7  # of a sound's best level; a window that is already chosen and reaches this will do
OVERHANG_SECONDS = 0.25  # a clip that is longer than a window by no more than this gets no second one
CLAP_CAPTION = "this is the sound of {}"  # how CLAP's authors turn a class name into a caption

TRANSCRIPT_SECONDS = 30.0
MOST_TRANSCRIBED = 8  # windows: about two minutes, since they overlap

CLEAR_LEAD = 0.8  # in standard deviations, of an everyday sound over the next; not fitted


@dataclass(frozen=True)
class Listening:
    """A step: `done` of `total` windows have been heard."""

    done: int
    total: int

    @property
    def doing(self) -> str:
        return f"Listening to part {self.done + 1} of {self.total}" if self.total > 1 else "Listening"


@dataclass(frozen=True, eq=False)
class Window:
    """A stretch of mono sound. `span` is the seconds between which it is audible."""

    span: list[float]
    samples: Samples


def measure(
    listener: Listener, sound: Sound | None, reading: Reading, peaks: Mapping[str, Peak] | None, head: "Head | None"
) -> Generator[Listening, None, Evidence]:
    """Have one listener measure the claims. `peaks` are where a cheaper listener has placed the claimed sounds."""
    if isinstance(listener, EventListener):
        yield Listening(0, 1)
        spans = [window.span for window in audible_windows(sound, listener.rate, SEGMENT_SECONDS)]
        if sound and spans:
            return measure_events(listener, sound.mono(listener.rate), spans, reading)
        return Evidence(spans=[], phrases={}, sentences={}, head={}, transcript=None)
    chosen = audible_windows(sound, listener.rate, listener.window_seconds)
    if sound and peaks is not None:
        chosen = _likeliest(chosen, [peaks[phrase] for phrase in reading.claimed], sound.seconds)
    evidence = yield from _by_windows(listener, chosen, reading, head)
    if reading.has_quotes and isinstance(listener, Transcriber):
        spoken = audible_windows(sound, listener.rate, TRANSCRIPT_SECONDS)  # a quotation is whole in at least one
        lines = []
        for number, window in enumerate(spoken[:MOST_TRANSCRIBED]):
            yield Listening(number, min(len(spoken), MOST_TRANSCRIBED))
            lines.append(listener.transcribe(window.samples))
        evidence["transcript"] = "\n".join(lines)
        evidence["partial"] = len(spoken) > MOST_TRANSCRIBED
    return evidence


def standardised(evidence: Evidence, phrases: Sequence[str]) -> Matrix:
    """Return the phrases' standard scores among the everyday sounds, shaped (phrase, window)."""
    everyday = np.array([evidence["phrases"][phrase] for phrase in PHRASES])
    scores = np.array([evidence["phrases"][phrase] for phrase in phrases])
    return cast(Matrix, (scores - everyday.mean(axis=0)) / everyday.std(axis=0).clip(1e-6))


def heard(evidence: Evidence, may_be_clear: bool) -> list[Heard]:
    """Return a listener's own strongest classes, or else the best of the everyday sounds, each at its best window."""
    if "classes" in evidence or not evidence["spans"]:
        return evidence.get("classes", [])
    standard = standardised(evidence, PHRASES)
    found = []
    for index in np.argsort(-standard.max(axis=1), kind="stable")[:SOUNDS_SHOWN]:
        window = int(standard[index].argmax())
        lead = standard[index, window] - np.delete(standard[:, window], index).max()
        start, end = evidence["spans"][window]
        score = evidence["phrases"][PHRASES[index]][window]
        is_clear = may_be_clear and bool(lead >= CLEAR_LEAD)
        found.append(Heard(wording=VOCABULARY[index].wording, score=score, start=start, end=end, clear=is_clear))
    return found


# Windows


def audible_windows(sound: Sound | None, rate: int, seconds: float) -> list[Window]:
    """Cut the sound into overlapping windows, and leave out the silent ones."""
    if sound is None:
        return []
    mono = sound.mono(rate)
    places = windows(len(mono), round(seconds * rate))
    if sound.seconds <= seconds + OVERHANG_SECONDS:
        places = places[:1]
    audible = [place for place in places if not is_silent(mono[place])]
    spans = [[round((place.start + sample) / rate, 2) for sample in audible_part(mono[place])] for place in audible]
    return [Window(span, mono[place]) for span, place in zip(spans, audible, strict=True)]


def levels_in(spans: Sequence[Sequence[float]], peak: Peak, seconds: float) -> list[float]:
    """Return how clearly each span holds a sound, by its best moment and by how much of it the sound fills."""
    timeline = np.array(peak["timeline"])
    step = seconds / len(timeline)
    levels = []
    for start, end in spans:
        first = min(int(start / step), len(timeline) - 1)
        inside = timeline[first : max(first + 1, int(end / step))]
        levels.append(float(inside.max() + inside.mean()) / 2)
    return levels


def _likeliest(candidates: list[Window], peaks: Sequence[Peak], seconds: float) -> list[Window]:
    """Choose for each sound a window in which it is likeliest. Sounds share windows where they can."""
    if seconds <= LONG_SECONDS or not candidates:
        return candidates
    spans = [window.span for window in candidates]
    by_sound = [np.array(levels_in(spans, peak, seconds)) for peak in peaks]
    chosen: list[int] = []
    for levels in sorted(by_sound, key=np.max, reverse=True):
        is_served = bool(chosen) and levels[chosen].max() >= NEARLY_AS_CLEAR * levels.max()
        if not is_served and len(chosen) < MOST_WINDOWS:
            chosen.append(int(levels.argmax()))
    return [candidates[number] for number in sorted(chosen) or [0]]


# Listeners of windows


def _by_windows(
    listener: WindowListener, chosen: Sequence[Window], reading: Reading, head: "Head | None"
) -> Generator[Listening, None, Evidence]:
    """Score the everyday sounds, every claim and every whole sentence, in one pass for each window."""
    profile = listener.profile
    phrases = list(dict.fromkeys([*PHRASES, *reading.claimed]))
    texts = [CLAP_CAPTION.format(phrase) if profile.is_cosine else phrase for phrase in phrases]
    texts += [as_read_by(profile, statement) for statement in reading.statements]

    if chosen:
        listener.prepare(texts[: len(PHRASES)])
    scores = np.zeros((len(chosen), len(texts)), np.float32)
    embeddings = []
    for number, window in enumerate(chosen):
        yield Listening(number, len(chosen))
        scores[number] = listener.score(window.samples, texts)
        if not profile.is_cosine:  # likelihoods shift with the sound
            everyday = scores[number, : len(PHRASES)]
            scores[number] = (scores[number] - everyday.mean()) / max(everyday.std(), 1e-6)
        if head:
            embeddings.append(listener.embed_sound(window.samples))
    _complete_bare_words(scores, phrases, reading)

    return Evidence(
        spans=[window.span for window in chosen],
        phrases=traces(phrases, scores[:, : len(phrases)]),
        sentences=traces(reading.sentences, scores[:, len(phrases) :]),
        head=_by_head(head, listener, np.stack(embeddings), reading) if head and chosen else {},
        transcript=None,
    )


def as_read_by(profile: Profile, statement: Statement) -> str:
    """Return the text that is scored: the whole sentence for CLAP, and the part that names sounds for Whisper."""
    text = statement.span.text
    if profile.is_cosine:
        return text
    wordings = [claim["wording"] for claim in statement.sounds if claim["wording"] in text]
    if not wordings:
        return text.lower().rstrip(".!")
    return _as_caption(text[text.index(wordings[0]) : text.rindex(wordings[-1]) + len(wordings[-1])])


def head_text(statement: Statement, claim: Claim) -> str:
    """Return the text that a head scores for a claim. It learnt whole sentences, so it gets one."""
    sentence = statement.span.text
    if len(statement.claims) == 1 and not claim["negated"] and claim["wording"] in sentence:
        return sentence
    return f"I hear {claim['wording']}."


def _by_head(head: "Head", listener: WindowListener, sounds: Matrix, reading: Reading) -> dict[str, list[float]]:
    profile = listener.profile
    texts = {statement.span.text: as_read_by(profile, statement) for statement in reading.statements}
    for statement in reading.statements:
        for claim in statement.sounds:
            sentence = head_text(statement, claim)
            texts.setdefault(sentence, sentence if profile.is_cosine else _as_caption(claim["wording"]))
    return traces(list(texts), head.support(sounds, listener.embed_text(list(texts.values()))))


def _as_caption(wording: str) -> str:
    article, _, rest = wording.lower().partition(" ")
    return rest if rest and article in ARTICLES else wording.lower()


def _complete_bare_words(scores: Matrix, phrases: list[str], reading: Reading) -> None:
    """Score a bare "dog" or "barking" as the everyday sounds that it stands for. One word scores high on any speech."""
    for statement in reading.statements:
        for claim in statement.sounds:
            phrase = target_of(claim, reading.targets)["phrase"]
            if phrase in PHRASES or phrase not in phrases or (claim["object"] and claim["action"]):
                continue
            word = claim["action"] or lemma(claim["object"], "NOUN")
            wholes = [n for n, sound in enumerate(VOCABULARY) if word in (lemma(sound.source, "NOUN"), sound.action)]
            if wholes:
                scores[:, phrases.index(phrase)] = scores[:, wholes].max(axis=1)
