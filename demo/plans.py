"""A plan is the batch or the probe that a visitor's uploads ask for. Whatever is wrong with them is said here."""

from mimetypes import guess_type

from core.batch.checks import Batch
from core.errors import InputError
from core.evaluation.probe import Probe
from core.options import Settings
from demo.store import Store, Work

Plan = Batch | Probe

MAX_ROWS = 500
MEDIA = {"audio": "clip", "video": "clip", "image": "photo"}  # by the first part of a file's type


def plan_for(store: Store, work: Work, settings: Settings, answer_column: str, media_column: str) -> Plan:
    _require_media(store, settings)
    tables = store.tables
    named = [table for table in tables if "question" in table.name.lower() or table.suffix == ".parquet"]
    questions = None
    if work == "check" and len(tables) == 2 and len(named) == 1:
        questions = named[0]
        tables.remove(questions)
    if len(tables) > 1:
        names = ", ".join(table.name for table in tables[:3])
        raise InputError(f"Several files could hold the rows ({names}). Give one, and at most a file of questions.")
    if work == "probe":
        return Probe.read(tables[0] if tables else store.files, settings, within=store.files, most_rows=MAX_ROWS)
    if not tables:
        raise InputError("No file here holds rows. Add a CSV, JSON Lines, Excel or Parquet file of the answers.")
    return Batch.read(
        tables[0],
        settings,
        answer_column=answer_column.strip(),
        media_column=media_column.strip(),
        questions=questions,
        within=store.files,
        most_rows=MAX_ROWS,
    )


def _require_media(store: Store, settings: Settings) -> None:
    """Refuse photos that are given as clips, or the reverse, which would fail row by row with no word of the cause."""
    types = {(guess_type(file.name)[0] or "").partition("/")[0] for file in store.files.rglob("*")}
    given = {MEDIA[type_] for type_ in types if type_ in MEDIA}
    if given and settings.method.medium not in given:
        medium = given.pop()
        raise InputError(f"These files are {medium}s. Choose “{medium.capitalize()}s” under Media.")
