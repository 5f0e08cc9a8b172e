"""Print the seconds that the default model takes over each image file: in its image encoder, and in all."""

import json
import sys
from time import perf_counter

from core.media.image import read_image
from core.models.defaults import SMALL_VISION
from core.models.vision import VisionModel


def main(warm_up: str, *files: str) -> None:
    model = VisionModel(SMALL_VISION.removeprefix("hf:"))
    model.look(read_image(warm_up))
    marks: list[float] = []
    encoder = model.model.model.vision_model
    encoder.register_forward_pre_hook(lambda *_: marks.append(perf_counter()))
    encoder.register_forward_hook(lambda *_: marks.append(perf_counter()))

    times: dict[str, list[float]] = {"encoder": [], "whole": []}
    for image in map(read_image, files):
        start = perf_counter()
        model.look(image)
        times["whole"].append(perf_counter() - start)
        times["encoder"].append(marks[-1] - marks[-2])
    print(json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
