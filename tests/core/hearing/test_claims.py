"""What the tagger reads in an answer, with the real sentence encoder."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.hearing.claims import MOST_CLAIMS, phrase_of, read_answer
from core.hearing.tagger.fitting import read_examples
from core.hearing.tagger.network import WEIGHTS, Tagger
from core.hearing.vocabulary import SPEECH, VOCABULARY, targets_for
from core.models import registry

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tagger():
    return Tagger(registry.encoder())


def claims_in(answer, tagger, question=""):
    return [claim for statement in read_answer(answer, tagger, question) for claim in statement.claims]


def phrases(claims):
    return [f"no {phrase_of(claim)}" if claim["negated"] else phrase_of(claim) for claim in claims]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The audio is dominated by a dog barking, with some rain.", ["dog barking", "rain"]),
        ("A boy giving a speech.", ["speech"]),
        ("It is raining.", ["raining"]),
        ("A piano plays a slow tune.", ["piano playing"]),
        ("The presence of sirens and horns suggests a city.", ["sirens", "horns"]),
        ("The absence of birds, wind, or voices suggests a studio.", ["no birds", "no wind", "no voices"]),
        ("I hear a crowd cheering, possibly a stadium or a gym.", ["crowd cheering"]),
        ("I hear a woman speaking and a dripping sound.", ["woman speaking", "dripping"]),
        ("I hear a man talking about his dog and his car.", ["man talking"]),
        ("I hear a low rumble that grows louder as it approaches.", ["rumble"]),
        ("I hear a violin and a man explaining a language model.", ["violin", "man explaining"]),
        ("The cat is silent.", ["no cat"]),
        ("A woman is walking on the beach.", []),
        ("I can't hear audio.", []),
        ("**Key Details:**", []),
        ("The thumbnail shows 50% of a cat.", []),
    ],
)
def test_the_sounds_of_a_sentence_are_read(tagger, answer, expected):
    assert phrases(claims_in(answer, tagger)) == expected


def test_a_beat_is_a_sound(tagger):
    (claim,) = claims_in("There is a rhythmic beat.", tagger)
    assert claim["object"].endswith("beat")


def test_silence_is_claimed_of_the_whole_track(tagger):
    (claim,) = claims_in("I am unable to hear any sound in this video.", tagger)
    assert claim["kind"] == "silence"


def test_each_pair_of_alternatives_is_a_group_of_its_own(tagger):
    dog, cat, violin, cello = claims_in("I hear a dog or a cat, and a violin or a cello.", tagger)
    assert dog["group"] == cat["group"] != violin["group"] == cello["group"]


def test_a_guess_is_hedged_and_a_denial_is_negated(tagger):
    claims = claims_in("There is no music, but I hear what might be a dog barking.", tagger)
    assert [(claim["negated"], claim["hedged"]) for claim in claims] == [(True, False), (False, True)]


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Is there a dog barking?", "Yes.", ["dog barking"]),
        ("Is there a dog barking?", "no", ["no dog barking"]),
        ("Do you hear a violin?", "No, I only hear drums.", ["no violin", "drums"]),
        ("Is there a dog barking?", "Yes, a dog is barking.", ["dog barking"]),
        ("Is the sky blue?", "Yes.", []),
    ],
)
def test_a_yes_or_no_is_joined_to_its_question(tagger, question, answer, expected):
    assert phrases(claims_in(answer, tagger, question)) == expected


@pytest.mark.parametrize("frame", ["I hear {}.", "The sound of {} can be heard.", "In this video, I can hear {}."])
def test_every_everyday_sound_is_one_claim_after_any_lead_in(tagger, frame):
    counts = {entry.wording: len(claims_in(frame.format(entry.wording), tagger)) for entry in VOCABULARY}
    assert [wording for wording, count in counts.items() if count != 1] == []


def test_all_speech_is_listened_for_alike_but_laughter_is_not(tagger):
    claims = claims_in("A man speaks. A man is talking. A woman narrates. A man laughs.", tagger)
    targets = targets_for(claims, tagger.encoder)
    assert [target["phrase"] for target in targets.values()] == [SPEECH, SPEECH, SPEECH, "man laughing"]


def test_claims_past_the_limit_are_left_unchecked(tagger):
    statements = read_answer("I hear a dog barking. " * (MOST_CLAIMS + 1), tagger)
    assert (len(statements[-2].claims), statements[-1].claims, statements[-1].topic) == (1, (), "sound")


WORDS = st.sampled_from(["I hear", "a dog", "barking", "no", "or", ",", ".", '"', "**", "(", "\n", "says", "é", "3."])


@settings(max_examples=60)
@given(st.one_of(st.text(max_size=80), st.lists(WORDS, max_size=25).map(" ".join)))
def test_every_claim_of_any_text_lies_inside_its_sentence(tagger, text):
    for statement in read_answer(text, tagger):
        for claim in statement.claims:
            start, end = claim["span"]
            assert statement.span.start <= start < end <= statement.span.end


def test_the_fitted_weights_are_small():
    assert WEIGHTS.stat().st_size < 2_000_000


def test_no_labelled_test_sentence_is_among_the_training_sentences(data):
    learnt = {"".join(example.words).lower() for example in read_examples()}
    lines = (data / "claims" / "sounds.jsonl").read_text("utf-8").splitlines()
    tested = {json.loads(line)["sentence"].replace(" ", "").lower() for line in lines}
    assert not learnt & tested
