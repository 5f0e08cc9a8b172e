"""The options that release 0.1.0 saved with each row, so that a batch that it began can be finished.

For each method, they are what it would have saved for the same command: nothing, if it lacked an option in use.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

from core import records
from core.models import defaults
from core.options import ImageSettings, SoundSettings

LISTENERS = ["ms-clap", "whisper"]  # its defaults
LATER_OPTIONS = {"cuts", "mark_only"}  # one of each method's, which it lacked


def was_saved_by_it(record: Mapping[str, object]) -> bool:
    options = record.get("options")
    return isinstance(options, dict) and LATER_OPTIONS.isdisjoint(options)


def sound_options(given: SoundSettings, settled: SoundSettings) -> Iterator[dict[str, object]]:
    if given.cuts:
        return
    options: dict[str, object] = {
        "describer": settled.describer,
        "listeners": list(settled.listeners),
        "head": None,
        "thresholds": dict(given.thresholds),
        "control": given.control,
        "max_new_tokens": given.max_new_tokens,
        "seed": given.seed,
    }
    if given.head:
        options["head"] = {**records.fingerprint(Path(given.head)), "listener": settled.listeners[0]}
    elif given.calibration:
        fitted = records.read_json(Path(given.calibration))
        options["thresholds"] = {fitted.get("listener"): fitted.get("threshold")}
    elif not given.listeners:
        options["listeners"] = LISTENERS
    yield options


def image_options(settled: ImageSettings) -> Iterator[dict[str, object]]:
    if settled.mark_only:
        return
    options: dict[str, object] = {
        "model": settled.model,
        "reviewer": settled.reviewer,
        "detector": settled.detector,
        "calibration": settled.calibration and records.fingerprint(Path(settled.calibration)),
        "paper": settled.paper,
        "rounds": settled.rounds,
        "branch": settled.branch,
        "max_new_tokens": settled.max_new_tokens,
        "seed": settled.seed,
    }
    yield options
    if settled.detector in (defaults.DETECTOR, defaults.NO_DETECTOR):  # it used none unless one was named
        yield options | {"detector": None}
