"""The shipped tagger, on sentences that it did not learn from."""

import json
import pickle
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import tagger as fitting
from benchmarks.tagger.labels import read_examples
from core.english.edits import edited
from core.english.parse import Parse
from core.english.removal import removals
from core.english.times import timed
from core.hearing.claims import unvouched


@pytest.fixture(scope="module")
def tagger():
    from core.english.tagger import Tagger
    from core.models import registry

    return Tagger(registry.encoder())


@pytest.fixture
def read(tagger):
    return lambda sentence, medium="sound": tagger.read(sentence, medium)[0]


def claimed(parse, stance="asserted"):
    return [mention.head.lower for mention in parse.mentions if mention.is_sure and mention.stance == stance]


@pytest.mark.parametrize(
    ("medium", "sentence", "heads"),
    [
        ("sound", "I hear a kettle, some pigeons and a distant tram.", ["kettle", "pigeons", "tram"]),
        ("sound", "Children are playing in a playground.", ["children"]),
        ("sound", "She is speaking.", ["she"]),
        ("sound", "The rain hammers down like a drum roll.", ["rain"]),
        ("sound", "A woman explains that her dog barked all night.", ["woman"]),
        ("sound", "A dog barks, probably with a helicopter, and maybe gunshots and a siren.", ["dog"]),
        ("sound", "The overall effect is a cacophony of sounds.", []),
        ("picture", "There is a jug, a ladle and a radio on the shelf.", ["jug", "ladle", "radio", "shelf"]),
        ("picture", "The clouds are as soft as pillows.", ["clouds"]),
        ("picture", "There is room for a second person on the bench.", ["bench"]),
        ("picture", "The customer bought a coffee and a croissant.", []),
        ("picture", "The countertop is marble.", ["countertop"]),
    ],
)
def test_only_what_is_said_to_be_there_is_claimed(read, medium, sentence, heads):
    assert claimed(read(sentence, medium)) == heads


@pytest.mark.parametrize(
    ("sentence", "detail"),
    [
        ("A man speaks in German.", "German"),
        ("A man is speaking very angrily.", "angrily"),
        ("Five people are speaking.", "Five"),
        ("A dog barks in a crowded airport terminal during a thunderstorm.", "airport"),
        ("A piano plays in C sharp minor at 200 BPM.", "200 BPM"),
    ],
)
def test_an_added_detail_is_left_for_a_witness(read, sentence, detail):
    parse = read(sentence)
    checked = [word for word in parse.words if word.role in ("name", "action")]
    assert any(detail in span.text for span in unvouched(parse, checked))


def test_a_denial_and_a_guess_are_told_from_an_assertion(read):
    parse = read("A goat bleats, perhaps beside a tractor, but I do not hear any thunder.")
    assert [claimed(parse, stance) for stance in ("asserted", "denied")] == [["goat"], ["thunder"]]
    assert [word.stance for word in parse.words if word.text == "tractor"] == ["guessed"]


@pytest.mark.parametrize(
    ("medium", "sentence", "word"),
    [
        ("sound", "Drums (my neighbour would hate them) keep going.", "Drums"),
        ("sound", "Crickets (they always remind me of summer) chirp throughout.", "Crickets"),
        ("picture", "Bananas (my son would eat them all) fill a bowl.", "Bananas"),
    ],
)
def test_an_aside_in_brackets_hides_no_claim(read, medium, sentence, word):
    assert word in [one.text for one in read(sentence, medium).words if one.is_claimed]


def test_a_denial_in_brackets_denies_nothing_outside_them(read):
    assert claimed(read("Music (no vocals) plays."), "denied") == ["vocals"]


def test_a_verb_after_a_bracket_is_no_sound_of_its_own(read):
    assert claimed(read("A siren (quite close) wails.")) == ["siren"]


def test_reported_speech_is_set_apart(read):
    assert [span.text for span in read("A man says that the bus is late.").spans("reported")] == ["the bus is late"]


@pytest.mark.parametrize(
    ("medium", "sentence"),
    [("sound", "No audio was attached, so I can't tell you."), ("picture", "No image came through, so I can't say.")],
)
def test_a_refusal_denies_nothing(read, medium, sentence):
    parse = read(sentence, medium)
    assert (parse.says("refusal"), parse.mentions) == (True, ())


@pytest.mark.parametrize(
    ("sentence", "times"),
    [
        ("A dog barks 12 seconds into the clip.", [[12, 12]]),
        ("A dog barks in the second half.", ["second half"]),
        ("A dog barks throughout.", ["throughout"]),
        ("Dog barking and piano music: 0:00-0:05", [[0, 5], [0, 5]]),
        ("I hear 70s-80s rock music.", []),
        ("A clock chimes 12:00.", []),
    ],
)
def test_a_time_is_told_from_what_looks_like_one(read, sentence, times):
    assert [time.during or time.part for own in timed([read(sentence)]).values() for time in own] == times


def test_a_thing_has_its_colour_and_its_count(read):
    birds, _ = read("Three green birds sit on a branch.", "picture").mentions
    assert [[word.text for word in words] for words in (birds.counts, birds.colours)] == [["Three"], ["green"]]


def test_each_clause_has_its_subject_and_verb(read):
    clauses = read("The old man has a hat, and two girls sit on a wall.", "picture").clauses
    found = [(" ".join(word.text for word in clause.subject), clause.verb.text) for clause in clauses]
    assert found == [("The old man", "has"), ("two girls", "sit")]


WORDS = ["a", "dog", "barks", "and", ",", ".", "no", "maybe", "at 0:05", '"', "(", "狗", "*", "/", "\n", "while", "is"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join))
def test_any_text_is_parsed_and_can_be_stored_and_edited(tagger, text):
    parses = tagger.read(text, "sound")
    for parse in parses:
        assert all(text[word.start : word.end] == word.text for word in parse.words)
        assert Parse.of(parse.span, json.loads(json.dumps(parse.labels))) == parse == pickle.loads(pickle.dumps(parse))
    heads = [mention.head for parse in parses for mention in parse.mentions]
    assert len(edited(text, removals(text, parses, heads[::2], heads[1::2]))) <= len(text) + 1


def test_a_sentence_longer_than_the_encoder_reads_is_parsed_to_its_end(read):
    assert claimed(read("I hear " + "a cat, " * 100 + "and a siren."))[-1] == "siren"


def test_no_test_sentence_is_among_the_shipped_ones(data):
    files = Path(fitting.__file__).parent.glob("*.txt")
    shipped = {"".join(example.words).lower() for file in files for example in read_examples(file)}
    lines = [line for name in ("sounds", "objects") for line in (data / "claims" / f"{name}.jsonl").open()]
    assert len(shipped) > 2500
    assert shipped.isdisjoint("".join(json.loads(line)["sentence"].lower().split()) for line in lines)
