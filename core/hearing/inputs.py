"""Open what the user gave to be heard, and say what it is."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from core.hearing.record import SoundInput
from core.media.clip import Clip, open_clip
from core.media.sound import Sound
from core.records import Fingerprint, fingerprint

Media = str | Path | Sound
WAVEFORM_POINTS = 240
IN_MEMORY = "array"  # the name of a sound that came from no file


@dataclass(frozen=True)
class Opened:
    """A clip, over the other soundtrack if there is one."""

    clip: Clip
    input: SoundInput
    soundtrack: Fingerprint | None


def opened(media: Media | None, soundtrack: Media | None) -> Opened:
    clip, source = _open(media)
    swapped = None
    if soundtrack:
        other, swapped = _open(soundtrack)
        clip = clip.over(other)
    facts = SoundInput(**source, seconds=round(clip.seconds, 2), sound="none", waveform=[])
    if clip.sound:
        facts["sound"] = "silent" if clip.sound.is_silent else "audible"
        facts["waveform"] = clip.sound.outline(WAVEFORM_POINTS)
    return Opened(clip, facts, swapped)


def _open(media: Media | None) -> tuple[Clip, Fingerprint]:
    if isinstance(media, Sound):
        digest = hashlib.sha256(media.channels.tobytes()).hexdigest()
        return Clip(Path(IN_MEMORY), media), Fingerprint(name=IN_MEMORY, sha256=digest)
    clip = open_clip(media)
    return clip, fingerprint(clip.file)
