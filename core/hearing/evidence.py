"""What a listener that hears one window at a time measures: Whisper, and both CLAPs."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from core.claims import Claim
from core.english.words import lemma
from core.hearing.claims import Statement
from core.hearing.profiles import Profile, profile_of
from core.hearing.targets import Targets, target_of
from core.hearing.vocabulary import PHRASES, VOCABULARY
from core.hearing.windows import Window
from core.models.roles import Matrix, WindowListener
from core.records.hear import Evidence

if TYPE_CHECKING:
    from core.hearing.training.head import Head

CLAP_CAPTION = "this is the sound of {}"  # how CLAP's authors turn a class name into a caption


@dataclass(frozen=True)
class Listening:
    """A step: `done` of `total` windows have been heard."""

    listener: str
    done: int
    total: int


@dataclass(frozen=True)
class Reading:
    """An answer, as the listeners are given it."""

    answer: str
    statements: Sequence[Statement]
    targets: Targets

    @property
    def claimed(self) -> list[str]:
        """The phrases to listen for."""
        return list(dict.fromkeys(target["phrase"] for target in self.targets.values()))

    @property
    def phrases(self) -> list[str]:
        """The everyday sounds, and then the claimed ones."""
        return list(dict.fromkeys([*PHRASES, *self.claimed]))

    @property
    def has_quotes(self) -> bool:
        return any(claim["kind"] == "speech" for statement in self.statements for claim in statement.claims)


def measure(
    listener: WindowListener, windows: Sequence[Window], reading: Reading, head: "Head | None" = None
) -> Generator[Listening, None, Evidence]:
    """Score the everyday sounds, every claim and every whole sentence, in one pass for each window."""
    spec = listener.info["spec"]
    profile = profile_of(spec)
    phrases = reading.phrases
    texts = [_caption(phrase, profile) for phrase in phrases]
    texts += [as_read_by(profile, statement) for statement in reading.statements]

    if windows:
        listener.prepare(texts[: len(PHRASES)])
    scores = np.zeros((len(windows), len(texts)), np.float32)
    embeddings = []
    for number, window in enumerate(windows):
        yield Listening(spec, number, len(windows))
        scores[number] = _in_units(listener.score(window.samples, texts), profile)
        if head:
            embeddings.append(listener.embed_sound(window.samples))
    _complete_bare_words(scores, reading)

    return Evidence(
        spans=[window.span for window in windows],
        phrases=traces(phrases, scores[:, : len(phrases)]),
        sentences=traces([statement.span.text for statement in reading.statements], scores[:, len(phrases) :]),
        head=_by_head(head, listener, np.stack(embeddings), reading) if head and windows else {},
        transcript=None,
    )


def traces(texts: Sequence[str], scores: Matrix) -> dict[str, list[float]]:
    """The columns of `scores`, by their texts."""
    return dict(zip(texts, scores.T.astype(float).round(4).tolist(), strict=True))


def rank(evidence: Evidence, phrase: str, window: int) -> int:
    """A phrase's place among the everyday sounds in one window, from 1."""
    scores = evidence["phrases"]
    return 1 + sum(scores[rival][window] > scores[phrase][window] for rival in PHRASES)


def as_read_by(profile: Profile, statement: Statement) -> str:
    """CLAP gets a whole sentence, as in the paper. Whisper gets the stretch that names sounds, as a caption."""
    sentence = statement.span
    if profile.is_cosine:
        return sentence.text
    places = [claim["span"] for claim in statement.sounds if claim["wording"] in sentence.text]
    if not places:
        return sentence.text.lower().rstrip(".!")
    return _as_caption(sentence.text[places[0][0] - sentence.start : places[-1][1] - sentence.start])


def head_text(statement: Statement, claim: Claim) -> str:
    """A head is trained on whole sentences, so it gets the sentence itself when that makes just this claim."""
    sentence = statement.span.text
    if len(statement.claims) == 1 and not claim["negated"] and claim["wording"] in sentence:
        return sentence
    return f"I hear {claim['wording']}."


def _by_head(head: "Head", listener: WindowListener, sounds: Matrix, reading: Reading) -> dict[str, list[float]]:
    profile = profile_of(listener.info["spec"])
    texts = {statement.span.text: as_read_by(profile, statement) for statement in reading.statements}
    for statement in reading.statements:
        for claim in statement.sounds:
            sentence = head_text(statement, claim)
            texts.setdefault(sentence, sentence if profile.is_cosine else _as_caption(claim["wording"]))
    return traces(list(texts), head.support(sounds, listener.embed_text(list(texts.values()))))


def _as_caption(wording: str) -> str:
    article, _, rest = wording.lower().partition(" ")
    return rest if rest and article in ("a", "an", "the") else wording.lower()


def _complete_bare_words(scores: Matrix, reading: Reading) -> None:
    """Score a bare "dog" or "barking" as the everyday sounds that it stands for. One word scores high on any speech."""
    phrases = reading.phrases
    for statement in reading.statements:
        for claim in statement.sounds:
            phrase = target_of(claim, reading.targets)["phrase"]
            if phrase in PHRASES or (claim["object"] and claim["action"]):
                continue
            word = claim["action"] or lemma(claim["object"], "NOUN")
            wholes = [n for n, entry in enumerate(VOCABULARY) if word in (lemma(entry.source, "NOUN"), entry.action)]
            if wholes:
                scores[:, phrases.index(phrase)] = scores[:, wholes].max(axis=1)


def _caption(phrase: str, profile: Profile) -> str:
    return CLAP_CAPTION.format(phrase) if profile.is_cosine else phrase


def _in_units(scores: Matrix, profile: Profile) -> Matrix:
    """Likelihoods shift with the sound, so they are standardised over the everyday sounds, which come first."""
    if profile.is_cosine:
        return scores
    everyday = scores[: len(PHRASES)]
    standard: Matrix = (scores - everyday.mean()) / max(everyday.std(), 1e-6)
    return standard
