"""What the tagger reads in an answer, with the real sentence encoder."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.claims import findings
from core.hearing.claims import phrase_of, read_answer
from core.hearing.results import counted_once
from core.hearing.vocabulary import SPEECH, VOCABULARY, targets_for
from core.models import registry

pytestmark = pytest.mark.slow


def statements(answer, question=""):
    """As if a listener could check every word of every sound that the tagger is sure of."""
    read = read_answer(answer, question)
    return read.statements({mention: mention.words if mention.is_sure else () for mention in read.mentions})


def claims_in(answer, question=""):
    return [claim for one in statements(answer, question) for claim in one.claims if claim["kind"] != "detail"]


def phrases(claims):
    heard = [claim for claim in claims if claim["kind"] != "speech"]
    return [f"no {phrase_of(claim)}" if claim["negated"] else phrase_of(claim) for claim in heard]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The audio is dominated by a dog barking, with some rain.", ["dog barking", "rain"]),
        ("A boy giving a speech.", ["boy speech"]),
        ("I hear a woman's voice and male speech.", ["woman voice", "male speech"]),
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
        ("**Sounds**", []),
        ("0:15-0:20 rooster crows", ["rooster crowing"]),
        ("There is a melody played on a flute.", ["flute playing"]),
        ("A dog can be heard barking, and a siren can be heard in the distance.", ["dog barking", "siren"]),
        ("The thumbnail shows 50% of a cat.", []),
    ],
)
def test_the_sounds_of_a_sentence_are_read(answer, expected):
    assert phrases(claims_in(answer)) == expected


def test_a_beat_is_a_sound():
    (claim,) = claims_in("There is a rhythmic beat.")
    assert claim["object"].endswith("beat")


def test_silence_is_claimed_of_the_whole_track():
    (claim,) = claims_in("I am unable to hear any sound in this video.")
    assert claim["kind"] == "silence"


def test_each_pair_of_alternatives_is_a_group_of_its_own():
    dog, cat, violin, cello = claims_in("I hear a dog or a cat, and a violin or a cello.")
    assert dog["group"] == cat["group"] != violin["group"] == cello["group"]


def test_a_guess_is_hedged_and_a_denial_is_negated():
    claims = claims_in("There is no music, but I hear what might be a dog barking.")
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
def test_a_yes_or_no_is_joined_to_its_question(question, answer, expected):
    assert phrases(claims_in(answer, question)) == expected


@pytest.mark.parametrize("frame", ["I hear {}.", "The sound of {} can be heard.", "In this video, I can hear {}."])
def test_every_everyday_sound_is_one_claim_after_any_lead_in(frame):
    counts = {entry.wording: len(claims_in(frame.format(entry.wording))) for entry in VOCABULARY}
    assert [wording for wording, count in counts.items() if count != 1] == []


def test_all_speech_is_listened_for_alike_but_laughter_is_not():
    claims = claims_in("A man speaks. A man is talking. A woman narrates. A man laughs.")
    targets = targets_for(claims, registry.encoder())
    assert [target["phrase"] for target in targets.values()] == [SPEECH, SPEECH, SPEECH, "man laughing"]


@pytest.mark.parametrize(
    ("answer", "wording"),
    [
        ("I hear a person blowing their nose.", "a person blowing their nose"),
        ("I hear a person playing a stringed instrument, possibly a violin.", "a person playing a stringed instrument"),
    ],
)
def test_a_span_ends_where_its_phrase_does(answer, wording):
    assert answer[slice(*claims_in(answer)[0]["span"])] == wording


SOUNDS = "\nA. dog barking\nB. siren wailing\nC. None of these"


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        (f"Which sound is in the clip?{SOUNDS}", "B", ["siren wailing"]),
        (f"Which sound is in the clip?{SOUNDS}", "The answer is (a).", ["dog barking"]),
        (f"Which sound is in the clip?{SOUNDS}", "siren wailing", ["siren wailing"]),
        (f"Which sound is in the clip?{SOUNDS}", "(B) siren wailing", ["siren wailing"]),
        (f"Which sound is NOT in the clip?{SOUNDS}", "B", ["no siren wailing"]),
        (f"Which sound is NOT in the clip?{SOUNDS}", "B. siren wailing", ["no siren wailing"]),
        (f"Which sound is in the clip?{SOUNDS}", "C", []),
        ("Is there a dog barking?\nA. Yes\nB. No", "B", ["no dog barking"]),
        ("Listen closely. Is there a dog barking? Answer yes or no.", "Yes", ["dog barking"]),
    ],
)
def test_a_choice_claims_its_option(question, answer, expected):
    assert sorted(set(phrases(claims_in(answer, question)))) == expected


@pytest.mark.parametrize(
    ("answer", "times"),
    [
        ("0:00-0:04 dog barks\n0:15-0:20 rooster crows", [[0, 4], [15, 20]]),
        ("0:00-0:04 dog barks 0:15-0:20 rooster crows", [[0, 4], [15, 20]]),
        ("From 01:10 to 01:25 a dog is barking.", [[70, 85]]),
        ("A dog barks (0-4 s), and a rooster crows (15.5-20 s).", [[0, 4], [15.5, 20]]),
        ("A dog barks, and between 3 and 8 seconds a rooster crows.", [None, [3, 8]]),
        ("A dog barks between 3 and 8 seconds and a rooster crows.", [[3, 8], None]),
        ("At around three seconds, a dog barks, and later a rooster crows.", [[3, 3], None]),
        ("A dog barks at 0:02 and 0:15.", [[2, 2], [15, 15]]),
        ("A dog barks in the first 5 seconds.", [[0, 5]]),
        ("A dog barks at the start, and a rooster crows towards the end of the clip.", ["start", "end"]),
        ("The clip opens with a dog barking.", ["start"]),
        ("### 0:10-0:12\n- A dog barks", [[10, 12]]),
        ('[{"sound": "dog barking", "start": 1.5, "end": 4}]', [[1.5, 4]]),
        ("A dog barks for 3 seconds, every 2 seconds, 2-3 times, at the end of the street, at 5:30 pm.", [None]),
    ],
)
def test_a_claim_has_the_time_that_is_given_for_it(answer, times):
    assert [claim.get("during") or claim.get("part") for claim in claims_in(answer)] == times


@pytest.mark.parametrize(
    ("answer", "order"),
    [
        ("A dog barks, followed by a rooster crowing.", [("dog", "rooster")]),
        ("A dog barks. Then a rooster crows.", [("dog", "rooster")]),
        ("A rooster crows after a dog barks.", [("dog", "rooster")]),
        ("After a dog barks, a rooster crows.", [("dog", "rooster")]),
        ("A dog barks while a rooster crows.", []),
        ("A dog barks next to a rooster crowing.", []),
    ],
)
def test_a_claim_knows_which_other_it_follows(answer, order):
    claims = claims_in(answer)
    names = {tuple(claim["span"]): claim["object"] for claim in claims}
    assert [(names[tuple(claim["after"])], claim["object"]) for claim in claims if claim.get("after")] == order


def test_one_voice_named_three_ways_is_counted_once_but_two_voices_are_two():
    def counted(answer):
        judged = [
            {"claims": [{"claim": claim, "verdict": "supported", "subject": SPEECH} for claim in statement.claims]}
            for statement in statements(answer)
        ]
        return [len(finding["claim"].get("repeats", [])) for finding in findings(counted_once(judged))]

    assert counted("I hear a man speaking. The voice is calm. The speech is clear.") == [2]
    assert counted("A man speaks and a woman speaks.") == [0, 0]


WORDS = st.sampled_from(["I hear", "a dog", "barking", "no", "or", ",", ".", '"', "**", "(", "\n", "says", "é", "3."])


@settings(max_examples=60)
@given(st.one_of(st.text(max_size=80), st.lists(WORDS, max_size=25).map(" ".join)))
def test_every_claim_of_any_text_lies_inside_its_sentence(text):
    for statement in statements(text):
        for claim in statement.claims:
            start, end = claim["span"]
            assert statement.span.start <= start < end <= statement.span.end
