"""The reviewers: `quick`, which has a sentence encoder and the tagger, and the paper's, which is a language model."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from core.claims import Finding
from core.dentist import conclusion, kinds
from core.dentist.loop import UnreadableError
from core.dentist.reading import ParsedAnswer
from core.dentist.sub_questions import SubQuestion
from core.english.answers import (
    NEGATION,
    plain_words,
    stem,
    yes_or_no,
)
from core.english.edits import Edit, differences, edited, shifted
from core.english.sentences import Span, sentences
from core.english.words import is_function_word, lemma, number_in, read_classes
from core.fits import Example, fit_weights
from core.models import defaults
from core.models.roles import Chat, Encoder, Matrix, Message, ModelInfo, Reply
from core.models.stored import stored
from core.records.dentist import Category, Comparison

T = TypeVar("T")

PROMPTS = Path(__file__).with_name("prompts")
AGAIN = "Your last reply could not be read. Reply in exactly the form that the instructions ask for, with nothing else."
NOTHING_LEFT = "Nothing in the answer is supported by the image."
WORD_TOKENS = 16  # room for a reply of one word
LIST_TOKENS = 200
# The share of a revision's words that must come from the text and the evidence. A refusal or a remark has its own.
FAMILIAR = 0.75
FAMILIAR_AS_PUBLISHED = 0.5  # there the reviewer may rephrase

LIST_MARKER = re.compile(r"^\s*(?:[-*•]|\(?\d+[.):](?!\d)|(?:Q|(?:sub-?)?question) ?\d*[.:)])\s*", re.IGNORECASE)
LABEL = re.compile(r"^\W*(?:here is [^:\n]*|(?:revised|corrected|final)(?: \w+)?|text|answer)\**:\**\s*", re.IGNORECASE)
ECHO = re.compile(r"```|^(?:Question|Facts|Reasoning):", re.MULTILINE)
HEADING = re.compile(r"^\w+:", re.MULTILINE)
STEM_LETTERS = 5
# Any revision may need these, to turn an answer round or to close a gap.
JOINING_WORDS = {"yes", "no", "not", "there", "is", "are", "a", "an", "the", "and"}

QUESTIONS = Path(__file__).with_name("question_classes.txt")
SCALE = 10**0.5  # of an embedding, which makes the penalty a tenth; unit vectors need little regularising


class Reviewer(Protocol):
    """The part that does the language work of the loop. It never sees the image."""

    @property
    def info(self) -> ModelInfo: ...

    def classify(self, question: str) -> Category: ...

    def passages(self, answer: str) -> list[Span]:
        """Give the parts of an answer that are verified one after another."""

    def sub_questions(self, question: str, passage: Span) -> list[SubQuestion]: ...

    def revise(self, question: str, passage: Span, checks: Sequence[Finding]) -> list[Edit] | None:
        """Give the smallest edits that make `passage` agree with the checks, or None if all of it goes."""

    def conclude(self, question: str, answer: str, steps: str, cut_off: bool) -> conclusion.Concluded: ...

    def agree(self, question: str, before: str, after: str) -> bool: ...


class QuickReviewer:
    """A reviewer that needs no language model. `ask` gets a short answer from the model under test."""

    def __init__(self, encoder: Encoder, ask: Callable[[str], str]) -> None:
        self.info = ModelInfo(spec=defaults.QUICK, encoder=encoder.info, prompts={"conclude": conclusion.PROMPT})
        self.ask = ask
        self.encoder = encoder

    def classify(self, question: str) -> Category:
        return classify(self.encoder, question)

    def passages(self, answer: str) -> list[Span]:
        """Take all of it at once, so that its sub-questions share their passes through the models."""
        return [Span(answer, 0, len(answer))]

    def sub_questions(self, question: str, passage: Span) -> list[SubQuestion]:
        return kinds.find(parsed(self.encoder, question, passage.text))

    def revise(self, question: str, passage: Span, checks: Sequence[Finding]) -> list[Edit]:
        return kinds.mend(parsed(self.encoder, question, passage.text), checks)

    def conclude(self, question: str, answer: str, steps: str, cut_off: bool) -> conclusion.Concluded:
        return conclusion.conclude(question, answer, steps, cut_off, self.ask)

    def agree(self, question: str, before: str, after: str) -> bool:
        """This reviewer never rephrases, so any change of words is a change of claims."""
        return plain_words(before) == plain_words(after)


def classify(encoder: Encoder, question: str) -> Category:
    """Classify a question by its embedding. The classifier is fitted on first use, and then kept on disk."""
    examples = read_classes(QUESTIONS)

    def fit() -> Matrix:
        vectors = (SCALE * encoder.embed(list(examples))).tolist()
        features = [{str(axis): value for axis, value in enumerate(vector)} for vector in vectors]
        labelled = [Example([own], name == "reasoning") for own, name in zip(features, examples.values(), strict=True)]
        return np.array(list(fit_weights(labelled).values()), np.float32)  # the intercept comes last

    weights = stored(encoder.info, (examples, SCALE), fit)
    (vector,) = encoder.embed([stem(conclusion.without_instructions(question))])
    return "reasoning" if SCALE * vector @ weights[:-1] + weights[-1] > 0 else "perception"


def parsed(encoder: Encoder, question: str, answer: str) -> ParsedAnswer:
    from core.english.tagger import Tagger  # imports torch

    tagger = Tagger(encoder)
    return ParsedAnswer(question, answer, tagger.read(answer, "picture"), tagger.read(question, "picture"))


@cache
def prompt(task: str) -> tuple[Message, ...]:
    """A prompt file is instructions, then examples under "### user" and "### assistant"."""
    parts = re.split(r"^### (user|assistant)\n", (PROMPTS / f"{task}.txt").read_text("utf-8"), flags=re.MULTILINE)
    roles = ["system", *parts[1::2]]
    return tuple(Message(role=role, content=text.strip()) for role, text in zip(roles, parts[::2], strict=True))


class PromptedReviewer:
    """A language model, local or served, that is driven by the files in `prompts/`.

    Unless `paper`, it takes a sentence at a time, and any changed claim counts.
    """

    def __init__(self, chat: Chat, paper: bool) -> None:
        self.chat = chat
        self.paper = paper
        self._replies: dict[tuple[str, str], Reply] = {}

    @property
    def info(self) -> ModelInfo:
        return {**self.chat.info, "prompts": {task: list(prompt(task)) for task, _ in self._replies}}

    def classify(self, question: str) -> Category:
        return self._ask("classify", f"Question: {question}", category_in, WORD_TOKENS)

    def passages(self, answer: str) -> list[Span]:
        return [Span(answer, 0, len(answer))] if self.paper else sentences(answer)

    def sub_questions(self, question: str, passage: Span) -> list[SubQuestion]:
        task = "ask_paper" if self.paper else "ask"
        request = f"Question: {question}\nText: {passage.text}"
        texts = self._ask(task, request, sub_questions_in, LIST_TOKENS, partial=True)
        return [kinds.understood(text, question, passage) for text in texts]

    def revise(self, question: str, passage: Span, checks: Sequence[Finding]) -> list[Edit] | None:
        firm = [check for check in checks if check["verdict"] != "cannot_tell" or check.get("believed")]
        if all(check["verdict"] == "supported" for check in firm):
            return []
        facts = "\n".join(map(_fact, firm))
        text = self._revision("revise", f"Question: {question}\nText: {passage.text}\nFacts:\n{facts}", passage.text)
        if not text and not self.paper:
            return None
        return shifted(_edits(passage.text, text or NOTHING_LEFT), passage.start)

    def conclude(self, question: str, answer: str, steps: str, cut_off: bool) -> conclusion.Concluded:
        if cut_off and not self.paper:
            return conclusion.Concluded("not_compared")
        text = self._revision("conclude", f"Question: {question}\nAnswer: {answer}\nReasoning: {steps}", answer)
        if not text:
            return conclusion.Concluded("not_compared")
        comparison: Comparison = "agrees" if self.agree(question, answer, text) else "differs"
        return conclusion.Concluded(comparison, text, tuple(_edits(answer, text)))

    def agree(self, question: str, before: str, after: str) -> bool:
        if plain_words(before) == plain_words(after):
            return True
        if not self.paper and _claim_words(before) - _claim_words(after):  # a language model overlooks one dropped fork
            return False
        task = "agree_paper" if self.paper else "agree"
        request = f"Question: {question}\nFirst: {before}\nSecond: {after}"
        return self._ask(task, request, yes_or_no, WORD_TOKENS, partial=True)

    def _revision(self, task: str, request: str, old: str) -> str:
        least = FAMILIAR_AS_PUBLISHED if self.paper else FAMILIAR
        room = len(old) // 2 + 64  # tokens enough to write the text out again, with changes
        return self._ask(task, request, lambda reply: revision_in(reply, request, least), room)

    def _ask(self, task: str, request: str, read: Callable[[str], T | None], tokens: int, partial: bool = False) -> T:
        """Ask at most twice, and never again in this run. A cut-off reply is unreadable unless `partial`."""
        for text in (request, f"{request}\n\n{AGAIN}"):
            if (task, text) not in self._replies:
                messages = [*prompt(task), Message(role="user", content=text)]
                self._replies[task, text] = self.chat.reply(messages, tokens)
            reply = self._replies[task, text]
            result = read(reply.text)
            if result is not None and (partial or not reply.cut_off):
                return result
        raise UnreadableError(task.removesuffix("_paper"), reply.text)


def category_in(reply: str) -> Category | None:
    """Read a class. Like the other readers, it gives None for a reply that is not in the form asked for."""
    named = {"perception", "reasoning"}.intersection(plain_words(reply))
    if len(named) != 1 or NEGATION.search(reply):
        return None
    return "perception" if "perception" in named else "reasoning"


def sub_questions_in(reply: str) -> list[str] | None:
    """Read one question a line, with or without list markers. "None" is a reply too: the text claims nothing."""
    if plain_words(reply) == ["none"]:
        return []
    lines = (LIST_MARKER.sub("", line.replace("**", "")).strip().strip('"') for line in reply.splitlines())
    return list(dict.fromkeys(line for line in lines if line[:1].isalnum() and line.endswith("?"))) or None


def revision_in(reply: str, request: str, least_familiar: float) -> str | None:
    """Read the revised text, which is empty for "DELETE". That share of its words must be in the request."""
    text = LABEL.sub("", reply.strip()).strip()
    if plain_words(text) == ["delete"]:
        return ""
    words = _stems(text)
    if not words or ECHO.search(text):
        return None
    own = words - _stems(" ".join(JOINING_WORDS))
    if len(own & _stems(HEADING.sub("", request))) < least_familiar * len(own):
        return None
    return text[1:-1] if re.fullmatch(r'"[^"]+"', text) else text


def _stems(text: str) -> set[str]:
    """Keep enough of each word to match "sit" with "sits", and "2" with "two"."""
    numbered = (str(number_in(word) or word) for word in plain_words(text))
    return {word.removesuffix("s")[:STEM_LETTERS] for word in numbered}


def _fact(check: Finding) -> str:
    if check.get("correction") and "open_question" in check:
        return f"- {check['open_question']} {check['open_answer']}"
    if check["verdict"] == "supported" and "open_question" in check:  # whatever the closed question got
        return f"- {check['question']} Yes."
    return f"- {check['question']} {check['answer']}"


def _edits(old: str, new: str) -> list[Edit]:
    """Make the edits word by word, unless that would lose the reviewer's own spacing."""
    edits = differences(old, new)
    return edits if edited(old, edits) == new else [Edit(start=0, end=len(old), text=new)]


def _claim_words(text: str) -> set[str]:
    return {lemma(word, "NOUN") for word in plain_words(text) if not is_function_word(word)}
