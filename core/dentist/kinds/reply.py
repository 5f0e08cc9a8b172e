"""The claims that are the reply itself, and say nothing without their question: a yes, a letter, or a few words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.claims import Finding
from core.dentist import existence
from core.dentist.conclusion import as_choice
from core.dentist.panel import MODEL, UNDECIDED, VQA, Panel, Testimony, who_said
from core.dentist.reading import ParsedAnswer
from core.dentist.sub_questions import SubQuestion, in_doubt, is_false
from core.english import answers
from core.english.edits import Edit, sentence_removals
from core.english.parse import Parse
from core.english.sentences import Span, capitalised
from core.english.words import number_in
from core.records.outcome import touches

LONGEST = 4  # words; a longer reply cannot stand in for a short answer
CLEARLY_PREFERRED = 1.0  # logits by which the model must favour other words, when asked yes or no of each


@dataclass(frozen=True)
class YesOrNo(SubQuestion):
    """A yes or a no."""

    kind = "answer"
    asks_if_there = True
    is_the_answer = True
    subject_form = "{about} (yes or no)"

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        question = answer.question
        says_yes = answers.yes_or_no(answer.text, question) if answers.is_yes_or_no_question(question) else None
        if says_yes is not None:
            where = answers.yes_or_no_word(answer.text) or answer.parses[0].span
            restating = [parse.span for parse in answer.parses if parse not in answer.descriptions]
            others = [span for span in restating if not span.start <= where.start < span.end]
            places = tuple((span.start, span.end) for span in (where, *others))
            yield cls(answers.up_to_the_mark(question), existence.sought(question), places, says_yes)

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> SubQuestion | None:
        name = existence.sought(text)
        if answers.plain_words(text) == answers.plain_words(question) or (name and name == existence.sought(question)):
            return cls(text, name, ((passage.start, passage.end),), answers.yes_or_no(passage.text, question))
        return None

    def testimony(self, panel: Panel) -> Testimony:
        is_alone = not (panel.others or panel.detection(self.about))
        return panel.weigh_against_blank(self.text) if is_alone else super().testimony(panel)

    def judge(self, panel: Panel) -> Finding:
        """Whether a thing is there goes by the likelier side. The models overlook the details of any other question."""
        if self.about:
            finding = self.by_chance(replace(self.with_closer_look(panel), cuts=panel.cuts("question")), prior=0.0)
        else:
            finding = super().judge(panel)
        return {**finding, "correction": finding["answer"]} if is_false(finding) else finding

    @classmethod
    def mend(cls, answer: ParsedAnswer, findings: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        """A yes that stands is spared every other edit. One that falls takes along the sentences that argued for it."""
        for finding in findings:
            if finding["claim"]["kind"] == cls.kind:
                turned = list(_turned(answer, finding)) if "correction" in finding else []
                taken = [[edit["start"], edit["end"]] for edit in turned] or [finding["claim"]["span"]]
                edits = turned + [edit for edit in edits if not any(touches(edit, span) for span in taken)]
        return edits


def _turned(answer: ParsedAnswer, finding: Finding) -> Iterator[Edit]:
    stating = next(parse for parse in answer.parses if finding["claim"]["span"][0] < parse.span.end)
    yield Edit(start=stating.span.start, end=stating.span.end, text=finding["correction"])
    arguing = [parse.span for parse in answer.parses if parse != stating and _argues(parse, answer.question)]
    yield from sentence_removals(answer.text, arguing)


def _argues(sentence: Parse, question: str) -> bool:
    text = sentence.span.text
    is_on_topic = answers.stems(answers.asking(question)) & answers.stems(text)
    return bool(is_on_topic or sentence.words[0].is_("PRP") or answers.NEGATION.search(text))


@dataclass(frozen=True)
class ChosenOption(SubQuestion):
    """A choice among lettered options. A small model denies every option, so only their order tells anything."""

    kind = "option"
    is_the_answer = True
    can_be_batched = False
    subject_form = "{text}"

    question: str = ""
    """The user's, with its options."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        choices = answers.options(answer.question)
        if choice := answers.choice_in(answer.text, choices):
            text = right_answer_question(answers.stem(answer.question), choices[choice.text])
            yield cls(text, choice.text, ((choice.start, choice.end),), question=answer.question)

    def judge(self, panel: Panel) -> Finding:
        """The model picks the option that it affirms most. The second model answers freely, and may name none."""
        choices, stem = answers.options(self.question), answers.stem(self.question)
        texts = [right_answer_question(stem, option) for option in choices.values()]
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


@dataclass(frozen=True)
class ShortAnswer(SubQuestion):
    """A few words in reply to a question, such as "Wood", in which no other kind finds a claim."""

    is_the_answer = True
    can_be_batched = False

    question: str = ""
    value: str = ""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        if answer.is_bare_reply and not found:
            text = right_answer_question(answer.question, answer.text)
            yield cls(text, spans=(answer.whole,), question=answer.question, value=answer.text)

    def judge(self, panel: Panel) -> Finding:
        """Each model is asked the user's question. Only words that both give can take the answer's place."""
        replies = panel.ask_openly(self.question)
        says = {
            who: reply.rstrip(".") for who, reply in replies.items() if 0 < len(answers.plain_words(reply)) <= LONGEST
        }
        if not says:
            return self.unchecked("no model gave a short answer")
        others = [words for words in says.values() if not is_same(words, self.value)]
        reason = capitalised(who_said({who: f'"{words.lower()}"' for who, words in says.items()})) + "."
        finding = self.finding("supported", reason, "No." if others else "Yes.")
        finding.update({"open_question": self.question, "open_answer": replies[MODEL]})
        if not others:
            return finding
        # Other words may mean the same, so the model is asked about the answer's own too.
        own, other = (
            panel.logits(right_answer_question(self.question, one)).get(MODEL, 0.0) for one in (self.value, others[0])
        )
        is_agreed = len(others) == (1 if panel.is_trusted else 2) and is_same(others[0], others[-1])
        if is_agreed and other - own >= CLEARLY_PREFERRED:
            return {**finding, "verdict": "hallucinated", "correction": others[0]}
        return in_doubt(finding, reason, stands=len(others) < len(says) or other <= own)


def right_answer_question(question: str, answer: str) -> str:
    return f'Is "{" ".join(answer.split()).rstrip(".")}" the right answer to "{" ".join(question.split())}"?'


def is_same(one: str, other: str) -> bool:
    """Tell whether either of two short answers has all the words of the other."""
    first, second = (
        {number_in(word) or word.removesuffix("s") for word in answers.plain_words(text)} for text in (one, other)
    )
    return bool(first and second) and (first <= second or second <= first)
