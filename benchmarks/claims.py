"""Write the tagger's claims for labelled sentences, in the form that their scorer takes.

python -m benchmarks.claims LABELS.jsonl PREDICTIONS.jsonl
"""

import json
from argparse import ArgumentParser
from pathlib import Path

from core.hearing.claims import phrase_of, read_answer
from core.hearing.tagger.network import Tagger
from core.models import registry


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.claims")
    parser.add_argument("labels", type=Path)
    parser.add_argument("predictions", type=Path)
    arguments = parser.parse_args()
    tagger = Tagger(registry.encoder())
    with arguments.predictions.open("w", encoding="utf-8") as out:
        for line in arguments.labels.read_text("utf-8").splitlines():
            statements = read_answer(json.loads(line)["sentence"], tagger)
            sounds = [claim for statement in statements for claim in statement.sounds]
            claims = [{"phrase": phrase_of(claim), "negated": claim["negated"]} for claim in sounds]
            print(json.dumps({"claims": claims}), file=out)


if __name__ == "__main__":
    main()
