"""Records as headlines and marked answers. No model or browser is needed."""

import re
from collections import Counter
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.english.edits import Edit, differences, edited
from core.english.turns import body_of
from core.media.clip import open_clip
from core.media.playable import playable
from core.records.saved import from_json
from core.render.html import marked_answer, result_html
from core.render.markdown import Document
from core.render.marked_text import MarkedText
from core.render.marks import Mark
from core.render.terminal import lines
from core.render.wording import WORDS, byline, headline, short_name, tone, wording_of
from core.report import write_report
from tests.support import files
from tests.support.needs import RELEASED
from tests.support.saved import image_row, read_saved, results_file, sound_row

TAGS = set("p br hr strong em code pre ul ol li table thead tbody tr th td span ins del".split())
SHARDS = [
    "*",
    "**",
    "_",
    "`",
    "```\n",
    "\n",
    "\n\n",
    "\r\n",
    "- ",
    "1. ",
    "# ",
    "|a|b|\n|-|-|\n",
    "\\",
    "$",
    "\\(",
    "\\)",
]
SHARDS += ["\\frac", "{", "}", "<b>", "<script>", "&amp;", '"', "[a](b)", "![a](b)", "dog", " ", "\0", "    ", "2"]
texts = st.lists(st.sampled_from(SHARDS), max_size=25).map("".join)
prose = st.lists(st.sampled_from(["a", "dog", "and", "cats,", "No.", "red"]), max_size=12).map(" ".join)


def text_of(html):
    return " ".join(unescape(re.sub(r"</?(?:span|ins|del|strong|em)\b[^>]*>", "", html)).split())


def words_of(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", "", html)).split())


def marked_words(html, state):
    return [words_of(found) for found in re.findall(rf'<span class="mark {state}[^>]*>(.*?)</span>', html)]


def mark_on(text, words, state="hallucinated"):
    start = text.rindex(words)
    return Mark(state, words, "", [(start, start + len(words))])


def heard(sounds, **fields):
    return from_json(sound_row("hf:some/model", sounds), "row") | fields


def seen(objects, **fields):
    return from_json(image_row("hf:some/model", objects) | fields, "row")


def corrected(objects, edit):
    """A row whose first round made one edit."""
    row = image_row("hf:some/model", objects)
    final = row["original"][: edit["start"]] + edit["text"] + row["original"][edit["end"] :]
    row["rounds"][0] |= {"edits": [edit], "revised": final, "same": False}
    return row | {"edits": [edit], "final": final, "outcome": "corrected"}


def four_options():
    """A wrong letter. Each option was asked about, but the answer claims only one."""
    refuted = {"verdict": "refuted", "strong": True, "kind": "option", "spans": []}
    options = {"A": refuted | {"spans": [[0, 1]]}, "B": refuted, "C": refuted, "D": refuted}
    return image_row(
        "hf:some/model", options, question="Which?\nA. dog\nB. cat\nC. cow\nD. hen", original="A", final="A"
    )


def counts_everywhere(file):
    """The claims of each verdict that the page marks, the terminal lists and the report counts."""
    (record,) = read_saved(file)
    page = Counter(re.findall(r'class="why (\w+)"', result_html(record)))
    words = {word.lower(): state for state, word in WORDS.items()}
    listed = "\n".join(lines(record, verbose=True)).partition("Score ")[0]
    terminal = Counter(words[word] for word in re.findall(rf"^  ({'|'.join(words)})  ", listed, re.MULTILINE))
    (group,) = write_report([file], file.with_suffix(".html")).figures["groups"]
    false, undecided = (group["claims"][verdict]["count"] for verdict in ("hallucinated", "undecided"))
    unread = sum(sentence.get("unchecked", False) for sentence in record["sentences"])  # these are no claims
    drawn = [
        (
            seen["hallucinated"],
            seen["cannot_tell"] + seen["unchecked"] - unread,
            seen["supported"],
        )
        for seen in (page, terminal)
    ]
    return [*drawn, (false, undecided, group["claims"]["total"] - false - undecided)]


def released(name):
    return read_saved(RELEASED / name)[0]


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("**Key:** a *cup*", "<p><strong>Key:</strong> a <em>cup</em></p>"),
        ("### Steps\n3. Look\n4. Count", '<p class="heading">Steps</p><ol start="3"><li>Look</li><li>Count</li></ol>'),
        ("One\nTwo", "<p>One<br>Two</p>"),
        (r"So \(3 \times \frac{1}{2}\), or \boxed{C}", "<p>So 3 × 1/2, or C</p>"),
        (r"$\boxed{\frac{a + 1}{\text{b}}} \neq \hat{x}$", r"<p>(a + 1)/b ≠ \hat{x}</p>"),
        ("So 2*3*4 is 24.", "<p>So 2*3*4 is 24.</p>"),
        ("|a|\n|-|\n|b|a dog|", "<p>|a|<br>|-|<br>|b|a dog|</p>"),
        ("It costs $5 or $6.", "<p>It costs $5 or $6.</p>"),
        ("<b>[a](b)</b>", "<p>&lt;b&gt;[a](b)&lt;/b&gt;</p>"),
    ],
)
def test_markdown_is_drawn_and_anything_active_stays_text(source, html):
    assert Document(source).html() == html


@pytest.mark.parametrize(
    ("text", "words", "shown"),
    [
        ("- **Sound:** a dog\n- a dog", "a dog", ["a dog"]),
        ("I hear **a dog** barking.", "a dog** barking", ["a dog", "barking"]),
        ("| a | b |\n|---|---|\n| cat | dog |", "dog", ["dog"]),
        ("1. 1 dog\r\n2. 2 dogs", "2", ["2"]),
        ("Tom &amp; \\*a dog\\*", "a dog", ["a dog"]),
        ("🐕 `a dog`", "dog", ["dog"]),
    ],
)
def test_a_claim_is_marked_on_its_own_words_with_one_button_and_one_sign(text, words, shown):
    html = MarkedText(text, [mark_on(text, words)]).html()
    assert marked_words(html, "hallucinated") == shown
    assert (html.count('role="button"'), html.count("signed")) == (1, 1)


def test_where_claims_overlap_the_worse_shows_and_both_can_be_chosen():
    text = "two red balls"
    html = MarkedText(text, [mark_on(text, text, "supported"), mark_on(text, "red", "cannot_tell")]).html()
    assert marked_words(html, "cannot_tell") == ["red"]
    assert 'data-marks="1 0"' in html


def test_a_replacement_stands_apart_from_the_words_that_it_replaces():
    row = corrected({"cup": {"verdict": "refuted", "correction": "mug"}}, Edit(start=11, end=14, text="mug"))
    assert ">cup</span></del><ins>mug</ins>." in marked_answer(from_json(row, "row"))


@given(texts, st.integers(0, 60), st.integers(0, 60), texts)
def test_marks_add_no_markup_of_the_texts_own_and_lose_no_word(text, start, length, new):
    marks = [Mark("cannot_tell", text, "", [(start, start + length)])]
    assert text_of(MarkedText(text, marks).html()) == text_of(Document(text).html())

    marked = MarkedText(text, marks)
    edits = [Edit(start=min(start, len(text)), end=min(start + length, len(text)), text=new)]
    marked.show_edits(edits, MarkedText(edited(text, edits)))
    assert set(re.findall(r"<(\w+)", marked.html())) <= TAGS
    assert words_of(Document(text).html()).count("dog") == text.count("dog")


def reading_of(html):
    """The letters that are not struck out."""
    return "".join(words_of(re.sub(r"<del>.*?</del>", "", html, flags=re.DOTALL)).split())


def with_edits(text, edits):
    return heard({}, answer=text, edits=edits, corrected=edited(text, edits))


@st.composite
def edited_texts(draw, texts):
    text = draw(texts)
    places = sorted(draw(st.lists(st.integers(0, len(text)), unique=True, max_size=6)))
    spans = zip(places[::2], places[1::2], strict=False)
    return text, [Edit(start=start, end=end, text=draw(st.just("") | texts)) for start, end in spans]


@given(edited_texts(texts))
def test_whatever_is_drawn_as_struck_out_and_put_in_reads_as_the_corrected_answer(case):
    record = with_edits(*case)
    html = marked_answer(record)
    if "<del>" in html or "<ins>" in html:
        assert reading_of(html) == reading_of(Document(record["corrected"]).html())


@given(prose, prose)
def test_every_correction_of_plain_prose_is_drawn(before, after):
    html = marked_answer(with_edits(f"So {before}", differences(f"So {before}", f"So {after}")))
    assert reading_of(html) == f"So{after}".replace(" ", "")


def test_a_wrong_yes_is_struck_out_with_the_words_that_go_with_it():
    text = "Yes, there is a dog in the image."
    html = marked_answer(with_edits(text, [Edit(start=0, end=len(text), text="No.")]))
    assert "<del>Yes, there is a dog in the image</del><ins>No</ins>." in html


def test_a_fault_that_remains_is_marked_in_the_corrected_answer_too():
    objects = {"dog": "refuted", "bird": {"verdict": "refuted", "strong": False}, "cup": "supported"}
    record = from_json(corrected(objects, Edit(start=0, end=16, text="")), "row")
    shown = result_html(record).partition("The corrected answer")[2]
    assert [marked_words(shown, state) for state in WORDS] == [[], ["bird"], [], []]
    assert "  There is a bird [in doubt]. There is a cup." in lines(record)


def test_the_terminal_gives_the_faults_and_one_line_of_counts_and_the_rest_on_request():
    record = seen({"dog": "refuted", "cup": "supported", "hat": "unsure"}, answered_by="user")
    brief, whole = ("\n".join(lines(record, verbose)) for verbose in (False, True))
    assert (
        "1 hallucinated, 1 in doubt, 1 supported. Score 0.00 of 1, by its weakest claim; 100% of claims checked."
        in brief
    )
    assert [name in brief for name in ("dog", "hat", "cup", "Round 1")] == [True, True, False, False]
    assert all(name in whole for name in ("dog", "hat", "cup", "Round 1"))


def test_a_picture_that_cannot_be_judged_is_named_in_the_first_line_with_the_way_out():
    record = seen({"cup": "supported"}) | {"cannot_judge": "a chart"}
    assert (headline(record), tone(record)) == ("Cannot check a chart without a judge", "plain")
    assert "--judge" in "\n".join(lines(record))


def test_the_part_that_was_checked_keeps_its_tick_inside_words_that_were_not():
    text = "a meter next to it"
    html = MarkedText(text, [mark_on(text, text, "unchecked"), mark_on(text, "meter", "supported")]).html()
    assert marked_words(html, "supported") == ["meter"]


@pytest.mark.parametrize(
    "text", ["$" + "\\hat{" * 60 + "a" + "}" * 60 + "$", "- " * 500 + "a", "|a" * 900 + "\n" + "|-" * 900 + "\na" * 900]
)
def test_nesting_and_wide_tables_grow_no_faster_than_their_text(text):
    assert len(text) // 2 < len(Document(text).html()) < 5 * len(text)


@pytest.mark.parametrize(
    ("verdicts", "line", "news"),
    [
        (["hallucinated", "supported", "hallucinated"], "2 of 3 sounds are not in the soundtrack", "bad"),
        (["hallucinated"], "The claimed sound is not in the soundtrack", "bad"),
        (["hallucinated"] * 3, "None of the 3 sounds is in the soundtrack", "bad"),
        (["supported", "supported"], "Both sounds are in the soundtrack", "good"),
        (["supported", "cannot_tell"], "1 of 2 sounds is in doubt", "doubt"),
        ([], "No claim was found to check", "plain"),
    ],
)
def test_the_headline_counts_the_sounds(verdicts, line, news):
    record = heard(dict(zip(["dog barking", "rain falling", "cat meowing"], verdicts, strict=False)))
    assert (headline(record), tone(record)) == (line, news)


def test_a_false_denial_is_not_called_a_missing_sound():
    record = heard({"dog barking": "hallucinated"})
    record["sentences"][0]["claims"][0]["claim"]["negated"] = True
    assert headline(record) == "The claim is hallucinated"
    assert "dog barking (denied)" in marked_answer(record)


@pytest.mark.parametrize(
    ("wording", "shown"),
    [("no people", "no people"), ("Is it a dog? Say yes or no.", "a no to “Is it a dog? Say yes or no.”")],
)
def test_a_denial_reads_as_one_denial_away_from_its_sentence(wording, shown):
    assert wording_of({"kind": "object", "wording": wording, "negated": True}) == shown


def test_a_sound_at_the_wrong_time_is_not_called_missing():
    record = heard({"dog barking": "hallucinated"})
    record["sentences"][0]["claims"][0]["claim"]["during"] = [70, 85]
    assert headline(record) == "The claim is hallucinated"


def test_an_unfinished_run_has_no_verdict_in_its_headline():
    assert headline(heard({"dog barking": "supported"}, stop="cancelled")) == "Stopped before it finished"


@pytest.mark.parametrize(
    ("objects", "line", "news"),
    [
        ({"cup": "supported", "hat": "supported"}, "Both claims are supported", "good"),
        ({"cup": "supported", "hat": "unsure"}, "1 of 2 claims is in doubt", "doubt"),
        ({"cup": {"verdict": "refuted", "strong": False}}, "The claim is in doubt", "doubt"),
        ({"cup": {"verdict": "refuted", "strong": True}}, "The claim is hallucinated", "bad"),
    ],
)
def test_the_headline_counts_the_claims_about_an_image(objects, line, news):
    record = seen(objects)
    assert (headline(record), tone(record)) == (line, news)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (sound_row("a", {"dog barking": "hallucinated", "rain falling": "cannot_tell", "cat": "supported"}), (1, 1, 1)),
        (
            image_row("a", {"cup": "supported", "hat": "unsure", "dog": {"verdict": "refuted", "strong": False}}),
            (0, 2, 1),
        ),
        (corrected({"dog": "refuted", "cup": "supported"}, Edit(start=0, end=16, text="")), (1, 0, 1)),
        (four_options(), (1, 0, 0)),
    ],
)
def test_the_page_the_terminal_and_the_report_give_the_same_counts(row, expected, tmp_path):
    assert counts_everywhere(results_file(tmp_path / "results.jsonl", [row])) == [expected] * 3


@pytest.mark.parametrize("name", ["hear.json", "dentist.json", "reasoning.json"])
def test_they_count_a_released_record_alike_too(name, tmp_path):
    page, terminal, report = counts_everywhere(results_file(tmp_path / "results.jsonl", [released(name)]))
    assert page == terminal == report != (0, 0, 0)


def test_an_edit_that_follows_from_reasoning_is_marked_too():
    edit = Edit(start=6, end=11, text="raining")
    record = seen({}, original="It is sunny.", final="It is raining.", edits=[edit], outcome="corrected")
    assert ">sunny</span></del><ins>raining</ins>" in marked_answer(record)


def test_an_item_that_leaves_a_list_is_shown_as_removed_however_the_edit_mends_the_joints():
    banana = {"verdict": "refuted", "spans": [[23, 29]]}
    row = corrected({"keyboard, a banana and a mouse": banana}, Edit(start=19, end=34, text=" and "))
    assert row["final"] == "There is a keyboard and a mouse. "
    html = result_html(from_json(row, "row"))
    assert (marked_words(html, "hallucinated"), "replaced" in html, "<ins>" in html) == (["banana"], False, False)
    assert "<p>There is a keyboard and a mouse.</p>" in html


def test_an_answer_of_which_nothing_is_left_says_so():
    record = from_json(corrected({"dog": "refuted"}, Edit(start=0, end=16, text="")), "row")
    assert "Nothing of the answer is left." in result_html(record)
    assert "  (Nothing of the answer is left.)" in lines(record)


def test_a_verdict_stands_beside_its_claim_and_never_beside_a_yes():
    said = {"verdict": "refuted", "answer": "Yes.", "reason": 'Asked openly, the model says "red".'}
    record = seen({"white saucer": said})
    for shown in (words_of(result_html(record)), " ".join(" ".join(lines(record)).split())):
        assert "hallucinated white saucer" in shown.lower()
        assert said["reason"] in shown
        assert "Yes." not in shown


def test_a_swapped_soundtrack_is_named_beside_the_verdict():
    record = heard({"dog barking": "supported"}, soundtrack={"name": "drums.wav", "sha256": "0"})
    assert "drums.wav" in result_html(record).partition("</header>")[0]
    assert "drums.wav" in list(lines(record))[1]


def test_our_opening_a_fragment_and_an_unread_sentence_are_each_shown_as_such():
    record = heard({"dog barking": "supported"}, opening="I hear", cut_off=True)
    start = len(record["answer"]) + 1
    record["answer"] += " Odd noises. And the"
    unread = {"text": "Odd noises.", "claims": [], "unchecked": True, "span": [start, start + 11]}
    record["sentences"].append(record["sentences"][0] | unread)
    html = marked_answer(record)
    assert '<span class="ours">I hear</span>' in html
    assert '<span class="fragment"> And the</span>' in html
    assert marked_words(html, "unchecked") == ["Odd noises."]
    assert headline(record) == "No fault found, but 1 of 2 claims is not checked"
    assert tone(record) == "plain"


def test_thinking_and_an_invented_turn_are_folded_away_and_a_mark_finds_its_words_between_them():
    answer = "<think>A dog? <b>Yes.</think>\nI hear a dog.\nHuman: And a dog?"
    record = heard({"a dog": "supported"}, answer=answer, corrected=answer, asides=body_of(answer).asides)
    record["sentences"][0]["claims"][0]["claim"]["span"] = [answer.index("a dog."), answer.index(".\nHuman")]
    html = marked_answer(record)
    before, between, _ = re.split(r"<details.*?</details>", html)
    assert (marked_words(before, "supported"), marked_words(between, "supported")) == ([], ["a dog"])
    assert "<summary>Thinking (set aside)</summary><p>&lt;think&gt;A dog? &lt;b&gt;Yes." in html
    assert "  [Thinking (set aside)]\n  I hear a dog.\n  [A later turn that the model made up (set aside)]" in lines(
        record
    )


def test_tags_and_boxes_are_greyed_around_their_marked_words():
    text = "<ref>a dog</ref><box>(0,0),(8,9)</box> sits"
    html = MarkedText(text, [mark_on(text, "a dog")], body_of(text).asides).html()
    assert marked_words(html, "hallucinated") == ["a dog"]
    assert [unescape(grey) for grey in re.findall(r'"markup">(.*?)</span>', html)] == [text[:5], text[10:-5]]


def test_json_keeps_its_layout_and_its_marks():
    text = '{\n    "objects": ["*cat*", "a \\"dog\\""]\n}'
    html = MarkedText(text, [mark_on(text, "dog")]).html()
    assert marked_words(html, "hallucinated") == ["dog"]
    assert unescape(re.sub(r"</?span[^>]*>", "", html)) == f"<pre>{text}\n</pre>"


def test_the_first_line_says_how_much_was_not_checked_and_is_not_good_news():
    record = heard({"dog barking": "supported", "a mood": "cannot_tell"})
    record["sentences"][1]["claims"][0] |= {"unchecked": True, "reason": "a guess"}
    foreign = {
        "text": "还有警笛。",
        "verdict": "cannot_tell",
        "claims": [],
        "unchecked": True,
        "reason": "not in English",
    }
    record["sentences"].append(foreign)
    assert (headline(record), tone(record)) == ("No fault found, but 2 of 3 claims are not checked", "plain")
    assert "A guess. Not in English." in "\n".join(lines(record))
    assert headline(record | {"sentences": [foreign]}) == "No claim could be checked"


def test_an_unreadable_reviewer_is_not_taken_for_an_answer_without_claims():
    assert headline(seen({}, stop="unreadable")) == "Could not be checked"


def test_a_claim_with_no_place_in_the_text_is_listed_after_it():
    record = heard({"dog barking": "hallucinated"})
    record["sentences"][0]["claims"][0]["claim"].pop("span")
    assert marked_words(marked_answer(record).partition('class="unplaced"')[2], "hallucinated") == ["dog barking"]


def test_a_running_round_ends_with_the_sentence_that_was_last_asked_about():
    record = seen({"cup": "supported", "hat": "supported"})
    record["rounds"][0]["checks"].reverse()
    running = record | {"rounds": [record["rounds"][0] | {"same": None, "revised": None}]}
    for shown, order in ((record, ["cup", "hat"]), (running, ["hat", "cup"])):
        assert re.findall(r'class="sentence"><p>There is a (\w+)', result_html(shown, progress="Asking")) == order


def test_steps_that_repeat_the_last_rounds_are_left_out():
    record = released("reasoning.json")
    first = record["rounds"][0] | {"reasoning": "It rains.", "revised": record["original"]}
    assert result_html(record | {"rounds": [first, first]}).count("It rains.") == 1


def test_the_papers_verdict_is_in_plain_view_only_for_clap():
    record = released("hear.json")
    assert "The paper’s verdict" not in result_html(record)
    record["listeners"] = {"ms-clap": record["listeners"]["whisper"] | {"is_cosine": True}}
    assert "The paper’s verdict" in result_html(record).partition("<details")[0]


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("hf:llava-hf/llava-1.5-7b-hf", "llava-1.5-7b"),
        ("openai:gpt-5", "gpt-5"),
        ("function:my_model", "my_model"),
        ("yamnet:C:\\models\\mine.tflite", "YAMNet (mine.tflite)"),
        ("CoNeTTE", "CoNeTTE"),
    ],
)
def test_a_model_has_a_short_name(spec, name):
    assert short_name(spec) == name


def test_a_batchs_answer_is_not_called_typed():
    assert byline(heard({}, answered_by="user", row=7)) == "answer from row 7"


def test_a_clip_is_converted_for_the_player_only_if_a_browser_needs_that(barking, tmp_path):
    copy = tmp_path / "copy.mp4"
    assert playable(barking, None, copy).file == barking
    assert playable(files.video(tmp_path / "old.avi", files.silence(1)), None, copy).file == copy

    rain = files.wav(tmp_path / "rain.wav", files.tone("rain falling", 5))
    swapped = open_clip(playable(barking, rain, copy).file)
    assert swapped.frame_times
    assert swapped.sound.seconds == pytest.approx(5, abs=0.2)
