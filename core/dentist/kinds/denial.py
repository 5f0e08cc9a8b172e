"""That an object is not in the image, as in "There are no cars". A false denial is marked, and not edited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.claims import Finding
from core.dentist import existence
from core.dentist.mentions import ParsedAnswer
from core.dentist.panel import Panel
from core.dentist.parts import parts_of, says_more
from core.dentist.sub_questions import SubQuestion


@dataclass(frozen=True)
class Denial(SubQuestion):
    kind = "denial"

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        """Only of a whole clause: "no cat on the sofa" and "no other cats" leave room for a cat."""
        for sentence in answer.sentences:
            for part in parts_of(sentence):
                denied = [mention for mention in sentence.denied if mention.named[-1] in part.words]
                named = {word for mention in denied for word in mention.named}
                if says_more([word for word in part.words if word.lower not in ("not", "n't", "n’t")], named):
                    continue
                for mention in denied:
                    first = mention.phrase.words[0] if mention.phrase.words[0].lower == "no" else mention.named[0]
                    span = sentence.place([first, mention.named[-1]])
                    yield cls(existence.question_about(mention.name), mention.name, (span,), claims_yes=False)

    @property
    def sought(self) -> str:
        return self.about

    def judge(self, panel: Panel) -> Finding:
        return self.with_closer_look(panel)
