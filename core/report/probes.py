"""Work out each model's figures on probes, which are questions whose answers are known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast, get_args

from core.errors import InputError
from core.intervals import Estimate, Totals, Values, confusion, estimate, f1, proportion
from core.records import FailedRow, Figures, error_of, summary
from core.records.probe import Condition, ProbeQuestion, ProbeRecord
from core.records.saved import read_probes
from core.render.wording import counted, short_name
from core.report.groups import FEWEST
from core.report.templating import document, render

LABEL_ACCURACY = {  # as in docs/probes.md
    "clip": "all 74 questions about 11 VGGSound videos",
    "photo": "321 of 326 questions about 70 COCO photos",
}


@dataclass
class Probed:
    """These are one model's probes of clips, or of photos. Intervals resample whole files."""

    name: str
    medium: str
    files: list[ProbeRecord]

    @cached_property
    def questions(self) -> list[ProbeQuestion]:
        return [question for record in self.files for question in record["questions"]]

    @cached_property
    def scores(self) -> dict[str, Estimate]:
        """A reply that is neither yes nor no scores as wrong."""
        files = [record["input"]["sha256"] for record in self.files for _ in record["questions"]]
        ones = [1] * len(files)
        scores = {
            "accuracy": proportion([one["said"] == one["truth"] for one in self.questions], ones, files),
            "f1": estimate(f1, [confusion(one["said"], one["truth"]) for one in self.questions], files),
            "yes_rate": proportion([bool(one["said"]) for one in self.questions], ones, files),
        }
        if "both" in self.conditions:
            counts = [
                {one["condition"]: bool(one["said"]), "swaps": one["condition"] == "both"} for one in self.questions
            ]
            scores["follows_sound"] = estimate(lambda totals: _effect(totals, "sound", "picture"), counts, files)
            scores["follows_picture"] = estimate(lambda totals: _effect(totals, "picture", "sound"), counts, files)
        for name, score in scores.items():
            if score["low"] == score["high"]:  # resampling found no spread, which does not make a figure certain
                scores[name] = Estimate(value=score["value"], low=None, high=None)
        return scores

    @cached_property
    def conditions(self) -> dict[Condition, Figures]:
        """Each condition that was asked has counts of its questions and of the yeses."""
        asked = {name: [one for one in self.questions if one["condition"] == name] for name in get_args(Condition)}
        return {
            name: {"questions": len(found), "yes": sum(bool(one["said"]) for one in found)}
            for name, found in asked.items()
            if found
        }

    @property
    def mistakes(self) -> list[tuple[ProbeRecord, ProbeQuestion]]:
        return [(record, one) for record in self.files for one in record["questions"] if one["said"] != one["truth"]]

    @property
    def is_small(self) -> bool:
        return len(self.files) - self.unasked < FEWEST

    @property
    def unread(self) -> int:
        return sum(question["said"] is None for question in self.questions)

    @property
    def unasked(self) -> int:
        return sum(not record["questions"] for record in self.files)

    def cautions(self) -> Iterator[str]:
        if labelled := sum(record["model_labelled"] for record in self.files if record["questions"]):
            agreement = f"Such labels agreed with people’s on {LABEL_ACCURACY[self.medium]}."
            yield f"The truth for {counted(labelled, self.medium)} is model-labelled. {agreement}"
        if self.unasked:
            yield f"No question was asked of {counted(self.unasked, self.medium)}, where nothing is sure."
        if self.unread:
            yield f"{counted(self.unread, 'answer')} of {self.name} said neither yes nor no, which counts as wrong."
        if self.medium == "clip" and "both" not in self.conditions:
            yield "No soundtrack was swapped, as no two clips surely differ in their sounds."


@dataclass(frozen=True)
class ProbeResults:
    """These are the probes in some files of results."""

    models: Sequence[Probed]
    failures: Sequence[FailedRow]

    @classmethod
    def read(cls, files: Sequence[Path]) -> "ProbeResults":
        """Read the files, and raise the first row's error if no question was asked."""
        groups: defaultdict[tuple[Path, str, str], list[ProbeRecord]] = defaultdict(list)
        failures = []
        for file in dict.fromkeys(map(Path.resolve, files)):
            for entry in read_probes(file):
                if "error" in entry:
                    failures.append(cast(FailedRow, entry))
                else:
                    groups[file, short_name(entry["answered_by"]), entry["medium"]].append(entry)
        names = [key[1:] for key in groups]
        models = [
            Probed(name if names.count((name, medium)) == 1 else f"{name} ({file.name})", medium, probed)
            for (file, name, medium), probed in groups.items()
        ]
        if asked := [model for model in models if model.questions]:
            return cls(asked, failures)
        if failures:
            raise error_of(failures[0], "No question was asked.")
        raise InputError("No question was asked, as nothing is sure of these files. Label them, or add others.")

    def cautions(self) -> list[str]:
        found = [caution for model in self.models for caution in model.cautions()]
        if self.failures:
            found.append(f"{counted(len(self.failures), 'file')} failed. The first: {self.failures[0]['error']}")
        return list(dict.fromkeys(found))

    def figures(self, **others: object) -> Figures:
        groups = [
            {
                "name": model.name,
                "files": len(model.files),
                "questions": len(model.questions),
                "unread": model.unread,
                "model_labelled": sum(record["model_labelled"] for record in model.files),
                **model.scores,
                "conditions": model.conditions,
            }
            for model in self.models
        ]
        return summary(**others, groups=groups, failed=len(self.failures), cautions=self.cautions())

    def lines(self) -> list[str]:
        return render("probes.txt", results=self).splitlines()


def page(files: Sequence[Path]) -> str:
    return document("probes.html", results=ProbeResults.read(files))


def _effect(totals: Totals, this: str, other: str) -> Values:
    """Return how much more often the answer is yes when `this` speaks for it, whatever the `other` says."""
    return (totals["both"] + totals[this] - totals[other] - totals["neither"]) / (2 * totals["swaps"])
