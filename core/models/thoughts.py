"""A thinking model's reply without its thoughts, whose rejected guesses would otherwise be taken for claims."""

import re

OPENS = re.compile(r"<(?:think|thinking|thought|reasoning)>|\[THINK\]|◁think▷", re.IGNORECASE)
CLOSES = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]|◁/think▷", re.IGNORECASE)
ANSWER_TAGS = re.compile(r"</?answer>", re.IGNORECASE)


def has_thoughts(text: str) -> bool:
    return bool(OPENS.search(text) or CLOSES.search(text))


def without_thoughts(text: str) -> str:
    """Some templates open the thought in the prompt, so a closing tag alone ends one too."""
    after = CLOSES.split(text)[-1]
    return ANSWER_TAGS.sub("", OPENS.split(after)[0]).strip()
