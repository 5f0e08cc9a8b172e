"""An object's colour. It is true if any such object has it, and is replaced only by one that both models give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from core.claims import Finding
from core.dentist import existence
from core.dentist.existence import COLOURS, colours_in, overlap
from core.dentist.kinds.thing import corrected_places, is_seen_close_up
from core.dentist.mentions import Mention, Parsed, ParsedAnswer, respelt, written_like
from core.dentist.panel import MODEL, VQA, Panel, who_said
from core.dentist.sub_questions import Place, SubQuestion, settled, standing
from core.english.answers import plain_words
from core.english.edits import Edit
from core.english.sentences import Span
from core.english.words import FINITE, Word, at, lemma, with_article
from core.records.outcome import is_disputed


@dataclass(frozen=True)
class Colour(SubQuestion):
    kind = "colour"

    colour: str = ""
    """Such as "red and white"."""
    wearer: str = ""
    """The first object of its sentence, such as the man who wears the shirt."""
    has_twin: bool = False
    """Whether the answer gives another colour to such an object, which a model may then have in mind."""

    @classmethod
    def of(cls, name: str, colour: str, span: Place) -> "Colour":
        text = existence.question_about(f"{colour} {name}")
        return cls(text, name, (span,), presupposes=(existence.question_about(name),), colour=colour)

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        name = existence.coloured(answer.question)
        named = colours_in(answer.text)
        if answer.is_short and name and named and set(plain_words(answer.text)) - {"and"} == set(named):
            yield cls.of(name, " and ".join(named), answer.whole)
        claims = [asked for sentence in answer.sentences for asked in cls._in(sentence)]
        for asked in claims:
            has_twin = any(other.about == asked.about and other.colour != asked.colour for other in claims)
            yield replace(asked, has_twin=has_twin)

    @classmethod
    def _in(cls, sentence: Parsed) -> Iterator["Colour"]:
        for run in _colour_runs(sentence):
            if owner := _owner(sentence, run):
                words = sentence.words[run.start : run.stop]
                named = colours_in(" ".join(word.text for word in words))
                asked = cls.of(owner.name, " and ".join(named), sentence.place(words))
                yield replace(asked, wearer=sentence.mentions[0].name)

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> SubQuestion | None:
        first, _, name = existence.sought(text).partition(" ")
        if name and first in COLOURS:
            return replace(cls.of(name, first, (passage.start, passage.end)), text=text)
        return None

    def judge(self, panel: Panel) -> Finding:
        name = self.about
        check = self.with_closer_look(panel)
        check["boxes"] = panel.boxes(name)
        if check["verdict"] == "supported":
            return check
        if is_seen_close_up(panel, name, self.text):
            return standing(check, f"{self.testimony(panel).account}, but close up {VQA} sees that colour.")
        check["open_question"] = f"What color {existence.be(name)} the {name}?"  # the models' own spelling
        replies = panel.openly(check["open_question"])
        check["open_answer"] = replies[MODEL]
        # "The orange is green" gives one colour.
        named = {who: [one for one in colours_in(reply) if one not in name.split()] for who, reply in replies.items()}
        says = {who: " and ".join(colours) for who, colours in named.items() if colours}
        if not says:
            return check
        reason = f"Asked for its colour, {who_said(says)}.".replace(", The", ", the")
        if any(overlap(self.colour, other) for other in says.values()):
            return standing(check, f"{self.testimony(panel).account}, but a{reason[1:]}")
        other = says.get(VQA, "")
        if other == says.get(MODEL) and panel.weigh(existence.question_about(f"{other} {name}")).is_yes:
            may_be_anothers = self.has_twin or (not check["boxes"] and len(panel.boxes(self.wearer)) > 1)
            is_sure = is_disputed(check) and not may_be_anothers
            return settled(check, "cannot_tell", reason, other if is_sure else "")
        return check

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        return edits + corrected_places(answer, cls.among(checks), _recoloured)


def _colour_runs(sentence: Parsed) -> list[range]:
    """Each stretch of colour words, such as "red, white and blue". An orange that is named is no colour."""
    names = {word for mention in sentence.mentions for word in mention.named}
    runs: list[range] = []
    for number, word in enumerate(sentence.words):
        if word in names or not colours_in(word.text):
            continue
        between = sentence.words[runs[-1].stop : number] if runs else ()
        if runs and len(between) <= 2 and all(joint.lower in (",", "and") for joint in between):
            runs[-1] = range(runs[-1].start, number + 1)
        else:
            runs.append(range(number, number + 1))
    return runs


def _owner(sentence: Parsed, run: range) -> Mention | None:
    """The noun that a colour stands before, or else the subject of the "is" that it follows."""
    after = run.stop
    while at(sentence.words, after).is_("JJ", "NN", "VBN", "VBG") or _lists_adjectives(sentence.words, after):
        for mention in sentence.mentions:
            if mention.phrase.first <= after < mention.phrase.stop:
                return None if at(sentence.words, mention.phrase.stop).is_("POS") else mention  # "a white chef's hat"
        if at(sentence.words, after).is_("NN"):
            break
        after += 1
    following = at(sentence.words, after)
    if following.is_("NN") and not _means_colour(following):
        return None
    return _subject_of(sentence, run.start)


def _lists_adjectives(words: Sequence[Word], number: int) -> bool:
    return at(words, number).text == "," and at(words, number + 1).is_("JJ")


def _means_colour(word: Word) -> bool:
    return lemma(word.lower, "NOUN") in ("color", "colour", "shade", "hue", "tone")


def _subject_of(sentence: Parsed, colour: int) -> Mention | None:
    """Back over "is painted a deep shade of" to the verb, and on to the first noun of its clause."""
    words = sentence.words
    verb = colour - 1
    while verb >= 0 and not words[verb].is_(*FINITE):
        word = words[verb]
        if (word.is_("NN") and not _means_colour(word)) or (word.is_("IN", "VBG") and word.lower not in ("of", "in")):
            return None
        verb -= 1
    while at(words, verb - 1).is_(*FINITE):
        verb -= 1
    between = {word.lower for word in words[verb:colour]}
    if verb < 0 or lemma(words[verb].lower, "VERB") not in ("be", "look", "appear") or between & {"not", "n't"}:
        return None
    start = verb
    while start and not (words[start - 1].is_(",", ":", "CC", *FINITE) or words[start - 1].lower == "while"):
        start -= 1
    if at(words, verb - 1).is_("WDT"):
        return next((mention for mention in sentence.mentions if 0 < verb - mention.phrase.stop <= 2), None)
    noun = next((n for n in range(start, verb) if words[n].is_("NN", "PRP") and not _means_colour(words[n])), -1)
    if at(words, noun + 1).is_("POS"):
        noun = verb - 1
    return next((one for one in sentence.mentions if one.phrase.first <= noun < one.phrase.stop), None)


def _recoloured(sentence: Parsed, inside: range, colour: str) -> list[Edit]:
    words, first, last = sentence.words, inside[0], inside[-1]
    old = " ".join(word.text for word in words[first : last + 1])
    is_plain = set(plain_words(old)) - {"and"} <= set(COLOURS)  # as "red-brick" is not
    beside = takewhile(lambda word: not word.is_("NN"), reversed(words[:first]))
    is_said_already = any(word.lower in colour.split() for word in beside)  # or "black with black stripes" comes of it
    if not is_plain or is_said_already or colour.count(" and ") > 1:
        return []
    edits = [Edit(start=words[first].start, end=words[last].end, text=written_like(old, colour))]
    before = at(words, first - 1)
    article = with_article(colour).partition(" ")[0]
    if before.lower in ("a", "an") and before.lower != article:
        edits.append(respelt(before, article))
    return edits
