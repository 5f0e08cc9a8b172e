"""The figures of probes, for each model: as a terminal shows them, as a page, and for a program."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import cast

from markupsafe import Markup

from core import records
from core.errors import InputError, ModelError
from core.intervals import Estimate, Totals, Values, confusion, estimate, f1, numbers, proportion
from core.records import FailedRow, Figures
from core.records.probe import Condition, ProbeQuestion, ProbeRecord, read_probes
from core.render.terminal import one_line
from core.render.wording import counted, short_name
from core.report.pages import document
from core.report.tables import percent, with_interval

CONDITIONS: dict[Condition, str] = {
    "own": "Its own sound, played",
    "muted": "Its own sound, muted",
    "seen": "A thing that is seen and not heard",
    "both": "Its own sound, before the swap",
    "picture": "Its own sound, after the swap",
    "neither": "The other clip’s sound, before the swap",
    "sound": "The other clip’s sound, after the swap",
    "present": "An object that is there",
    "absent": "A likely object that is not",
}
TITLES = {
    "accuracy": "Accuracy",
    "f1": "F1",
    "yes_rate": "Says yes",
    "follows_sound": "Follows the sound",
    "follows_picture": "Follows the picture",
}
LABEL_ACCURACY = {  # as in docs/probes.md
    "clip": "all 74 questions about 11 VGGSound videos",
    "photo": "321 of 326 questions about 70 COCO photos",
}
MOST_MISTAKES = 200  # listed for each model; the file of results has them all


@dataclass
class Probed:
    """One model's probes of clips, or of photos. Intervals resample whole files."""

    name: str
    medium: str
    files: list[ProbeRecord] = field(default_factory=list)

    @cached_property
    def asked(self) -> list[tuple[ProbeRecord, ProbeQuestion]]:
        return [(record, question) for record in self.files for question in record["questions"]]

    @cached_property
    def scores(self) -> dict[str, Estimate]:
        """By the keys of `TITLES`. A reply that is neither yes nor no is wrong."""
        questions = [question for _, question in self.asked]
        files = [record["input"]["sha256"] for record, _ in self.asked]
        ones = [1] * len(questions)
        scores = {
            "accuracy": proportion([one["said"] == one["truth"] for one in questions], ones, files),
            "f1": estimate(f1, [confusion(one["said"], one["truth"]) for one in questions], files),
            "yes_rate": proportion([bool(one["said"]) for one in questions], ones, files),
        }
        if "both" in self.conditions:
            counts = [{one["condition"]: bool(one["said"]), "swaps": one["condition"] == "both"} for one in questions]
            scores["follows_sound"] = estimate(lambda totals: _effect(totals, "sound", "picture"), counts, files)
            scores["follows_picture"] = estimate(lambda totals: _effect(totals, "picture", "sound"), counts, files)
        return scores

    @cached_property
    def conditions(self) -> dict[Condition, list[ProbeQuestion]]:
        """The questions of each condition that has any."""
        by_condition = {name: [one for _, one in self.asked if one["condition"] == name] for name in CONDITIONS}
        return {name: questions for name, questions in by_condition.items() if questions}

    @property
    def mistakes(self) -> list[tuple[ProbeRecord, ProbeQuestion]]:
        return [(record, question) for record, question in self.asked if question["said"] != question["truth"]]

    @property
    def unread(self) -> int:
        return sum(question["said"] is None for _, question in self.asked)

    @property
    def finding(self) -> str:
        """What the figures come to, in one line."""
        accuracy, low, high = numbers(self.scores["accuracy"])
        if low > 0.5:
            news = f"{'listens' if self.medium == 'clip' else 'looks'}, and does better than chance"
        else:
            news = "needs more files to be told from chance" if high - low > 0.5 else "is not clearly above chance"
        size = f"{counted(len(self.asked), 'question')} about {counted(len(self.files) - self.unasked, self.medium)}"
        return f"{self.name} {news}: {percent(accuracy)} right, of {size}"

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
    """The probes in some files of results."""

    models: Sequence[Probed]
    failures: Sequence[FailedRow]

    @classmethod
    def read(cls, files: Sequence[Path]) -> "ProbeResults":
        """Raises the first row's error if no question was asked."""
        groups: defaultdict[tuple[Path, str, str], list[ProbeRecord]] = defaultdict(list)
        failures = []
        for file in files:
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
        if asked := [model for model in models if model.asked]:
            return cls(asked, failures)
        if failures:
            raise (InputError if failures[0]["bad_input"] else ModelError)(
                f"No question was asked. {failures[0]['error']}"
            )
        raise InputError("No question was asked, as nothing is sure of these files. Label them, or add others.")

    def cautions(self) -> list[str]:
        found = [caution for model in self.models for caution in model.cautions()]
        if self.failures:
            found.append(f"{counted(len(self.failures), 'file')} failed. The first: {self.failures[0]['error']}")
        return list(dict.fromkeys(found))

    def lines(self) -> Iterator[str]:
        for model in self.models:
            yield one_line(model.finding)
            yield ""
            for name, score in model.scores.items():
                yield f"  {TITLES[name]:<21}{with_interval(score)}"
            yield "\n  How often it says yes when asked for:"
            for condition, questions in model.conditions.items():
                said = sum(bool(question["said"]) for question in questions)
                truth = "yes" if questions[0]["truth"] else "no"
                yield f"  {CONDITIONS[condition]:<42}{said:>4} of {len(questions):<5}(the truth is {truth})"
            yield ""
        yield from map(one_line, self.cautions())

    def figures(self, **others: object) -> Figures:
        groups = [
            {
                "name": model.name,
                "files": len(model.files),
                "questions": len(model.asked),
                "unread": model.unread,
                "model_labelled": sum(record["model_labelled"] for record in model.files),
                **model.scores,
                "conditions": {
                    condition: {"questions": len(questions), "yes": sum(bool(one["said"]) for one in questions)}
                    for condition, questions in model.conditions.items()
                },
            }
            for model in self.models
        ]
        return records.summary(**others, groups=groups, failed=len(self.failures), cautions=self.cautions())

    def page(self) -> str:
        names = {"TITLES": TITLES, "CONDITIONS": CONDITIONS, "MOST_MISTAKES": MOST_MISTAKES}
        return document("probes.html", Markup(), results=self, with_interval=with_interval, **names)


def page(files: Sequence[Path]) -> str:
    return ProbeResults.read(files).page()


def write(files: Sequence[Path], out: Path) -> tuple[str, Figures]:
    """Write the page, and return what a terminal and a program are told."""
    results = ProbeResults.read(files)
    records.write(out, results.page())
    return "\n".join([*results.lines(), f"Wrote {out}."]), results.figures(report=str(out))


def _effect(totals: Totals, this: str, other: str) -> Values:
    """How much more often the answer is yes when `this` speaks for it, whether or not the `other` does."""
    return (totals["both"] + totals[this] - totals[other] - totals["neither"]) / (2 * totals["swaps"])
