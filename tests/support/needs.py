import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
EXAMPLES = ROOT / "assets" / "examples"
RELEASED = ROOT / "tests" / "released"
YAMNET = SHARED / "models" / "yamnet.tflite"


def need(is_there, reason):
    """Skip, except in CI, where nothing may be missing."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
