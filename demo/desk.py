"""What one visitor has in one tab, for as long as their page is open."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from uuid import uuid4

from core.records import Fingerprint
from core.records.hear import SoundRecord
from core.records.saved import Record
from demo.forms import Files, Request
from demo.runs import Run, Runner, failed
from demo.uploads import digest


@dataclass
class Task:
    """A run with its files. It is worked on only while it is on a desk, so replacing it stops it."""

    run: Run = field(default_factory=Run)
    files: Files = (None, None)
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
    """The task that the tab shows, and the record pinned beside it."""

    task: Task = field(default_factory=Task)
    pinned: Record | None = None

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
        """A result stays only beside the files that it is of."""
        record = self.task.run.record
        if files == self.task.files:
            return
        has_lost_one = any(old and not new for old, new in zip(self.task.files, files, strict=True))
        if record and is_of(record, files) and not has_lost_one:
            self.task.files = files
        else:
            self.task = Task()


def soundtrack_of(record: Record) -> Fingerprint | None:
    """The file whose sound was judged in place of the clip's own."""
    return record.get("soundtrack") if record["kind"] == "hear" else None


def is_of(record: Record, files: Files) -> bool:
    """Whether these are the record's files. Its second soundtrack may be still to come."""
    media, soundtrack = files
    if digest(media) != record["input"]["sha256"]:
        return False
    swapped = soundtrack_of(record)
    return not soundtrack or bool(swapped and swapped["sha256"] == digest(soundtrack))
