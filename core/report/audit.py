"""Draw the random sample of an audit, and decide which of a person's labels are one.

Each answer has a random key that depends only on the seed, its file and its question. A model's answers are labelled
in the order of their keys, so the first few are a random sample however the results have grown since. A blank above a
label spoils that, because the answers that people skip are not like the others.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from core.report.answers import Answer, checked

SIZE = 100  # answers of each model


@dataclass(frozen=True)
class Audit:
    """An audit is a draw of up to `size` answers of each model, with a person's labels.

    `labels` say whether the person finds an answer hallucinated, by its id. Those outside the draw are not used.
    """

    labels: Mapping[str, bool]
    size: int = SIZE
    seed: int = 0

    def sample(self, answers: Sequence[Answer]) -> list[Answer]:
        """Return the answers to label, in order. The models take turns, and a greater size only adds to the end."""
        return [answer for turn in zip_longest(*self._samples(answers).values()) for answer in turn if answer]

    def unlabelled(self, answers: Sequence[Answer]) -> dict[str, list[Answer]]:
        """Return the answers to label next, by model."""
        samples = self._samples(answers).items()
        return {model: [answer for answer in sample if answer.id not in self.labels] for model, sample in samples}

    def skipped(self, answers: Sequence[Answer]) -> dict[str, int]:
        """Count the blanks above each model's last label. A model that has any gets no corrected rate."""
        blanks = {}
        for model, sample in self._samples(answers).items():
            places = [place for place, answer in enumerate(sample, 1) if answer.id in self.labels]
            blanks[model] = max(places, default=0) - len(places)
        return blanks

    def applied(self, answers: Sequence[Answer]) -> list[Answer]:
        """Give the answers those labels that are a random sample. Each stands for an equal share of its model's."""
        skipped = self.skipped(answers)
        used = {answer for answer in self.sample(answers) if answer.id in self.labels and not skipped[answer.author]}
        sizes = Counter(answer.author for answer in used)
        totals = Counter(answer.author for answer in checked(answers))
        weights = {model: totals[model] / size for model, size in sizes.items()}
        return [
            replace(
                answer, label=self.labels[answer.id] if answer in used else None, weight=weights.get(answer.author, 0)
            )
            for answer in answers
        ]

    def _samples(self, answers: Sequence[Answer]) -> dict[str, list[Answer]]:
        samples = defaultdict(list)
        for answer in sorted(checked(answers), key=lambda answer: random_key(answer, self.seed)):
            samples[answer.author].append(answer)
        return {model: samples[model][: self.size] for model in sorted(samples)}


def random_key(answer: Answer, seed: int) -> bytes:
    """Return an answer's key. Models get the same files, which saves work and makes their difference surer."""
    return hashlib.sha256(f"{[seed, answer.stimulus, answer.question]!a} {answer.repeat}".encode()).digest()
