"""Whatever else a clause says, such as an action, a place or a material, asked in its own words.

A false clause is marked, and not edited. What no question can settle (a mood, a guess, a name) is shown as not checked.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from core.dentist import existence
from core.dentist.kinds.writing import NAMES_WRITING, Writing
from core.dentist.lists import clauses_in
from core.dentist.mentions import Parsed, ParsedAnswer
from core.dentist.sub_questions import Place, SubQuestion, settled
from core.dentist.witness import Witness
from core.english.answers import NEGATION
from core.english.sentences import capitalised
from core.english.words import FINITE, Word, at, lemma, noun_phrases
from core.records.dentist import Check

LONGEST = 40  # words
THE_IMAGE = {"image", "picture", "photo", "photograph", "scene"}
SAYS_NOTHING = THE_IMAGE | set("be also too here visible present seen total only just".split())
GUESSES = set("maybe perhaps possibly likely probably potentially seemingly seem appear suggest indicate imply".split())
CONJUNCTIONS = (
    "and",
    "but",
    "while",
    "as",
    "where",
    "which",
    "who",
    "because",
    "although",
    "though",
    "so",
    "including",
)
WRITING = Word("words", -1, -1, "NNS")  # stands for a quotation, in what is said of it


@dataclass(frozen=True)
class Part:
    """A clause, or a phrase that a comma sets off."""

    words: tuple[Word, ...]
    subject: tuple[Word, ...] = ()
    """What it is said of, if it names no subject of its own."""
    lead_in: tuple[Word, ...] = ()
    """Such as "In the background"."""


@dataclass(frozen=True)
class Unchecked(SubQuestion):
    """Words that are put to no witness. `text` says what they are."""

    kind = "clause"

    @property
    def key(self) -> tuple[str, bool | None]:
        return f"{self.text} {self.about}", None

    @property
    def closed_questions(self) -> tuple[str, ...]:
        return ()

    def judge(self, witness: Witness) -> Check:
        return {**self.check("unchecked", self.text), "question": "", "about": ""}


@dataclass(frozen=True)
class Clause(SubQuestion):
    kind = "clause"

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        claims = [(span, asked) for asked in found for span in asked.spans]
        for sentence in answer.sentences:
            own = [(span, asked) for span, asked in claims if sentence.span.start <= span[0] < sentence.span.end]
            covered = {word for span, _ in own for word in _inside(sentence, span)}
            written = {word for span, asked in own if isinstance(asked, Writing) for word in _inside(sentence, span)}
            is_guess = False
            for part in parts_of(sentence, written):
                is_guess = is_guess or any(_guesses(word) or word in sentence.supposed for word in part.words)
                words = (*part.lead_in, *part.words)
                is_denied = any(
                    asked.claims_yes is False and _inside(sentence, span)[0] in words for span, asked in own
                )
                if is_denied or not says_more(words, covered):
                    continue
                if why := "a guess" if is_guess else _why_unchecked(sentence, part):
                    yield _unchecked(sentence, words, why)
                    continue
                everything = {*part.subject, *words}
                premises = [asked for span, asked in own if everything.intersection(_inside(sentence, span))]
                about = next((one.name for one in sentence.mentions if one.named[-1] in everything), "")
                texts = tuple(asked.text for asked in premises)
                yield cls(_question(part), about, (sentence.place(words),), presupposes=texts)
                yield from (_unchecked(sentence, name, "a name") for name in _names(sentence, words, covered))

    def judge(self, witness: Witness) -> Check:
        """A tile can show what the whole image hides, but not where in the image that is, so it earns no tick."""
        check = self.by_chance(self.testimony(witness))
        if check["verdict"] == "refuted" and self.with_closer_look(witness)["verdict"] != "refuted":
            reason = f"{self.testimony(witness).account}, but one part of the image bears it out."
            check = settled(check, "unsure", reason)
        return {**check, "boxes": witness.boxes(self.about)}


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
            elif not subject or words[0].is_("DT", "CD", "PRP", "EX", "NN"):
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
    first = next(iter(noun_phrases(words)), None)
    is_plural = bool(first and first.is_plural) and words[0].lower not in ("a", "an")
    text = _spelt(words)
    if words[0].lower == "the" and words[1:]:
        text = _spelt(words[1:]) if is_plural else existence.indefinite(_spelt(words[1:]))
    elif words[0].is_("NN", "JJ") and not is_plural:
        text = existence.indefinite(text)
    return f"{'Are' if is_plural else 'Is'} there {text}?"


def _question(part: Part) -> str:
    words = (*part.subject, *_without_frame(part.words), *part.lead_in)
    verb = _verb(words)
    if verb is None and words[0].tag != "PRP":
        return is_there(words)
    if verb is None:
        return f"{'Are' if words[0].lower == 'they' else 'Is'} {_spelt(words)}?"
    subject, rest = _spelt(words[:verb]) or "it", _spelt(words[verb + 1 :])
    finite = "is" if words[verb].lower in ("'s", "’s") else words[verb].lower
    base = lemma(finite, "VERB")
    if base != "be" and words[verb].tag != "MD" and not (base == "have" and at(words, verb + 1).is_("VBN")):
        finite, rest = "does" if words[verb].tag == "VBZ" else "do", f"{base} {rest}"
    return f"{capitalised(finite)} {subject} {rest}".rstrip() + "?"


def _why_unchecked(sentence: Parsed, part: Part) -> str:
    words = _without_frame(part.words)
    if len(words) > LONGEST:
        return "too long a clause"
    if any(NEGATION.search(word.lower) for word in words):  # the models overlook the "not" of a question
        return "a denial of a detail"
    return "" if _is_visible(sentence, replace(part, words=words)) else "a mood or a remark"


def _is_visible(sentence: Parsed, part: Part) -> bool:
    """Whether it is about something that can be seen, as "creating a calm mood" and "It is wise to…" are not."""
    words = part.words
    concrete = [number for number, word in enumerate(words) if word in sentence.concrete]
    verb = _verb(words)
    if part.subject or words[0].lower in ("he", "she", "they"):
        subject = part.subject or words[:1]
        has_object = any(at(words, phrase.first - 1).is_("VB") for phrase in noun_phrases(words))
        is_seen = subject[0].is_("PRP") or WRITING in subject or not sentence.concrete.isdisjoint(subject)
        return is_seen and (bool(concrete) or not has_object)
    if verb is None or not concrete:
        return bool(concrete)
    is_linking = lemma(words[verb].lower, "VERB") == "be" and not at(words, verb + 1).is_("JJ", "RB")
    return concrete[0] < verb or is_linking or words[0].is_("EX")


def _guesses(word: Word) -> bool:
    return word.lower in GUESSES or (word.is_("VB") and lemma(word.lower, "VERB") in GUESSES)


def _names(sentence: Parsed, words: Sequence[Word], covered: Collection[Word]) -> list[list[Word]]:
    """Runs of capitalised words, in a sentence of ordinary case."""
    if not any(word.text.islower() for word in sentence.concrete):
        return []
    runs = groupby(
        words, lambda word: word.is_("NNP") and word.text.istitle() and word.start > 0 and word not in covered
    )
    return [list(run) for is_name, run in runs if is_name]


def _pieces(words: Sequence[Word], written: Collection[Word]) -> list[tuple[Word, ...]]:
    """Cut at each comma that is not in a list, at other marks, before a second verb, and around writing."""
    pieces: list[list[Word]] = [[]]
    for number, word in enumerate(words):
        piece = pieces[-1]
        after = at(words, number + 1)
        if word in written:  # 'a sign that reads "Stop"' is a sign
            while piece and (not piece[-1].is_("NN") or piece[-1].lower in NAMES_WRITING):
                piece.pop()
        opens_part = after.is_("VB", "MD", "IN", "TO", "W", "RB") or (len(pieces) == 1 and _is_lead_in(piece))
        adds_verb = word.is_("CC") and _verb([after]) is not None and _verb(piece) is not None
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
    """Its pronoun, or else its first noun phrase that names something visible: the dogs of "a pair of dogs"."""
    words = _without_frame(words)
    if words[0].tag == "PRP":
        return words[:1]
    phrases = [phrase.words for phrase in noun_phrases(words)]
    return next(
        (phrase for phrase in phrases if not sentence.concrete.isdisjoint(phrase)), phrases[0] if phrases else ()
    )


def _verb(words: Sequence[Word]) -> int | None:
    """The place of the main verb. In a caption such as "a bus parked by a wall", a past tense is a participle."""
    relatives = 0
    for number, word in enumerate(words):
        relatives += number > 0 and word.is_("W")
        if word.is_(*FINITE) and (word.tag != "VBD" or lemma(word.lower, "VERB") in ("be", "have")):
            if not relatives:
                return number
            relatives -= 1
    return None


def _spelt(words: Sequence[Word]) -> str:
    """As they are written, but for the capital that opens a sentence."""
    text = ""
    for before, word in zip([None, *words], words, strict=False):
        space = "" if before is None or before.end == word.start else " "
        text += space + (word.lower if word.start == 0 and word.text != "I" else word.text)
    return text


def _inside(sentence: Parsed, span: Place) -> list[Word]:
    return [word for word in sentence.words if span[0] <= sentence.span.start + word.start < span[1]]


def _unchecked(sentence: Parsed, words: Sequence[Word], why: str) -> Unchecked:
    return Unchecked(why, _spelt(words), (sentence.place(words),))
