"""Second Opinion catches multimodal models making things up.

The names in `__all__` are the public surface, and keep working in every later release. Submodules are not part of it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from core.errors import InputError, ModelError
from core.models.specs import Endpoint

__version__ = "0.4.0"
__all__ = [
    "Endpoint",
    "ImageSettings",
    "InputError",
    "ModelError",
    "SoundSettings",
    "__version__",
    "check_image",
    "check_many",
    "check_sound",
    "make_report",
]

if TYPE_CHECKING:
    from core.public import ImageSettings, SoundSettings, check_image, check_many, check_sound, make_report
else:

    def __getattr__(name: str) -> object:
        """Import the methods on first use, since every command passes through here, even `--help`."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("core.public"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
