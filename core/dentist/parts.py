"""Cut a sentence into the parts that each say one thing, and put each as a question.

A question takes the usual order of words where that is sure to be English, since the models answer those best.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from core.dentist import existence
from core.dentist.lists import clauses_in, items_in
from core.dentist.mentions import Parsed, guesses
from core.english.sentences import capitalised
from core.english.words import FINITE, Word, at, lemma, noun_phrases, with_article

THE_IMAGE = {"image", "picture", "photo", "photograph", "scene"}
SAYS_NOTHING = THE_IMAGE | set("be also too here visible present seen total only just".split())
CONJUNCTIONS = set("and but while as where which who because although though so including".split())
NAMES_WRITING = set("word words text number letters title name reads says".split())
WRITING = Word("words", -1, -1, "NNS")  # stands for a quotation, in what is said of it
THE = Word("the", -2, -2, "DT")


@dataclass(frozen=True)
class Part:
    """A clause, or a phrase that a comma sets off."""

    words: tuple[Word, ...]
    subject: tuple[Word, ...] = ()
    """What it is said of, if it names no subject of its own."""
    lead_in: tuple[Word, ...] = ()
    """Such as "In the background"."""

    @property
    def said(self) -> tuple[Word, ...]:
        return _without_frame(self.words)

    @property
    def question(self) -> str:
        said = (*self.said, *self.lead_in)
        if _verb(said) is not None:
            return _inverted((*_definite(self.subject), *said))
        words = (*self.subject, *said)
        if words[0].is_("PRP") and said[0].lower == "with" and said[1:]:  # nothing says who "it" is
            words = said[1:]
        if not words[0].is_("PRP"):
            return is_there(words)
        is_plural = words[0].lower == "they" or (words[0].tag == "PRP$" and _is_plural(words))
        return f"{'Are' if is_plural else 'Is'} {spelt(words)}?"


def parts_of(sentence: Parsed, written: Collection[Word] = ()) -> Iterator[Part]:
    """Without the `written` words, which no model is asked to read."""
    for clause in clauses_in(sentence):
        subject: tuple[Word, ...] = ()
        lead_in: tuple[Word, ...] = ()
        pieces = _pieces(sentence.words[clause.start : clause.stop], written)
        for number, piece in enumerate(pieces):
            words = piece[1:] if piece[0].lower in CONJUNCTIONS and piece[1:] else piece
            if piece[0].lower in ("which", "who") and number:
                subject = next((phrase.words for phrase in reversed(noun_phrases(pieces[number - 1]))), subject)
            if piece[0].is_("IN") and any(0 < piece[0].start - word.end <= 2 for word in written):
                yield Part(words, (WRITING,))
            elif not subject and pieces[number + 1 :] and _is_lead_in(words):
                lead_in = words if words[0].is_("IN", "TO") and says_more(words, ()) else ()
            elif not subject or words[0].is_("DT", "CD", "PRP", "EX", "NN") or piece[0].lower == "including":
                yield Part(words, lead_in=lead_in)
                subject, lead_in = _subject(sentence, words), ()
            else:
                yield Part(words, subject)


def says_more(words: Sequence[Word], covered: Collection[Word]) -> bool:
    """Whether the words say anything beyond the `covered` ones, and that those are in the image."""
    words = _without_frame(words)
    for number, word in enumerate(words):
        if word in covered or word.lower in SAYS_NOTHING or lemma(word.lower, "VERB") in SAYS_NOTHING:
            continue
        governed = next((later.lower for later in words[number + 1 :] if not later.is_("DT")), "")
        if word.is_("NN", "JJ", "VB", "RB", "CD") and word.lower not in ("'s", "’s"):
            return True
        if word.is_("IN", "TO") and governed not in SAYS_NOTHING and at(words, number - 1).lower != "total":
            return True
    return False


def is_there(words: Sequence[Word]) -> str:
    """The question that a phrase with no verb of its own stands for."""
    if words[0].lower == "the" and words[1:]:
        words = words[1:]
    is_plural = _is_plural(words)
    is_stuff = any(existence.takes_no_article(first.words[-1].lower) for first in noun_phrases(words)[:1])
    text = spelt(words)
    if words[0].is_("NN", "JJ") and not (is_plural or is_stuff):
        text = f"an{text}" if words[0].lower == "other" else with_article(text)
    return f"{'Are' if is_plural else 'Is'} there {text}?"


def spelt(words: Sequence[Word]) -> str:
    """As they are written, but for the capital that opens a sentence."""
    text = ""
    for before, word in zip([None, *words], words, strict=False):
        space = "" if before is None or before.end == word.start else " "
        text += space + (word.lower if word.start == 0 and word.text != "I" else word.text)
    return text


def _is_plural(words: Sequence[Word]) -> bool:
    return any(first.is_plural for first in noun_phrases(words)[:1]) and words[0].lower not in ("a", "an")


def _inverted(words: Sequence[Word]) -> str:
    verb = _verb(words) or 0
    has_lead_in = words[0].is_("IN", "TO", "VBG") or (words[0].is_("JJ") and at(words, 1).is_("IN", "TO"))
    if verb and (has_lead_in or any(word.tag == "PRP" for word in words[1:verb])):
        return f"Is it true that {spelt(words)}?"
    subject, rest = spelt(words[:verb]) or "it", spelt(words[verb + 1 :])
    finite = "is" if words[verb].lower in ("'s", "’s") else words[verb].lower
    base = lemma(finite, "VERB")
    if base != "be" and words[verb].tag != "MD" and not (base == "have" and at(words, verb + 1).is_("VBN")):
        finite, rest = "does" if words[verb].tag == "VBZ" else "do", f"{base} {rest}"
    return f"{capitalised(finite)} {subject} {rest}".rstrip() + "?"


def _definite(subject: Sequence[Word]) -> tuple[Word, ...]:
    """As it is called once it has been named."""
    if at(subject, 0).lower in ("a", "an"):
        return THE, *subject[1:]
    return (THE, *subject) if at(subject, 0).is_("NN", "JJ") else tuple(subject)


def _pieces(words: Sequence[Word], written: Collection[Word]) -> list[tuple[Word, ...]]:
    """Cut at each comma that is not in a list, at other marks, before a second verb, and around writing."""
    pieces: list[list[Word]] = [[]]
    for number, word in enumerate(words):
        piece = pieces[-1]
        after = at(words, number + 1)
        if word in written:  # 'a sign that reads "Stop"' is a sign
            while piece and (not piece[-1].is_("NN") or piece[-1].lower in NAMES_WRITING):
                piece.pop()
        ends_lead_in = len(pieces) == 1 and _is_lead_in(piece)
        awaits_noun = at(words, number - 1).is_("JJ") and at(words, number - 2).is_("DT")  # "a large, hanging lamp"
        opens_clause = after.is_("CC") and at(words, number + 2).tag == "PRP"
        opens_phrase = after.is_("VB", "MD", "IN", "TO", "W", "RB") and not awaits_noun
        opens_part = opens_clause or opens_phrase or guesses(after) or ends_lead_in
        adds_verb = word.is_("CC") and _verb([after]) is not None and _verb(_without_frame(piece)) is not None
        if word in written or word.text in ";:()—" or adds_verb or (word.text == "," and opens_part):
            pieces.append([])
        elif piece or word.text[0].isalnum():
            piece.append(word)
    return [tuple(piece[:-1] if piece[-1].text == "," else piece) for piece in pieces if piece]


def _is_lead_in(words: Sequence[Word]) -> bool:
    return at(words, 0).is_("IN", "TO", "RB") and _verb(words) is None


def _without_frame(words: Sequence[Word]) -> tuple[Word, ...]:
    """Less an opening such as "The image shows" or "We can see"."""
    verb = _verb(words) or 0
    rest = words[verb + 1 :]
    if at(words, verb - 1).lower in ("i", "we", "you"):
        rest = rest[1:] if words[verb].tag == "MD" else rest
    elif at(words, verb - 1).lower not in THE_IMAGE or verb > 2 or not at(rest, 0).is_("DT", "CD", "JJ", "NN"):
        return tuple(words)
    return tuple(rest if any(word.is_("NN") for word in rest) else words)


def _subject(sentence: Parsed, words: Sequence[Word]) -> tuple[Word, ...]:
    """Its pronoun, or else the first thing that it names, such as "a pair of dogs"."""
    words = _without_frame(words)
    if words[0].tag == "PRP":
        return words[:1]
    items = (sentence.words[item.first : item.stop] for item in items_in(sentence))
    return next((item for item in items if item[0] in words), ())


def _verb(words: Sequence[Word]) -> int | None:
    """The place of the main verb. In a caption such as "a bus parked by a wall", a past tense is a participle."""
    relatives = 0
    for number, word in enumerate(words):
        before = at(words, number - 1)
        relatives += number > 0 and word.is_("W")
        is_finite = word.is_(*FINITE) and (word.tag != "VBD" or lemma(word.lower, "VERB") in ("be", "have"))
        if is_finite and not before.is_("CC"):  # "sweets and treats"
            if not relatives:
                return number
            relatives -= 1
    return None
