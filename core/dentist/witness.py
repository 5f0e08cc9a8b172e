"""Put sub-questions to the model under test and to the detector. Nothing is asked twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from PIL import Image

from core.dentist import calibration, colours, verdicts
from core.dentist.sightings import Sighting, sightings
from core.dentist.sub_questions import SubQuestion, is_coloured, is_right_answer
from core.dentist.verdicts import Evidence, Rival
from core.english.answers import is_yes_or_no_question, plain_words, yes_or_no
from core.english.words import number_in
from core.models.roles import Decoding, Detector, Reply, Subject, View
from core.records.dentist import Calibration, Check

STEP_BY_STEP = "Let's think step by step. {}"
YES_OR_NO = "{} Answer yes or no."
SHORT = Decoding(max_new_tokens=32)
BLANK = Image.new("RGB", (512, 512), "gray")
WORDED_LOG_ODDS = 3.0  # what a yes or a no counts for, from a server that gives no log-probabilities
LONGEST_RIVAL = 4  # words; a longer reply cannot stand in for a short answer


class Interview:
    """A model's replies about one image, each got once, however the question is spaced or capitalised."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._weighed: dict[str, Reply] = {}
        self._written: dict[str, str] = {}

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        """Answer yes-or-no questions, all in one pass."""
        new = {_key(question): question for question in questions if _key(question) not in self._weighed}
        if new:
            replies = self.view.weigh([YES_OR_NO.format(question) for question in new.values()])
            self._weighed.update(zip(new, replies, strict=True))
        return [self._weighed[_key(question)] for question in questions]

    def briefly(self, questions: Sequence[str]) -> list[str]:
        """Answer in the model's own words."""
        new = {_key(question): question for question in questions if _key(question) not in self._written}
        if new:
            replies = self.view.answer_each(list(new.values()), SHORT)
            self._written.update(zip(new, (reply.text for reply in replies), strict=True))
        return [self._written[_key(question)] for question in questions]


@dataclass
class Witness:
    """The source of all evidence about one image. With `face_value`, as published, every reply is believed."""

    model: Subject
    image: Image.Image
    decoding: Decoding = field(default_factory=Decoding)
    calibration: Calibration | None = None
    detector: Detector | None = None
    face_value: bool = False

    def __post_init__(self) -> None:
        self.view = self.model.look(self.image)
        self._interview = Interview(self.view)
        self._blank: Interview | None = None
        self._sightings: dict[str, Sighting | None] = {}
        self._reasoned: dict[str, Reply] = {}
        self._reported: set[str] = set()

    def ask(self, sub_questions: Sequence[SubQuestion]) -> Iterator[tuple[Check, bool]]:
        """The check of each sub-question that is worth asking, and whether it is new to this run."""
        closed = [asked for asked in sub_questions if self._is_weighed(asked)]
        # Asked together, these share one pass through each model.
        self._interview.weigh([asked.text for asked in closed])
        self._look_for({asked.about for asked in closed if asked.about and asked.kind != "option"})
        self._interview.briefly([asked.text for asked in sub_questions if asked not in closed])
        objects = [verdicts.judged(asked, self._evidence(asked)) for asked in closed if asked.kind == "object"]
        refuted = {check["about"] for check in objects if check["verdict"] == "refuted"}
        for asked in sub_questions:
            if refuted.intersection(asked.presupposes):
                continue
            is_new = _key(asked.text) not in self._reported
            self._reported.add(_key(asked.text))
            if asked in closed:
                yield verdicts.judged(asked, self._evidence(asked)), is_new
            else:
                yield verdicts.stated(asked, self.briefly(asked.text)), is_new

    def reason(self, question: str) -> Iterator[Reply]:
        """The model's steps, as they grow."""
        if question in self._reasoned:
            yield self._reasoned[question]
            return
        for reply in self.view.answer(STEP_BY_STEP.format(question), self.decoding):
            self._reasoned[question] = reply
            yield reply

    def briefly(self, question: str) -> str:
        return self._interview.briefly([question])[0]

    def _is_weighed(self, asked: SubQuestion) -> bool:
        if self.face_value:
            return False
        return asked.kind != "other" or bool(asked.value) or is_yes_or_no_question(asked.text)

    def _look_for(self, names: set[str]) -> None:
        new = sorted(names - set(self._sightings))
        if self.detector and new:
            self._sightings |= dict.fromkeys(new)
            self._sightings |= sightings(self.detector, self.image, new)

    def _evidence(self, asked: SubQuestion) -> Evidence:
        reply = self._interview.weigh([asked.text])[0]
        sighting = self._sightings.get(asked.about)
        log_odds = self._log_odds(reply)
        evidence = Evidence(reply.text, log_odds, reply.logit is not None, sighting)
        if asked.open_question:
            return replace(evidence, rival=self._rival(asked, sighting))
        if log_odds is None:
            return evidence
        if asked.other_options:
            return replace(evidence, log_odds=log_odds - self._likeliest(asked.other_options))
        if self.detector and sighting and asked.kind in ("object", "answer"):
            joint = calibration.joint_for(self.calibration, self.detector.info["spec"])
            by_both = calibration.with_detector(joint, log_odds, sighting.log_odds)
            return replace(evidence, log_odds=by_both, is_measured=True, by_model=log_odds)
        if self.calibration and reply.logit is not None and asked.kind == "answer":
            on_blank = self._on_blank(asked.text)
            if on_blank is not None:
                return replace(evidence, log_odds=calibration.for_question(self.calibration, reply.logit, on_blank))
        return evidence

    def _log_odds(self, reply: Reply) -> float | None:
        said = yes_or_no(reply.text)
        if said is None:
            return None
        if reply.logit is None:
            return WORDED_LOG_ODDS if said else -WORDED_LOG_ODDS
        return calibration.for_claim(self.calibration, reply.logit)

    def _likeliest(self, questions: Sequence[str]) -> float:
        """The highest log-odds among these. A small model denies every option, so only their order tells anything."""
        return max(self._log_odds(reply) or 0.0 for reply in self._interview.weigh(questions))

    def _on_blank(self, question: str) -> float | None:
        self._blank = self._blank or Interview(self.model.look(BLANK))
        return self._blank.weigh([question])[0].logit

    def _rival(self, asked: SubQuestion, sighting: Sighting | None) -> Rival:
        reply = self.briefly(asked.open_question)
        value = _value_in(reply, asked)
        if not value or asked.kind == "count" or verdicts.is_same(asked, value):
            return Rival(reply, value)
        if asked.kind != "colour":
            closed = self._interview.weigh([is_right_answer(asked.open_question, value)])[0]
            return Rival(reply, value, self._log_odds(closed))
        closed = self._interview.weigh([is_coloured(asked.about, value)])[0]
        boxes = sighting.boxes if sighting else []
        pixels = (colours.share_of(asked.value, self.image, boxes), colours.share_of(value, self.image, boxes))
        return Rival(reply, value, self._log_odds(closed), pixels)


def _value_in(reply: str, asked: SubQuestion) -> str:
    """What the reply to an open question offers in place of the claim's value."""
    words = plain_words(reply)
    if asked.kind == "colour":
        # "The orange is green" gives one colour.
        return " and ".join(colour for colour in colours.colours_in(reply) if colour not in asked.about.split())
    if asked.kind == "count":
        return next((str(number) for number in map(number_in, words) if number), "")
    return reply.rstrip(".") if len(words) <= LONGEST_RIVAL else ""


def _key(question: str) -> str:
    return " ".join(question.lower().split())
