"""Single words, with no context: their dictionary forms, inflections and numbers; and files of labelled phrases."""

import re
from functools import lru_cache
from pathlib import Path

from text_to_num import alpha2digit

TOKEN = re.compile(r"n['’]t\b|['’](?:s|re|m|ve|ll)\b|\w+(?=n['’]t\b)|\d+(?:[.,]\d+)+|\w+(?:-\w+)*|[^\w\s*]")
NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen"
).split()
ARTICLES = {"a", "an", "the"}
DETERMINERS = ARTICLES | {"any", "some"}
FUNCTION_WORDS = DETERMINERS | set(
    "this that these those it its they their them there i we you which who what of to in on at by for"
    " with from as and or but also too be am is are was were been being has have had do does did can 's 're 've".split()
)
UNLISTED_VERB = re.compile(r"(meow|miaow|oink|woof)(?:s|ed|ing)?")  # the lexicon lacks these


@lru_cache(maxsize=16384)
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllLemmas

    lemmas = dict(getAllLemmas(word))
    if unlisted := UNLISTED_VERB.fullmatch(word):
        lemmas["VERB"] = (unlisted[1],)
    return lemmas


def can_be(word: str, part: str) -> bool:
    """Whether the lexicon has a lower-case word as a "NOUN", a "VERB" or an "ADJ"."""
    return part in _lemmas(word)


def is_function_word(word: str) -> bool:
    """Whether a lower-case word is only grammar, as an article, a pronoun or an auxiliary is."""
    return word.replace("’", "'") in FUNCTION_WORDS


def is_noun(word: str) -> bool:
    """Whether a lower-case word, with no context, is likely a noun. One that the lexicon lacks is taken for one."""
    if not word.isalpha() or is_function_word(word) or can_be(word, "ADJ"):
        return False
    is_participle = word.endswith("ing") and lemma(word, "VERB") != word
    return not _lemmas(word) or (can_be(word, "NOUN") and not is_participle)


def is_known(word: str) -> bool:
    """Whether a lower-case word is English."""
    return bool(_lemmas(word)) or is_function_word(word) or word in NUMBERS


def lemma(word: str, part: str) -> str:
    """The dictionary form of a lower-case word, as a "NOUN" or a "VERB"."""
    return _lemmas(word).get(part, (word,))[0]


def singular(name: str) -> str:
    """The singular of a lower-case name, which may have several words. The lexicon would make a "ski" of "skies"."""
    from lemminflect import getLemma

    irregular = {"people": "person", "skies": "sky", "leaves": "leaf", "knives": "knife", "men": "man", "buses": "bus"}
    start, space, last = name.rpartition(" ")
    return start + space + (irregular.get(last) or str((getLemma(last, "NOUN") or (last,))[0]))


def third_person(verb: str) -> str:
    """The form of a plural verb that goes with "it": "is" for "are", and "sits" for "sit"."""
    return {"are": "is", "were": "was"}.get(verb) or _inflected(verb, "VBZ")


def plural(name: str) -> str:
    """The plural of a lower-case name, which may have several words."""
    start, space, last = name.rpartition(" ")
    return start + space + ("people" if last == "person" else _inflected(last, "NNS"))


def participle(verb: str) -> str:
    """The form of a verb in -ing: "barking" for "barks" or "barked"."""
    from lemminflect import getLemma

    base = lemma(verb, "VERB")
    if verb.endswith("ing") and (base != verb or not can_be(verb, "VERB")):
        return verb
    return _inflected(base if can_be(verb, "VERB") else (getLemma(verb, "VERB") or (verb,))[0], "VBG")


def _inflected(word: str, form: str) -> str:
    from lemminflect import getInflection

    return str((getInflection(word, form) or (word,))[0])


def number_in(word: str) -> int | None:
    """The number under 100 that a lower-case word gives, in letters or in digits."""
    digits = {"single": "1", "ones": ""}.get(word, in_digits(word))  # the library would count "the red ones" as one
    return int(digits) if re.fullmatch(r"[0-9]{1,2}", digits) else None


def in_digits(text: str) -> str:
    """A text with its numbers in digits. The library refuses a lone surrogate, so that becomes a question mark."""
    return str(alpha2digit(text.encode(errors="replace").decode(), "en", threshold=0))


def in_letters(number: int) -> str:
    return NUMBERS[number] if number < len(NUMBERS) else str(number)


def with_article(noun: str) -> str:
    vowel_sound = re.match(r"[aeio]|u(?!ni|s[ebu]|te|ku|ri)|hour|honest|heir", noun, re.IGNORECASE)
    return f"{'an' if vowel_sound else 'a'} {noun}"


def read_classes(file: Path) -> dict[str, str]:
    """The class of each phrase. The file has each class in [brackets], then its phrases, on lines or between bars."""
    _, *parts = re.split(r"^\[([^\]]+)\]$", file.read_text("utf-8"), flags=re.MULTILINE)
    sections = zip(parts[::2], parts[1::2], strict=True)
    return {phrase: name for name, lines in sections for phrase in re.split(r"\n| \| ", lines.strip())}
