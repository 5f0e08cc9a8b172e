"""A choice among lettered options. A small model denies every option, so only their order tells anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.dentist.kinds.short_answer import is_right_answer
from core.dentist.mentions import ParsedAnswer
from core.dentist.quick.conclusion import as_choice
from core.dentist.sub_questions import SubQuestion, Thresholds
from core.dentist.witness import Testimony, Witness
from core.english import answers
from core.english.edits import Edit
from core.english.sentences import sentences
from core.records.dentist import Check

CUTS = Thresholds(edit=0.25, doubt=0.45)  # against the likeliest other option


@dataclass(frozen=True)
class ChosenOption(SubQuestion):
    """Every option is asked about. Only the chosen one has a place in the answer."""

    kind = "option"

    others: tuple[str, ...] = ()
    """The same question about each of the other options."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        choices = answers.options(answer.question)
        chosen = answers.chosen(answer.text, choices)
        if chosen is None:
            return
        first = sentences(answer.text)[0]
        texts = {letter: is_right_answer(answers.stem(answer.question), option) for letter, option in choices.items()}
        for letter, text in texts.items():
            spans = ((first.start, first.end),) if letter == chosen else ()
            others = tuple(other for other in texts.values() if other != text)
            yield cls(text, letter, spans, claims_yes=letter == chosen, others=others)

    @property
    def sought(self) -> str:
        return ""

    def judge(self, witness: Witness) -> Check:
        evidence = witness.weigh(self.text)
        if evidence.logit is not None:
            likeliest = max((witness.weigh(other).logit or 0.0 for other in self.others), default=0.0)
            evidence = replace(evidence, logit=evidence.logit - likeliest)
        return self.by_chance(evidence, CUTS)

    def explain(self, evidence: Testimony, of_yes: float) -> str:
        return f"Against the likeliest other option, the model's replies give this one a chance of {of_yes:.0%}."

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Check], edits: list[Edit]) -> list[Edit]:
        """Change the choice only if it is refuted and exactly one other option is affirmed."""
        # Refuting the answer's side of an option that it did not choose affirms that option.
        refuted = [check for check in cls.among(checks) if check["strong"]]
        affirmed = [check["about"] for check in refuted if not check["spans"]]
        if len(refuted) == 2 and len(affirmed) == 1:
            return [as_choice(affirmed[0], answer.text, answers.options(answer.question))]
        return edits
