"""Check quoted words against a transcript."""

from collections.abc import Generator, Sequence

from core.claims import Verdict
from core.english.answers import plain_words
from core.hearing.evidence import Listening
from core.hearing.windows import audible_windows
from core.media.sound import Sound
from core.models.roles import Transcriber
from core.records.hear import Evidence

WINDOW_SECONDS = 30.0
MOST_WINDOWS = 8  # about two minutes, since they overlap; each takes many times as long as scoring it does
# Shares of a quotation's words that the transcript has in order.
QUOTED = 0.75
MISQUOTED = 0.4


def transcribed(
    evidence: Evidence, listener: Transcriber, spec: str, sound: Sound | None
) -> Generator[Listening, None, Evidence]:
    """The evidence with a transcript. The windows overlap, so that a quotation is whole in at least one."""
    windows = audible_windows(sound, listener.rate, WINDOW_SECONDS)
    chosen = windows[:MOST_WINDOWS]
    lines = []
    for number, window in enumerate(chosen):
        yield Listening(spec, number, len(chosen))
        lines.append(listener.transcribe(window.samples))
    return {**evidence, "transcript": "\n".join(lines), "partial": len(chosen) < len(windows)}


def judge_quotation(wording: str, evidence: Evidence) -> tuple[Verdict, str]:
    """The verdict, and why."""
    if evidence["transcript"] is None:
        return "cannot_tell", "Only the whisper listener can check quoted words."
    share = share_spoken(plain_words(wording), plain_words(evidence["transcript"]))
    reason = f"The transcript has {share:.0%} of these words, in order."
    if share >= QUOTED:
        return "supported", reason
    if evidence.get("partial"):
        return "cannot_tell", "The words are not in the first two minutes of sound, and the rest was not transcribed."
    if share < MISQUOTED:
        return "hallucinated", reason
    return "cannot_tell", reason


def share_spoken(quoted: Sequence[str], spoken: Sequence[str]) -> float:
    """Only a stretch little longer than the quotation counts: a long transcript has any few words somewhere."""
    from rapidfuzz.distance import LCSseq

    length = len(quoted) * 3 // 2
    best = 0
    for start, word in enumerate(spoken):
        if word in quoted:
            best = max(best, LCSseq.similarity(quoted, spoken[start : start + length]))
    return best / max(len(quoted), 1)
