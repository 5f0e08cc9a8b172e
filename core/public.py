"""A check, a batch and a report, each as one call. Programs and notebooks import these from `core`."""

import atexit
import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any, cast

from numpy.typing import ArrayLike
from PIL import Image

from core.batch.checks import Batch
from core.batch.jobs import finish
from core.checks import follow
from core.errors import InputError
from core.media.sound import Sound, from_array
from core.options import ImageSettings, Settings, SoundSettings
from core.records import FailedRow, path_from
from core.records.dentist import ImageRecord
from core.records.hear import SoundRecord
from core.records.methods import Record
from core.records.saved import is_record, iter_saved
from core.steps import last_record

if TYPE_CHECKING:
    from core.report import Report

__all__ = ["ImageSettings", "SoundSettings", "check_image", "check_many", "check_sound", "make_report"]

Audio = str | Path | ArrayLike | tuple[ArrayLike, float]
"""A file, an array of samples, or an array with its rate."""


class DrawnRecord(dict[str, object]):
    """A record that a notebook draws as its marked answer. In every other way it is a dictionary."""

    def _repr_html_(self) -> str:
        from core.report import notebook_cell

        return notebook_cell(cast(SoundRecord | ImageRecord, self))


def check_sound(
    media: Audio,
    answer: str = "",
    settings: SoundSettings | None = None,
    *,
    question: str = "",
    soundtrack: Audio | None = None,
    rate: float | None = None,
) -> SoundRecord:
    """Judge each sound that an answer claims, against what listeners hear in a clip.

    Args:
        media: The path of a video or sound file; an array of samples, with `rate`; or an `(array, rate)` pair, as
            `soundfile.read` and `librosa.load` return. Channels lie along the shorter axis. Integers are PCM.
        answer: The text to judge. If it is empty, the describer writes one.
        settings: The models and their options. The defaults follow the hardware.
        question: What the describer is asked, or what `answer` replies to. The default is "What do you hear?".
        soundtrack: A sound that takes the place of the clip's own, in any form that `media` takes.
        rate: The samples per second of any array that is given without its own.

    Returns:
        The record, a dictionary whose fields are described in `SoundRecord`. A notebook draws its marked answer.

    Raises:
        InputError: A file, text or option cannot be used.
        ModelError: The describer failed, or every listener did.
    """
    clip = _sound(media, rate)
    swapped = None if soundtrack is None else _sound(soundtrack, rate)
    steps = follow(clip, question, answer, settings or SoundSettings(), swapped)
    return cast(SoundRecord, DrawnRecord(last_record(steps)))


def check_image(
    image: str | Path | Image.Image, question: str, answer: str = "", settings: ImageSettings | None = None
) -> ImageRecord:
    """Run Dentist on an answer about an image: check each claim, and correct what is refuted.

    Args:
        image: The path of an image file, or a PIL image, which is left as it is.
        question: What was asked about the image.
        answer: The text to check. If it is empty, the model under test writes one.
        settings: The models and their options. The defaults follow the hardware.

    Returns:
        The record, a dictionary whose fields are described in `ImageRecord`. A notebook draws its marked answer.

    Raises:
        InputError: A file, text or option cannot be used.
        ModelError: The model or the reviewer failed.
    """
    if not _is_path(image) and not isinstance(image, Image.Image):
        raise InputError("The image must be a path or a PIL image. `PIL.Image.fromarray` makes one from an array.")
    steps = follow(image, question, answer, settings or ImageSettings())
    return cast(ImageRecord, DrawnRecord(last_record(steps)))


def check_many(
    rows: str | Path | Iterable[Mapping[str, object]],
    settings: Settings | None = None,
    out: str | Path | None = None,
    *,
    run: str = "",
    answer_column: str = "",
    media_column: str = "",
    media_dir: str | Path | None = None,
    questions: str | Path | None = None,
) -> list[Record | FailedRow]:
    """Check each row, as `second-opinion batch` does, with a bar that shows the progress.

    Args:
        rows: A file that `batch` reads, or dictionaries with its columns. An `image` is a path or a PIL image.
        settings: `SoundSettings` or `ImageSettings`. With none, the rows' columns choose the method.
        out: The file of results. The same call goes on from the rows that it holds. With none, nothing is kept.
        run: A name for this run of your models. A function's rows are reused only under the same name, since
            nothing else shows that it has the same weights.
        answer_column: The column to check, in place of the one that the layout shows.
        media_column: The column that names or holds each file, likewise.
        media_dir: Where the files are. By default they are beside a file of rows, or else in the current folder.
        questions: The benchmark's own rows, which are joined to the answers.

    Returns:
        One record for each row, in order, for `make_report`. A row that failed has only its `error` and its cells.

    Raises:
        InputError: The rows or an option cannot be used, or `out` holds other results.
        ModelError: A model failed on every row.
    """
    file = Path(out) if out else _temporary_folder() / "results.jsonl"
    batch = Batch.read(
        Path(rows) if isinstance(rows, str | os.PathLike) else rows,
        settings,
        out=file,
        run_name=run,
        answer_column=answer_column,
        media_column=media_column,
        media_dir=Path(media_dir) if media_dir else None,
        questions=Path(questions) if questions else None,
    )
    print(batch.note, file=sys.stderr)
    last = finish(batch.run(file))
    counts = {"rows": last.total, "failed": batch.summary(file)["failed"], "reused": last.reused, **last.spent}
    print(", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items()), file=sys.stderr)
    entries = [entry for entry in iter_saved(file) if entry["row"] <= len(batch.rows)]
    for entry in entries:  # which no longer lie beside their file
        paths = entry.get("files", {}).items()
        entry["files"] = {column: path_from(Path.cwd(), file.resolve().parent / path) for column, path in paths}
    return [cast(Record, DrawnRecord(entry)) if is_record(entry) else entry for entry in entries]


def make_report(
    saved: str | Path | Iterable[str | Path | Record | FailedRow],
    out: str | Path | None = None,
    by: str | None = None,
    **options: Any,
) -> "Report":
    """Write one page that shows and compares results, as `second-opinion report` does. No model runs.

    Args:
        saved: Records, or the files that hold them.
        out: The page. By default it is named after its input.
        by: The column whose cells make the groups. The default is "model", the author of each answer.
        options: The command's other options, such as `audit` and `embed_mb`.

    Returns:
        The report, with its `path`, its `text` and its `figures`. A notebook shows the page.

    Raises:
        InputError: A file or an option cannot be used.
    """
    from core.report import write_report  # slow to import

    return write_report(saved, out, by, **options)


def _temporary_folder() -> Path:
    """Return a folder that lasts as long as the program, since a report may yet show the images that are in it."""
    folder = mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _sound(audio: Audio, rate: float | None) -> str | Path | Sound:
    if _is_path(audio):
        return cast(str | Path, audio)
    if isinstance(audio, tuple) and len(audio) == 2:
        samples, own_rate = audio
        if isinstance(samples, Real):  # SciPy and Gradio put the rate first
            samples, own_rate = own_rate, samples
        if not isinstance(own_rate, Real):
            raise InputError("A pair must hold an array of samples and its rate.")
        return from_array(samples, float(own_rate))
    if rate is None:
        raise InputError("An array of samples needs its rate, such as rate=16000.")
    return from_array(cast(ArrayLike, audio), rate)


def _is_path(given: object) -> bool:
    """Return whether it is a path. None counts, so that it is refused with the same message as an empty one."""
    return given is None or isinstance(given, str | os.PathLike)
