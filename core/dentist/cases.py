"""The two cases that the loop treats: by a reviewer and the panel, as in the paper, or by a judge."""

from collections.abc import Generator, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from PIL.Image import Image

from core.claims import Finding, claim_of, findings, places_of
from core.dentist import record as steps
from core.dentist.conclusion import Concluded, by_meaning, is_short, without_instructions
from core.dentist.existence import known_names, label_for, one
from core.dentist.panel import SHORT, Detection, Panel
from core.dentist.reviewers import Reviewer
from core.dentist.sub_questions import SubQuestion, ask, in_doubt, is_false
from core.english.answers import is_yes_or_no_question, options, plain_words, up_to_the_mark, yes_or_no_word
from core.english.edits import Edit, differences, edited, sentence_removals
from core.english.reader import PlainAnswer, read
from core.english.sentences import Span, capitalised, sentences
from core.errors import ModelError
from core.judge.request import Inquiry
from core.models import defaults, registry
from core.models.adapters import ENTAILMENT, WITNESSES
from core.models.roles import Detector, Reply, Subject
from core.records.dentist import Branch, Category
from core.records.outcome import CONCLUSION
from core.steps import Noted


@dataclass
class ReviewedCase:
    """An answer that is treated by sub-questions or by reasoning. The reviewer is shown only its plain text."""

    question: str
    answer: str
    reviewer: Reviewer
    panel: Panel
    mark_only: bool
    follows_steps: bool
    """Whether the model's steps may overturn the answer. A small model's can only put another's in doubt."""
    _branch: Branch = "auto"
    _reported: set[Hashable] = field(default_factory=set)

    def ready(self) -> steps.Ready:
        infos = {"model": self.panel.model.info, "reviewer": self.reviewer.info}
        infos |= {name: witness.info for name, witness in self.panel.witnesses.items()}
        return steps.Ready(infos, self.panel.calibration)

    def classify(self, branch: Branch) -> steps.Classified:
        self._branch, self._reported = branch, set()
        if branch == "auto":
            return steps.Classified(self.reviewer.classify(self.question), self.panel.cannot_judge)
        return steps.Classified(None if branch == "none" else branch, self.panel.cannot_judge)

    def verify(self, category: Category | None, text: str) -> Generator[steps.Step, None, steps.Revised]:
        """Give an answer the treatment of its class or, if it has none, both in turn."""
        answer = read(text, self.question)
        seen = steps.Revised(text, [])
        if not answer.text:
            return seen
        if category == "perception" or self.panel.cannot_judge:
            return (yield from self._by_sub_questions(answer))
        if category is None:
            seen = yield from self._by_sub_questions(answer)
        elif self._branch == "auto" and not (self.panel.face_value or is_short(answer.text)):
            seen = yield from self._by_sub_questions(answer, only_descriptions=True)  # reasons speak of the image too
        reasoned = yield from self._by_reasoning(read(seen.text, self.question), answer)
        if reasoned.edits and seen.edits:
            return steps.Revised(reasoned.text, differences(text, reasoned.text))
        return reasoned if reasoned.edits else seen

    def agree(self, before: str, after: str) -> bool:
        return self.reviewer.agree(self.question, read(before, self.question).text, read(after, self.question).text)

    def _by_sub_questions(
        self, answer: PlainAnswer, only_descriptions: bool = False
    ) -> Generator[steps.Step, None, steps.Revised]:
        edits: list[Edit] = []
        gone = []
        earlier = set(self._reported)
        claims = []
        revised = steps.Revised(answer.raw, [])
        for passage in self.reviewer.passages(answer.text):
            asked = self._sub_questions(passage, only_descriptions)
            yield steps.Asking()
            findings = []
            for key, finding in ask(self.panel, asked):
                findings.append(finding)
                if key not in earlier:
                    self._reported.add(key)
                    claims.append(finding["claim"])
                    yield steps.Checked(_placed(finding, answer, self.question))
            if self.mark_only or self.panel.cannot_judge:
                continue
            revision = self.reviewer.revise(self.question, passage, findings)
            if revision is None:
                gone.append(passage)
            else:
                edits += revision
            revised = _revised(answer, edits + sentence_removals(answer.text, gone))
            yield revised
        is_open = not (options(self.question) or is_yes_or_no_question(self.question) or only_descriptions)
        if is_open and claims and not self.panel.cannot_judge and (present := self.panel.present(claims)):
            yield steps.Covered(present)
        return revised

    def _sub_questions(self, passage: Span, only_descriptions: bool) -> list[SubQuestion]:
        asked = self.reviewer.sub_questions(self.question, passage)
        if self.panel.cannot_judge:
            return [one for one in asked if one.kind == "text"]
        return [one for one in asked if not (only_descriptions and one.is_the_answer)]

    def _by_reasoning(self, answer: PlainAnswer, original: PlainAnswer) -> Generator[steps.Step, None, steps.Revised]:
        """Compare an answer with the model's steps. `original` is what it was before this round's sub-questions."""
        as_published = self.panel.face_value
        question = self.question if as_published else without_instructions(self.question)
        reply = Reply("")
        for reply in self.panel.reason(question):
            yield steps.Reasoning(reply)
        argument = read(reply.text, question)
        concluded = Concluded("not_compared")
        if answer.text and argument.text:
            concluded = yield from self._conclude(answer.text, argument.text, reply.cut_off)

        premises = None
        flaw = ""
        if concluded.comparison != "not_compared" and not as_published:
            yield steps.Asking()
            premises = self._premises(argument)
            flaw = self._flaw(concluded, premises, reply.cut_off)
        said = [concluded.said] if concluded.said and answer.raw == original.raw else sentences(original.text)
        finding = _placed(_on_conclusion(concluded, said, flaw), original, self.question)
        yield steps.Reasoned(concluded.conclusion, concluded.comparison, finding, premises)
        return _revised(answer, [] if flaw or self.mark_only else list(concluded.edits))

    def _conclude(self, answer: str, argument: str, cut_off: bool) -> Generator[steps.Step, None, Concluded]:
        concluded = self.reviewer.conclude(self.question, answer, argument, cut_off)
        if concluded.comparison != "not_compared" or not concluded.conclusion:
            return concluded
        try:
            model = yield from registry.fetch(ENTAILMENT, defaults.ENTAILMENT)
        except ModelError as error:
            yield Noted(f"{error} The answer was not compared with the steps.")
            return concluded
        yield steps.Ready({"entailment": model.info}, self.panel.calibration)
        return by_meaning(self.question, answer, concluded.conclusion, model)

    def _premises(self, argument: PlainAnswer) -> list[Finding]:
        """Check the things that the steps say are in the image, but for those that the question supposes."""
        asked = [one for passage in self.reviewer.passages(argument.text) for one in self._sub_questions(passage, True)]
        things = {one.key: one for one in asked if one.kind == "object" and not one.is_hedged}
        return [_placed(finding, argument, "") for _, finding in ask(self.panel, list(things.values()))]

    def _flaw(self, concluded: Concluded, premises: Sequence[Finding], cut_off: bool) -> str:
        """Say what keeps the model's steps from settling the answer, if anything does."""
        if absent := [premise["claim"]["wording"] for premise in premises if is_false(premise)]:
            return f"it speaks of “{absent[0]}”, which the witnesses do not see"
        if cut_off:
            return "its steps were cut off"
        if concluded.comparison == "agrees":
            return ""
        if not concluded.is_argued:
            return "it only states that, and does not work it out"
        return "" if self.follows_steps else "it may reason worse than the answer's author"


@dataclass
class JudgedCase:
    """An answer that a judge treats: it classifies, asks, answers and revises, in one request a round.

    The `witnesses` are heard, and move no verdict.
    """

    answer: str
    image: Image
    inquiry: Inquiry
    witnesses: Mapping[str, Any]
    mark_only: bool

    def ready(self) -> steps.Ready:
        return steps.Ready(
            {"judge": self.inquiry.info} | {name: model.info for name, model in self.witnesses.items()}, None
        )

    def classify(self, branch: Branch) -> steps.Classified:
        """Leave the class open, until the judge's reply gives it."""
        return steps.Classified(None)

    def verify(self, category: Category | None, text: str) -> Generator[steps.Step, None, steps.Revised]:
        """Make one request. The notes and the witnesses speak only of the original answer."""
        for judgement in self.inquiry.decide(text, may_edit=not self.mark_only):
            yield steps.Judged(judgement)
        if text == self.answer:
            yield from map(Noted, judgement.notes)
        if text == self.answer and self.witnesses:
            judgement = deepcopy(judgement)  # the last step's is in a record already
            for name, witness in self.witnesses.items():
                testify = _show_boxes if hasattr(witness, "find") else _show_replies
                testify(witness, capitalised(WITNESSES[name].called), self.image, findings(judgement.sentences))
            yield steps.Judged(judgement)
        return steps.Revised(edited(text, judgement.edits) if judgement.edits else text, judgement.edits)

    def agree(self, before: str, after: str) -> bool:
        return before == after


def _on_conclusion(concluded: Concluded, said: Sequence[Span], flaw: str) -> Finding:
    """Judge the sentences in which an answer gives its conclusion."""
    is_compared = concluded.comparison != "not_compared"
    agrees = concluded.comparison == "agrees"
    claim = claim_of("conclusion", "", [(span.start, span.end) for span in (said if is_compared else said[-1:])])
    concludes = f"Step by step, the model concludes “{concluded.conclusion.rstrip('.')}”"
    finding = Finding(
        claim=claim, verdict="supported" if agrees else "hallucinated", reason=f"{concludes}.", subject=CONCLUSION
    )
    if not is_compared:
        return {**in_doubt(finding, "not compared with the model's steps"), "unchecked": True}
    return in_doubt(finding, f"{concludes}, but {flaw}.", stands=agrees) if flaw else finding


def _placed(finding: Finding, answer: PlainAnswer, question: str) -> Finding:
    """Give a claim its words, and its places in the raw reply. A bare yes or no takes the words of its question."""
    claim = finding["claim"]
    places = places_of(finding)
    wording = answer.text[slice(*places[0])]
    is_negated = claim["negated"]
    if (reply := yes_or_no_word(wording)) and reply.text == wording.rstrip("."):
        wording, is_negated = up_to_the_mark(question), reply.text.lower() == "no"
    placed = claim_of(claim["kind"], wording, [answer.span(*place) for place in places], claim["object"], is_negated)
    return {**finding, "claim": {**placed, "hedged": claim["hedged"]}}


def _revised(answer: PlainAnswer, edits: list[Edit]) -> steps.Revised:
    """Make the edits, but for any that would break the reply's markup. Its claim is then only marked."""
    in_raw = answer.edits(edits)
    return steps.Revised(edited(answer.raw, in_raw), in_raw)


def _show_boxes(detector: Detector, called: str, image: Image, found: Sequence[Finding]) -> None:
    """Add to each claim what a detector finds of the everyday things that it names."""
    classes = detector.classes or list(known_names().values())
    named = [_labels_in(finding["claim"]["wording"], classes) for finding in found]
    sought = list(dict.fromkeys(chain(*named)))
    boxes = dict(zip(sought, detector.find(image, sought), strict=True)) if sought else {}
    for finding, labels in zip(found, named, strict=True):
        for label in labels:
            clear = [box for box in boxes[label] if box["score"] >= detector.cut]
            finding["boxes"] = [*finding.get("boxes", []), *clear]
            finding["reason"] += f" {called} finds {Detection(label, clear, 0.0).found}."


def _labels_in(wording: str, classes: Sequence[str]) -> list[str]:
    words = plain_words(wording)
    labels = (label_for(one(" ".join(words[:end])), classes) for end in range(1, len(words) + 1))
    return [label for label in dict.fromkeys(labels) if label]


def _show_replies(model: Subject, called: str, image: Image, found: Sequence[Finding]) -> None:
    """Add to each claim a second model's reply to the judge's sub-question."""
    asked = [finding for finding in found if finding["question"]]
    replies = model.look(image).answer_each([finding["question"] for finding in asked], SHORT)
    for finding, reply in zip(asked, replies, strict=True):
        finding["reason"] += f" {called} answers “{reply.text.rstrip('.')}”."
