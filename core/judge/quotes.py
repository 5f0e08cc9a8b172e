"""Find a judge's quotes in the answer, and edit them: put in its replacement, remove a sentence, or leave them be.

A quote may differ from the answer in markup, spacing, case and the shape of signs.
"""

import re
from collections.abc import Sequence

from core.claims import Finding
from core.english.edits import WORD, Edit, merged, sentence_removals
from core.english.sentences import Span, capitalised

UNSPACED = re.compile(r"\S+")
STOPS = " .,;:!?。，"
JSON = re.compile(r'":|[\[{]\s*"|\A"[^"]*",?\Z')
PAIRS = (("(", ")"), ("[", "]"), ("{", "}"), ("“", "”"))
TOGGLES = re.compile(r'\*+|`+|__+|\$\$|"')  # each opens or closes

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


def corrections(text: str, spans: Sequence[Span], found: Sequence[Finding]) -> list[Edit]:
    """Return the edits of `text`, and write into each hallucinated finding what became of it.

    Args:
        text: The answer.
        spans: Its sentences.
        found: Its claims, in which `correction` is what the judge would put in their place.
    """
    false = [finding for finding in found if finding["verdict"] == "hallucinated"]
    replacements = [_replacement(text, finding, spans) for finding in false]
    gone = [span for span in spans if _can_go(span, [finding for finding in found if overlaps(finding, span)])]
    edits = merged([*filter(None, replacements), *sentence_removals(text, gone)])
    for finding, replacement in zip(false, replacements, strict=True):
        if replacement in edits:
            finding["edit"] = "replaced"
        else:
            finding.pop("correction", None)
            finding["edit"] = "removed" if any(overlaps(finding, span) for span in gone) else "kept"
    return edits


def overlaps(finding: Finding, span: Span) -> bool:
    start, end = finding["claim"]["span"]
    return start < span.end and span.start < end


def _can_go(sentence: Span, made: Sequence[Finding]) -> bool:
    """A sentence goes only if every claim in it is false and has no replacement. A line of JSON or of a table stays."""
    is_lost = bool(made) and all(one["verdict"] == "hallucinated" and "correction" not in one for one in made)
    return is_lost and _structure(sentence.text) == _structure("") and not JSON.search(sentence.text)


def _replacement(text: str, finding: Finding, spans: Sequence[Span]) -> Edit | None:
    """Change only the words that differ, so that the markup round the others stays. Keep the quote's own stop."""
    start, end = finding["claim"]["span"]
    quoted = text[start:end]
    instead = finding.get("correction", "")
    if quoted[:1].isupper() and any(start == span.start for span in spans):
        instead = capitalised(instead)
    old = list(UNSPACED.finditer(plain(quoted).rstrip(STOPS)))
    new = list(UNSPACED.finditer(plain(instead).rstrip(STOPS)))
    for side in (0, -1):
        while len(old) > 1 and len(new) > 1 and old[side][0] == new[side][0]:
            del old[side], new[side]
    if not (old and new):
        return None
    before = quoted[old[0].start() : old[-1].end()]
    after = instead[new[0].start() : new[-1].end()]
    if plain(before) == plain(after) or _structure(before) != _structure(after):
        return None
    return Edit(start=start + old[0].start(), end=start + old[-1].end(), text=after)


def _structure(text: str) -> tuple[object, ...]:
    """Describe what an edit must not change: the brackets and emphasis left open, and the tags, cells and lines."""
    unclosed = [text.count(opening) - text.count(closing) for opening, closing in PAIRS]
    tags = sum(1 if tag[1] != "/" else -1 for tag in MARKUP.findall(text) if tag[0] == "<")
    return unclosed, tags, len(TOGGLES.findall(text)) % 2, text.count("|"), text.count("\n")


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
