"""A choice among lettered options. A small model denies every option, so only their order tells anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.claims import Finding
from core.dentist.calibration import for_claim
from core.dentist.conclusion import as_choice
from core.dentist.kinds.short_answer import is_right_answer
from core.dentist.mentions import ParsedAnswer
from core.dentist.panel import MODEL, UNDECIDED, VQA, Panel, Testimony
from core.dentist.sub_questions import SubQuestion, Thresholds, doubted, is_false
from core.english import answers
from core.english.edits import Edit
from core.english.sentences import sentences

AGAINST = "to this option rather than the others"


@dataclass(frozen=True)
class ChosenOption(SubQuestion):
    """The option that an answer chooses. Every other is asked about too."""

    kind = "option"

    options: tuple[tuple[str, str], ...] = ()
    """Each letter, with the question about its option."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        choices = answers.options(answer.question)
        chosen = answers.chosen(answer.text, choices)
        if chosen is None:
            return
        first = sentences(answer.text)[0]
        texts = {letter: is_right_answer(answers.stem(answer.question), option) for letter, option in choices.items()}
        yield cls(texts[chosen], chosen, ((first.start, first.end),), options=tuple(texts.items()))

    @property
    def subject(self) -> str:
        return self.text

    @property
    def closed_questions(self) -> tuple[str, ...]:
        return tuple(text for _, text in self.options)

    def thresholds(self, testimony: Testimony) -> Thresholds:
        return Thresholds(strong=0.25, doubt=0.45)  # against the likeliest other option

    def judge(self, panel: Panel) -> Finding:
        """Change the choice only if it is refuted and exactly one other option is affirmed."""
        finding = self._against_the_rest(panel)
        others = [replace(self, text=text, about=letter, claims_yes=False) for letter, text in self.options]
        affirmed = [one.about for one in others if one.about != self.about and is_false(one._against_the_rest(panel))]
        return {**finding, "correction": affirmed[0]} if is_false(finding) and len(affirmed) == 1 else finding

    def _against_the_rest(self, panel: Panel) -> Finding:
        """The model's ranking gives the chance. The second model's must agree with it, for an edit or a tick."""
        own = panel.logits(self.text)
        reply = panel.interview.weigh([self.text])[0]
        if MODEL not in own:
            return self.by_chance(Testimony(reply.text))
        others = [panel.logits(text) for _, text in self.options if text != self.text]
        leads = {who: own[who] - max((other.get(who, 0.0) for other in others), default=0.0) for who in own}
        sides = {who: None if abs(lead) < UNDECIDED else lead > 0 for who, lead in leads.items()}
        logit = for_claim(panel.calibration, leads[MODEL]) - for_claim(panel.calibration, 0.0)
        check = self.by_chance(Testimony(reply.text, logit, sides, reply.logit is not None, where=AGAINST))
        return check if VQA in leads and (leads[VQA] > 0) == (leads[MODEL] > 0) else doubted(check)

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        letters = [check["correction"] for check in cls.among(checks) if "correction" in check]
        return [as_choice(letter, answer.text, answers.options(answer.question)) for letter in letters] or edits
