"""A visitor's own labels of sentences, which `train` and `calibrate hear` read."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from core.claims import Type
from core.hearing.training.labels import Label, to_label_file
from core.records import Fingerprint

Choice = Literal["right", "wrong", Type]


@dataclass
class Labels:
    """They add up over clips. A clip is known by its SHA-256, since two may have one name."""

    choices: dict[tuple[str, str], Choice] = field(default_factory=dict)
    """By clip and sentence."""
    names: dict[str, str] = field(default_factory=dict)
    """Of each clip, as it was uploaded."""

    def set(self, clip: Fingerprint, sentence: str, choice: Choice) -> None:
        self.names[clip["sha256"]] = clip["name"]
        self.choices[clip["sha256"], sentence] = choice

    def get(self, clip: Fingerprint, sentence: str) -> Choice | None:
        return self.choices.get((clip["sha256"], sentence))

    def renamed(self) -> dict[str, str]:
        """New names for the clips that share one, numbered in the order in which they were labelled."""
        totals = Counter(self.names.values())
        seen: Counter[str] = Counter()
        names = {}
        for clip, name in self.names.items():
            if totals[name] > 1:
                seen[name] += 1
                names[clip] = f"{Path(name).stem}-{seen[name]}-{clip[:6]}{Path(name).suffix}"
        return names

    def to_csv(self) -> str:
        names = self.names | self.renamed()
        labels = []
        for (clip, sentence), choice in self.choices.items():
            kind = None if choice == "right" or choice == "wrong" else choice
            labels.append(Label(Path(names[clip]), sentence, choice != "right", kind))
        return to_label_file(labels)
