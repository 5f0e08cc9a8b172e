"""Parts of speech, noun phrases, inflection, and files of labelled phrases.

TextBlob's lexicon needs no download, but gives each word its commonest Penn tag whatever the context: "a sink" has a
verb in it, and "the wind blows" has none. `tag` repairs those cases from the neighbouring words.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

TOKEN = re.compile(r"n['’]t\b|['’](?:s|re|m|ve|ll)\b|\w+(?=n['’]t\b)|\d+(?:[.,]\d+)+|\w+(?:-\w+)*|[^\w\s*]")
SINGULAR_DETERMINERS = {"a", "an", "one", "another", "each", "this"}
BEFORE_A_NOUN = ("DT", "JJ", "CD", "PRP$", "POS")
BEFORE_AN_INFINITIVE = {"used", "ready", "about", "able", "preparing", "trying", "waiting", "appears", "seems"}
FINITE = ("VBZ", "VBP", "VBD", "MD")
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
FUNCTION_WORDS = set(
    "a an the some any this that these those it its they their them there i we you which who what of to in on at by for"
    " with from as and or but also too be am is are was were been being has have had do does did can 's 're 've".split()
)
UNLISTED_VERB = re.compile(r"(meow|miaow|oink|woof)(?:s|ed|ing)?")  # the lexicon lacks these
# Words whose commonest tag is not the one that they have in a description.
FIXED_TAGS = {
    **dict.fromkeys(("next", "near", "close", "beside", "atop", "alongside", "underneath", "inside", "outside"), "IN"),
    **dict.fromkeys(("nearby", "overhead", "together", "back", "upright"), "RB"),
    **dict.fromkeys(("someone", "somebody", "siren"), "NN"),
    "that": "WDT",
}
# One letter for each word, so that the grammar can be a regular expression.
LETTERS = {"DT": "d", "PDT": "d", "PRP$": "d", "CD": "c", "JJ": "j", "NN": "n", "RB": "r", "CC": "&", ",": ","}
NOUN_PHRASE = re.compile(r"d{0,3}c?(?:(?:(?<=[dcj,&])r)?j(?:,?&?(?=r?j))?c?){0,8}n+")


@dataclass(frozen=True)
class Word:
    """A token of a sentence, with its place there and its Penn tag."""

    text: str
    start: int
    end: int
    tag: str

    @property
    def lower(self) -> str:
        return self.text.lower()

    def is_(self, *tags: str) -> bool:
        """Whether the tag begins with one of `tags`: "NN" covers NNS and NNP."""
        return self.tag.startswith(tags)


@dataclass(frozen=True)
class NounPhrase:
    """`words` are those from `first` up to but not including `stop` in the sentence."""

    words: tuple[Word, ...]
    first: int
    stop: int

    @property
    def is_plural(self) -> bool:
        return self.words[-1].tag in ("NNS", "NNPS") or self.words[-1].lower == "people"


NOTHING = Word("", 0, 0, ".")


def at(words: Sequence[Word], index: int) -> Word:
    return words[index] if 0 <= index < len(words) else NOTHING


def load() -> None:
    """Read the lexicons, which otherwise happens in the middle of their first use."""
    tag("Two dogs sit.")
    plural(singular("dogs"))


def tag(sentence: str) -> list[Word]:
    from textblob.en import parser  # slow to import

    tokens = list(TOKEN.finditer(sentence))
    spellings = [token[0].replace("’", "'") for token in tokens]
    for number, spelling in enumerate(spellings):
        is_name = number > 0 and spelling.istitle()  # a capital marks one only inside a sentence of ordinary case
        if not is_name and spelling != "I":
            spellings[number] = spelling.lower()
    words = [
        Word(token[0], token.start(), token.end(), FIXED_TAGS.get(spelling, guess))
        for token, (spelling, guess) in zip(tokens, parser.find_tags(spellings), strict=True)
    ]
    for index in range(len(words)):
        words[index] = replace(words[index], tag=_in_context(words, index))
    return words


def _in_context(words: list[Word], index: int) -> str:
    before, word, after = at(words, index - 1), words[index], at(words, index + 1)
    if word.lower in ("'s", "’s"):
        return "POS" if before.is_("NN") else "VBZ"
    if word.text.isdigit():  # the lexicon has "2" for "to"
        return "CD"
    if word.tag == "NNP" and word.text.islower():  # "a van"
        return "NN"
    if not word.is_("NN", "VB", "JJ") or lemma(word.lower, "VERB") in ("be", "have", "do"):
        return word.tag
    continues = after.is_("NN", "JJ") or (after.is_("VB") and can_be(after.lower, "NOUN") and after.tag != "VBG")
    if before.is_(*BEFORE_A_NOUN) and before.lower not in ("this", "these", "both", "all", "each"):
        return _after_modifier(words, index, continues)
    if before.is_("TO") and at(words, index - 2).lower in BEFORE_AN_INFINITIVE and can_be(word.lower, "VERB"):
        return "VB"
    if before.is_("NN"):
        return _after_noun(words, index)
    if index == 0 and word.is_("JJ") and after.text == "," and at(words, 2).is_("DT", "PRP", "EX"):
        return "RB"  # "Overall, the…"
    if word.tag == "NNS" and before.is_("RB") and after.is_("DT", "CD") and can_be(word.lower, "VERB"):
        return "VBZ"  # "also features a sink"
    if word.is_("NN") and word.lower.endswith("ing") and lemma(before.lower, "VERB") == "be":
        return "VBG"
    if before.is_("IN", "CC", ",") and word.is_("VBN", "VBD") and continues and before.tag != ",":
        return "JJ"
    if before.is_("IN") and word.tag in ("VB", "VBP", "VBZ") and can_be(word.lower, "NOUN"):
        return "NNS" if word.tag == "VBZ" else "NN"
    return word.tag


def _after_modifier(words: list[Word], index: int, continues: bool) -> str:
    before, word, after = at(words, index - 1), words[index], at(words, index + 1)
    in_phrase = _determiner(words, index) is not None
    if word.is_("VBN", "VBD", "VBG") and continues:
        return "JJ"
    if word.is_("VB") and can_be(word.lower, "NOUN") and (in_phrase or word.tag != "VBG"):
        return "NNS" if word.tag == "VBZ" else "NN"
    _, hyphen, head = word.lower.rpartition("-")
    if word.is_("JJ") and hyphen and not continues and can_be(head, "NOUN") and not can_be(head, "ADJ"):
        return "NN"  # "a white t-shirt"
    following = at(words, index + 2)
    is_listed = (after.tag == "," and not following.is_("DT")) or (after.is_("CC") and following.is_("JJ", "VBN"))
    if word.is_("JJ") and before.lower in ("a", "an") and not (continues or is_listed or after.is_("VBG", "VBN")):
        return "NN"  # "an orange", "a remote"
    return word.tag


def _after_noun(words: list[Word], index: int) -> str:
    before, word, after = at(words, index - 1), words[index], at(words, index + 1)
    if word.tag == "JJR" and can_be(word.lower, "NOUN") and after.lower != "than":  # "a vacuum cleaner"
        return "NN"
    if not can_be(word.lower, "VERB"):
        return word.tag
    has_verb = any(other.is_(*FINITE) for other in words[:index])
    is_one = _determiner(words, index) in SINGULAR_DETERMINERS
    if word.lower.endswith("ing") and lemma(word.lower, "VERB") != word.lower:
        return "NN" if word.lower in ("building", "ceiling", "painting", "clothing", "railing") else "VBG"
    if word.tag == "NNS" and before.tag == "NN":
        is_last_chance = not any(other.is_("VB", "MD") for other in words)
        return "VBZ" if is_one or after.is_("DT", "CD", "PRP$") or is_last_chance else "NNS"
    if word.tag in ("NN", "VB", "VBP") and before.tag == "NNS" and not is_one:
        return "VBP"
    if word.tag in ("VB", "VBP") and can_be(word.lower, "NOUN"):  # "a teddy bear", but "a man and a boy walk"
        joints = [other.lower for other in words[:index] if not other.is_("NN", *BEFORE_A_NOUN)]
        return "VBP" if not has_verb and joints == ["and"] else "NN"
    return word.tag


def _determiner(words: list[Word], index: int) -> str | None:
    """The word that opens the noun phrase which reaches `index`."""
    while at(words, index - 1).is_("NN", "JJ"):
        index -= 1
    opener = at(words, index - 1)
    return opener.lower if opener.is_("DT", "CD", "PRP$", "POS") else None


def noun_phrases(words: Sequence[Word]) -> list[NounPhrase]:
    letters = "".join(_letter(word, at(words, index + 1)) for index, word in enumerate(words))
    return [NounPhrase(tuple(words[slice(*found.span())]), *found.span()) for found in NOUN_PHRASE.finditer(letters)]


def _letter(word: Word, after: Word) -> str:
    if word.lower in ("few", "several", "many", "other") and not after.is_("IN"):
        return "d"
    return next((letter for tag, letter in LETTERS.items() if word.is_(tag)), ".")


@lru_cache(maxsize=16384)
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllLemmas

    lemmas = dict(getAllLemmas(word))
    if unlisted := UNLISTED_VERB.fullmatch(word):
        lemmas["VERB"] = (unlisted[1],)
    return lemmas


def can_be(word: str, part: str) -> bool:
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


def singular(noun: str) -> str:
    """Of a lower-case noun. The lexicon would make a "ski" of "skies"."""
    from lemminflect import getLemma

    irregular = {"people": "person", "skies": "sky", "leaves": "leaf", "knives": "knife", "men": "man", "buses": "bus"}
    return irregular.get(noun) or (getLemma(noun, "NOUN") or (noun,))[0]


def third_person(verb: str) -> str:
    """ "are" as "is", and "sit" as "sits"."""
    return {"are": "is", "were": "was"}.get(verb) or _inflected(verb, "VBZ")


def plural(name: str) -> str:
    """Of a lower-case name in the singular."""
    start, space, last = name.rpartition(" ")
    return start + space + ("people" if last == "person" else _inflected(last, "NNS"))


def participle(verb: str) -> str:
    """ "barks" or "barked" as "barking"."""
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
    if word == "single":
        return 1
    if word in NUMBERS:
        return NUMBERS.index(word)
    tens, _, units = word.replace(" ", "-").partition("-")
    if word in TEENS:
        return len(NUMBERS) + TEENS.index(word)
    if tens in TENS and units in ("", *NUMBERS[1:10]):
        return 20 + 10 * TENS.index(tens) + NUMBERS.index(units or "zero")
    return int(word) if re.fullmatch(r"[0-9]{1,2}", word) else None


def in_letters(number: int) -> str:
    return NUMBERS[number] if number < len(NUMBERS) else str(number)


def with_article(noun: str) -> str:
    vowel_sound = re.match(r"[aeio]|u(?!ni|s[ebu]|te|ku|ri)|hour|honest|heir", noun, re.IGNORECASE)
    return f"{'an' if vowel_sound else 'a'} {noun}"


def read_classes(file: Path) -> dict[str, str]:
    """The class of each phrase. The file has each class in [brackets], then its phrases, on lines or between bars."""
    _, *parts = re.split(r"^\[([^\]]+)\]$", file.read_text("utf-8"), flags=re.MULTILINE)
    classes = {}
    for name, lines in zip(parts[::2], parts[1::2], strict=True):
        for phrase in re.split(r"\n| \| ", lines.strip()):
            classes[phrase] = name
    return classes
