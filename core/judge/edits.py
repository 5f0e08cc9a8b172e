"""Correct an answer by a judge's claims: put in its replacement, remove a whole sentence, or leave the words be."""

import re
from collections.abc import Sequence

from core.claims import Finding
from core.english.edits import Edit, merged, sentence_removals
from core.english.sentences import Span, capitalised
from core.judge.quotes import MARKUP, plain

UNSPACED = re.compile(r"\S+")
STOPS = " .,;:!?。，"
JSON = re.compile(r'":|[\[{]\s*"|\A"[^"]*",?\Z')
PAIRS = (("(", ")"), ("[", "]"), ("{", "}"), ("“", "”"))
TOGGLES = re.compile(r'\*+|`+|__+|\$\$|"')  # each opens or closes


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
