"""Give a listener its weight in the panel with no labels to write, on mixtures of the public ESC-10 clips."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile

import numpy as np
import soundfile
from scipy.stats import sem

from core import records
from core.errors import InputError, ModelError, gist
from core.fits import Fit
from core.hearing.calibration import KIND, YAMNET, kept_file, panel_for
from core.hearing.check import check
from core.hearing.record import fold
from core.hearing.training.panel import Labelled, calibration_of, features_of, log_loss, with_listeners
from core.media.sound import Samples, Sound, from_array
from core.models import defaults, registry
from core.models.adapters import LISTENER
from core.models.downloads import WebFile, cause_of
from core.models.roles import kind_of
from core.options import SoundSettings
from core.records.hear import results_of
from core.steps import last_record, unfolding

# By Karol Piczak, under CC BY 3.0; 42 MB. This is the last commit before the set moved into ESC-50's repository.
ARCHIVE = WebFile(
    "https://github.com/karolpiczak/ESC-10/archive/553c8f1743b9dba6b282e1323c3ca8fa76923448.zip", "ESC-10.zip"
)
SOUNDS = {  # by the number that opens each folder's name
    "001": "a dog barking",
    "002": "rain falling",
    "003": "waves crashing",
    "004": "a baby crying",
    "005": "a clock ticking",
    "006": "a person sneezing",
    "007": "a helicopter flying",
    "008": "a chainsaw buzzing",
    "009": "a rooster crowing",
    "010": "a fire crackling",
}
ANSWER = " ".join(f"I hear {sound}." for sound in SOUNDS.values())
HELD_OUT_FOLDS = ("3", "5")  # a file's name opens with its fold, and no recording is in two
RATE = 44_100  # Hz
MIXTURES = 80  # to fit on, and as many again to judge the fit
MOST_DECIBELS_DOWN = 15  # of a mixture's second sound
LEAST_GAIN = 2.5  # standard errors by which the held-out log loss must fall, so that a fit is not kept by chance

Clips = dict[str, list[Samples]]
"""By their sound."""


@dataclass(frozen=True)
class Esc10Fit:
    """How a fit did on mixtures that it was not fitted on. A lower log loss is better."""

    added: list[str]
    sentences: int
    shipped_loss: float
    fitted_loss: float
    is_kept: bool

    def __str__(self) -> str:
        names = " and ".join(self.added)
        losses = f"from {self.shipped_loss:.3f} to {self.fitted_loss:.3f} on {self.sentences} held-out sentences"
        if self.is_kept:
            return f"With {names}, the log loss fell {losses}. The fit is kept, and is used from now on."
        return f"With {names}, the log loss went {losses}. That is no sure gain, so the fit is not kept."


def fit_to_esc10(listeners: Sequence[str] = ()) -> Iterator[tuple[int, int] | Esc10Fit]:
    """Fit those of `listeners` that the shipped panel lacks. Yields (done, total) mixtures, and then the fit."""
    listeners = list(dict.fromkeys(listeners or defaults.LISTENERS))
    panel = panel_for(listeners)
    kinds = list(map(kind_of, listeners))
    if not (panel and panel["unfitted"] and YAMNET in kinds) or len(set(kinds)) < len(kinds):
        raise InputError(f"Name {YAMNET}, and one with no fit yet, such as {defaults.CLAP}. Name each kind once.")
    for spec in listeners:  # one that cannot load says so before anything is downloaded for it
        registry.get(LISTENER, spec, beside=listeners)
    added = panel["unfitted"]
    listeners.sort(key=lambda spec: kind_of(spec) != YAMNET)

    yield 0, 2 * MIXTURES
    splits = _clips()
    rng = np.random.default_rng(0)
    cases: tuple[list[Labelled], list[Labelled]] = ([], [])
    scores = []
    for number in range(2 * MIXTURES):
        is_held_out = number >= MIXTURES
        sound, present = _mixture(splits[is_held_out], rng)
        record = last_record(unfolding(check(sound, ANSWER, SoundSettings(listeners=listeners)), fold))
        for outcome in record["listeners"].values():
            if error := outcome.get("error"):
                raise ModelError(str(error))
        for wording, features in zip(SOUNDS.values(), features_of(record, listeners), strict=True):
            cases[is_held_out].append(Labelled([features], wording not in present))
        if not is_held_out:
            scores += [sentence["score"] or 0.0 for sentence in results_of(record)[added[0]]["sentences"]]
        yield number + 1, 2 * MIXTURES

    training, held_out = cases
    shipped = panel["fit"]["weights"]
    weights = with_listeners(shipped, training, list(map(kind_of, added)))
    by_mixture = [held_out[start : start + len(SOUNDS)] for start in range(0, len(held_out), len(SOUNDS))]
    before, after = (np.array([log_loss(mixture, one) for mixture in by_mixture]) for one in (shipped, weights))
    is_kept = bool((before - after).mean() > LEAST_GAIN * sem(before - after))
    result = Esc10Fit(added, len(held_out), round(before.mean(), 4), round(after.mean(), 4), is_kept)
    if is_kept:
        fit = Fit(weights=weights, cuts=panel["fit"]["cuts"])
        calibration = calibration_of(listeners, fit, added[0], scores, [case.hallucinated for case in training])
        kept_file().parent.mkdir(parents=True, exist_ok=True)
        records.save(kept_file(), KIND, calibration)
    yield result


def _clips() -> tuple[Clips, Clips]:
    """Return the clips to fit on, and those that are held out."""
    splits: tuple[Clips, Clips] = ({}, {})
    for path, content in _files():
        if path.suffix == ".ogg" and (sound := SOUNDS.get(path.parent.name[:3])):
            samples = from_array(*soundfile.read(io.BytesIO(content), dtype="float32")).mono(RATE)
            splits[path.name.startswith(HELD_OUT_FOLDS)].setdefault(sound, []).append(samples)
    if any(len(split) < len(SOUNDS) for split in splits):
        raise InputError(f"{ARCHIVE.name} is not ESC-10. Delete it, and try again.")
    return splits


def _files() -> Iterator[tuple[PurePosixPath, bytes]]:
    try:
        file = ARCHIVE.fetch()
    except OSError as error:
        raise ModelError(f"ESC-10 could not be downloaded: {cause_of(error) or gist(error)}.") from error
    try:
        with ZipFile(file) as archive:
            yield from ((PurePosixPath(name), archive.read(name)) for name in sorted(archive.namelist()))
    except BadZipFile as error:
        file.unlink()
        raise ModelError("The download of ESC-10 was damaged. Try again.") from error


def _mixture(clips: Clips, rng: np.random.Generator) -> tuple[Sound, list[str]]:
    """Mix two different sounds, the second of them quieter."""
    present = rng.choice(sorted(clips), 2, replace=False).tolist()
    pair = [clips[sound][rng.integers(len(clips[sound]))] for sound in present]
    gains = (1.0, 10 ** (-rng.uniform(0, MOST_DECIBELS_DOWN) / 20))
    length = min(map(len, pair))
    mixed = np.sum([gain * one[:length] / one.std() for gain, one in zip(gains, pair, strict=True)], axis=0)
    return from_array(mixed / np.abs(mixed).max(), RATE), present
