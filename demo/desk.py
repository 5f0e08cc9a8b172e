"""What one visitor has in one tab, for as long as their page is open."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from uuid import uuid4

from core.records import Fingerprint
from core.records.hear import SoundRecord
from core.records.saved import Record
from demo.forms import Files, Request
from demo.labels import Labels
from demo.runs import Run, Runner, failed
from demo.uploads import digest


@dataclass
class Job:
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
    """The job that the tab shows, the record pinned beside it, and the visitor's labels."""

    job: Job = field(default_factory=Job)
    pinned: Record | None = None
    labels: Labels = field(default_factory=Labels)

    @property
    def checked_sound(self) -> SoundRecord | None:
        """The record of the run that is shown, as it was checked, if it is of sound and has its verdicts."""
        record = self.job.checked or self.job.run.record
        if record and record["kind"] == "hear" and record["verdict"] and not self.job.run.progress:
            return record
        return None

    def begin(self, request: Request) -> None:
        """Asking again for what is already running, as a double click does, changes nothing."""
        if not (self.job.run.progress and self.job.request == request):
            self.job = Job(Run(progress="Starting"), request.files, request)

    def take(self) -> Job | None:
        """The job that waits to be run. It is given out once."""
        job = self.job
        if job.is_taken or not job.request:
            return None
        job.is_taken = True
        return job

    def work_on(self, job: Job, follow: Runner) -> Iterator[None]:
        """Run a job until it ends or is replaced, and pause at each step."""
        assert job.request, "only a job with a request is taken"
        try:
            for run in follow(job.request):
                if self.job is not job:
                    return
                job.run = run
                if run.progress:
                    yield
        except GeneratorExit:  # the connection was lost, and the same check may be asked for again
            if self.job is job:
                self.stop()
            raise

    def stop(self, error: str = "") -> None:
        run = self.job.run
        if run.progress:
            ended = failed(run.record, error) if error else Run(run.record)
            self.job = replace(self.job, run=ended, request=None, was_stopped=True)

    def change_files(self, files: Files) -> None:
        """A result stays only beside the files that it is of."""
        record = self.job.run.record
        if files == self.job.files:
            return
        has_lost_one = any(old and not new for old, new in zip(self.job.files, files, strict=True))
        if record and is_of(record, files) and not has_lost_one:
            self.job.files = files
        else:
            self.job = Job()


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
