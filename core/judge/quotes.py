"""Find a judge's quotes in the answer. They may differ from it in markup, spacing, case and the shape of signs."""

import re
from collections.abc import Sequence

from core.english.edits import WORD
from core.english.sentences import Span

MARKUP = re.compile(r"[*_`#|]|</?[a-z]{1,9} ?/?>")
PLAIN_SIGNS = str.maketrans("‘’“”„«»–—−‑", '\'\'"""""----')
OUTER_SIGNS = " \n.,;:!?…。，\"'"
LETTER = r"[0-9a-zÀ-ԯ]"  # of the scripts that put spaces between words
AT_AN_EDGE = rf"(?!(?<={LETTER}){LETTER}|(?<=\d)[.,]\d|(?<=\d[.,])\d)"  # not the "cat" of "cattle", or the 5 of 3.5


def plain(text: str) -> str:
    """Return a text of the same length, with spaces for its markup, and with straight quotation marks and dashes."""
    return MARKUP.sub(lambda markup: " " * len(markup[0]), text).translate(PLAIN_SIGNS)


def locate(quotes: Sequence[str], text: str) -> list[list[Span]]:
    """Return the places that each quote may stand for: none, one, or several if its order does not settle which."""
    found = [_occurrences(quote, text) for quote in quotes]
    located = []
    for number, places in enumerate(found):
        alike = [other for other, its_places in enumerate(found) if its_places == places]
        if len(alike) == len(places):  # it is listed as often as it occurs
            located.append([places[alike.index(number)]])
        else:
            located.append(_between(places, found[:number], found[number + 1 :]) or places)
    return located


def _occurrences(quote: str, text: str) -> list[Span]:
    """Look for the quote as it stands, then for its words, and then without a stop that the judge may have added."""
    searches = [(re.escape(quote), text)]
    for wanted in (plain(quote), plain(quote).strip(OUTER_SIGNS)):
        searches.append((r"\s*".join(map(re.escape, WORD.findall(wanted))), plain(text)))
    for pattern, searched in searches:
        matches = re.finditer(AT_AN_EDGE + pattern + AT_AN_EDGE, searched, re.IGNORECASE)
        if places := [Span(text[match.start() : match.end()], *match.span()) for match in matches if match[0]]:
            return places
    return []


def _between(places: list[Span], earlier: Sequence[list[Span]], later: Sequence[list[Span]]) -> list[Span]:
    """Keep the places that lie after every earlier quote that occurs once, and before every later one."""
    return [
        place
        for place in places
        if all(other[0].end <= place.start for other in earlier if len(other) == 1)
        and all(place.end <= other[0].start for other in later if len(other) == 1)
    ]
