"""How much input a check accepts. Each limit is well above what a quick check needs."""

from pathlib import Path

from core.english.turns import reply_in
from core.errors import InputError

MAX_FILE_MB = 1024
MAX_MINUTES = 20
MAX_MEGAPIXELS = 210  # the largest phone cameras write 200
MAX_TEXT_CHARACTERS = 10_000
MAX_REPLY_CHARACTERS = 100_000  # with the thinking and the prompt around an answer


def require_file(path: str | Path | None, kind: str) -> Path:
    """Return `path` as an absolute path, once it is known to be a file of acceptable size."""
    if not path:
        raise InputError(f"Choose {kind} first.")
    file = Path(path).absolute()
    if not file.is_file():
        raise InputError(f"There is no file called {file.name}.")
    size = file.stat().st_size
    if size == 0:
        raise InputError(f"{file.name} is empty.")
    if size > MAX_FILE_MB * 2**20:
        raise InputError(f"{file.name} is larger than the limit of {MAX_FILE_MB} MB.")
    return file


def require_short(text: str | None, kind: str) -> str:
    """Return `text` trimmed and with ordinary spaces, once it is known to be of acceptable length."""
    text = (text or "").replace("\N{NO-BREAK SPACE}", " ").strip()
    if len(text) > MAX_REPLY_CHARACTERS and kind == "answer":
        raise InputError(f"The answer, with its thinking, is over the limit of {MAX_REPLY_CHARACTERS:,} characters.")
    if len(reply_in(text) if kind == "answer" else text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"The {kind} is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters.")
    return text
