"""Find each answer's photo or clip, and make the small copies that a report embeds."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote

import soundfile
from tqdm import tqdm

from core.errors import InputError
from core.media.clip import open_clip
from core.media.image import data_url, photo_url, read_image
from core.media.playable import playable
from core.media.tracks import contents_of
from core.records import fingerprint, path_from
from core.records.methods import METHODS, Record
from core.render.wording import counted
from core.report.answers import Answer

EMBED_MB = 50  # of media in one report; about 1,000 photos, or 500 clips of ten seconds
PHOTO_SIDE = 400  # pixels
LONE_PHOTO_SIDE = 1024  # pixels
STILL_SIDE = 240  # pixels
MP3_RATE = 32_000  # Hz
MP3_COMPRESSION = 0.9  # of libsndfile's range, which at this rate is about 56 kbit/s
CONTAINERS = {"mov": "mp4", "matroska": "webm", "wav": "wav", "mp3": "mpeg", "flac": "flac"}
"""These are the media subtypes that browsers play, by the first of FFmpeg's names for each format."""


class InputFiles(NamedTuple):
    """These are where a record's inputs are now. Each is None if it was not found."""

    media: Path | None = None
    soundtrack: Path | None = None


class Gallery(NamedTuple):
    """A gallery holds a report's previews, and notes on the files that it lacks.

    A preview has the address of a "picture", of a "sound" or of both, and a "link" if it is not embedded. They are
    kept by stimulus, so that a file is embedded once however many rows name it.
    """

    previews: dict[str, dict[str, str]]
    notes: list[str]


def gallery_of(answers: Iterable[Answer], folder: Path | None, limit_mb: float, within: Path | None = None) -> Gallery:
    """Embed the answers' media in order until the limit is reached, and link the rest from `folder`, if given."""
    by_stimulus: dict[str, Answer] = {}
    for answer in filter(lambda answer: answer.record, answers):
        by_stimulus.setdefault(answer.stimulus, answer)
    previews = {}
    missing = 0
    room = limit_mb * 2**20
    for stimulus, answer in tqdm(by_stimulus.items(), "Embedding media", delay=2, leave=False, disable=None):
        media, soundtrack = files_of(answer, within)
        if media is None:
            missing += 1
            continue
        embedded = _embedded(answer, media, soundtrack) if room > 0 else {}
        room -= sum(map(len, embedded.values()))
        if embedded and room >= 0:
            previews[stimulus] = embedded
        elif folder:
            previews[stimulus] = linked(answer, link_to(soundtrack or media, folder))

    notes = []
    if links := sum("link" in preview for preview in previews.values()):
        notes.append(
            f"Media are embedded up to {limit_mb:g} MB, worst rows first. The report links to "
            f"{counted(links, 'other file')}, and shows those only while both stay where they are."
        )
    if left_out := len(by_stimulus) - missing - len(previews):
        notes.append(f"Not shown: {counted(left_out, 'file')} past the limit of {limit_mb:g} MB.")
    if missing:
        notes.append(
            f"Not shown: {counted(missing, 'file')} that moved or changed after the check. "
            "Make the report from the folder that holds the originals."
        )
    return Gallery(previews, notes)


def linked(answer: Answer, address: str) -> dict[str, str]:
    """Return the preview of an answer whose photo or clip is at this address."""
    return {"picture" if answer.method.player == "image" else "sound": address, "link": address}


def showpiece(
    record: Record, media: Path | None, soundtrack: Path | None, folder: Path | None, limit_mb: float
) -> tuple[str | None, str]:
    """Return the address of one run's picture, video or sound, and what to say if it is not embedded."""
    name = record["input"]["name"]
    if media is None:
        return None, f"{name} was not found as it was checked, so this report has no picture or sound."
    try:
        is_image = METHODS[record["kind"]].player == "image"
        address = photo_url(read_image(media), LONE_PHOTO_SIDE) if is_image else _clip_url(media, soundtrack)
    except InputError as error:
        return None, f"This report has no picture or sound. {error}"
    if len(address) <= limit_mb * 2**20:
        return address, ""
    too_large = f"{name} is over the limit of {limit_mb:g} MB for embedding"
    if folder is None:
        return None, f"{too_large}, so this report has no picture or sound."
    return link_to(soundtrack or media, folder), f"{too_large}, so it shows only while it stays in place."


def files_of(answer: Answer, within: Path | None = None) -> InputFiles:
    """Find an answer's inputs. A clip is no use without the sound that was put over it."""
    files = [found(answer, column, within) for column in answer.inputs]
    return InputFiles(*files) if all(files) else InputFiles()


def found(answer: Answer, column: str, within: Path | None = None) -> Path | None:
    """Find the very file that was checked, whatever else has its name. No file outside `within` is opened."""
    wanted = answer.inputs[column]
    written = [answer.entry.get("files", {}).get(column), answer.entry.get("inputs", {}).get(column), wanted["name"]]
    names = [name.replace("\\", "/") for name in written if name]
    if within:
        bases = {Path(name).name for name in names}
        files: Iterable[Path] = (file for file in within.rglob("*") if file.name in bases)
    else:
        folders = [answer.source.parent, Path.cwd()] if answer.source else [Path.cwd()]
        files = (folder / name for folder in folders for name in names)
    readable = (file for file in files if os.path.isfile(file) and os.access(file, os.R_OK))
    return next((file for file in readable if fingerprint(file)["sha256"] == wanted["sha256"]), None)


def link_to(file: Path, folder: Path) -> str:
    path = path_from(folder, file)
    return Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path))


def _embedded(answer: Answer, media: Path, soundtrack: Path | None) -> dict[str, str]:
    """Copy a photo, or the sound that the listeners heard with a still of its video. A damaged file gives nothing."""
    try:
        if answer.method.player == "image":
            return {"picture": photo_url(read_image(media), PHOTO_SIDE)}
        clip = open_clip(media).over(open_clip(soundtrack)) if soundtrack else open_clip(media)
        stills = clip.spread(1)
    except InputError:
        return {}
    preview = {"picture": photo_url(stills[0], STILL_SIDE)} if stills else {}
    if clip.sound:
        mp3 = io.BytesIO()
        samples = clip.sound.mono(MP3_RATE)
        soundfile.write(
            mp3, samples, MP3_RATE, format="MP3", compression_level=MP3_COMPRESSION, bitrate_mode="CONSTANT"
        )
        preview["sound"] = data_url(mp3.getvalue(), "audio/mpeg")
    return preview


def _clip_url(media: Path, soundtrack: Path | None) -> str:
    with TemporaryDirectory() as scratch:
        clip = playable(media, soundtrack, Path(scratch) / "copy.mp4")
        container = CONTAINERS[contents_of(clip.file).format.partition(",")[0]]
        return data_url(clip.file.read_bytes(), f"{'video' if clip.has_picture else 'audio'}/{container}")
