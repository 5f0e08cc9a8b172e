"""Find each answer's photo or clip, and make the small copies that a report embeds."""

import base64
import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import soundfile
from tqdm import tqdm

from core.errors import InputError
from core.media.clip import open_clip
from core.media.image import read_image, to_jpeg
from core.media.playable import playable
from core.media.sound import Sound
from core.media.tracks import contents_of
from core.records import fingerprint
from core.records.methods import Record
from core.report.answers import Answer, inputs_of

EMBED_MB = 50  # of media in one report; about 1,000 photos, or 500 clips of ten seconds
PHOTO_SIDE = 400  # pixels
LONE_PHOTO_SIDE = 1024  # pixels
STILL_SIDE = 240  # pixels
MP3_RATE = 32_000  # Hz
MP3_COMPRESSION = 0.9  # of libsndfile's range, which at this rate is about 56 kbit/s
CONTAINERS = {"mov": "mp4", "matroska": "webm", "wav": "wav", "mp3": "mpeg", "flac": "flac"}
"""The media subtype of each format that browsers play, by the first of FFmpeg's names for it."""


@dataclass(frozen=True)
class InputFiles:
    """Where a record's inputs are now. Each is None if it was not found."""

    media: Path | None = None
    soundtrack: Path | None = None


@dataclass(frozen=True)
class Preview:
    """The addresses of a picture and a sound: data URLs, or else paths from the report's folder."""

    picture: str = ""
    sound: str = ""
    is_linked: bool = False


@dataclass(frozen=True)
class Gallery:
    """The previews of a report, by stimulus, so that a file is embedded once however many rows name it."""

    previews: Mapping[str, Preview] = field(default_factory=dict)
    limit_mb: float = EMBED_MB
    missing: int = 0
    """How many files were looked for in vain."""
    left_out: int = 0
    """How many were past the limit, with no folder to link them from."""

    @property
    def linked(self) -> int:
        return sum(preview.is_linked for preview in self.previews.values())


def gallery_of(answers: Iterable[Answer], folder: Path | None, limit_mb: float, within: Path | None = None) -> Gallery:
    """Embed the answers' media in order until the limit is reached, and link the rest from `folder`, if given."""
    previews: dict[str, Preview] = {}
    seen = set()
    missing = 0
    room = limit_mb * 2**20
    for answer in tqdm(answers, "Embedding media", unit="row", delay=2, leave=False, disable=None):
        if answer.record is None or answer.stimulus in seen:
            continue
        seen.add(answer.stimulus)
        files = files_of(answer, within)
        if files.media is None:
            missing += 1
            continue
        if room > 0 and (embedded := _embedded(answer.record, files.media, files.soundtrack)):
            room -= len(embedded.picture) + len(embedded.sound)
            if room >= 0:
                previews[answer.stimulus] = embedded
                continue
        if folder:
            previews[answer.stimulus] = _linked(answer.record, files.media, files.soundtrack, folder)
    return Gallery(previews, limit_mb, missing, left_out=len(seen) - missing - len(previews))


def showpiece(record: Record, files: InputFiles, folder: Path | None, limit_mb: float) -> tuple[str | None, str]:
    """The address of one run's picture, video or sound, and what to say if it is not embedded."""
    name = record["input"]["name"]
    if files.media is None:
        return None, f"{name} was not found as it was checked, so this report has no picture or sound."
    try:
        address = _whole(record, files.media, files.soundtrack)
    except InputError as error:
        return None, f"This report has no picture or sound. {error}"
    if len(address) <= limit_mb * 2**20:
        return address, ""
    too_large = f"{name} is over the limit of {limit_mb:g} MB for embedding"
    if folder is None:
        return None, f"{too_large}, so this report has no picture or sound."
    return link_to(files.soundtrack or files.media, folder), f"{too_large}, so it shows only while it stays in place."


def files_of(answer: Answer, within: Path | None = None) -> InputFiles:
    """An answer's inputs. A clip is no use without the sound that was put over it."""
    files = [found(answer, column, within) for column in inputs_of(answer.record)] if answer.record else []
    return InputFiles(*files) if all(files) else InputFiles()


def found(answer: Answer, column: str, within: Path | None = None) -> Path | None:
    """The very file that was checked, whatever else has its name. With `within`, no file outside that is opened."""
    assert answer.record
    wanted = inputs_of(answer.record)[column]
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


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def path_from(folder: Path, file: Path) -> str:
    file = file.resolve()
    folder = folder.resolve()
    if file.anchor != folder.anchor:  # no relative path leads to another drive
        return file.as_posix()
    return Path(os.path.relpath(file, folder)).as_posix()


def link_to(file: Path, folder: Path) -> str:
    path = path_from(folder, file)
    return Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path))


def _linked(record: Record, media: Path, soundtrack: Path | None, folder: Path) -> Preview:
    if "image" in inputs_of(record):
        return Preview(picture=link_to(media, folder), is_linked=True)
    return Preview(sound=link_to(soundtrack or media, folder), is_linked=True)


def _embedded(record: Record, media: Path, soundtrack: Path | None) -> Preview | None:
    """A photo; or the sound that the listeners heard, with a still if it is a video's. None if it cannot be read."""
    try:
        if "image" in inputs_of(record):
            return Preview(picture=data_url(to_jpeg(read_image(media), PHOTO_SIDE), "image/jpeg"))
        clip = open_clip(media)
        if soundtrack:
            clip = clip.over(open_clip(soundtrack))
        stills = clip.spread(1)
    except InputError:  # an earlier release took some damaged files that this one refuses
        return None
    picture = data_url(to_jpeg(stills[0], STILL_SIDE), "image/jpeg") if stills else ""
    sound = data_url(_mp3(clip.sound), "audio/mpeg") if clip.sound else ""
    return Preview(picture, sound)


def _whole(record: Record, media: Path, soundtrack: Path | None) -> str:
    if "image" in inputs_of(record):
        return data_url(to_jpeg(read_image(media), LONE_PHOTO_SIDE), "image/jpeg")
    with TemporaryDirectory() as scratch:
        clip = playable(media, soundtrack, Path(scratch) / "copy.mp4")
        container = CONTAINERS[contents_of(clip.file).format.partition(",")[0]]
        return data_url(clip.file.read_bytes(), f"{'video' if clip.has_picture else 'audio'}/{container}")


def _mp3(sound: Sound) -> bytes:
    buffer = io.BytesIO()
    samples = sound.mono(MP3_RATE)
    soundfile.write(buffer, samples, MP3_RATE, format="MP3", compression_level=MP3_COMPRESSION, bitrate_mode="CONSTANT")
    return buffer.getvalue()
