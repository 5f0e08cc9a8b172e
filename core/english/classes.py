"""Files of labelled phrases, from which the small classifiers learn."""

import re
from pathlib import Path


def read_classes(file: Path) -> dict[str, str]:
    """The class of each phrase. The file has each class in [brackets], then its phrases, on lines or between bars."""
    _, *parts = re.split(r"^\[([^\]]+)\]$", file.read_text("utf-8"), flags=re.MULTILINE)
    classes = {}
    for name, lines in zip(parts[::2], parts[1::2], strict=True):
        for phrase in re.split(r"\n| \| ", lines.strip()):
            classes[phrase] = name
    return classes
