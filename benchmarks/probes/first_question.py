"""Print the seconds from a whole answer to its first checked sub-question, for each photo but the first."""

import sys
from time import perf_counter

from core import ImageSettings
from core.dentist.check import check


def seconds(photo: str) -> float:
    answered = perf_counter()
    for step in check(photo, "Describe this image in detail.", "", ImageSettings(max_new_tokens=100)):
        if type(step).__name__ == "Answering":  # by name, since the steps' module differs between versions
            answered = perf_counter()
        if type(step).__name__ == "Checked":
            return perf_counter() - answered
    sys.exit(f"Nothing was asked about {photo}.")


if __name__ == "__main__":
    print(*[seconds(photo) for photo in sys.argv[1:]][1:])
