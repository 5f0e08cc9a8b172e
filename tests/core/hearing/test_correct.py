"""Corrections, from claims that are marked in the text: [a true one], {a false one} and <a guess>."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.english.answers import plain_words
from core.english.edits import edited
from core.english.reader import read
from core.english.sentences import sentences
from core.english.words import lemma, participle
from core.hearing.correct import corrections

MARKED = re.compile(r"([\[{<])(.*?)[\]}>]")
VERDICTS = {"[": "supported", "{": "hallucinated", "<": "cannot_tell"}
ACTIONS = {"bark", "meow", "chirp", "talk", "slam", "crash", "growl", "wail", "play", "fall", "say"}


def corrected(marked):
    answer = MARKED.sub(r"\2", marked)
    findings = []
    for number, found in enumerate(MARKED.finditer(marked)):
        start = found.start() - 2 * number
        words = found[2].lower().split()
        actions = [participle(word) for word in words if lemma(word, "VERB") in ACTIONS]
        names = [word for word in words if word not in ("a", "is", "some") and lemma(word, "VERB") not in ACTIONS]
        claim = {"kind": "sound", "wording": found[2], "span": [start, start + len(found[2])]}
        claim |= {"object": " ".join(names), "action": "".join(actions), "hedged": found[1] == "<"}
        claim["negated"] = answer.endswith("no ", 0, start)
        findings.append({"claim": claim, "verdict": VERDICTS[found[1]]})
    plain = read(answer)
    judged = []
    for span in sentences(plain.text):
        start, end = plain.span(span.start, span.end)
        inside = [finding for finding in findings if start <= finding["claim"]["span"][0] < end]
        judged.append({"text": span.text, "span": [start, end], "claims": inside})
    return edited(answer, corrections(answer, judged))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("I hear [a dog barking] and {a cat meowing}.", "I hear a dog barking."),
        ("I hear {a dog barking} and [a cat meowing].", "I hear a cat meowing."),
        ("I hear [some rain], {a cat}, and [some wind].", "I hear some rain and some wind."),
        ("I hear [some rain], [some wind], and {a cat}.", "I hear some rain and some wind."),
        ("I hear {a cat}, [some rain], and [some wind].", "I hear some rain and some wind."),
        ("{Birds chirp} while [a man talks].", "A man talks."),
        ("[A man talks] about work, followed by {a door slamming} behind him.", "A man talks about work."),
        ("[A dog barking] and {a cat meowing} can be heard.", "A dog barking can be heard."),
        ("The wall is white.  I hear {a cat}.", "The wall is white."),
        ("I hear {a cat}. I also hear [a dog].", "I hear a dog."),
        ("- {A cat meowing}\n- [A dog barking]", "- A dog barking"),
        ("I hear **[a dog] and {a cat}**.", "I hear **a dog**."),
        ("{A piano plays} and then [a dog barks] outside.", "A dog barks outside."),
        ("I hear {a siren} as well as [a dog barking].", "I hear a dog barking."),
        ("[A dog barks], and {a siren} can be heard in the distance.", "A dog barks."),
        ("{A siren wails}. Then [a dog barks].", "A dog barks."),
        ("1. **{Siren}**\n   - It is loud.\n2. **[Dog]**", "1. **Dog**"),
        ("{Yes}, I hear [drums] and {a dog barking}.", "No, I hear drums."),
        ("{Yes}, there is.", "No."),
        ("{No}, I hear [drums].", "Yes, I hear drums."),
        ("I hear [drums], so {yes}.", "No. Drums can be heard."),
        ("{No}, I only hear [drums].", "Yes. Drums can be heard."),
        ("{B}", "Not B."),
        ("- [Rain]: yes\n- {Dog}: no", "- Rain: yes"),
        ("|Sound|Start|End|\n|-|-|-|\n|[Rain]|0|1|\n|{Dog}|1|2|", "|Sound|Start|End|\n|-|-|-|\n|Rain|0|1|"),
        ("[Yes], I hear [a dog] and {a siren}.", "Yes, I hear a dog."),
        ("[No], I hear {a siren}.", "No."),
    ],
)
def test_false_sounds_are_taken_out_in_the_answers_own_words(marked, expected):
    assert corrected(marked) == expected


@pytest.mark.parametrize(
    "marked",
    ["I hear {a cat meowing}.", "I hear {a bang}, possibly <a door>.", "I hear {waves}. The sound suggests <waves>."],
)
def test_a_sentence_with_nothing_true_is_dropped(marked):
    assert corrected(marked) == ""


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{A dog barks} and [growls].", "Growling can be heard."),
        ("There is {a dog barking} and [birds chirping].", "Birds chirping can be heard."),
        ("There are [a dog barking] and {birds chirping}.", "A dog barking can be heard."),
        ("The sounds of [a dog] and {a cat} fill the air.", "A dog can be heard."),
        ("[A dog barking] and {a siren} are heard.", "A dog barking can be heard."),
        ("{A cat} and [a dog] fill the air.", "A dog can be heard."),
        ("I hear both [a dog] and {a cat}.", "A dog can be heard."),
        ("The video shows a yard. [A dog barks] over the sound of {a piano}.", "The video shows a yard. A dog barks."),
        ("While [a dog barks], {a siren wails}.", "A dog barks."),
        ("I hear {a siren} and [a dog barks].", "A dog barks."),
        (
            "[A dog barks] and {a siren wails}, followed by [rain] and [wind].",
            "A dog barks. Rain and wind can be heard.",
        ),
        ("I hear {a siren} but no [music].", "There is no music."),
        ("[A man says] {hello}.", "A man speaking can be heard."),
    ],
)
def test_what_is_true_is_restated_where_the_rest_cannot_be_cut_out(marked, expected):
    assert corrected(marked) == expected


def test_a_guess_that_proves_true_stays_a_guess():
    claims = [
        {"kind": "sound", "wording": wording, "object": wording[2:], "action": "", "negated": False, "span": span}
        for wording, span in [("a siren", [7, 14]), ("a dog", [25, 30])]
    ]
    findings = [
        {"claim": claims[0] | {"hedged": False}, "verdict": "hallucinated"},
        {"claim": claims[1] | {"hedged": True}, "verdict": "supported"},
    ]
    answer = "I hear a siren, possibly a dog."
    assert edited(answer, corrections(answer, [{"span": [0, len(answer)], "claims": findings}])) == "Possibly a dog."


def test_whole_items_leave_a_list_that_is_too_long_to_read_at_once():
    marked = f"I hear {', '.join(['{a siren wailing}', '[a dog barking]', '{a cat meowing}'] * 30)}."
    assert corrected(marked) == f"I hear {', '.join(['a dog barking'] * 30)}."


FORMS = {
    "dog": ["a dog", "a dog barking", "a dog barks", "a dog is barking"],
    "birds": ["birds", "birds chirping", "birds chirp"],
    "siren": ["a siren", "a siren wailing", "a siren wails"],
    "rain": ["rain", "rain falling", "rain falls"],
}
OPENINGS = ["", "I hear ", "There is ", "There are ", "The sound of ", "While ", "In the clip, both "]
JOINTS = [", ", " and ", ", and ", " or ", " while ", " and then ", ", followed by ", " as well as ", " over ", "; "]
JOINTS += [" with ", " before ", ", but ", ". ", "\n- ", " can be heard, and ", " in the distance, along with "]
CLOSINGS = [".", "", " can be heard.", " are heard.", " in the background.", " fill the air."]


@settings(max_examples=300)
@given(st.permutations(list(FORMS)), st.lists(st.booleans(), min_size=2, max_size=4), st.data())
def test_no_correction_loses_a_true_claim_or_keeps_a_false_one(names, truths, data):
    marked = data.draw(st.sampled_from(OPENINGS))
    for number, (name, is_true) in enumerate(zip(names, truths, strict=False)):
        marked += data.draw(st.sampled_from(JOINTS)) if number else ""
        marked += ("[%s]" if is_true else "{%s}") % data.draw(st.sampled_from(FORMS[name]))
    marked += data.draw(st.sampled_from(CLOSINGS))
    left = plain_words(corrected(marked))
    assert [left.count(name) for name in names[: len(truths)]] == truths
    assert set(left) <= {*plain_words(marked), "can", "be", "heard", "and"}
