"""Measure the check of whole answers, or set the lower cut on them.

    python -m benchmarks.dentist.whole photos.jsonl rooms.jsonl art.jsonl charts.jsonl --split test
    python -m benchmarks.dentist.whole photos.jsonl rooms.jsonl art.jsonl --split train --cut

Each file is one source. Its rows have an `image`, a `question`, an `answer`, `hallucinated` and a `split`.
"""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import roc_auc_score

from core import ImageSettings, check_image, records
from core.claims import chance_true, findings
from core.dentist import calibration
from core.records.dentist import ImageRecord
from core.rows import read_rows

TRUE_ACCUSED = 0.05  # of the true answers that a cut is set on; the aim on others is 8%
WIDEST_CUT = 0.35


@dataclass(frozen=True)
class Checked:
    """The record of a labelled answer."""

    record: ImageRecord
    is_false: bool

    @property
    def accused_from(self) -> float:
        """The lower cut from which the answer is called hallucinated."""
        false = [one for one in findings(self.record["sentences"]) if one["verdict"] == "hallucinated"]
        return min(map(chance_true, false), default=WIDEST_CUT)


def check_source(file: Path, split: str, limit: int | None, settings: ImageSettings) -> list[Checked]:
    rows = [row for row in read_rows(file, "image", "answer") if row.get("split") == split and row.get("hallucinated")]
    return [
        Checked(
            check_image(row.path("image"), row.text("question"), row.text("answer"), settings), row.flag("hallucinated")
        )
        for row in rows[:limit]
    ]


def figures(answers: Sequence[Checked]) -> dict[str, object]:
    """Count what became of the true answers and of the false. An answer with no score ranks in the middle."""
    table: dict[str, object] = {}
    for label, is_false in (("true", False), ("false", True)):
        own = [answer.record for answer in answers if answer.is_false == is_false]
        table[label] = {
            "answers": len(own),
            "hallucinated": sum(record["verdict"] == "hallucinated" for record in own),
            "edited": sum(record["final"] != record["original"] for record in own),
            "supported": sum(record["verdict"] == "supported" for record in own),
            "cannot_judge": sum("cannot_judge" in record for record in own),
        }
    is_true = [not answer.is_false for answer in answers]
    if len(set(is_true)) == 2:
        scores = [0.5 if answer.record["score"] is None else answer.record["score"] for answer in answers]
        brevity = [-len(answer.record["original"].split()) for answer in answers]
        table["auc"] = {
            "score": round(roc_auc_score(is_true, scores), 2),
            "brevity": round(roc_auc_score(is_true, brevity), 2),
        }
    return table


def lower_cut(answers: Sequence[Checked]) -> float:
    return round(float(np.quantile([one.accused_from for one in answers if not one.is_false], TRUE_ACCUSED)), 3)


def cuts_by_source(sources: dict[str, list[Checked]]) -> dict[str, object]:
    """Set the cut on all sources but one, and count what it accuses in that one."""
    table: dict[str, object] = {"cut": lower_cut([answer for answers in sources.values() for answer in answers])}
    for name, answers in sources.items():
        cut = lower_cut([answer for other in sources if other != name for answer in sources[other]])
        accused = [answer.is_false for answer in answers if answer.accused_from < cut]
        false = sum(answer.is_false for answer in answers)
        table[name] = {
            "cut of the others": cut,
            "true accused": f"{accused.count(False)} of {len(answers) - false}",
            "false caught": f"{accused.count(True)} of {false}",
        }
    return table


def with_widest_cut(folder: Path) -> ImageSettings:
    """Make settings under which every claim that some cut would condemn is condemned."""
    shipped = calibration.shipped()
    fits = {name: {**fit, "cuts": [WIDEST_CUT, fit["cuts"][1]]} for name, fit in shipped["fits"].items()}
    records.save(folder / "widest.json", calibration.KIND, {**shipped, "fits": fits})
    return ImageSettings(calibration=folder / "widest.json", mark_only=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int, help="Take only this many rows of each file.")
    parser.add_argument("--cut", action="store_true", help="Set the lower cut, which goes in the shipped calibration.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        settings = with_widest_cut(Path(folder)) if arguments.cut else ImageSettings()
        sources = {
            file.stem: check_source(file, arguments.split, arguments.limit, settings) for file in arguments.files
        }
    table = cuts_by_source(sources) if arguments.cut else {name: figures(answers) for name, answers in sources.items()}
    print(json.dumps(table, indent=2))


if __name__ == "__main__":
    main()
