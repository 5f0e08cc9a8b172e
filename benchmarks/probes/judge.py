"""Print the seconds that it takes to judge five sentences against a sound file, once the listeners are loaded."""

import sys
from time import perf_counter

from core import SoundSettings, check_sound

ANSWER = (
    "I hear drums playing. A man is speaking in the background. There is the sound of a dog growling. "
    "I can also hear a kettle whistling. A crowd is applauding."
)


def main(warm_up: str, file: str, *listeners: str) -> None:
    settings = SoundSettings(listeners=listeners)
    for listener in listeners:  # alone, since a panel loads only those that it needs
        check_sound(warm_up, "I hear rain.", SoundSettings(listeners=[listener]))
    check_sound(warm_up, "I hear rain.", settings)
    start = perf_counter()
    record = check_sound(file, ANSWER, settings)
    seconds = perf_counter() - start
    if any("error" in result for result in record["listeners"].values()):
        sys.exit(f"Not every one of {listeners} ran.")
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
