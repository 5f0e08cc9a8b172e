"""Run the command with these arguments. Then print how long Video-LLaMA took to load, and when each token came."""

import json
import sys
from collections.abc import Iterator
from time import perf_counter
from typing import Any
from unittest.mock import patch

from core.cli import main
from core.models.video_llama import describer

times: dict[str, Any] = {"tokens": []}


class Timed(describer.VideoLlama):
    def __init__(self, source: str, bits: int | None = None) -> None:
        start = perf_counter()
        super().__init__(source, bits)
        times["loading"] = perf_counter() - start

    def tokens(self, *arguments: Any) -> Iterator[int]:
        start = perf_counter()
        for token in super().tokens(*arguments):
            times["tokens"].append(perf_counter() - start)
            yield token


if __name__ == "__main__":
    with patch.object(describer, "VideoLlama", Timed):
        status = main(sys.argv[1:])
    print(json.dumps(times))
    sys.exit(status)
