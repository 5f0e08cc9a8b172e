"""Everything that a listener measures. Verdicts are drawn from this alone, so a threshold can move without a model."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from core.english.words import lemma
from core.hearing.claims import Claim, claims_of, without_framing
from core.hearing.profiles import Profile, profile_of
from core.hearing.vocabulary import PHRASES, VOCABULARY
from core.media.sound import Samples, Sound, audible_part, is_silent, windows
from core.models.roles import Listener, Matrix

if TYPE_CHECKING:
    from core.hearing.head import Head

CLAP_CAPTION = "this is the sound of {}"  # how CLAP's authors turn a class name into a caption
TRANSCRIPT_SECONDS = 30

Trace = tuple[float, ...]
"""One score for each window."""


@dataclass(frozen=True)
class Listening:
    """A step: `done` of `total` windows have been scored."""

    listener: str
    done: int
    total: int


@dataclass(frozen=True)
class Evidence:
    """`spans` are the seconds of each window that is not silent. `head` holds a trained head's chance of "true"."""

    spans: tuple[tuple[float, float], ...]
    phrases: dict[str, Trace]
    sentences: dict[str, Trace]
    head: dict[str, Trace] = field(default_factory=dict)
    transcript: str | None = None

    def rank(self, phrase: str, window: int) -> int:
        """A phrase's place among the vocabulary in one window, from 1."""
        score = self.phrases[phrase][window]
        return 1 + sum(self.phrases[rival][window] > score for rival in PHRASES)


def measure(
    listener: Listener, sound: Sound | None, sentences: Sequence[str], head: "Head | None" = None
) -> Generator[Listening, None, Evidence]:
    """Score every claim, every whole sentence and the vocabulary against each window, in one pass a window."""
    name, profile = listener.card["spec"], profile_of(listener.card["spec"])
    claims = [(sentence, claim) for sentence in sentences for claim in claims_of(sentence)]
    sounds = [(sentence, claim) for sentence, claim in claims if claim.kind == "sound"]
    phrases = list(dict.fromkeys([*PHRASES, *(claim.phrase for _, claim in sounds)]))
    texts = [_caption(phrase, profile) for phrase in phrases]
    texts += as_read_by(listener, sentences)

    heard = list(audible_windows(listener, sound))
    if heard:
        listener.prepare(texts[: len(PHRASES)])
    scores, embeddings = np.zeros((len(heard), len(texts)), np.float32), []
    for number, (_, window) in enumerate(heard):
        yield Listening(name, number, len(heard))
        scores[number] = _in_units(listener.score(window, texts), profile)
        embeddings += [listener.embed_sound(window)] if head else []

    for _, claim in sounds:
        if wholes := _completions(claim):
            scores[:, phrases.index(claim.phrase)] = scores[:, wholes].max(axis=1)

    by_head = {}
    if head and heard:
        asked = list(dict.fromkeys([*sentences, *(head_text(sentence, claim) for sentence, claim in sounds)]))
        by_head = _traces(asked, head.support(np.stack(embeddings), listener.embed_text(as_read_by(listener, asked))))
    is_quoted = any(claim.kind == "speech" for _, claim in claims)
    return Evidence(
        spans=tuple(span for span, _ in heard),
        phrases=_traces(phrases, scores[:, : len(phrases)]),
        sentences=_traces(sentences, scores[:, len(phrases) :]),
        head=by_head,
        transcript=(yield from _transcript(listener, sound)) if is_quoted and sound else None,
    )


def audible_windows(listener: Listener, sound: Sound | None) -> Iterator[tuple[tuple[float, float], Samples]]:
    """Each window that is not silent, with the seconds between which it has sound."""
    if sound is None:
        return
    mono = sound.mono(listener.rate)
    for place in windows(len(mono), round(listener.window_seconds * listener.rate)):
        if not is_silent(mono[place]):
            start, end = (round((place.start + at) / listener.rate, 2) for at in audible_part(mono[place]))
            yield (start, end), mono[place]


def as_read_by(listener: Listener, sentences: Sequence[str]) -> list[str]:
    """CLAP gets whole sentences, as in the paper. Whisper gets them as captions, without "I hear"."""
    is_clap = profile_of(listener.card["spec"]).is_cosine
    return [sentence if is_clap else without_framing(sentence) for sentence in sentences]


def head_text(sentence: str, claim: Claim) -> str:
    """A head is trained on whole sentences, so it gets the sentence itself when that makes just this claim."""
    return sentence if claims_of(sentence) == [claim] and not claim.negated else f"I hear {claim.wording}."


def _completions(claim: Claim) -> list[int]:
    """The vocabulary's sounds that a bare "dog" or "barking" stands for. One word alone scores high on any speech."""
    is_bare = not (claim.object and claim.action) and claim.phrase not in PHRASES
    names = {lemma(claim.object, "NOUN"), claim.action} - {""}
    return [n for n, entry in enumerate(VOCABULARY) if is_bare and names & {lemma(entry.source, "NOUN"), entry.action}]


def _caption(phrase: str, profile: Profile) -> str:
    return CLAP_CAPTION.format(phrase) if profile.is_cosine else phrase


def _in_units(scores: Matrix, profile: Profile) -> Matrix:
    """Likelihoods shift with the sound, so they are standardised over the vocabulary, which comes first."""
    vocabulary = scores[: len(PHRASES)]
    return scores if profile.is_cosine else (scores - vocabulary.mean()) / max(vocabulary.std(), 1e-6)


def _traces(texts: Sequence[str], scores: Matrix) -> dict[str, Trace]:
    return {
        text: tuple(round(score, 4) for score in trace) for text, trace in zip(texts, scores.T.tolist(), strict=True)
    }


def _transcript(listener: Listener, sound: Sound) -> Generator[Listening, None, str | None]:
    """The windows overlap, so that a quotation is whole in at least one."""
    mono, lines = sound.mono(listener.rate), []
    places = [place for place in windows(len(mono), TRANSCRIPT_SECONDS * listener.rate) if not is_silent(mono[place])]
    for number, place in enumerate(places):
        yield Listening(listener.card["spec"], number, len(places))
        if (line := listener.transcribe(mono[place])) is None:
            return None
        lines.append(line)
    return "\n".join(lines)
