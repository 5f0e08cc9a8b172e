"""A whole result: the headline, the marked answer, and how it was reached."""

from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

from core.dentist.record import ImageRecord, Round
from core.display.marked import marked
from core.display.prose import Prose
from core.display.summary import headline, tone
from core.display.templating import render
from core.english.edits import differences
from core.hearing.profiles import profile_of
from core.hearing.record import Result, SoundRecord
from core.hearing.rivals import TYPES


@dataclass(frozen=True)
class ShownRound:
    """A round of Dentist's, less what an earlier round has shown."""

    number: int
    round: Round
    steps: str | None
    """The model's reasoning, unless it is the last round's again."""
    revision: Markup | None
    """What it changed, unless the marked answer already shows just that."""


def result_html(record: SoundRecord | ImageRecord, media_url: str | None = None, progress: str = "") -> Markup:
    """Draw a record. It needs `assets.STYLE` and `assets.SCRIPT` on its page.

    Args:
        record: Of either method. It may be unfinished.
        media_url: Where a browser finds the picture, video or sound. It may be a `data:` URL.
        progress: What the check is doing, while it still runs.
    """
    common = {
        "record": record,
        "marked": marked(record),
        "headline": headline(record),
        "tone": tone(record),
        "media_url": media_url,
        "progress": progress,
    }
    if record["kind"] == "dentist":
        return render("dentist.html", **common, rounds=list(_shown_rounds(record)))
    results = _results(record)
    claps = [spec for spec in results if profile_of(spec).is_cosine]
    return render("hear.html", **common, results=results, claps=claps, TYPES=TYPES)


def _results(record: SoundRecord) -> dict[str, Result]:
    return {spec: result for spec, result in record["listeners"].items() if "error" not in result}


def _shown_rounds(record: ImageRecord) -> Iterator[ShownRound]:
    text = record["original"]
    last_steps = None
    for number, round_ in enumerate(record["rounds"], 1):
        revised = text if round_["revised"] is None else round_["revised"]
        is_shown_above = (text, revised) == (record["original"], record["final"])
        revision = None
        if revised != text and not is_shown_above:
            revision = Prose(text, edits=round_.get("edits") or differences(text, revised)).html()
        steps = round_["reasoning"] if round_["reasoning"] != last_steps else None
        yield ShownRound(number, round_, steps, revision)
        text = revised
        last_steps = round_["reasoning"]
