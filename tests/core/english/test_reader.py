"""The reader: what it takes for the answer in each model's conventions, and the edits that it makes in markup."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.english.answers import chosen
from core.english.edits import Edit, edited, removal, sentence_removals
from core.english.reader import BARE_TITLE, BROKEN, NO_ANSWER, NOT_ENGLISH, OWN_QUESTION, is_foreign, read
from core.english.sentences import sentences
from core.english.turns import has_thoughts, reply_in
from tests.core.english.replies import WRAPPERS

QUESTION = "What do you hear?"


def said(raw, question=QUESTION):
    return [" ".join(span.text.split()) for span in sentences(read(raw, question).text)]


def without(raw, *stretches):
    """The reply less some stretches of its plain text, each of which may be a whole sentence."""
    answer = read(raw, QUESTION)
    whole = [span for span in sentences(answer.text) if span.text in stretches]
    parts = [part for part in stretches if part not in [span.text for span in whole]]
    edits = [removal(answer.text.index(part), answer.text.index(part) + len(part)) for part in parts]
    return edited(raw, answer.edits(edits + sentence_removals(answer.text, whole)))


@pytest.mark.parametrize("name", WRAPPERS)
def test_the_answer_is_found_in_each_models_conventions(name):
    assert said(WRAPPERS[name].replace("{question}", QUESTION).replace("{answer}", "A dog barks.")) == ["A dog barks."]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("Here are the sounds:\n\n1. **Dog barking**: loud.\n2. *Rain*", ["Dog barking: loud.", "Rain"]),
        ("### Sounds\n* Rooster\n\n---\n> It is `loud`.", ["Rooster", "It is loud."]),
        ("A dog barks. I also hear these:\n• rain", ["A dog barks.", "rain"]),
        ("A [dog](https://example.com/cat) and 2*3*4 hens", ["A dog and 2*3*4 hens"]),
        ("```text\nA dog barks.\n```\nRain falls.", ["A dog barks.", "Rain falls."]),
        ("- Cat: yes\n- Dog: none\n- People: none", ["Cat", "There is no dog.", "There are no people."]),
        ("Cat: yes\nHuman: no\nDog - not visible", ["Cat", "There is no human.", "There is no dog."]),
        ("Cat: Yes, on a rug\nDog: No, only a toy", ["Cat: on a rug", "There is no dog.", "only a toy"]),
        ("Cat: ✅, Dog: ❌, Birds: 0", ["Cat", "There is no dog.", "There are no birds."]),
        ("**Speech:** No speech is heard.", ["There is no speech."]),
        ("Dog: no collar\nFinal answer: no", ["Dog: no collar", "Final answer: no"]),
        ("I hear:\n- rain\n\nI do not hear:\n- a siren", ["rain", "There is no siren."]),
        ("- Absent:\n  - siren\n- Dog", ["There is no siren.", "Dog"]),
        ("- [x] Dog\n- [ ] Siren", ["Dog", "There is no siren."]),
        ("System: a stereo\nCat: yes", ["System: a stereo", "Cat"]),
        ("<tr><td>Dog</td><td>Yes</td></tr><tr><td>Siren</td><td>No</td></tr>", ["Dog", "There is no siren."]),
        ("**Thinking:** Maybe a siren.\n\n**Answer:** A dog.", ["Answer: A dog."]),
        (
            "I hear no speech but these:\n- rain\n\nNothing else except:\n- wind",
            ["I hear no speech but these:", "rain", "wind"],
        ),
        ('[{"id": "a1", "label": "dog", "present": false}]', ["There is no dog.", "a1"]),
        ("Not heard: sirens", ["There are no sirens."]),
        ("| Sound | Heard |\n|---|---|\n| Dog | Yes |\n| **Siren** | No |", ["Dog", "There is no siren."]),
        ("| # | Sound | Present |\n|-|-|-|\n| 1 | Dog | No |", ["There is no dog."]),
        ("| Thing | Colour | Moving |\n|-|-|-|\n| Car | red | No |", ["Car: red"]),
        ("| Start | End | Sound |\n|-|-|-|\n| 0 | 4.5 | Dog |", ["Dog: 0 to 4.5 s"]),
        ("| Dog | Siren |\n|-|-|\n| Yes | No |", ["Dog", "There is no siren."]),
        ("| Sound |\n|-|\n| Dog | and a spare cell |", ["Dog: and a spare cell"]),
        ('{"objects": ["cat", "dog"], "count": 2}', ["cat", "dog"]),
        ('Found:\n```json\n[\n\t{"bbox_2d": [1, 2, 30, 40], "label": "cat"}\n]\n```\nIt sits.', ["cat", "It sits."]),
        ('{"cat": true, "has_dog": "no", "absent": ["bus"]}', ["cat", "There is no dog.", "There is no bus."]),
        ('[{"name": "dog", "present": false}, {"name": "car", "moving": false}]', ["There is no dog.", "car"]),
        ('{"siren": {"detected": false}}', ["There is no siren."]),
        ('{"answer": false, "reason": "It is a \\"caf\\u00e9\\"."}', ["No", 'reason: It is a "café".']),
        ("['A dog barks.', 'Rain']", ["A dog barks.", "Rain"]),
        ('{"sounds": ["dog", "heavy ra', ["dog", "heavy ra"]),
        ("[Music] and [1] more", ["[Music] and [1] more"]),
        ("<ref>A cat</ref><box>(0,0),(800,999)</box> sits by <ref>a dog</ref>", ["A cat sits by a dog"]),
        ("<|object_ref_start|>a cat<|object_ref_end|><|box_start|>(1,2),(3,4)<|box_end|> sits", ["a cat sits"]),
        (
            "<grounding>I see<phrase> a cat</phrase><object><patch_index_0044><patch_index_0863></object>.",
            ["I see a cat."],
        ),
        (
            "<|ref|>cat<|/ref|><|det|>[[1, 2, 3, 4]]<|/det|><|ref|>dog<|/ref|><|det|>[[5, 6, 7, 8]]<|/det|>",
            ["cat", "dog"],
        ),
        ("A cat [[010,020,300,400]] and a dog [0.1, 0.2, 0.3, 0.4].", ["A cat and a dog."]),
        ('<point x="10.5" y="20" alt="a cat">a cat</point> sits', ["a cat sits"]),
        ("<p>A cat</p> {<1><2><3><4>} sits", ["A cat sits"]),
        ("cat<loc_1><loc_2><loc_3><loc_4>dog<loc_5><loc_6><loc_7><loc_8>", ["cat", "dog"]),
        ("<|begin_of_box|>6<|end_of_box|>", ["6"]),
        ("A shop assistant\nA model\nIf a < b and c > d", ["A shop assistant", "A model", "If a < b and c > d"]),
    ],
)
def test_markup_gives_up_its_statements(raw, expected):
    assert said(raw) == expected


@pytest.mark.parametrize(
    "title",
    [
        "# Audio Analysis",
        "### Background Sounds",
        "### Overall Setting",
        "## Objects Detected",
        "**Sounds**",
        "Key elements include:",
        "Here is a summary in brief:",
        "I can hear a few things:",
        "In the background, I hear:",
        "After listening to the clip, I noticed:",
        "The audio clip features a variety of sounds, including:",
    ],
)
def test_a_plain_title_claims_nothing(title):
    assert said(f"{title}\n- a dog") == ["a dog"]


@pytest.mark.parametrize(
    "title",
    [
        "## A bell is ringing",
        "## Glass breaking",
        "## Birds chirp",
        "## No speech",
        "## Sound 1: thunder",
        "A siren wails over the following sounds:",
        "Besides the engine, I hear:",
        "The image shows a cat on a sofa with:",
    ],
)
def test_a_title_that_claims_something_is_a_statement(title):
    assert said(f"{title}\n- a dog") == [title.removeprefix("## "), "a dog"]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("### 1. Siren\nIt is loud.", ["Siren: It is loud."]),
        ("**Music:**\n- None\n\n### Rain\nYes", ["There is no music.", "Rain"]),
        ("Here are the sounds:\n- None", ["None"]),
        ("**Not heard**\n- Siren", ["There is no siren."]),
        ("**The answer is B**\n- It barks.", ["The answer is B", "It barks."]),
        ("Is there a siren? Yes", ["a siren"]),
        ("- Are there birds? No.\r\n- Rain? Yes.", ["There are no birds.", "Rain"]),
        ("### Do you hear a dog barking?\nNo, only wind.", ["There is no dog barking.", "only wind."]),
        ("Is a bell ringing? Yes it rings twice.", ["a bell ringing", "Yes it rings twice."]),
        ("| Question | Answer |\n|-|-|\n| Is there a siren? | No |", ["There is no siren."]),
        ('[{"question": "Is there a siren?", "answer": "Yes"}]', ["a siren"]),
        ('{"Is there a dog?": false}', ["There is no dog."]),
        (
            "Siren: N/A\nRain = no\nWind:yes\nCar: ✖️",
            ["There is no siren.", "There is no rain.", "Wind", "There is no car."],
        ),
        ("✅ Dog barking\n❌ Siren\n- Wind ❌", ["Dog barking", "There is no siren.", "There is no wind."]),
        ("Dog: yes\n\nHuman: shouting\n\nRain: yes", ["Dog", "Human: shouting", "Rain"]),
        ("| Dog barking | 0:01 |\n|-|-|\n| Siren | 0:03 |", ["Dog barking: 0:01", "Siren: 0:03"]),
        ("| Sound | Yes | No |\n|-|-|-|\n| Dog | ✓ | |\n| Siren | | ✓ |", ["Dog", "There is no siren."]),
        ("| Sound | Absent? |\n|-|-|\n| Dog | No |\n| Siren | Yes |", ["Dog", "There is no siren."]),
        ("| Heard | Not heard |\n|-|-|\n| Dog | Siren |", ["Dog", "There is no siren."]),
        ("| Object | Count |\n|-|-|\n| Cat | 1 |\n| Dog | 0 |", ["Cat", "There is no dog."]),
        ("| Time | Dog | Rain |\n|-|-|-|\n| 0-2 s | yes | no |\n| 2-4 s | no | yes |", ["Dog: 0-2 s", "Rain: 2-4 s"]),
        ("| Sound | Note |\n|-|-|\n| 2 sirens | loud |\n| (rain) | |", ["2 sirens: loud", "(rain)"]),
        ('{"dog": "barking", "caption": "A bell rings."}', ["dog: barking", "A bell rings."]),
        ('[{"dog": "barking"}, {"label": "car_horn", "siren": true}]', ["dog: barking", "car horn: siren"]),
        ('{"class": "dog", "siren": "in the distance"}', ["dog", "siren: in the distance"]),
        ('{"dog": 0.93, "rain": 0.0}', ["dog: 0.93", "There is no rain."]),
        ('{"cat": [10, 20, 300, 400], "dog": [0.5, 2]}', ["cat", "dog"]),
        ('{"cat": {"color": "black"}}', ["cat", "color: black"]),
        ('{"siren": {"start": 1, "end": 3}}', ["siren: 1 to 3 s"]),
        ('{"0:00-0:03": "A dog barks."}', ["0:00-0:03: A dog barks."]),
        ('I get {"siren": false}', ["I get", "There is no siren."]),
    ],
)
def test_a_claim_is_read_whole_when_its_parts_stand_apart(raw, expected):
    assert said(raw) == expected


@pytest.mark.parametrize(
    ("rest", "stretch", "reason"),
    [
        ("## Heavy rain and thunder", "Heavy rain and thunder", BARE_TITLE),
        ("Is the siren loud? Yes.", "Is the siren loud? Yes.", OWN_QUESTION),
        ("What else? Nothing.", "What else? Nothing.", OWN_QUESTION),
        ("## 警笛在响\n- rain", "警笛在响", NOT_ENGLISH),
        ("Then a 警笛 sounds.", "Then a 警笛 sounds.", NOT_ENGLISH),
    ],
)
def test_words_that_may_claim_something_and_make_no_statement_are_left_unread(rest, stretch, reason):
    raw = f"A dog barks.\n{rest}"
    assert [(raw[part.span.start : part.span.end], part.reason) for part in read(raw).unread] == [(stretch, reason)]


def test_the_users_own_question_keeps_its_yes():
    assert said("So, is there a dog? Yes.", "Is there a dog?") == ["So, is there a dog?", "Yes."]


def test_a_lone_yes_or_no_under_any_name_answers_a_question_that_asks_for_one():
    assert said("In short: no", "Is there a dog?") == ["In short: no"]
    assert said("Dog: no", "Is there a dog?") == ["There is no dog."]


def test_what_is_set_aside_is_named_and_placed():
    raw = f"user\n{QUESTION}\nassistant\n<think>A cat?</think><answer>A dog.</answer>\nHuman: Thanks"
    assert [(aside["kind"], raw[slice(*aside["span"])].strip()) for aside in read(raw, QUESTION).asides] == [
        ("prompt", f"user\n{QUESTION}\nassistant"),
        ("thinking", "<think>A cat?</think>"),
        ("markup", "<answer>"),
        ("markup", "</answer>"),
        ("turn", "Human: Thanks"),
    ]


@pytest.mark.parametrize("raw", ["<think>A cat? Or perhaps", "<think>A cat.</think>", f"USER: {QUESTION} ASSISTANT:"])
def test_a_reply_that_never_answers_is_left_unread(raw):
    answer = read(raw, QUESTION)
    assert (answer.text, [part.reason for part in answer.unread], reply_in(raw)) == ("", [NO_ANSWER], "")


def test_a_reply_keeps_its_layout_without_its_thoughts():
    raw = "[THINK]A cat?[/THINK]<answer>1. A **dog**.</answer>"
    assert (reply_in(raw), has_thoughts(raw), has_thoughts("A dog.")) == ("1. A **dog**.", True, False)
    assert reply_in("Q: Is there a cat?\nQ: Is it red?") == "Q: Is there a cat?\nQ: Is it red?"


@pytest.mark.parametrize(
    "foreign",
    ["还有警笛在响。", "是", "Собака лает.", "كلب ينبح", "Hay un gato.", "Il y a un chien à côté.", "Ein Hund bellt."],
)
def test_a_sentence_in_another_language_is_left_unread(foreign):
    raw = f"A dog barks. {foreign}\nRain falls."
    answer = read(raw)
    (unread,) = answer.unread
    assert (raw[unread.span.start : unread.span.end], unread.reason) == (foreign, NOT_ENGLISH)
    assert said(raw) == ["A dog barks.", "Rain falls."]


@pytest.mark.parametrize(
    "english",
    [
        "B",
        "2π",
        "Erhu",
        "Crème brûlée",
        "A frisbee",
        "Cello, viola, tuba",
        "Djembe, kora, balafon",
        "A dog (狗)",
        "An ʻukulele",
        'He says "bonjour tout le monde".',
        "0:03",
    ],
)
def test_a_short_english_fragment_is_never_called_foreign(english):
    assert not is_foreign(english)


def test_a_short_sentence_is_foreign_beside_a_longer_one():
    assert said("Un perro ladra. Hace viento. Rain falls.") == ["Rain falls."]


def test_no_few_words_of_real_english_answers_are_called_foreign(data):
    lines = [line for name in ("sounds", "objects") for line in (data / "claims" / f"{name}.jsonl").open()]
    texts = [json.loads(line)["sentence"].split() for line in lines if line.isascii() and "\\u" not in line]
    fragments = {" ".join(words[at : at + size]) for words in texts for size in (1, 3, 5) for at in range(len(words))}
    assert [fragment for fragment in fragments if is_foreign(fragment)] == []


@pytest.mark.parametrize(
    ("raw", "gone", "left"),
    [
        ("1. A cup\n2. A laptop\n3. A spoon", ["A laptop"], "1. A cup\n2. A spoon"),
        (
            "1. A cup\n\n2. A pen\n\n3. A mug\n   1) red\n   2) tall",
            ["A cup", "red"],
            "1. A pen\n\n2. A mug\n   1) tall",
        ),
        ("A cup.\n\nI also see:\n- A pen\n\nIt is red.", ["A pen"], "A cup.\n\nIt is red."),
        ("I see **a cup and a pen**.", [" and a pen"], "I see **a cup**."),
        ("I see **a cup** and [a *pen*](x).", [" and a pen"], "I see **a cup**."),
        ("| A | B |\n|-|-|\n| Cup | No |\n| Pen | Yes |", ["There is no cup."], "| A | B |\n|-|-|\n| Pen | Yes |"),
        ('{"all": ["cup", "pen", "mug"]}', ["pen", "mug"], '{"all": ["cup"]}'),
        ('{"all": ["cup", "pen"], "n": 2}', ["cup", "pen"], '{"all": [], "n": 2}'),
        ('[{"box": [1, 2, 3, 4], "label": "cup"}, {"label": "pen"}]', ["cup"], '[{"label": "pen"}]'),
        ('{"cup": "red", "pen": "blue"}', ["pen: blue"], '{"cup": "red"}'),
        ('{"cup": [1, 2, 3, 4], "pen": [5, 6, 7, 8]}', ["cup"], '{"pen": [5, 6, 7, 8]}'),
        ("1. Is there a pen? Yes.\n2. Is there a cup? Yes.", ["a pen"], "1. Is there a cup? Yes."),
        ("### Cup\nYes\n### Pen\nYes", ["Pen"], "### Cup\nYes"),
        ('{"cup": true, "pen": true}', ["pen"], '{"cup": true}'),
        ('{"text": "A caf\\u00e9. A pen."}', ["A café."], '{"text": "A pen."}'),
        (
            "<ref>A cup</ref><box>(1,2),(3,4)</box> by <ref>a pen</ref><box>(5,6),(7,8)</box>.",
            [" by a pen"],
            "<ref>A cup</ref><box>(1,2),(3,4)</box>.",
        ),
        ("<think>Hm.</think><answer>A cup. A pen.</answer>", ["A pen."], "<think>Hm.</think><answer>A cup.</answer>"),
        ("A pen. 有一只狗。\nHuman: Thanks", ["A pen."], "有一只狗。\nHuman: Thanks"),
    ],
)
def test_an_edit_leaves_the_markup_whole(raw, gone, left):
    assert without(raw, *gone) == left


def test_an_edit_that_would_break_the_markup_is_left_out_and_the_others_are_made():
    assert without("- A pen\n  - red\n- A cup\n- A mug", "A pen", "A cup") == "- A pen\n  - red\n- A mug"
    assert read('["a cup"]').edits([Edit(start=2, end=5, text='"big" mug')]) == []


def test_a_replacement_stays_inside_its_tags():
    answer = read("<think>Let me look.</think><answer>Yes</answer>")
    edits = answer.edits([Edit(start=0, end=3, text="No.")])
    assert edited(answer.raw, edits) == "<think>Let me look.</think><answer>No.</answer>"


@given(st.lists(st.sampled_from(["cup", "a pen", 'a "mug"', "café"]), min_size=1, max_size=5), st.data())
def test_json_is_valid_after_any_of_its_items_go(names, data):
    kept = data.draw(st.lists(st.booleans(), min_size=len(names), max_size=len(names)))
    item = data.draw(st.sampled_from([str, lambda name: {"bbox_2d": [1, 2, 3, 4], "label": name}]))
    answer = read(json.dumps({"all": list(map(item, names))}, indent=data.draw(st.sampled_from([None, 2]))))
    gone = [span for span, stays in zip(sentences(answer.text), kept, strict=True) if not stays]
    left = json.loads(edited(answer.raw, answer.edits(sentence_removals(answer.text, gone))))
    assert left == {"all": [item(name) for name, stays in zip(names, kept, strict=True) if stays]}


PIECES = 'a dog|Yes|no|: |, |. |\n|\n\n|- |1. |  |# |**|*|`|[|]|(|)|{|}|"|\\|u00|-|狗|İ|\r|\0|\t|> |\ud800'.split("|")
PIECES += ["|", "|-|-|\n", "<think>", "</think>", "<ref>", "</ref>", "[1,2,3,4]", "user\n", "assistant\n", "Human:"]
PIECES += ["? ", "Is there ", ":", "❌ ", '{"dog": ', '"a"', "0"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_can_be_read_and_edited(raw):
    answer = read(raw, QUESTION)
    spans = sentences(answer.text)
    for span in spans:
        start, end = answer.span(span.start, span.end)
        assert 0 <= start < end <= len(raw)
    assert len(edited(raw, answer.edits(sentence_removals(answer.text, spans[::2])))) <= len(raw)


@pytest.mark.parametrize("raw", ["!!!!!!!!", "the " * 60, "I hear" + " a dog and" * 30 + " a d", "A bell rings. " * 20])
def test_an_answer_that_only_repeats_itself_is_called_broken(raw):
    answer = read(raw)
    assert (answer.text, [part.reason for part in answer.unread]) == ("", [BROKEN])


@pytest.mark.parametrize("raw", ["1000000000000", "Tick tock, tick tock, tick tock.", "It rains. " + "Drip. " * 90])
def test_an_answer_with_some_repeats_is_read(raw):
    assert not read(raw).unread


@pytest.mark.parametrize("raw", ["C. Ambystoma opacum", "C. Black SUV", "(C) Canis lupus familiaris", "C. 黑色"])
def test_a_letter_is_read_whatever_its_words_look_like(raw):
    assert chosen(read(raw).text, dict.fromkeys("ABC", "?")) == "C"


def test_the_words_of_an_option_are_never_foreign():
    assert not read("B. Canis lupus familiaris", "Which is it? A. Felis catus B. Canis lupus familiaris").unread
