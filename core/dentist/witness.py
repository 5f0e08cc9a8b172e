"""Put sub-questions to the model under test, or to a detector, and weigh the answers. Nothing is asked twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from PIL import Image

from core.dentist import existence
from core.dentist.calibration import Calibration, sigmoid
from core.dentist.reviewer import Check, SubQuestion, Verdict
from core.english.answers import is_yes_or_no_question, yes_or_no
from core.models.roles import Box, Decoding, Detector, Reply, Subject, View, whole

STEP_BY_STEP = "Let's think step by step. {}"
YES_OR_NO = "{} Answer yes or no."
SHORT = Decoding(max_new_tokens=32)
BLANK = Image.new("RGB", (512, 512), "gray")

UNSURE = (0.45, 0.55)  # chances of yes between which a check leaves its claim standing


@dataclass(frozen=True)
class Testimony:
    """`chance` is that of yes, and None for an answer that is neither yes nor no."""

    answer: str
    chance: float | None
    confidence: float | None = None
    boxes: tuple[Box, ...] | None = None


@dataclass
class Witness:
    """With `face_value`, as published, every answer is generated and believed."""

    model: Subject
    image: Image.Image
    view: View
    decoding: Decoding = field(default_factory=Decoding)
    calibration: Calibration | None = None
    detector: Detector | None = None
    face_value: bool = False
    _said: dict[str, Testimony] = field(default_factory=dict)
    _reasoned: dict[str, Reply] = field(default_factory=dict)

    def ask(self, sub_questions: Sequence[SubQuestion]) -> Iterator[Check]:
        """The checks of those questions that this run has not asked yet."""
        new = {_key(asked.text): asked for asked in sub_questions if _key(asked.text) not in self._said}
        for text, testimony in self._testify(list(new.values())):
            self._said[_key(text)] = testimony
            yield self._check(new[_key(text)])

    def recall(self, sub_questions: Sequence[SubQuestion]) -> list[Check]:
        return [self._check(asked) for asked in sub_questions]

    def reason(self, question: str) -> Iterator[Reply]:
        if question in self._reasoned:
            yield self._reasoned[question]
            return
        for reply in self.view.answer(STEP_BY_STEP.format(question), self.decoding):
            self._reasoned[question] = reply
            yield reply

    def briefly(self, question: str) -> str:
        return whole(self.view.answer(question, SHORT)).text

    def _testify(self, sub_questions: list[SubQuestion]) -> Iterator[tuple[str, Testimony]]:
        questions = [asked.text for asked in sub_questions]
        direct = {asked.text for asked in sub_questions if asked.kind in ("answer", "option")}
        seen = dict(self._detect(questions))
        yield from seen.items()
        rest = [question for question in questions if question not in seen]
        closed = [] if self.face_value else list(filter(is_yes_or_no_question, rest))
        yield from zip(closed, self._weigh(closed, direct), strict=True)
        others = [question for question in rest if question not in closed]
        for question, reply in zip(others, self.view.answer_each(others, SHORT), strict=True):
            yield question, Testimony(reply.text, None)

    def _weigh(self, questions: list[str], direct: set[str]) -> list[Testimony]:
        """The `direct` ones, which restate the user's question, are also put to a blank image."""
        replies = _put(self.view, questions)
        contrasted = [q for q in questions if q in direct and self.calibration and replies[q].lean is not None]
        blanks = _put(self.model.look(BLANK), contrasted) if contrasted else {}
        return [self._weighed(replies[question], blanks.get(question, Reply(""))) for question in questions]

    def _weighed(self, reply: Reply, blank: Reply) -> Testimony:
        said = yes_or_no(reply.text)
        if said is None or reply.lean is None:
            return Testimony(reply.text, None if said is None else float(said))
        chance = self.calibration.chance(reply.lean, blank.lean) if self.calibration else sigmoid(reply.lean)
        return Testimony("Yes." if chance >= 0.5 else "No.", chance, round(max(chance, 1 - chance), 3))

    def _detect(self, questions: list[str]) -> Iterator[tuple[str, Testimony]]:
        """A detector answers whether a thing is there and how many there are, for the things that it knows."""
        things = {q: thing for q in questions if (thing := existence.sought(q) or existence.counted(q))}
        if not (self.detector and things):
            return
        found = self.detector.find(self.image, [thing.name for thing in things.values()])
        for (question, thing), boxes in zip(things.items(), found, strict=True):
            if boxes is None:
                continue
            if not is_yes_or_no_question(question):
                yield question, Testimony(f"{len(boxes)}.", None, boxes=tuple(boxes))
                continue
            is_so = len(boxes) == thing.count if thing.count else bool(boxes)
            answer = ("Yes" if is_so else "No") + (f", there are {len(boxes)}." if thing.count else ".")
            yield question, Testimony(answer, float(is_so), boxes[0].score if boxes else None, tuple(boxes))

    def _check(self, asked: SubQuestion) -> Check:
        said = self._said[_key(asked.text)]
        check = Check(asked.text, said.answer, said.confidence, self._verdict(asked, said), asked.kind, asked.about)
        return check if said.boxes is None else replace(check, witness="detector", boxes=said.boxes)

    def _verdict(self, asked: SubQuestion, said: Testimony) -> Verdict:
        if not said.answer:
            return "unreadable"
        if said.chance is None:
            return "unsure" if is_yes_or_no_question(asked.text) and not self.face_value else "stated"
        low, high = UNSURE
        if low < said.chance < high:
            return "unsure"
        return "supported" if (said.chance >= high) == asked.claims_yes else "refuted"


def _put(view: View, questions: list[str]) -> dict[str, Reply]:
    return dict(zip(questions, view.weigh([YES_OR_NO.format(question) for question in questions]), strict=True))


def _key(question: str) -> str:
    return " ".join(question.lower().split())
