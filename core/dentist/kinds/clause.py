"""Whatever else a clause says, such as an action, a place or a material, asked in its own words.

A false clause is marked, and never edited. What cannot be asked, such as a mood or a simile, is not checked.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import mode

from core.claims import Finding
from core.dentist import existence
from core.dentist.panel import MODEL, Panel, who_said
from core.dentist.reading import ParsedAnswer, is_within, name_of, place_of, spelt
from core.dentist.sub_questions import SubQuestion, in_doubt, is_false
from core.english import parse as english
from core.english.answers import NEGATION, plain_words, stems
from core.english.parse import Parse, Word, trimmed
from core.english.sentences import capitalised
from core.english.words import lemma

REASONS = {
    "guessed": "a guess",
    "denied": "a denial of a detail",
    "compared": "a comparison",
    "supposed": "a supposition",
    "reported": "words that are not quoted",
    "remark": "a mood or a remark",
    "refusal": "a refusal",
}
LONGEST = 30  # words


@dataclass(frozen=True)
class Clause(SubQuestion):
    kind = "clause"

    action: str = ""
    """The verb, if a person or an animal is said to do something."""
    doing: str = ""
    """The open question about that."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        taken = [place for asked in found for place in asked.spans]
        for parse in answer.descriptions:
            for clause in parse.clauses:
                said = _asserted(clause)
                untaken = [word for word in said if word.stance == "asserted" and not is_within(word, taken)]
                says_more = any(word.is_content or (word.is_("IN", "TO") and not word.joint) for word in untaken)
                if says_more and len(said) <= LONGEST:
                    own = [asked for asked in found if any(is_within(word, asked.spans) for word in said)]
                    premises = tuple(asked.key for asked in own if asked.kind != "side")
                    about = next((name_of(one) for one in clause.mentions if one.head in said), "")
                    action, doing = _action(parse, _head_of(parse, clause), said)
                    text = _question(parse, clause, said)
                    yield cls(text, about, (place_of(said),), presupposes=premises, action=action, doing=doing)

    def judge(self, panel: Panel) -> Finding:
        """The models say yes to any likely action, so one gets its tick only if they also name it unprompted."""
        testimony = self.testimony(panel)
        finding: Finding = {**self.by_chance(testimony), "boxes": panel.boxes(self.about)}
        if is_false(finding) and not is_false(self.by_chance(self.with_closer_look(panel))):
            return in_doubt(finding, f"{testimony.account}, but one part of the image bears it out.")
        if finding["verdict"] != "supported" or not self.action:
            return finding
        replies = panel.ask_openly(self.doing)
        finding.update({"open_question": self.doing, "open_answer": replies[MODEL]})
        if any(self.action == lemma(word, "VERB") for reply in replies.values() for word in plain_words(reply)):
            return finding
        says = who_said({who: f"“{reply.lower().rstrip('.')}”" for who, reply in replies.items()})
        return in_doubt(finding, f"Asked “{self.doing}”, {says}.")


@dataclass(frozen=True)
class Unchecked(SubQuestion):
    """Words that no other kind takes up, which are its `text`. They keep their answer from being supported."""

    kind = "clause"
    can_be_batched = False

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

    def judge(self, panel: Panel) -> Finding:
        return self.unchecked(self.why)


def _asserted(clause: english.Clause) -> tuple[Word, ...]:
    """Give what a clause says, up to any guess, simile or quotation. A model overlooks the "not" of a question."""
    opening = trimmed(list(takewhile(lambda word: word.stance in ("asserted", "frame"), clause.words)))
    said = tuple(word for word in opening if word in clause.said)
    if not said or clause.stance == "denied":
        return ()
    if said[-1].is_("CC"):
        said = trimmed(said[:-1]) or said
    if said[-1].is_("IN", "TO", "DT"):  # "scattered throughout" needs its "the scene"
        said = opening[opening.index(said[0]) :]
    is_cut = any(word.start > said[-1].start and word.is_content and word.stance != "frame" for word in clause.words)
    return () if is_cut and not (said[-1].is_("NN", "VBG") and _finite(opening)) else said


def _question(parse: Parse, clause: english.Clause, said: Sequence[Word]) -> str:
    """Use a question's usual order of words where that is sure to be English, and otherwise a fixed frame."""
    verb, subject = clause.verb, clause.subject
    if (
        verb
        and _finite(said) == [verb]
        and subject[:1] == (said[0],)
        and verb.lower in ("is", "are")
        and verb != said[-1]
    ):
        return f"{capitalised(verb.lower)} {spelt(parse, subject)} {spelt(parse, said[said.index(verb) + 1 :])}?"
    is_a_name = any(mention.words[0] == said[0] for mention in clause.mentions)
    if is_a_name and not _finite(said):
        return f"Does the image show {spelt(parse, said)}?"
    words = parse.between(_head_of(parse, clause).span.start, said[-1].end)
    if _finite(words) and not words[0].is_("VB"):
        return f"Is it true that {spelt(parse, words)}?"
    return f'Is this true of the image: "{spelt(parse, words)}"?'


def _head_of(parse: Parse, clause: english.Clause) -> english.Clause:
    """Find the clause that a tail with no subject leans on. Any other is its own head."""
    if not clause.is_tail or clause.subject:
        return clause
    return next(one for one in reversed(parse.clauses) if not one.is_tail and one.span.start < clause.span.start)


def _finite(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.is_("VBZ", "VBP", "MD") or word.function == "verb"]


def _action(parse: Parse, clause: english.Clause, said: Sequence[Word]) -> tuple[str, str]:
    """Give the verb of a person or an animal, and the open question that should bring it out."""
    agent = next(iter(clause.mentions), None)
    if not agent or not existence.label_for(name_of(agent), existence.ANIMATE):
        return "", ""
    verbs = (
        word for word in said if word.start > agent.head.start and word.is_("VBG", "VBZ", "VBP") and word.is_content
    )
    if not (verb := next(verbs, None)) or lemma(verb.lower, "VERB") == "wear":  # nobody names that as an action
        return "", ""
    following = said[said.index(verb) + 1 :][:1]
    target = next((mention for mention in parse.mentions if mention.words[:1] == following), None)
    doing = f"What {'are' if agent.head.is_plural else 'is'} the {agent.name} doing"
    return lemma(verb.lower, "VERB"), f"{doing} with the {target.name}?" if target else f"{doing}?"


def _is_a_name(word: Word) -> bool:
    return word.role == "other" and (word.text.isdigit() or (word.is_("NNP") and word.text.istitle()))
