"""Print, as JSON, the seconds that each check of a given answer takes once the default models are loaded."""

import json
import sys
from pathlib import Path
from time import perf_counter

from core import check_image, check_sound

# Each has about 80 words and a mistake or two, as a captioning model would write it.
DESCRIPTIONS = {
    "coffee.jpg": "The image shows a cup of coffee on a wooden table. The cup is red on the outside and white on the "
    "inside, and it stands on a matching saucer. A silver spoon rests on the saucer, to the right of the cup. The "
    "coffee has a layer of light brown foam on top. Two sugar cubes lie next to the spoon, and a napkin is folded "
    "behind the cup. The warm light gives the scene a cozy atmosphere.",
    "astronaut.jpg": "The image features a smiling woman in an orange space suit, posing for a portrait. She has short "
    "brown hair, and there are several patches on her suit. A black helmet sits in front of her. An American flag "
    "hangs on the left side of the picture, and a model of a space shuttle stands on the right. She is wearing "
    "glasses and holding a book. The background is gray, which suggests that the photo was taken in a studio.",
    "rocket.jpg": "The image shows a tall white rocket standing on a launch pad at dusk. The rocket is at the heart of "
    "the picture, surrounded by four metal towers. Bright lights on the ground illuminate its base, and the sky "
    "behind it is a deep blue. Two trucks are parked near the pad, and a person is walking towards them. There is no "
    "smoke or fire, so the rocket has not been launched yet. The scene feels calm and full of anticipation.",
}
HEARD = "I hear drums playing. A man is speaking in the background, and a dog barks."


def seconds_for_photo(file: Path, answer: str) -> float:
    start = perf_counter()
    record = check_image(file, "Describe this image in detail.", answer)
    if "error" in record:
        sys.exit(record["error"])
    return perf_counter() - start


def seconds_for_sound(file: str, answer: str) -> float:
    start = perf_counter()
    check_sound(file, answer)
    return perf_counter() - start


def main(examples: str, warm_up: str, *sounds: str) -> None:
    seconds_for_sound(warm_up, "A woman sings loudly in French while a kettle whistles.")
    heard = [seconds_for_sound(file, HEARD) for file in sounds]
    seconds_for_photo(Path(examples, "cat.jpg"), "A brown cat sits by two dogs, and it is looking at the camera.")
    seen = [seconds_for_photo(Path(examples, name), answer) for name, answer in DESCRIPTIONS.items()]
    print(json.dumps({"sound": heard, "photo": seen}))


if __name__ == "__main__":
    main(*sys.argv[1:])
