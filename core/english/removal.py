"""Take false words out of a text by removing a whole item, tail, clause or sentence, or else leave them."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from core.english.edits import Edit, merged, opening_removal, removal, sentence_removals, shifted, without_items
from core.english.parse import Clause, Mention, Parse, Word
from core.english.times import timed
from core.english.words import third_person

PRONOUNS = {"it", "its", "they", "their", "them", "he", "his", "him", "she", "her"}
# No item can leave a list beside one of these.
NEEDS_SEVERAL = set("between both either each together mix mixture blend combination".split())
SEQUEL = re.compile(r"\balso (?=\w)|\A(?:Also|Additionally|In addition(?=,)|Then|Next(?=,)|After that),? (?=\w)")
BRACKETS = {"(": ")", "[": "]", "“": "”"}


def removals(text: str, parses: Sequence[Parse], false: Collection[Word], kept: Collection[Word]) -> list[Edit]:
    """The edits that remove each false word, with the least around it that comes away whole.

    Args:
        text: The plain text.
        parses: Its sentences.
        false: The words to be rid of. One that cannot be removed safely is left.
        kept: Words that must not be lost. Nothing that holds one is removed.
    """
    cutter = _Cutter(set(false), set(kept))
    edits = []
    dropped = []
    for parse in parses:
        if cutter.false.isdisjoint(parse.words):
            continue
        if own := cutter.within(parse):
            edits += own
        elif cutter.can_go(parse.words):
            dropped.append(parse)
    gone = _with_dependants(parses, dropped, cutter.kept)
    left = [parse for parse in parses if parse not in gone]
    if left and gone[:1] == list(parses[:1]):
        edits += _without_sequel(left[0])
    return merged([*edits, *sentence_removals(text, [parse.span for parse in gone])])


class _Cutter:
    """Finds what can be cut from inside a sentence."""

    def __init__(self, false: set[Word], kept: set[Word]) -> None:
        self.false = false
        self.kept = kept - false

    def can_go(self, words: Sequence[Word]) -> bool:
        return not self.false.isdisjoint(words) and self.kept.isdisjoint(words) and _is_balanced(words)

    def within(self, parse: Parse) -> list[Edit]:
        """The edits of one sentence. There are none if all of it has to go, or if none of it can."""
        groups: list[list[Clause]] = []  # each clause with its tails
        for clause in parse.clauses:
            if not clause.is_tail:
                groups.append([])
            groups[-1].append(clause)
        edits = []
        staying = []
        for number, group in enumerate(groups):
            left = self._in_group(parse, group)
            is_leant_on = number + 1 < len(groups) and _refers_back(groups[number + 1][0].words)
            if left is not None or is_leant_on:
                edits += left or []
                staying.append(number)
        says_something = any(clause.said for number in staying for clause in groups[number])
        if not staying or (not says_something and self.can_go(parse.words)):
            return []
        places = [(group[0].span.start, group[-1].span.end) for group in groups]
        return edits if len(staying) == len(groups) else edits + _without(parse, places, staying)

    def _in_group(self, parse: Parse, group: Sequence[Clause]) -> list[Edit] | None:
        """The edits of a clause and its tails, or None if all of them have to go. A tail takes later ones along."""
        edits: list[Edit] = []
        end = group[-1].span.end
        for number, clause in enumerate(group):
            own = [edit for series in _lists(parse, clause) for edit in self._in_list(parse, clause, series)]
            cut = {word for edit in own for word in parse.between(edit["start"], edit["end"])}
            is_rid = self.false.intersection(clause.words) <= cut
            if not is_rid and self.can_go(parse.between(clause.span.start, end)):
                if not any(earlier.said for earlier in group[:number]):
                    return None
                splits_subject = all(word.function == "subject" for word in clause.joint)
                return edits if splits_subject else [*edits, removal(group[number - 1].span.end, end)]
            edits += own
        return edits

    def _in_list(self, parse: Parse, clause: Clause, series: Sequence[Mention]) -> list[Edit]:
        items = [_item(clause, mention) for mention in series]
        staying = [number for number, item in enumerate(items) if not self.can_go(item)]
        if len(staying) in (0, len(items)) or any(word.lower in NEEDS_SEVERAL for word in clause.words):
            return []
        left = [series[number] for number in staying]
        shares_article = series[0].words[0].is_("DT") and not left[0].words[0].is_("DT", "CD", "PRP$")
        if parse.medium == "picture" and shares_article and not left[0].head.is_plural:  # "a fork and knife"
            return []
        places = [(item[0].start, item[-1].end) for item in items]
        return _without(parse, places, staying) + _agreement(clause, series, left)


def _lists(parse: Parse, clause: Clause) -> Iterator[list[Mention]]:
    """Each row of mentions that have between them only a joint between items, and words that claim nothing."""
    series = list(clause.mentions[:1])
    for earlier, later in pairwise(clause.mentions):
        gap = parse.between(_item(clause, earlier)[-1].end, _item(clause, later)[0].start)
        if not any(word.joint == "item" for word in gap) or any(word.is_claimed for word in gap):
            yield series
            series = []
        series.append(later)
    yield series


def _item(clause: Clause, mention: Mention) -> tuple[Word, ...]:
    """A mention, with any time that is its own: one beside it, in a list whose other items have times too."""
    words = clause.words
    first, last = words.index(mention.words[0]), words.index(mention.words[-1])
    timing = [word.start for word in words if word.role == "time"]
    is_shared = not any(word.joint and timing and timing[0] < word.start < timing[-1] for word in words)
    if is_shared:
        return mention.words
    while first and _is_timing(words[first - 1]):
        first -= 1
    while last + 1 < len(words) and _is_timing(words[last + 1]):
        last += 1
    return words[first : last + 1]


def _is_timing(word: Word) -> bool:
    return word.role == "time" or word.is_inner_sign


def _without(parse: Parse, places: Sequence[tuple[int, int]], staying: Sequence[int]) -> list[Edit]:
    offset = parse.span.start
    items = [(start - offset, end - offset) for start, end in places]
    return shifted(without_items(parse.span.text, items, staying), offset)


def _agreement(clause: Clause, series: Sequence[Mention], left: Sequence[Mention]) -> list[Edit]:
    """The change of number that a verb needs, in "there are A and B" or in "A and B are"."""
    is_plural = left[0].head.is_plural and left[0].words[0].lower not in ("a", "an")
    verb = next((word for word in clause.words if word.is_("VBZ", "VBP", "VBD", "MD")), None)
    if verb is None or any(verb in mention.words for mention in series):
        return []
    new = verb.lower
    between = [word for word in clause.words if verb.start < word.start < series[0].span.start and word.is_content]
    if verb.start > series[-1].span.start and len(left) == 1 and not is_plural:
        new = third_person(new) if verb.is_("VBP") or new == "were" else new
    elif new in ("is", "are") and len(between) <= 1 and any(word.is_("EX") for word in clause.words):
        new = "are" if is_plural else "is"
    return [] if new == verb.lower else [Edit(start=verb.start, end=verb.end, text=new)]


def _with_dependants(parses: Sequence[Parse], dropped: Sequence[Parse], kept: set[Word]) -> list[Parse]:
    """The sentences that go, with those that only tell more of them: "It is loud.", or a time on a line of its own.

    A sentence stays after all if the next one refers back to it, and has something of its own to say.
    """
    gone: list[Parse] = []
    for number, parse in enumerate(parses):
        if parse not in dropped or parse in gone:
            continue
        chain = [parse]
        for later in parses[number + 1 :]:
            if _refers_back(parse.words[:1]) or not _refers_back(later.words):
                break
            chain.append(later)
        if all(one in dropped or not (one.mentions or kept.intersection(one.words)) for one in chain):
            gone += chain
    staying = [mention for parse in parses if parse not in gone for mention in parse.mentions]
    times = timed(parses)
    needed = {time.start for mention in staying for time in times.get(mention, [])}
    idle = {time.start for own in times.values() for time in own} - needed
    bare = [one for one in parses if not one.mentions and any(word.start in idle for word in one.words)]
    return [parse for parse in parses if parse in gone or parse in bare]


def _without_sequel(parse: Parse) -> list[Edit]:
    """The edit that takes the "also" or the "Then" out of a sentence that has become the first."""
    found = SEQUEL.search(parse.span.text)
    if not found or parse.spans("reported"):  # a speaker's words are never changed
        return []
    return shifted([opening_removal(parse.span.text, *found.span())], parse.span.start)


def _refers_back(words: Sequence[Word]) -> bool:
    """Whether some words may speak of what came before them."""
    said = [word for word in words if word.stance != "frame"]
    opens_with_pointer = any(word.lower in ("this", "these", "both", "another") for word in said[:1])
    return opens_with_pointer or any(word.lower in PRONOUNS for word in said)


def _is_balanced(words: Sequence[Word]) -> bool:
    """Whether every bracket and quotation that opens among some words also closes there."""
    signs = [word.text for word in words]
    return signs.count('"') % 2 == 0 and all(signs.count(sign) == signs.count(BRACKETS[sign]) for sign in BRACKETS)
