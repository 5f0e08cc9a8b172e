"""The control called "Did it listen?": a sound that is also claimed over zeros did not come from the soundtrack."""

from collections.abc import Sequence

from core.hearing.claims import Statement, same_sound
from core.hearing.record import Claim, Repeat


def repeats(answer: Sequence[Statement], without_sound: Sequence[Statement]) -> list[Repeat]:
    """For each sound that `answer` asserts, whether the other answer asserts it too."""
    others = _asserted(without_sound)
    return [
        Repeat(wording=claim["wording"], also_without_sound=any(same_sound(claim, other) for other in others))
        for claim in _asserted(answer)
    ]


def _asserted(statements: Sequence[Statement]) -> list[Claim]:
    claims = (claim for statement in statements for claim in statement.claims)
    return [claim for claim in claims if claim["kind"] != "silence" and not claim["negated"]]
