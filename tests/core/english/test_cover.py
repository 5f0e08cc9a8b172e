"""Whether what was checked covers what was said, and the entailment model that decides it."""

import pytest

from core.hearing.claims import unvouched
from core.hearing.cover import covers
from core.models import defaults
from tests.core.english.labelled import parsed

NAME = defaults.ENTAILMENT.removeprefix("hf:")


@pytest.fixture(scope="module")
def model():
    from core.models.bert import CrossEncoder

    return CrossEncoder(NAME)


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("{I hear} [a @dog *barking] {in the background}.", []),
        ("[A @man *speaks angrily in Dutch].", ["angrily in Dutch"]),
        ("[%Five @people are *talking]^,^ {~ which is lively}.", ["Five"]),
        ("In a station, [a @bell *rings]^,^ {? probably for a train}.", ["In a station", "probably for a train"]),
        ("[A @clock *strikes 12:00] {= like a gong}.", ["12:00"]),
    ],
)
def test_claimed_words_that_were_not_checked_are_found(line, left):
    _, (parse,) = parsed(line)
    checked = [word for word in parse.words if word.role in ("name", "action")]
    assert [span.text for span in unvouched(parse, checked)] == left


def test_no_model_is_asked_when_the_same_words_are_said():
    assert covers(None, [("Dogs are barking.", "a dog barks")]) == [True]


@pytest.mark.slow
def test_a_paraphrase_is_covered_and_an_added_detail_is_not(model):
    said = {
        "A man talks.": True,
        "Someone is speaking.": True,
        "A man speaks in Dutch.": False,
        "A man speaks furiously.": False,
        "Six men are speaking.": False,
        "A man speaks in a stadium.": False,
    }
    assert covers(model, [("A man is speaking.", words) for words in said]) == list(said.values())


@pytest.mark.slow
def test_the_entailment_model_gives_what_transformers_gives(model):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    pairs = [("A cat sleeps.", "A cat runs."), ("It rains on a tin roof, and " * 40 + "a dog barks.", "It is wet.")]
    inputs = AutoTokenizer.from_pretrained(NAME)(pairs, padding=True, truncation=True, max_length=256)
    theirs = AutoModelForSequenceClassification.from_pretrained(NAME)(**inputs.convert_to_tensors("pt")).logits
    assert model.judge(pairs) == pytest.approx(theirs.softmax(-1)[:, [1, 0]].detach().numpy(), abs=1e-4)
