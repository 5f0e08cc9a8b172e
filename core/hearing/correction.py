"""A suggested answer, which differs from the original only where the evidence is clear."""

import re
from collections.abc import Sequence

from core.english.sentences import listed, rewrite, sentences
from core.hearing.rivals import Heard
from core.hearing.verdicts import NEAR_THE_TOP, Finding, Sentence

NOTHING = "I hear nothing."
UNNAMED = "I hear a sound that I cannot name."
OPENING_ALSO = re.compile(r"\A(I|I can|There is|There are) also\b")  # left over when the first sentence goes


def corrected(answer: str, judged: Sequence[Sentence], heard: Sequence[Heard]) -> str:
    """Drop what is clearly false. If a sound is clearly there and the answer leaves it out, it takes the first gap."""
    stated = {finding.claim.wording for sentence in judged for finding in _kept(sentence) if not finding.claim.negated}
    spare = [sound.wording for sound in heard[:1] if sound.clear and sound.wording not in stated]
    changes = []
    for span, sentence in zip(sentences(answer), judged, strict=True):
        if len(kept := _kept(sentence)) < len(sentence.claims):
            changes.append((span, _restated(kept, spare)))
            spare = []
    text = rewrite(answer, changes)
    text = text if OPENING_ALSO.match(answer) else OPENING_ALSO.sub(r"\1", text)
    return text or (answer and (UNNAMED if heard else NOTHING))


def _kept(sentence: Sentence) -> list[Finding]:
    def is_clearly_false(finding: Finding) -> bool:
        ranks_low = finding.rank is None or finding.rank > NEAR_THE_TOP  # a trained head's verdict ignores the rank
        return finding.verdict == "hallucinated" and (ranks_low or finding.claim.negated)

    return [finding for finding in sentence.claims if not is_clearly_false(finding)]


def _restated(kept: Sequence[Finding], added: Sequence[str]) -> str:
    claims = [finding.claim for finding in kept]
    present = [claim for claim in claims if not claim.negated]
    certain = [f'the words "{c.wording}"' if c.kind == "speech" else c.wording for c in present if not c.is_guess]
    guesses = [claim for claim in present if claim.is_guess]
    conjunction = "or" if any(claim.alternative for claim in guesses) else "and"
    parts = {
        "I hear {}.": listed([*certain, *added]),
        "I may hear {}.": listed([claim.wording for claim in guesses], conjunction),
        "I do not hear {}.": listed([claim.wording for claim in claims if claim.negated], "or"),
    }
    return " ".join(frame.format(sounds) for frame, sounds in parts.items() if sounds)
