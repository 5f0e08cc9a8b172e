"""One check by either method, which the type of its settings chooses."""

from collections.abc import Iterator
from typing import Any

from core.dentist import check as dentist
from core.dentist import record as dentist_record
from core.hearing import check as hearing
from core.hearing import record as hearing_record
from core.options import Settings, SoundSettings
from core.records.methods import Record
from core.steps import unfolding


def follow(
    media: Any, question: str, answer: str, settings: Settings, soundtrack: Any = None
) -> Iterator[tuple[object, Record]]:
    """Yield each step of a check with the record so far. `media` is a path, or else a PIL image or a `Sound`."""
    if isinstance(settings, SoundSettings):
        return unfolding(hearing.check(media, answer, settings, question, soundtrack), hearing_record.fold)
    return unfolding(dentist.check(media, question, answer, settings), dentist_record.fold)


def settled(settings: Settings) -> Settings:
    """Return the settings with every default named, once they are known to go together."""
    return hearing.plan_for(settings).settings if isinstance(settings, SoundSettings) else dentist.settled(settings)
