"""The paper's reviewer: a language model, local or served, driven by the files in `prompts/`."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from core.dentist import replies
from core.dentist.reviewer import Category, Check, SubQuestion, UnreadableError
from core.english.answers import NEGATION, plain_words
from core.english.sentences import Span, sentences
from core.english.words import lemma, tag
from core.models.roles import Card, Chat, Message

T = TypeVar("T")

PROMPTS = Path(__file__).with_name("prompts")
AGAIN = "Your last reply could not be read. Reply in exactly the form that the instructions ask for, with nothing else."
WORD_TOKENS = 16  # room for a reply of one word
LIST_TOKENS = 200


@cache
def prompt(task: str) -> tuple[Message, ...]:
    """A prompt file is instructions, then examples under "### user" and "### assistant"."""
    parts = re.split(r"^### (user|assistant)\n", (PROMPTS / f"{task}.txt").read_text("utf-8"), flags=re.MULTILINE)
    roles, texts = ["system", *parts[1::2]], parts[::2]
    return tuple({"role": role, "content": text.strip()} for role, text in zip(roles, texts, strict=True))


class PromptedReviewer:
    """As published if `paper`. Otherwise it works a sentence at a time, and any changed claim counts as a change."""

    def __init__(self, chat: Chat, paper: bool) -> None:
        self.chat, self.paper = chat, paper
        self._read: dict[tuple[str, str], Any] = {}

    @property
    def card(self) -> Card:
        return self.chat.card | {"prompts": {task: list(prompt(task)) for task, _ in self._read}}

    def classify(self, question: str) -> Category:
        return self._ask("classify", f"Question: {question}", replies.category, WORD_TOKENS)

    def passages(self, answer: str) -> list[Span]:
        return [Span(answer, 0, len(answer))] if self.paper else sentences(answer)

    def sub_questions(self, question: str, passage: str) -> list[SubQuestion]:
        task, request = "ask_paper" if self.paper else "ask", f"Question: {question}\nText: {passage}"
        texts = self._ask(task, request, replies.sub_questions, LIST_TOKENS, partial=True)
        return [
            SubQuestion(text, "answer" if plain_words(text) == plain_words(question) else "other") for text in texts
        ]

    def revise(self, question: str, passage: str, checks: Sequence[Check]) -> str:
        firm = [check for check in checks if check.verdict not in ("unsure", "unreadable")]
        if not firm or (all(check.verdict == "supported" for check in firm) and not NEGATION.search(passage)):
            return passage
        facts = "\n".join(f"- {check.question} {check.answer}" for check in firm)
        request = f"Question: {question}\nText: {passage}\nFacts:\n{facts}"
        return self._ask("revise", request, replies.revision, _room_for(passage))

    def conclude(self, question: str, answer: str, reasoning: str) -> str:
        request = f"Question: {question}\nAnswer: {answer}\nReasoning: {reasoning}"
        return self._ask("conclude", request, lambda reply: replies.revision(reply) or None, _room_for(answer))

    def agree(self, question: str, before: str, after: str) -> bool:
        if plain_words(before) == plain_words(after):
            return True
        if not self.paper and _nouns(before) - _nouns(after):  # a language model overlooks one dropped fork
            return False
        request = f"Question: {question}\nFirst: {before}\nSecond: {after}"
        return self._ask(
            "agree_paper" if self.paper else "agree", request, replies.agreement, WORD_TOKENS, partial=True
        )

    def _ask(self, task: str, request: str, read: Callable[[str], T | None], tokens: int, partial: bool = False) -> T:
        """Ask at most twice, and never again in this run. A cut-off reply is unreadable unless `partial`."""
        text = ""
        for nudge in ("", f"\n\n{AGAIN}"):
            if self._read.get((task, request)) is None:
                reply = self.chat.reply([*prompt(task), {"role": "user", "content": request + nudge}], tokens)
                text = reply.text
                self._read[task, request] = None if reply.cut_off and not partial else read(text)
        result: T | None = self._read[task, request]
        if result is None:
            raise UnreadableError(task.removesuffix("_paper"), text)
        return result


def _room_for(text: str) -> int:
    """Tokens enough to write `text` out again, with changes."""
    return len(text) // 2 + 64


def _nouns(text: str) -> set[str]:
    return {lemma(word.lower, "NOUN") for span in sentences(text) for word in tag(span.text) if word.is_("NN")}
