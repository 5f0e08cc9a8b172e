"""A choice among lettered options. A small model denies every option, so only their order tells anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.claims import Finding
from core.dentist.conclusion import as_choice
from core.dentist.kinds.short_answer import is_right_answer, is_same
from core.dentist.panel import MODEL, UNDECIDED, VQA, Panel, who_said
from core.dentist.reading import ParsedAnswer
from core.dentist.sub_questions import SubQuestion, in_doubt
from core.english import answers
from core.english.edits import Edit
from core.english.sentences import capitalised


@dataclass(frozen=True)
class ChosenOption(SubQuestion):
    kind = "option"
    is_the_answer = True

    question: str = ""
    """The user's, with its options."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        choices = answers.options(answer.question)
        if choice := answers.choice_in(answer.text, choices):
            text = is_right_answer(answers.stem(answer.question), choices[choice.text])
            yield cls(text, choice.text, ((choice.start, choice.end),), question=answer.question)

    @property
    def subject(self) -> str:
        return self.text

    @property
    def closed_questions(self) -> tuple[str, ...]:
        return ()

    def judge(self, panel: Panel) -> Finding:
        """The model picks the option that it affirms most. The second model answers freely, and may name none."""
        choices, stem = answers.options(self.question), answers.stem(self.question)
        texts = [is_right_answer(stem, option) for option in choices.values()]
        logits = [logit or 0.0 for logit in panel.interview.logits(texts)]
        (best, letter), (second, _), *_ = sorted(zip(logits, choices, strict=True), reverse=True)
        picks = {MODEL: letter} if best - second >= UNDECIDED else {}
        if panel.second and not panel.is_trusted:
            named = [letter for letter, option in choices.items() if is_same(panel.second.briefly([stem])[0], option)]
            picks |= {VQA: named[0]} if len(named) == 1 else {}
        if not picks:
            return in_doubt(self.finding("cannot_tell", ""), "No witness prefers one of the options.")
        reason = capitalised(who_said({who: f"“{choices[pick]}”" for who, pick in picks.items()}, "pick")) + "."
        picked = list(picks.values())
        finding = self.finding("supported", reason, "Yes." if self.about in picked else "No.")
        finding["witnesses"] = {who: pick == self.about for who, pick in picks.items()}
        if set(picked) == {self.about}:
            return finding
        if len(set(picked)) == 1 and (panel.is_trusted or len(picked) > 1):
            return {**finding, "verdict": "hallucinated", "correction": picked[0]}
        return in_doubt(finding, reason, stands=self.about in picked)

    @classmethod
    def mend(cls, answer: ParsedAnswer, findings: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        """Another letter would not go with the reasons that an answer gives, so one that has any is only marked."""
        letters = [] if answer.descriptions else [finding["correction"] for finding in cls.corrected(findings)]
        return [as_choice(letter, answer.text, answers.options(answer.question)) for letter in letters] or edits
