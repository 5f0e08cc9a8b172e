"""The commands that make a head, a calibration, or the sentences to make them from."""

from argparse import Namespace
from dataclasses import asdict

from tqdm import tqdm

from core.cli.benchmarks import dataset
from core.cli.options import destination, settings_of
from core.dentist import calibration as dentist_calibration
from core.errors import InputError
from core.evaluation import pope
from core.evaluation import sentences as labelled
from core.hearing import calibration as hearing_calibration
from core.hearing.training.labels import CLIP_COLUMNS, build, label_of, rows_for_fitting, sounds_in, to_label_file
from core.media.limits import require_file
from core.models import registry
from core.models.adapters import LISTENER
from core.options import ImageSettings, SoundSettings
from core.records import Figures, save, summary, write
from core.rows import read_rows


def train(arguments: Namespace) -> Figures:
    labels = [label_of(row) for row in rows_for_fitting(arguments.rows)]
    out = destination(arguments)
    for media in {label.media for label in labels}:
        require_file(media, "a media file")
    from core.hearing.training import trainer

    listener = registry.get(LISTENER, arguments.listener)
    examples = trainer.embed(listener, labels)
    best = trainer.train(listener, examples, arguments.epochs or trainer.EPOCHS, arguments.seed)
    best.head.write(out)
    counts = {"training": best.trained_on, "validation": best.validated_on, "silent": len(labels) - len(examples)}
    return summary(sentences=counts, best_epoch=best.epoch, validation_f1=round(best.f1, 4))


def sentences(arguments: Namespace) -> Figures:
    rows = read_rows(arguments.rows, *CLIP_COLUMNS)
    out = destination(arguments)
    described = [(row, sounds_in(row)) for row in rows]
    labels = list(build(described, out.absolute().parent, arguments.per_clip, arguments.seed))
    if not labels:
        raise InputError(f"No sound could be read from the labels or captions in {arguments.rows.name}.")
    write(out, to_label_file(labels))
    skipped = [row.number for row, sounds in described if not sounds]
    return summary(clips=len(rows), sentences=len(labels), rows_without_a_sound=skipped)


def calibrate_hear(arguments: Namespace) -> Figures:
    """Fit a panel to labelled rows or, if there are none, to ESC-10."""
    if not arguments.rows:
        return _calibrate_on_esc10(arguments)
    if not arguments.out:
        raise InputError("Say with --out where the calibration goes.")
    rows = rows_for_fitting(arguments.rows)
    out = destination(arguments)
    fitted = labelled.calibrate(rows, settings_of(SoundSettings, arguments))
    save(out, hearing_calibration.KIND, fitted)
    return summary(rows=len(rows), **fitted)


def _calibrate_on_esc10(arguments: Namespace) -> Figures:
    from core.hearing.training.esc10 import Esc10Fit, fit_to_esc10  # imports SciPy

    if arguments.out:
        raise InputError("A fit to ESC-10 is kept in the cache and used from then on, so it takes no --out.")
    with tqdm(desc="Listening", unit="mixture") as bar:
        for step in fit_to_esc10(settings_of(SoundSettings, arguments).listeners):
            if isinstance(step, tuple):
                bar.n, bar.total = step
                bar.refresh()
    assert isinstance(step, Esc10Fit)
    file = str(hearing_calibration.kept_file()) if step.is_kept else None
    return summary(result=str(step), file=file, **asdict(step))


def calibrate_dentist(arguments: Namespace) -> Figures:
    out = destination(arguments)
    fitted = pope.calibrate(dataset(arguments), settings_of(ImageSettings, arguments))
    save(out, dentist_calibration.KIND, fitted)
    return summary(**fitted)
