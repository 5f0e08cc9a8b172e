"""Have spaCy label the grammar of sentences. It is run in an environment of its own, and imports nothing of ours.

    python benchmarks/tagger/grammar.py SENTENCES GRAMMAR

SENTENCES has a JSON list of words on each line. For each one that GRAMMAR lacks, a line is added to that file.
"""

import json
import sys
from pathlib import Path
from typing import Any

import spacy

MODEL = "en_core_web_trf"
SUBJECTS = ("nsubj", "nsubjpass", "csubj", "expl")
FINITE = ("VBZ", "VBP", "VBD", "MD")


def functions(sentence: Any) -> list[str]:
    """For each word, whether it is in the subject of a main clause, is its finite verb, or neither."""
    found = ["other"] * len(sentence)
    for word in filter(_is_main, sentence):
        auxiliaries = [child for child in word.lefts if child.dep_ in ("aux", "auxpass")]
        verb = [*auxiliaries, word][0]
        if verb.tag_ in FINITE:
            found[verb.i] = "verb"
            for subject in (child for child in word.lefts if child.dep_ in SUBJECTS):
                for part in subject.subtree:
                    found[part.i] = "subject"
    return found


def _is_main(word: Any) -> bool:
    """Whether it heads the sentence, or a clause that is set beside that one."""
    if word.dep_ == "ROOT":
        return True
    has_subject = any(child.dep_ in SUBJECTS for child in word.lefts)
    marks = {child.lower_ for child in word.lefts if child.dep_ == "mark"}
    is_beside = word.dep_ in ("conj", "parataxis") or (word.dep_ == "ccomp" and word.i < word.head.i)
    return has_subject and (is_beside or bool(marks & {"while", "as", "whereas"})) and _is_main(word.head)


def main(sentences: Path, grammar: Path) -> None:
    with grammar.open("a+", encoding="utf-8") as file:
        file.seek(0)
        known = {tuple(json.loads(line)["words"]) for line in file}
        wanted = dict.fromkeys(tuple(json.loads(line)) for line in sentences.read_text("utf-8").splitlines())
        model = spacy.load(MODEL, exclude=["ner", "lemmatizer"])
        documents = [spacy.tokens.Doc(model.vocab, list(words)) for words in wanted if words not in known]
        for sentence in model.pipe(documents, batch_size=32):
            words = [word.text for word in sentence]
            row = {"words": words, "tags": [word.tag_ for word in sentence], "functions": functions(sentence)}
            print(json.dumps(row), file=file, flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
