"""What one visitor has in one tab, for as long as their page is open."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from uuid import uuid4

from core.records import Fingerprint
from core.records.hear import SoundRecord
from core.records.saved import Record
from demo.forms import Files, Request
from demo.runs import Run, Runner, failed
from demo.uploads import digest

Inputs = dict[str, str | None]
"""A form's question, answer and files, by name."""


@dataclass
class Task:
    """A run with its files. It is worked on only while it is on a desk, so replacing it stops it."""

    run: Run = field(default_factory=Run)
    files: Files = (None, None)
    """Those that were judged, or none while one of them is missing: a clip never stands for its swapped sound."""
    request: Request | None = None
    """None for a run that was opened or stopped."""
    is_taken: bool = False
    """Whether it has had its turn in the queue."""
    was_stopped: bool = False
    picture: str | None = None
    """The image as a data URL, on which the result draws its boxes."""
    checked: SoundRecord | None = None
    """The record as it was checked, once the visitor has had it judged again."""
    id: str = field(default_factory=lambda: uuid4().hex)


@dataclass
class Desk:
    """The task that the tab shows, the record pinned beside it, and the inputs that the visitor has given."""

    task: Task = field(default_factory=Task)
    pinned: Record | None = None
    filled: Inputs = field(default_factory=dict)
    """What the page itself last put in the form. Anything else there is the visitor's own."""
    aside: Inputs = field(default_factory=dict)
    """The visitor's own inputs, since an example or an earlier run took their place."""
    checked_files: set[str] = field(default_factory=set)
    """Those of this visit, in which a recent run finds its own."""

    @property
    def checked_sound(self) -> SoundRecord | None:
        """The record of the run that is shown, as it was checked, if it is of sound and has its verdicts."""
        record = self.task.checked or self.task.run.record
        if record and record["kind"] == "hear" and record["verdict"] and not self.task.run.progress:
            return record
        return None

    def begin(self, request: Request) -> None:
        """Asking again for what is already running, as a double click does, changes nothing."""
        if not (self.task.run.progress and self.task.request == request):
            self.task = Task(Run(progress="Starting"), request.files, request)
            self.checked_files.update(filter(None, request.files))

    def refill(self, before: Inputs, after: Inputs) -> None:
        """Put the form's inputs aside, if new ones would take the place of anything that is the visitor's own."""
        ours = {name: (None, "", self.filled.get(name), after[name]) for name in after}
        if any(value not in ours[name] for name, value in before.items()):
            self.aside = before
        self.filled = after

    def take(self) -> Task | None:
        """The task that waits to be run. It is given out once."""
        task = self.task
        if task.is_taken or not task.request:
            return None
        task.is_taken = True
        return task

    def work_on(self, task: Task, follow: Runner) -> Iterator[None]:
        """Run a task until it ends or is replaced, and pause at each step."""
        assert task.request, "only a task with a request is taken"
        try:
            for run in follow(task.request):
                if self.task is not task:
                    return
                task.run = run
                if run.progress:
                    yield
        except GeneratorExit:  # the connection was lost, and the same check may be asked for again
            if self.task is task:
                self.stop()
            raise

    def stop(self, error: str = "") -> None:
        run = self.task.run
        if run.progress:
            ended = failed(run.record, error) if error else Run(run.record)
            self.task = replace(self.task, run=ended, request=None, was_stopped=True)

    def change_files(self, files: Files) -> None:
        """A result stays only beside the files that it is of. One that lacks its files may get them one by one."""
        task = self.task
        if files == task.files:
            return
        record = task.run.record
        is_waiting = record and not any(task.files)
        if record and is_waiting and all(map(_is_none_or, files, _digests(record))):
            task.files = files_of(record, files)
        else:
            self.task = Task()


def files_of(record: Record, at_hand: Iterable[str | None]) -> Files:
    """A record holds no picture or sound, so its files are looked for by their content. It gets all or none."""
    known = {digest(file): file for file in at_hand}
    media, soundtrack = _digests(record)
    if media not in known or (soundtrack and soundtrack not in known):
        return None, None
    return known[media], known[soundtrack] if soundtrack else None


def soundtrack_of(record: Record) -> Fingerprint | None:
    """The file whose sound was judged in place of the clip's own."""
    return record.get("soundtrack") if record["kind"] == "hear" else None


def _digests(record: Record) -> tuple[str, str | None]:
    swapped = soundtrack_of(record)
    return record["input"]["sha256"], swapped["sha256"] if swapped else None


def _is_none_or(file: str | None, wanted: str | None) -> bool:
    return file is None or digest(file) == wanted
