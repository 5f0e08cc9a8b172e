"""Count the present sounds of long clips that are supported and put in the right place.

    python -m benchmarks.placing RESULTS.jsonl

The results are those of `eval sentences` on the `joined.csv` that `benchmarks.sound_rows` writes.
"""

from argparse import ArgumentParser
from pathlib import Path

from core.records.hear import SoundRecord
from core.records.saved import is_record, read_saved

SLACK_SECONDS = 3


def is_placed(record: SoundRecord) -> bool:
    """Whether the middle of where it is heard lies near one of the pieces that hold the sound."""
    sentence = record["sentences"][0]
    if record["verdict"] != "supported" or sentence["start"] is None or sentence["end"] is None:
        return False
    middle = (sentence["start"] + sentence["end"]) / 2
    places = [place.split("-") for place in record["columns"]["places"].split("|")]
    return any(float(start) - SLACK_SECONDS <= middle <= float(end) + SLACK_SECONDS for start, end in places)


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.placing")
    parser.add_argument("results", type=Path)
    records = filter(is_record, read_saved(parser.parse_args().results))
    present = [record for record in records if record["kind"] == "hear" and record["columns"].get("places")]
    print(f"{sum(map(is_placed, present))} of {len(present)} present sounds are supported and placed.")


if __name__ == "__main__":
    main()
