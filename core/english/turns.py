"""Find the answer in a raw reply: set aside thinking, the echoed prompt, invented turns, tags and boxes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from typing_extensions import TypedDict

from core.english.answers import contains, plain_words
from core.english.traced import Holder, Traced, joined, traced, written

NUMBERS = r" ?[\d.]{1,9}(?:[,; ]{1,2}[\d.]{1,9})"
TAG = re.compile(
    r"<\|channel\|?>[a-z]+|<unused94>thought"  # these carry their meaning in the word after them
    r"|(?P<thought>\A\W{0,4}(?:Thinking|Thoughts?)(?: [Pp]rocess)?[:*\n](?s:.*?)\n(?=\W{0,4}(?:Final )?[Aa]nswer\b)"
    r"|\A<details[^>]*>\s*<summary>Th(?:ink|ought)(?s:.*?)</details>)"
    r'|<[\w|｜/▁:-]{1,60}(?: +[\w-]+="[^"<>]{0,200}"){0,40} ?/?>'
    r"|◁/?think▷|\[/?(?:INST|THINK|SEG)\]|\[[A-Z]{3,5} FINAL RESPONSE\]|assistantfinal|\.\.\.done thinking\."
    rf"|(?P<box> ?(?:\[\[{NUMBERS}+(?:\], ?\[{NUMBERS}+)*\]\]|\[{NUMBERS}{{3,}}\]"
    rf"|\({NUMBERS}\)(?:, ?\({NUMBERS}\))+|\{{(?:<\d+>)+\}}))"
)
SPEAKER = re.compile(
    r"^(?:system|user|model)$|assistant$"
    r"|^(?:#+ |\*\*)?(?:System|User|Human|Question|Q|Instruction|Assistant|AI|Response|Answer):(?:\*\*)?"
    r"|### ?(?:Human|Assistant):|\b(?:USER|HUMAN|ASSISTANT|Assistant|Answer):",
    re.MULTILINE,
)
BREAK = "\N{LINE SEPARATOR}"  # parts two statements, but not the row of a table that holds them

Signal = Literal["thought", "end of thought", "prompt", "reply", "stop", ""]
AsideKind = Literal["thinking", "prompt", "turn", "markup"]

# What a tag or a speaker's label signals, by a word in it, or else by all of its words.
SIGNALS: dict[str, Signal] = {
    **dict.fromkeys(("think", "thinking", "thought", "reasoning", "reflection", "scratchpad"), "thought"),
    **dict.fromkeys(("channel analysis", "channel commentary"), "thought"),
    **dict.fromkeys(("channel final", "channel", "assistantfinal", "unused 95"), "end of thought"),
    **dict.fromkeys(("begin final response", "done thinking"), "end of thought"),
    **dict.fromkeys(("system", "user", "human", "inst"), "prompt"),
    **dict.fromkeys(("assistant", "chatbot"), "reply"),
    **dict.fromkeys(("eos", "eot", "endoftext", "return", "im end", "end of turn", "end of utterance"), "stop"),
    **dict.fromkeys(("end of sentence", "end of text"), "stop"),
}
CLOSED: dict[Signal, Signal] = {"thought": "end of thought", "prompt": "reply", "reply": "stop"}  # by a closing tag
ASKING = {"system", "user", "human", "question", "q", "instruction"}
COORDINATES = {"box", "bbox", "det", "point", "quad", "object"}


class Aside(TypedDict):
    """A stretch of a raw reply that is no part of its answer."""

    kind: AsideKind
    """The model's "thinking", the "prompt" that it echoes, a later "turn" that it invents, or "markup": tags, boxes."""
    span: list[int]
    """Its start and end in the reply, in characters."""


@dataclass(frozen=True)
class Turn:
    """What one side says, from `start` up to `end`. Its label, if it has one, begins at `label`."""

    side: Signal
    label: int
    start: int
    end: int


@dataclass(frozen=True)
class Body:
    """The answer without its tags, but with its Markdown or JSON."""

    text: Traced
    asides: list[Aside]
    holders: list[Holder]


def body_of(raw: str, question: str = "") -> Body:
    tags = list(TAG.finditer(raw))
    kinds: list[AsideKind | None] = [None] * len(raw)

    def mark(kind: AsideKind, start: int, end: int) -> None:
        kinds[start:end] = [known or kind for known in kinds[start:end]]

    spoken = raw
    for start, end in _thoughts(tags, len(raw)):
        mark("thinking", start, end)
        spoken = spoken[:start] + "\n" * (end - start) + spoken[end:]
    tags = [tag for tag in tags if not kinds[tag.start()]]
    turn = _answering(list(_turns(spoken, tags, question)), spoken, question)
    mark("prompt" if _has_words(spoken[: turn.label]) else "markup", 0, turn.start)
    mark("turn" if _has_words(spoken[turn.end :]) else "markup", turn.end, len(raw))

    tags = [tag for tag in tags if not kinds[tag.start()]]
    pairs = list(_pairs(tags))
    boxes = [tag.span() for tag in tags if tag["box"] or any(map(str.isdigit, _name(tag)))]
    boxes += [(opening.start(), closing.end()) for opening, closing in pairs if _is_box(opening, closing)]
    for start, end in [*(tag.span() for tag in tags), *boxes]:
        mark("markup", start, end)
    asides = _asides(raw, kinds)
    holders = [*(_around(pair, raw, kinds) for pair in pairs), *(_beside(box, raw, kinds) for box in boxes)]
    return Body(_without_asides(raw, asides), asides, holders)


def reply_in(raw: str, question: str = "") -> str:
    """What a model replied, in its own layout. It is empty while the model only thinks."""
    return body_of(raw, question).text.text.strip()


def has_thoughts(raw: str) -> bool:
    return bool(_thoughts(list(TAG.finditer(raw)), len(raw)))


def _name(tag: re.Match[str]) -> str:
    """The words of a tag, without those of any attributes."""
    return " ".join(plain_words(tag[0].partition("=")[0].rpartition(" ")[0] if "=" in tag[0] else tag[0]))


def _closes(tag: re.Match[str]) -> bool:
    return "/" in tag[0][:3] or "end" in _name(tag).split()


def _signal(tag: re.Match[str]) -> Signal:
    if tag[0] in ("</s>", "<turn|>"):
        return "stop"
    if tag["thought"]:
        return "end of thought"
    name = _name(tag)
    signal = SIGNALS.get(name) or next((SIGNALS[word] for word in name.split() if word in SIGNALS), "")
    return CLOSED.get(signal, signal) if _closes(tag) else signal


def _thoughts(tags: Sequence[re.Match[str]], length: int) -> list[tuple[int, int]]:
    """The start and end of each thought.

    Some templates open the thought in the prompt, so a closing tag alone ends one that began with the reply.
    """
    thoughts: list[tuple[int, int]] = []
    opened: re.Match[str] | None = None
    depth = 0
    for tag in tags:
        signal = _signal(tag)
        if signal == "thought" and opened is None:
            opened = tag
        elif signal == "thought" and opened and _name(tag) != _name(opened) and "channel" not in tag[0]:
            depth += 1
        elif signal == "end of thought" and depth:
            depth -= 1
        elif signal == "end of thought":
            thoughts.append((opened.start() if opened else 0, tag.end()))
            opened = None
    return [*thoughts, (opened.start(), length)] if opened else thoughts


def _turns(spoken: str, tags: Sequence[re.Match[str]], question: str) -> Iterator[Turn]:
    """The turns of a reply. The first has no label, and may be empty."""
    side: Signal = ""
    label = start = 0
    is_asked = False
    for signal, found in _signals(spoken, tags):
        is_noun = found[0] == "model" and _has_words(spoken[: found.start()])
        if (is_noun or "Answer" in found[0] or "Response" in found[0]) and not is_asked:
            continue  # these words label a turn only after a question
        if found[0].strip("#* ").startswith("Q") and not question:
            continue  # a reviewer that was asked for questions may label them so
        yield Turn(side, label, start, found.start())
        side = signal
        is_asked = signal == "prompt" or (is_asked and signal == "stop")
        label = found.start()
        start = found.end() + spoken.startswith(":", found.end())
    yield Turn(side, label, start, len(spoken))


def _signals(spoken: str, tags: Sequence[re.Match[str]]) -> list[tuple[Signal, re.Match[str]]]:
    """The tags and speakers' labels that begin or end a turn, in order.

    A template's tags are read as line breaks, so that the name of a role stands on a line of its own.
    """
    lines = TAG.sub(lambda tag: "\n" * len(tag[0]), spoken.replace("\r", "\n"))
    signals = [(_signal(tag), tag) for tag in tags if _signal(tag)]
    labels = [found for found in SPEAKER.finditer(lines) if not _is_field(found)]
    signals += [("prompt" if ASKING.intersection(plain_words(label[0])) else "reply", label) for label in labels]
    return sorted(signals, key=lambda signal: signal[1].start())


def _is_field(found: re.Match[str]) -> bool:
    """Whether a label only looks like one: "Human: none" beside "Cat: yes", or the end of "a shop assistant"."""
    before = found.string[: found.start()]
    if found[0] == "assistant":
        return before.endswith((" ", "-"))
    after = found.string[found.end() :].partition("\n")[2]
    neighbours = (before.removesuffix("\n").rpartition("\n")[2], after.lstrip().partition("\n")[0])
    names = [line.partition(":")[0] for line in neighbours if ":" in line and not SPEAKER.search(line)]
    is_a_thing = found[0].strip("#* ").lower() in ("human:", "system:")
    return is_a_thing and any(len(name.split()) <= 2 for name in names)


def _answering(turns: Sequence[Turn], spoken: str, question: str) -> Turn:
    """The first turn of the model's that says anything, after the question if the reply begins with its prompt."""
    said = [turn for turn in turns if _has_words(spoken[turn.start : turn.end])]
    if not said:
        return turns[0]
    first = said[0]
    text = spoken[first.start : first.end]
    asks = bool(question) and contains(text, question)
    is_preamble = not first.side and len(said) > 1 and (asks or "assistant" in plain_words(text))
    if first.side != "prompt" and not (is_preamble and any(turn.side == "reply" for turn in turns)):
        return _after_question(question, first, spoken) if question and text.lstrip().startswith(question) else first
    asking = next((turn for turn in said if question and contains(spoken[turn.start : turn.end], question)), first)
    reply = next((turn for turn in said if turn.side == "reply" and turn.start > asking.start), None)
    return reply or _after_question(question, asking, spoken)


def _after_question(question: str, turn: Turn, spoken: str) -> Turn:
    """What follows the question, where no label parts the two, as in a base model's reply."""
    place = spoken.find(question, turn.start, turn.end) if question else -1
    start = turn.end if place < 0 else place + len(question)
    if not turn.side and question[-1].isalnum() and not spoken.startswith("\n", start):
        return turn  # the answer only opens with the same words
    return Turn("reply", start, start, turn.end)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, TAG.sub("", text)))


def _pairs(tags: Sequence[re.Match[str]]) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    opened: dict[frozenset[str], re.Match[str]] = {}
    for tag in tags:
        name = frozenset(_name(tag).split()) - {"start", "begin", "end"}
        if not _closes(tag):
            opened[name] = tag
        elif name in opened:
            yield opened.pop(name), tag


def _is_box(opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Whether two tags hold coordinates. GLM's <|begin_of_box|> holds the answer itself, which may be a number."""
    inside = TAG.sub("", opening.string[opening.end() : closing.start()])
    is_named = bool(COORDINATES.intersection(_name(opening).split())) and "begin" not in opening[0]
    return not inside.strip() or (is_named and not any(map(str.isalpha, inside)))


def _around(pair: tuple[re.Match[str], re.Match[str]], raw: str, kinds: Sequence[AsideKind | None]) -> Holder:
    opening, closing = pair
    whole = [place for place in range(opening.start(), closing.end()) if kinds[place] != "thinking"]
    return Holder([place for place in whole if not (kinds[place] or raw[place].isspace())], whole)


def _beside(box: tuple[int, int], raw: str, kinds: Sequence[AsideKind | None]) -> Holder:
    """A box, held by the word before it or, where it opens an item as PaliGemma's does, by the word after."""

    def nearest(places: range) -> list[int]:
        return next(([place] for place in places if not kinds[place] and raw[place] != " "), [])

    before = nearest(range(box[0] - 1, -1, -1))
    opens = not before or raw[before[0]] in ";\n"
    return Holder(nearest(range(box[1], len(raw))) if opens else before, range(*box))


def _asides(raw: str, kinds: Sequence[AsideKind | None]) -> list[Aside]:
    runs = [(kind, list(run)) for kind, run in groupby(range(len(raw)), key=kinds.__getitem__) if kind]
    return [Aside(kind=kind, span=[run[0], run[-1] + 1]) for kind, run in runs if raw[run[0] : run[-1] + 1].strip()]


def _glue(tags: str) -> str:
    if "<td" in tags and "<tr" not in tags:
        return ": "
    return " " if len(TAG.findall(tags)) == 1 and not tags.startswith("<br") else BREAK


def _without_asides(raw: str, asides: Sequence[Aside]) -> Traced:
    """The reply without its asides. Words that only tags kept apart stay apart."""
    parts = []
    cursor = 0
    for aside in asides:
        start, end = aside["span"]
        parts.append(traced(raw, cursor, start))
        if raw[start - 1 : start].strip(" \n\"'(*") and raw[end : end + 1].isalnum():
            parts.append(written(_glue(raw[start:end])))
        cursor = end
    return joined([*parts, traced(raw, cursor, len(raw))])
