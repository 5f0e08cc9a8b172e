"""Write the tagger's claims for labelled sentences, in the form that their scorer takes.

python -m benchmarks.hearing.claims LABELS.jsonl PREDICTIONS.jsonl
"""

import json
from argparse import ArgumentParser
from pathlib import Path

from core.hearing.claims import phrase_of, read_answer


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.hearing.claims")
    parser.add_argument("labels", type=Path)
    parser.add_argument("predictions", type=Path)
    arguments = parser.parse_args()
    with arguments.predictions.open("w", encoding="utf-8") as out:
        for line in arguments.labels.read_text("utf-8").splitlines():
            found = read_answer(json.loads(line)["sentence"]).whole_claims
            sounds = [claim for claim in found if claim["kind"] == "sound"]
            claims = [{"phrase": phrase_of(claim), "negated": claim["negated"]} for claim in sounds]
            print(json.dumps({"claims": claims}), file=out)


if __name__ == "__main__":
    main()
