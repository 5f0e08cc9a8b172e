"""Derive the parents of YAMNet's classes from AudioSet's ontology.json, which is in audioset/ontology on GitHub.

python -m benchmarks.hearing.ontology ontology.json
"""

import json
from argparse import ArgumentParser
from pathlib import Path

from core.models import registry, yamnet
from core.models.adapters import LISTENER
from core.models.roles import EventListener

SOURCE = (
    "Derived by `python -m benchmarks.hearing.ontology` from the AudioSet ontology (Gemmeke et al., Google, 2017), "
    "and like it under CC BY-SA 4.0. Numbers past YAMNet's classes are families for which it has no class."
)
# These branches sort sounds by something other than their source, so their members are not each other's alternatives.
NO_FAMILIES = {
    "Sounds of things",
    "Natural sounds",
    "Source-ambiguous sounds",
    "Channel, environment and background",
    "Domestic sounds, home sounds",
    "Miscellaneous sources",
    "Onomatopoeia",
    "Acoustic environment",
    "Music",
    "Music genre",
    "Music role",
    "Music mood",
    "Musical concepts",
}


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.hearing.ontology")
    parser.add_argument("ontology", type=Path)
    nodes = {node["name"]: node for node in json.loads(parser.parse_args().ontology.read_bytes())}
    listener = registry.get(LISTENER, "yamnet")
    assert isinstance(listener, EventListener)
    families = [name for name, node in nodes.items() if node["child_ids"] and name not in NO_FAMILIES]
    names = list(dict.fromkeys([*listener.ontology.classes, *families]))
    parents = [
        [names.index(family) for family in families if nodes[name]["id"] in nodes[family]["child_ids"]]
        for name in names
    ]
    yamnet.PARENTS.write_text(json.dumps({"source": SOURCE, "parents": parents}, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
