"""Second Opinion catches multimodal models making things up.

The names in `__all__` are the public surface, and keep working in every later release. Submodules are not part of it.
"""

from functools import reduce
from pathlib import Path

from core.dentist import check as _dentist
from core.dentist import steps as _dentist_steps
from core.dentist.check import ImageSettings
from core.errors import InputError, ModelError
from core.hearing import check as _hearing
from core.hearing import steps as _hearing_steps
from core.hearing.check import SoundSettings
from core.records import Record

__version__ = "0.1.0"
__all__ = ["ImageSettings", "InputError", "ModelError", "SoundSettings", "__version__", "check_image", "check_sound"]


def check_sound(media: str | Path, answer: str = "", settings: SoundSettings | None = None) -> Record:
    """Judge what `answer`, or else the describer, says is heard in a video or sound file. Returns the record."""
    return reduce(_hearing_steps.fold, _hearing.check(media, answer, settings or SoundSettings()), {})


def check_image(image: str | Path, question: str, answer: str = "", settings: ImageSettings | None = None) -> Record:
    """Run Dentist on `answer`, or else on the model's own answer to `question`. Returns the record."""
    return reduce(_dentist_steps.fold, _dentist.check(image, question, answer, settings or ImageSettings()), {})
