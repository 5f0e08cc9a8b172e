"""A choice among lettered options. A small model denies every option, so only their order tells anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.dentist.calibration import for_claim
from core.dentist.kinds.short_answer import is_right_answer
from core.dentist.mentions import ParsedAnswer
from core.dentist.quick.conclusion import as_choice
from core.dentist.sub_questions import SubQuestion, Thresholds
from core.dentist.witness import MODEL, UNDECIDED, VQA, Testimony, Witness
from core.english import answers
from core.english.edits import Edit
from core.english.sentences import sentences
from core.records.dentist import Check

AGAINST = "to this option rather than the others"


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

    def thresholds(self, testimony: Testimony) -> Thresholds:
        return Thresholds(strong=0.25, doubt=0.45)  # against the likeliest other option

    def judge(self, witness: Witness) -> Check:
        """The model's ranking gives the chance. The second model's must agree with it, for an edit or a tick."""
        own = witness.logits(self.text)
        reply = witness.interview.weigh([self.text])[0]
        if MODEL not in own:
            return self.by_chance(Testimony(reply.text))
        others = [witness.logits(other) for other in self.others]
        leads = {who: own[who] - max((other.get(who, 0.0) for other in others), default=0.0) for who in own}
        sides = {who: None if abs(lead) < UNDECIDED else lead > 0 for who, lead in leads.items()}
        logit = for_claim(witness.calibration, leads[MODEL]) - for_claim(witness.calibration, 0.0)
        check = self.by_chance(Testimony(reply.text, logit, sides, reply.logit is not None, where=AGAINST))
        check["strong"] = check["strong"] and VQA in leads and (leads[VQA] > 0) == (leads[MODEL] > 0)
        return check

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Check], edits: list[Edit]) -> list[Edit]:
        """Change the choice only if it is refuted and exactly one other option is affirmed."""
        # Refuting the answer's side of an option that it did not choose affirms that option.
        refuted = [check for check in cls.among(checks) if check["strong"]]
        affirmed = [check["about"] for check in refuted if not check["spans"]]
        if len(refuted) == 2 and len(affirmed) == 1:
            return [as_choice(affirmed[0], answer.text, answers.options(answer.question))]
        return edits
