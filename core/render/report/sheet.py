"""The CSV with one claim on each line."""

from collections.abc import Sequence

from core.render.report.answers import Answer
from core.render.report.claims import Claim
from core.render.report.groups import Group
from core.rows import to_csv

ANSWER_COLUMNS = ("group", "model", "file", "row", "media", "question", "answer", "answer_verdict")
CLAIM_COLUMNS = ("claim", "subject", "kind", "verdict", "chance_true", "guess", "start", "end", "reason")


def claims_csv(groups: Sequence[Group]) -> str:
    """The user's own columns come last. One that shares a name with ours is headed `row.NAME`."""
    ours = [*ANSWER_COLUMNS, *CLAIM_COLUMNS]
    answers = [answer for group in groups for answer in group.members]
    theirs = list(dict.fromkeys(name for answer in answers for name in answer.columns))
    lines = []
    for group in groups:
        for answer in group.members:
            others = [answer.columns.get(name, "") for name in theirs]
            for claim in answer.claims:
                lines.append([group.name, *_answer_cells(answer), *_claim_cells(claim), *others])
    return to_csv([*ours, *(f"row.{name}" if name in ours else name for name in theirs)], lines)


def _answer_cells(answer: Answer) -> list[object]:
    file = answer.source.name if answer.source else None
    return [answer.author, file, answer.entry.get("row"), answer.media, answer.question, answer.text, answer.verdict]


def _claim_cells(claim: Claim) -> list[object]:
    judged = [claim.text, claim.subject, claim.kind, claim.verdict, claim.chance]
    return [*judged, str(claim.is_guess).lower(), claim.start, claim.end, claim.reason]
