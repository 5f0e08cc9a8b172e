"""A session is what one visitor has in one tab, for as long as their page is open."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from uuid import uuid4

from core.records.hear import SoundRecord
from core.records.methods import Record
from core.report.answers import inputs_of
from demo.forms import Files, Inputs, Request
from demo.runs import Run, Runner, failed
from demo.uploads import digest


@dataclass
class Task:
    """A task is a run with its files. It is worked on only while a session holds it, so replacing it stops it."""

    run: Run = field(default_factory=Run)
    files: Files = (None, None)
    request: Request | None = None  # a run that was opened or stopped has none
    has_begun: bool = False
    was_stopped: bool = False
    picture: str | None = None  # a data URL, on which the result draws its boxes
    as_checked: SoundRecord | None = None  # kept once the visitor moves the cuts
    id: str = field(default_factory=lambda: uuid4().hex)


@dataclass
class Session:
    """A session holds the task that the tab shows, the record pinned beside it, and the visitor's inputs.

    Attributes:
        filled: What the page itself last put in the form. Anything else there is the visitor's own.
        aside: The visitor's own inputs, since an example or an earlier run took their place.
        checked_files: The files of this visit, among which a recent run looks for its own.
    """

    task: Task = field(default_factory=Task)
    pinned: Record | None = None
    filled: Inputs = field(default_factory=dict)
    aside: Inputs = field(default_factory=dict)
    checked_files: set[str] = field(default_factory=set)

    def begin(self, request: Request) -> None:
        """Replace the task, unless the same request is already running, as after a double click."""
        if not (self.task.run.progress and self.task.request == request):
            self.task = Task(Run(progress="Starting"), request.files, request)
            self.checked_files.update(filter(None, request.files))

    def refill(self, before: Inputs, after: Inputs) -> None:
        """Put the form's inputs aside, if the new ones would replace anything that is the visitor's own."""
        if any(value and value not in (self.filled.get(name), after[name]) for name, value in before.items()):
            self.aside = before
        elif after == self.aside:
            self.aside = {}
        self.filled = after

    def work(self, follow: Runner) -> Iterator[Task]:
        """Run the task that waits, if any, and yield it at each step until it ends or is replaced."""
        task = self.task
        if task.has_begun or not task.request:
            return
        task.has_begun = True
        try:
            for run in follow(task.request):
                if self.task is not task:
                    return
                task.run = run
                yield task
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
        """Drop a result that is not of these files. One that lacks its files may be given them one by one."""
        record = self.task.run.record
        given = {digest(file) for file in files if file}
        if record and not any(self.task.files) and given <= set(_digests(record)):
            self.task.files = files_of(record, files)
        elif files != self.task.files:
            self.task = Task()


def files_of(record: Record, at_hand: Iterable[str | None]) -> Files:
    """Find a record's files by their content. It gets all or none, since a clip never stands for its swapped sound."""
    known = {digest(file): file for file in at_hand if file}
    found = [known.get(wanted) for wanted in _digests(record)]
    media, soundtrack, *_ = [*found, None]
    return (media, soundtrack) if all(found) else (None, None)


def _digests(record: Record) -> list[str]:
    return [file["sha256"] for file in inputs_of(record).values()]
