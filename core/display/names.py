"""Models by the names that people use for them."""

import re

from core.dentist.record import ImageRecord
from core.hearing.record import SoundRecord
from core.models import defaults
from core.records import TYPED

NAMES = {
    "ms-clap": "MS-CLAP",
    "laion-clap": "LAION-CLAP",
    "yamnet": "YAMNet",
    "whisper": "Whisper",
    "video-llama": "Video-LLaMA",
    defaults.SMALL_VISION: "SmolVLM2-500M",
    defaults.DETECTOR: "DETR",
}
TUNING = re.compile(r"(-(instruct|it|hf|chat))+$", re.IGNORECASE)


def short_name(spec: str) -> str:
    """Such as "llava-1.5-7b" for `hf:llava-hf/llava-1.5-7b-hf`. A name that is no spec is left as it is."""
    if spec in NAMES:
        return NAMES[spec]
    kind, _, source = spec.partition(":")
    last_part = re.split(r"[/\\]", source.rstrip("/\\"))[-1]
    if kind in NAMES:
        return f"{NAMES[kind]} ({last_part})"
    if kind in ("hf", "openai") and last_part:
        return TUNING.sub("", last_part)
    return spec


def byline(record: SoundRecord | ImageRecord) -> str:
    """Who wrote the answer."""
    author = record.get("answered_by", TYPED)
    if author != TYPED:
        return f"answered by {short_name(author)}"
    if "row" in record:
        return f"answer from row {record['row']}"
    return "typed answer"
