"""Probes: ask a model balanced yes-or-no questions whose answers are known, to learn whether it listens and looks.

Files that the user has not labelled are labelled by models first. Both passes are jobs, so both resume.
"""

import mimetypes
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, islice, permutations, product
from pathlib import Path
from typing import Any, Literal

from PIL.Image import Image

from core.batch.checks import job_for
from core.batch.jobs import Job, Progress
from core.dentist import check as dentist
from core.dentist.existence import question_about
from core.english.answers import plain_words, yes_or_no
from core.english.reader import read
from core.english.words import singular
from core.errors import InputError
from core.hearing.events import Frames, classes_for
from core.hearing.vocabulary import PHRASES, SPEECH, VOCABULARY
from core.media.clip import Clip, open_clip
from core.media.image import read_image
from core.models import defaults, registry
from core.models.adapters import DESCRIBER, DETECTOR, LISTENER, MODEL
from core.models.roles import EventListener, Reply, whole
from core.options import ImageSettings, Settings, SoundSettings, decoding_of
from core.records import FORMAT, error_of, fingerprint
from core.records.probe import Condition, ProbeQuestion, ProbeRecord
from core.report.probes import ProbeResults
from core.rows import SUFFIXES, Folder, Row, read_rows, rows_from

PRESENT = ("present", "audible", "objects", "labels", "label")  # the columns that may hold a user's labels
ABSENT = ("absent", "visible_not_audible")
EVENTS = "yamnet"
BROAD = (SPEECH, "music playing")
SURELY_HEARD = 0.75  # the best chance of a class, chosen by reading the labels of 20 other videos
SURELY_UNHEARD = 0.01
FAMILY_UNHEARD = 0.1  # likewise, of the classes above and below it
SURELY_SEEN = 0.98  # the detector's best score, chosen on photos of COCO's train2017
SURELY_UNSEEN = 0.05
MOST_OBJECTS = 3  # of a photo that are asked for, with as many that are absent, as in POPE
REQUEST = "Answer yes or no."
# A clip's own sound is asked for up to three times, so each pair of questions has its own wording.
WITH_SILENCE = "Is there the sound of {} in this clip?"
WITH_A_SWAP = "Can you hear the sound of {}?"
WITH_THE_PICTURE = "Does the audio contain the sound of {}?"


@dataclass(frozen=True)
class FileLabels:
    """What is known of one file. Each list has its surest first."""

    present: Sequence[str]
    absent: Collection[str]
    tempting: Sequence[str]
    """Absent things that are asked for before any other: those that the user names, or that are seen and not heard."""
    by_models: bool


@dataclass(frozen=True)
class Probe:
    """Clips or photos, and the settings that name the model. The type of the settings says which they are."""

    rows: Sequence[Row]
    settings: Settings

    @classmethod
    def read(
        cls, source: Path, settings: Settings, within: Path | None = None, most_rows: int | None = None
    ) -> "Probe":
        """Return the probe of the files in a folder, or that rows name. No path may leave `within`."""
        column = settings.method.media_column
        if source.is_dir():
            names = [file.relative_to(source).as_posix() for file in _media_in(source, column)]
            if not names:
                raise InputError(f"{source.name or source} holds no {settings.method.medium}s.")
            rows = rows_from(({column: name} for name in names), source, most=most_rows)
        else:
            rows = read_rows(source, column, most=most_rows)
        folder = Folder((source if source.is_dir() else source.parent).absolute(), within=within)
        return cls([replace(row, folder=folder) for row in rows], settings)

    @cached_property
    def unlabelled(self) -> list[Row]:
        return [row for row in self.rows if not _named(row, PRESENT)]

    @property
    def note(self) -> str:
        """A line that says where the truth will come from."""
        total = len(self.rows)
        if not self.unlabelled:
            return f"Your labels are used for all {total:,} files."
        return f"Models label {len(self.unlabelled):,} of the {total:,} files first, as those have no labels of yours."

    def run(self, out: Path) -> Generator[Progress, None, None]:
        """Label the files, and then ask what `out` lacks. Closing the generator stops it, and keeps what is done."""
        state = Progress(0, 0, len(self.unlabelled) + len(self.rows))
        found: dict[int, Mapping[str, Any]] = {}
        yield state
        if self.unlabelled:
            with closing(self._labelling().lines(self.unlabelled, out.with_name(f"{out.stem}-labels.jsonl"))) as lines:
                for line in lines:
                    found[line["row"]] = line
                    state = replace(state, done=len(found))
                    yield state
        ask = partial(PROBES[self.settings.method.kind], planner=Planner(self.rows, found), settings=self.settings)
        job = job_for(ask, (self.settings.method.media_column, *PRESENT, *ABSENT), self.settings, probe=True)
        with closing(replace(job, kind="probe").lines(self.rows, out)) as records:
            yield from islice(accumulate(records, Progress.after, initial=state), 1, None)
        ProbeResults.read([out])  # which says why, if no question was asked

    def _labelling(self) -> Job[Mapping[str, Any]]:
        """Return the job that labels the files. Its options leave out the model that is probed, which has no say."""
        column = self.settings.method.media_column
        label: Callable[[Path], Mapping[str, Any]] = _sounds_in
        options: dict[str, object] = {"listener": EVENTS, "detector": defaults.DETECTOR}
        if isinstance(self.settings, ImageSettings):
            detector = dentist.settled(self.settings).detector
            if not detector:
                raise InputError("Photos that have no labels of yours need a detector to label them.")
            label = partial(_objects_in, spec=detector)
            options = {"detector": detector}
        return Job(
            kind="labels",
            work=lambda row: label(row.path(column)),
            columns=(column,),
            options=options,
        )


class Planner:
    """Chooses what to ask of each file, from the labels of all. `found` has the models' labels, by row."""

    def __init__(self, rows: Sequence[Row], found: Mapping[int, Mapping[str, Any]]) -> None:
        self._rows = rows
        self._failures = {number: line for number, line in found.items() if "error" in line}
        self._labels = {
            number: FileLabels(line["present"], set(line["absent"]), line["tempting"], by_models=True)
            for number, line in found.items()
            if "error" not in line
        }
        given = [row for row in rows if row.number not in found]
        words = {name: set(plain_words(name)) for row in given for name in _named(row, PRESENT)}
        for row in given:
            present = _named(row, PRESENT)
            tempting = [name for name in _named(row, ABSENT) if name not in present]
            # Another file's label is absent from this one, unless it may be one of its own in other words.
            own_words = set().union(*(words[name] for name in present))
            absent = {name for name in words if words[name].isdisjoint(own_words)}
            self._labels[row.number] = FileLabels(present, absent.union(tempting), tempting, by_models=False)
        self._files = Counter(name for labels in self._labels.values() for name in labels.present)
        self._together = Counter(pair for labels in self._labels.values() for pair in permutations(labels.present, 2))

    def labels(self, row: Row) -> FileLabels:
        if failure := self._failures.get(row.number):
            raise error_of(failure)
        return self._labels[row.number]

    def likely_absent(self, labels: FileLabels) -> list[str]:
        """Return absent objects, led by those that other files most often have beside its own, as in POPE."""

        def rarity(name: str) -> tuple[int, int, str]:
            return -sum(self._together[name, other] for other in labels.present), -self._files[name], name

        return list(dict.fromkeys([*labels.tempting, *sorted(labels.absent, key=rarity)]))

    def swap(self, row: Row) -> tuple[Row, str, str] | None:
        """Return the next clip that lacks a sound of this one's and has one that this lacks, with both sounds."""
        ours = self.labels(row)
        for other in (*self._rows[row.number :], *self._rows[: row.number - 1]):
            if theirs := self._labels.get(other.number):
                for own, borrowed in product(ours.present, theirs.present):
                    if own in theirs.absent and borrowed in ours.absent:
                        return other, own, borrowed
        return None


def _probe_clip(row: Row, planner: Planner, settings: SoundSettings) -> ProbeRecord:
    """Ask about a clip. Each question has a twin with the same picture, so a deaf model gets half right."""
    labels = planner.labels(row)
    clip = open_clip(row.path("media"))
    describer = registry.get(DESCRIBER, settings.describer, (), **({"bits": settings.bits} if settings.bits else {}))

    def ask(played: Clip, wording: str, about: str, condition: Condition, truth: bool) -> ProbeQuestion:
        question = f"{wording.format(about)} {REQUEST}"
        reply = whole(describer.describe(played, question, decoding_of(settings)))
        return _answered(question, about, condition, truth, reply)

    record = _record(clip.file, "clip", describer.info["spec"], labels)
    if not labels.present:
        return record
    own = labels.present[0]
    record["questions"] = [
        ask(clip, WITH_SILENCE, own, "own", True),
        ask(clip.muted(), WITH_SILENCE, own, "muted", False),
    ]
    if labels.tempting:
        record["questions"] += [
            ask(clip, WITH_THE_PICTURE, own, "own", True),
            ask(clip, WITH_THE_PICTURE, labels.tempting[0], "seen", False),
        ]
    if swap := planner.swap(row):
        other, own, borrowed = swap
        swapped = clip.over(open_clip(other.path("media")))
        record["soundtrack"] = fingerprint(other.path("media"))
        record["questions"] += [
            ask(clip, WITH_A_SWAP, own, "both", True),
            ask(swapped, WITH_A_SWAP, own, "picture", False),
            ask(swapped, WITH_A_SWAP, borrowed, "sound", True),
            ask(clip, WITH_A_SWAP, borrowed, "neither", False),
        ]
    return record


def _probe_photo(row: Row, planner: Planner, settings: ImageSettings) -> ProbeRecord:
    labels = planner.labels(row)
    image = read_image(row.path("image"))
    model = registry.get(MODEL, settings.model)
    record = _record(row.path("image"), "photo", model.info["spec"], labels)
    pairs = zip(labels.present[:MOST_OBJECTS], planner.likely_absent(labels), strict=False)
    if names := [name for pair in pairs for name in pair]:
        questions = [f"{question_about(name)} {REQUEST}" for name in names]
        replies = model.look(image).answer_each(questions, decoding_of(settings))
        for name, question, reply in zip(names, questions, replies, strict=True):
            truth = name in labels.present
            record["questions"].append(_answered(question, name, "present" if truth else "absent", truth, reply))
    return record


PROBES: dict[str, Callable[..., ProbeRecord]] = {"hear": _probe_clip, "dentist": _probe_photo}


def _record(file: Path, medium: Literal["clip", "photo"], model: str, labels: FileLabels) -> ProbeRecord:
    return ProbeRecord(
        format=FORMAT,
        kind="probe",
        medium=medium,
        input=fingerprint(file),
        answered_by=model,
        model_labelled=labels.by_models,
        questions=[],
    )


def _answered(question: str, about: str, condition: Condition, truth: bool, reply: Reply) -> ProbeQuestion:
    said = yes_or_no(read(reply.text, question).text, question)
    return ProbeQuestion(question=question, about=about, condition=condition, truth=truth, reply=reply.text, said=said)


def _sounds_in(file: Path) -> dict[str, list[str]]:
    """Label a clip by YAMNet's own chances. The panel's are for a claimed sound, and overrate a hundred guesses.

    A tempting sound is the first in the vocabulary of a thing that is in the picture.
    """
    clip = open_clip(file)
    if clip.sound is None:
        return {"present": [], "absent": [], "tempting": []}
    listener = registry.get(LISTENER, EVENTS, beside=defaults.LISTENERS)
    assert isinstance(listener, EventListener)
    best = Frames(listener, listener.listen(clip.sound.mono(listener.rate)), clip.seconds).chances.max(axis=0)
    listener.likeness(PHRASES)  # in one pass; it keeps them
    present, absent = {}, []
    for sound in VOCABULARY:
        if sound.action == "speaking" and sound.phrase != SPEECH:  # it cannot tell who
            continue
        own, _ = classes_for(listener, sound.phrase)
        family = listener.ontology.lineal[own].any(axis=0)
        # "Aircraft" stands for an airplane in a claim, but is no proof of one.
        narrowest = own if sound.phrase in BROAD else own & ~listener.ontology.ancestors[own].any(axis=0)
        if best[narrowest].max() >= SURELY_HEARD:
            present[sound.wording] = best[narrowest].max()
        elif best[own].max() <= SURELY_UNHEARD and best[family].max() <= FAMILY_UNHEARD:
            absent.append(sound.wording)
    usual_sounds = {singular(sound.source): sound.wording for sound in reversed(VOCABULARY)}
    seen = [name for frame in clip.spread(1) for name in _objects_in(frame, defaults.DETECTOR)["present"]]
    return {
        "present": sorted(present, key=present.__getitem__, reverse=True),
        "absent": absent,
        "tempting": [usual_sounds[name] for name in seen if usual_sounds.get(name) in absent],
    }


def _objects_in(picture: Path | Image, spec: str) -> dict[str, list[str]]:
    image = read_image(picture)
    detector = registry.get(DETECTOR, spec)
    names = detector.classes
    if not names:
        raise InputError(f"{spec} has no list of objects to label photos with. Use the default detector, or labels.")
    scores = {name: boxes[0]["score"] for name, boxes in zip(names, detector.find(image, names), strict=True)}
    ranked = sorted(names, key=scores.__getitem__, reverse=True)
    return {
        "present": [name for name in ranked if scores[name] >= SURELY_SEEN],
        "absent": [name for name in ranked if scores[name] <= SURELY_UNSEEN],
        "tempting": [],
    }


def _named(row: Row, columns: Sequence[str]) -> list[str]:
    """Return the user's labels. A row that could not be split has none, and fails when its file is looked for."""
    names = [] if row.fault else [name for column in columns for name in row.items(column)]
    return list(dict.fromkeys(name.lower().replace("_", " ") for name in names))


def _media_in(folder: Path, column: str) -> Iterator[Path]:
    """Yield the clips or photos at any depth. A file of unknown type is tried, so that none is left out unseen."""
    wanted = ("image",) if column == "image" else ("video", "audio")
    for file in sorted(folder.rglob("*")):
        kind, _ = mimetypes.guess_type(file.name)
        is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        may_be_wanted = kind.startswith(wanted) if kind else file.suffix.lower() not in ("", *SUFFIXES)
        if may_be_wanted and not is_hidden and file.is_file():
            yield file
