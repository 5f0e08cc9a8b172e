"""Short answers: yes or no, and multiple choice.

Every repeat in these patterns is bounded or anchored, so none can backtrack for long.
"""

import re
import unicodedata

from core.english.sentences import Span, sentences

NEGATION = re.compile(r"\b(?:no|not|never|neither|nor|none|nothing|nobody|without|cannot)\b|n['’]t\b", re.IGNORECASE)
DOUBT = re.compile(
    r"\?|\b(?:may|might|maybe|perhaps|possibly|sure|know|tell|unclear|determine|idea|whether|if|sorry)\b", re.IGNORECASE
)
AUXILIARY = re.compile(r"(?:is|are|was|were|do|does|did|has|have|can|could|will|would|should)\b", re.IGNORECASE)
CONTRAST = re.compile(r";|\b(?:but|while|although|however)\b", re.IGNORECASE)
CLAUSE_BREAK = re.compile(r",|\band\b", re.IGNORECASE)
# The words of a question that its answer need not repeat.
FRAME = set("a an the any some there this that it you see hear of in on image picture photo visible present".split())

MEDIA = r"(?:image|picture|photo|audio|clip|recording|video|file|attachment)s?(?: file| clip)?"
REFUSAL = re.compile(
    rf"\bno {MEDIA}(?: \w+){{0,3}} (?:attached|provided|uploaded|included|shared|received|given|through|to \w+)\b"
    rf"|(?:n['’]t|not) (?:\w+ ){{0,3}}(?:see|hear|received?|find|provided?|attach|get)\w* (?:an?|any|the|your) {MEDIA}"
    r"(?! of\b)\b|\b(?:I|I['’]m|we) (?:\w+ ){0,2}(?:cannot|can['’]t|unable to|not able to) "
    rf"(?:(?:see|hear) {MEDIA}|(?!see|hear|find|spot|detect|make out)\w)|\bI (?:do not|don['’]t) have (?:access|the)\b",
    re.IGNORECASE,
)
BOXED = r"\\boxed\{ ?(?:\\(?:text|math)\w{0,2}\{ ?)?\(?"
STATED = rf"(?:{BOXED}|\b(?:answer|choice)(?: (?:to (?:\w+ ){{1,4}})?is|(?! \w))\W{{1,8}})"
ALONE = r"(?=[ *_]{0,3}(?:[.,;:!)}\]\"'”<\n]|$))"  # with no word after it
NO_NOUN = r"(?! (?!(?:there|it|i|the|this|that|they|he|she|not)\b)\w)"  # the "No" of "No dogs" is no reply
STATED_YES_OR_NO = re.compile(rf"{STATED}(yes|no){ALONE}", re.IGNORECASE)
YES_OR_NO = (
    re.compile(rf"\A\W{{0,16}}(yes|no{NO_NOUN})\b(?! (?:[/&]|or|and) no\b|[-/]\w)", re.IGNORECASE),
    STATED_YES_OR_NO,
    re.compile(rf"(?:[,:.?\n]|\b(?:so|say|be))[ *_\n]{{1,4}}(yes|no){ALONE}", re.IGNORECASE),
)
OPENING_DENIAL = re.compile(r"\W{0,16}no (?!(?:one|idea|way|doubt)\b)\w", re.IGNORECASE)  # "No people are in it"
OPTION_MARKER = re.compile(r"(?:^|(?<=\s))\(?([A-H](?=[.):])|[a-h](?=\))|(?<=\n)[a-h](?=\.))[.):]\s")
AFTER_OPTIONS = re.compile(r"\n *(?:Answer|Please)\b")
CAPITAL = re.compile(r"(?<![A-Za-z])[A-H](?![A-Za-z])")
LETTER = (
    re.compile(rf"(?i:{STATED}(?:option \W?)?)(?:([A-H])\b(?! (?!is\b|because\b)[a-z])|([a-h]){ALONE})"),
    re.compile(rf"\A\W{{0,16}}([A-Ha-h]){ALONE}"),
    re.compile(r"\b([A-H])\W{0,3} is (?:the )?(?:correct|right|best)\b"),
    re.compile(rf"(?i:\b(?:correct|right|best) option is|\banswer would be|\A\W{{0,16}}option)\W{{1,4}}([A-H]){ALONE}"),
    re.compile(rf"(?i:\bchoose(?: option)?)\W{{1,4}}([A-H]){ALONE}"),
)


def is_refusal(reply: str) -> bool:
    """Whether a reply opens by saying that it got no media or cannot answer, and gives no answer after all."""
    first = next((span.text for span in sentences(reply)), "")
    refusal = REFUSAL.search(first)
    if not refusal or STATED_YES_OR_NO.search(reply):
        return False
    opening = plain_words(first[: refusal.start()])
    has_answered = opening[:1] == ["yes"] or (opening[:1] == ["no"] and len(opening) > 2)  # unlike "No, I cannot tell"
    return not has_answered


def yes_or_no_word(reply: str) -> Span | None:
    """The "yes" or "no" with which a reply opens, or which it gives as its answer. A refusal has neither."""
    for pattern in YES_OR_NO:
        if (found := list(pattern.finditer(reply))) and not is_refusal(reply):
            return Span(found[-1][1], *found[-1].span(1))
    return None


def yes_or_no(reply: str, question: str = "") -> bool | None:
    """A reply's side of a question: True for yes, False for no, and None for a refusal, a "Maybe" or anything else.

    A reply with neither word is read from the clause that repeats the words of `question`.
    """
    if word := yes_or_no_word(reply):
        return word.text.lower() == "yes"
    first = next((span.text for span in sentences(reply)), "")
    asked = stems(asking(question))
    if DOUBT.search(first) or is_refusal(reply):
        return None
    for side in CONTRAST.split(first):
        if asked and asked <= stems(side):
            return _affirms(side, asked)
    return False if OPENING_DENIAL.match(first) else None


def opens_with_auxiliary(question: str) -> bool:
    return bool(AUXILIARY.match(asking(question)))


def is_yes_or_no_question(question: str) -> bool:
    """Whether a question takes a yes or a no. "Is it red or blue?" does not, nor does "Can you describe it?"."""
    asked = asking(question)
    polite = re.match(r"(?:can|could|would|will) you (?!see\b|hear\b)", asked, re.IGNORECASE)
    either = re.search(r"\bor (?!not?\b)", asked)
    return opens_with_auxiliary(question) and not (polite or either or options(question))


def options(question: str) -> dict[str, str]:
    """The lettered options of a multiple-choice question."""
    _, *parts = OPTION_MARKER.split(AFTER_OPTIONS.split(question)[0])
    found = {letter.upper(): text.strip() for letter, text in zip(parts[::2], parts[1::2], strict=True)}
    return found if found.get("A") and found.get("B") else {}


def stem(question: str) -> str:
    """A multiple-choice question without its options."""
    return OPTION_MARKER.split(question)[0].strip() if options(question) else question


def chosen(reply: str, choices: dict[str, str]) -> str | None:
    """The letter that a reply gives, or the one option whose words it repeats."""
    choice = choice_in(reply, choices)
    return choice.text if choice else None


def choice_in(reply: str, choices: dict[str, str]) -> Span | None:
    """The chosen letter, placed where the reply gives it or, failing that, on the sentence with its option's words."""
    for pattern in LETTER:
        if found := list(pattern.finditer(reply)):
            letter = Span("".join(found[-1].groups("")).upper(), *found[-1].span(found[-1].lastindex or 0))
            return letter if letter.text in choices else None
    named = [letter for letter, text in choices.items() if contains(reply, text)]
    if len(named) == 1:
        naming = (span for span in sentences(reply) if contains(span.text, choices[named[0]]))
        span = next(naming, Span(reply, 0, len(reply)))
        return Span(named[0], span.start, span.end)
    return None if named else _only_letter(reply, choices)


def plain_words(text: str) -> list[str]:
    """The words and numbers of a text, in lower case and without punctuation."""
    composed = unicodedata.normalize("NFC", text.lower())  # an accent that is apart from its letter would end a word
    ungrouped = re.sub(r"(?<=\d),(?=\d{3}\b)", "", composed)
    return re.findall(r"(?<![\w])-?\d+(?:\.\d+)?|[^\W\d_]+|\d+", ungrouped)


def contains(text: str, phrase: str) -> bool:
    """Whether `text` has the whole words of `phrase`, in order."""
    return f" {' '.join(plain_words(phrase))} " in f" {' '.join(plain_words(text))} "


def stems(text: str) -> set[str]:
    """The words that carry the sense of a text, in the singular."""
    words = set(plain_words(text)) - FRAME
    return {word.removesuffix("s") for word in words if not AUXILIARY.fullmatch(word)}


def _affirms(statement: str, asked: set[str]) -> bool | None:
    """Whether a statement affirms the words that were asked about.

    It is None where a negation may belong to other words, as in "no dog, cat or bird" and "a cat with no collar".
    """
    for clause in CLAUSE_BREAK.split(statement):
        negation = NEGATION.search(clause)
        if asked <= stems(clause):
            if not negation:
                return True
            denied = stems(clause[negation.end() :])
            return False if denied & asked or not denied else None
        if negation:
            return None
    return None


def _only_letter(reply: str, choices: dict[str, str]) -> Span | None:
    """The letter of "I think it is B.", in a reply that names no other and denies nothing."""
    found = re.search(CAPITAL.pattern + ALONE, reply)
    if not found or found[0] not in choices or len(set(CAPITAL.findall(reply))) > 1 or NEGATION.search(reply):
        return None
    return Span(found[0], *found.span())


def up_to_the_mark(question: str) -> str:
    """A question without any instruction that follows it, such as "Answer yes or no"."""
    return question[: question.find("?") + 1] or question


def asking(question: str) -> str:
    """The sentence that asks, without any instruction before or after it."""
    spans = sentences(question.partition("?")[0])
    return spans[-1].text if spans else ""
