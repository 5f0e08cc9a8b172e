"""Put an answer to the judge in one request, and ask once more if its reply is cut off or cannot be read."""

import hashlib
import json
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from PIL.Image import Image

from core.english.answers import NEGATION
from core.english.turns import body_of
from core.errors import InputError, ModelError, SecondOpinionError
from core.judge.judgement import TOO_SMALL, Judgement, judgement_of, shown_of
from core.judge.reply import JudgeReply, QuotedClaim, closed, read_reply
from core.media.clip import Clip
from core.models.roles import Decoding, Judge, ModelInfo, Reply

PROMPT_VERSION = 1
LEAST_TOKENS = 1000  # of room for a reply, with two more for each byte of the answer
MOST_TOKENS = 8000  # of the first request. One that follows a cut-off reply has twice its room
CUT_OFF = "was cut off"
UNREADABLE = "could not be read as a list of claims"


@dataclass
class Inquiry:
    """One run's use of a judge, about one image or clip. It counts that run's requests."""

    judge: Judge
    media: Image | Clip
    question: str
    is_own_answer: bool = False
    seconds_heard: float | None = None
    """The length of `media`, if that is only the start of the user's clip."""
    requests: int = 0

    def __post_init__(self) -> None:
        if not self.judge.info.get("hears" if isinstance(self.media, Clip) else "sees", True):
            raise self._refusal("takes no")

    @property
    def info(self) -> ModelInfo:
        """Describe the judge for the record. An endpoint has its own count of requests, with those that it refused."""
        info = self.judge.info.copy()
        info.setdefault("requests", self.requests)
        return {**info, "prompt_version": PROMPT_VERSION, "own_answer": self.is_own_answer}

    def prompt(self, answer: str, fault: str = "") -> str:
        """Write the prompt. Its tags hold a digest of what they enclose, so that no answer can close them."""
        from jinja2 import Template  # slow to import

        template = Template(Path(__file__).with_name("prompt.txt").read_text("utf-8"), trim_blocks=True)
        shown = shown_of(answer, body_of(answer, self.question).asides).strip()
        tag = hashlib.sha256(ascii((self.question, shown)).encode()).hexdigest()[:8]
        facts = {"is_sound": isinstance(self.media, Clip), "seconds_heard": self.seconds_heard, "fault": fault}
        return str(template.render(question=self.question, answer=shown, tag=tag, **facts))

    def decide(self, answer: str, may_edit: bool = True) -> Iterator[Judgement]:
        """Yield the judgement each time that it grows. The last one is final.

        Whatever was read of a reply that fails is taken back, by a judgement with no claims.
        """
        blank = judgement_of(answer, self.question, JudgeReply())
        yield blank
        if not blank.sentences:
            return
        room = min(MOST_TOKENS, LEAST_TOKENS + 2 * len(answer.encode(errors="replace")))
        fault = ""
        for _ in range(2):
            try:
                written = yield from self._ask(answer, fault, 2 * room if fault == CUT_OFF else room)
                reply = read_reply(written.text, answer)
                if reply and not written.cut_off:
                    yield self._judgement(answer, reply, may_edit)
                    return
            except SecondOpinionError:
                yield blank
                raise
            yield blank
            fault = CUT_OFF if written.cut_off else UNREADABLE
        sample = f" It began: “{' '.join(written.text.split())[:80]}”. {TOO_SMALL}" if written.text else ""
        raise ModelError(f"The judge was asked twice, and its reply {fault}.{sample}")

    def _ask(self, answer: str, fault: str, room: int) -> Generator[Judgement, None, Reply]:
        self.requests += 1
        decoding = Decoding(room, schema=json.loads(Path(__file__).with_name("schema.json").read_bytes()))
        written = Reply("")
        last_read = ""
        for written in self.judge.decide(self.media, self.prompt(answer, fault), decoding):
            so_far = closed(written.text)
            if so_far != last_read and (reply := read_reply(so_far, answer)):
                yield self._judgement(answer, reply)
            last_read = so_far
        return written

    def _judgement(self, answer: str, reply: JudgeReply, may_edit: bool = False) -> Judgement:
        if not reply.has_media:
            raise self._refusal("says that it got no")
        if self.seconds_heard:
            reply = replace(reply, claims=tuple(map(_on_a_part, reply.claims)))
        return judgement_of(answer, self.question, reply, may_edit)

    def _refusal(self, lacks: str) -> InputError:
        medium = "sound" if isinstance(self.media, Clip) else "image"
        return InputError(f"The judge {lacks} {medium}, so it cannot judge this. Name a model and server that take it.")


def _on_a_part(claim: QuotedClaim) -> QuotedClaim:
    """A judge that heard only the start of a clip can neither refute a sound nor confirm that there is none."""
    if claim.verdict == "supported" and not NEGATION.search(claim.quote):
        return claim
    return replace(claim, verdict="cannot_tell", reason=f"{claim.reason} The judge did not hear all of the clip.")
