"""The commands that make a head, a calibration, or the sentences to make them from."""

from argparse import Namespace
from dataclasses import replace

from core import records
from core.cli.options import dataset, destination, image_settings, sound_settings
from core.errors import InputError
from core.evaluation import pope
from core.evaluation import sentences as labelled
from core.hearing import sentence_builder
from core.hearing.labels import label_of, rows_for_fitting, to_label_file
from core.media.limits import require_file
from core.models import shelf
from core.records import Record
from core.rows import read_rows


def train(arguments: Namespace) -> Record:
    labels, out = [label_of(row) for row in rows_for_fitting(arguments.rows)], destination(arguments)
    for media in {label.media for label in labels}:
        require_file(media, "a media file")
    from core.hearing import training  # imports torch

    examples = training.embed(shelf.get("listener", arguments.listener), labels)
    best = training.train(arguments.listener, examples, arguments.epochs or training.EPOCHS, arguments.seed)
    best.head.write(out)
    counts = {"training": best.trained_on, "validation": best.validated_on, "silent": len(labels) - len(examples)}
    return records.new("summary", sentences=counts, best_epoch=best.epoch, validation_f1=round(best.f1, 4))


def sentences(arguments: Namespace) -> Record:
    rows, out = read_rows(arguments.rows, *sentence_builder.COLUMNS), destination(arguments)
    labels = list(sentence_builder.build(rows, out.absolute().parent, arguments.per_clip, arguments.seed))
    if not labels:
        raise InputError(f"No sound could be read from the labels or captions in {arguments.rows.name}.")
    records.write(out, to_label_file(labels))
    skipped = [row.number for row in rows if not sentence_builder.sounds_in(row)]
    return records.new("summary", clips=len(rows), sentences=len(labels), rows_without_a_sound=skipped)


def calibrate_hear(arguments: Namespace) -> Record:
    rows, out = rows_for_fitting(arguments.rows), destination(arguments)
    fitted = labelled.calibrate(rows, replace(sound_settings(arguments), head=None))
    fitted.write(out)
    return records.new("summary", rows=len(rows), **records.plain(fitted))


def calibrate_dentist(arguments: Namespace) -> Record:
    out = destination(arguments)
    fitted = pope.calibrate(dataset(arguments), image_settings(arguments))
    fitted.write(out)
    return records.new("summary", **records.plain(fitted))
