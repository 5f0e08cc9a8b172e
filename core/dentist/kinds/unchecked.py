"""The words that no other kind takes up. They are put to no witness, and keep their answer from being supported."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from statistics import mode

from core.claims import Finding
from core.dentist.panel import Panel
from core.dentist.reading import ParsedAnswer, is_within, place_of, spelt
from core.dentist.sub_questions import SubQuestion
from core.english.answers import NEGATION, stems
from core.english.parse import Word, trimmed

REASONS = {
    "guessed": "a guess",
    "denied": "a denial of a detail",
    "compared": "a comparison",
    "supposed": "a supposition",
    "reported": "words that are not quoted",
    "remark": "a mood or a remark",
    "refusal": "a refusal",
}


@dataclass(frozen=True)
class Unchecked(SubQuestion):
    """Its `text` is the words themselves."""

    kind = "clause"

    why: str = ""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        taken = [place for asked in found for place in asked.spans]
        for parse in answer.descriptions:
            has_denial = any(
                is_within(word, asked.spans) for asked in found if not asked.claims_yes for word in parse.words
            )
            for run in parse.runs(lambda word: word.stance != "frame" and not is_within(word, taken)):
                content = [word for word in run if word.is_content]
                if content and (not has_denial or stems(NEGATION.sub(" ", " ".join(word.text for word in content)))):
                    words = trimmed(run[: run.index(content[-1]) + 1])
                    why = REASONS.get(mode(word.stance for word in content), "no sub-question could be made of it")
                    yield cls(spelt(parse, words), spans=(place_of(words),), why=why)
            asked_in_clause = [place for asked in found if asked.kind == "clause" for place in asked.spans]
            for name in parse.runs(_is_a_name):
                if is_within(name[0], asked_in_clause) and name[0] != parse.words[0]:  # the models affirm any name
                    yield cls(spelt(parse, name), spans=(place_of(name),), why="a name or a figure")

    @property
    def key(self) -> Hashable:
        return self.text, self.why

    @property
    def closed_questions(self) -> tuple[str, ...]:
        return ()

    def judge(self, panel: Panel) -> Finding:
        return self.unchecked(self.why)


def _is_a_name(word: Word) -> bool:
    return word.role == "other" and (word.text.isdigit() or (word.is_("NNP") and word.text.istitle()))
