"""The command line: its options, its exit statuses, and what it prints for one check."""

import json
import re
import subprocess
import sys
from dataclasses import fields

import pytest

from core import ImageSettings, ModelError, SoundSettings
from core.cli import terminal
from core.cli.arguments import parse
from core.cli.options import settings_of
from core.errors import InputError
from core.models.roles import Reply
from core.render.terminal import lines
from tests.support.files import tone, wav
from tests.support.needs import RELEASED, ROOT
from tests.support.saved import read_saved
from tests.support.scripted import Chat, Subject
from tests.support.scripted_sound import Describer

CLAP = ("--listener", "ms-clap")
SCRIPTED = ("--model", "hf:scripted", "--detector", "none", "--vqa", "none")
needs_the_encoder = pytest.mark.slow


def test_no_command_imports_a_heavy_library_before_it_needs_a_model():
    code = (
        "import sys, core.cli.checks, core.cli.report;"
        "print({'torch', 'transformers', 'gradio', 'sklearn', 'openai'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_options_that_are_not_given_leave_the_settings_defaults():
    assert settings_of(SoundSettings, parse(["hear", "clip.mp4", "--describer", ""])) == SoundSettings()
    assert settings_of(ImageSettings, parse(["dentist", "photo.jpg", "Why?"])) == ImageSettings()


@pytest.mark.parametrize(
    "words", ["calibrate hear r --out o --head h", "eval questions r --rounds 2", "eval sentences r --describer d"]
)
def test_a_flag_that_would_do_nothing_for_its_command_is_refused(words):
    with pytest.raises(InputError, match="Unrecognized arguments"):
        parse(words.split())


@pytest.mark.parametrize("command", [["hear"], ["batch", "hear", "--out", "out"]])
def test_every_setting_of_sound_has_an_option(command):
    words = "--describer hf:d --listener whisper --head h --control --max-new-tokens 5 --seed 0 --bits 4 --cuts 0.1 0.9"
    by_threshold = settings_of(SoundSettings, parse([*command, "file", *words.split(), "--threshold", "-2"]))
    by_calibration = settings_of(SoundSettings, parse([*command, "file", "--calibration", "c", "--judge", "hf:j"]))
    assert changed(by_threshold) | changed(by_calibration) == {field.name for field in fields(SoundSettings)}
    assert by_threshold.thresholds == {"whisper": -2}


@pytest.mark.parametrize("command", [["dentist", "photo"], ["batch", "dentist", "--out", "out"], ["eval", "facts"]])
def test_every_setting_of_dentist_has_an_option(command):
    models = "--model hf:m --reviewer hf:r --detector none --vqa none --calibration c --judge hf:j"
    others = "--paper --rounds 1 --branch none --max-new-tokens 5 --seed 0 --mark-only"
    settings = settings_of(ImageSettings, parse([*command, "file", *models.split(), *others.split()]))
    assert changed(settings) == {field.name for field in fields(ImageSettings)}


def changed(settings):
    usual = vars(type(settings)())
    return {name for name, value in vars(settings).items() if value != usual[name]}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("hear gone.mp4", "no file called gone.mp4"),
        ("hear " + "x" * 300, "too long|no file"),
        ("hear photo.png --listener ear", "no listener called 'ear'"),
        ("hear photo.png --cuts 0.9 0.1", "the lower one first"),
        ("hear photo.png --cuts 0,1 0,9", "'0,1' is not a number"),
        ("hear photo.png --threshold nan --listener whisper", "'nan' is not a number"),
        ("hear photo.png --threshold 1", "needs one --listener"),
        ("dentist photo.png", "required: QUESTION"),
        ("dentist photo.png Why? --rounds 0", "not a whole number from 1"),
        ("batch", "required: method"),
        ("report photo.png", "not a saved record"),
    ],
)
def test_bad_input_is_status_2_and_one_line_that_names_the_cause(cli, photo, words, cause):
    outcome = cli(*words.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert any(phrase in outcome.err for phrase in cause.split("|"))


@pytest.mark.parametrize("control", ["\x1b[2J", "\x9b2J", "\r", "\x08", "\x07", "\u202e", "\ud800"])
def test_no_control_character_reaches_the_terminal(capsys, control):
    terminal.say(f"a{control}b")
    assert capsys.readouterr().out == f"a\ufffd{control[1:]}b\n"


def test_a_models_text_cannot_pass_for_a_line_of_ours():
    (record,) = read_saved(RELEASED / "dentist.json")
    forged = "\nNo fault found\n"
    record["question"] += forged
    record["original"] += forged
    record["final"] += forged
    record["rounds"][0]["checks"][0]["answer"] += forged
    assert "No fault found" not in "\n".join(lines(record)).splitlines()


def test_figures_are_lines_and_markdown_tables():
    figures = {
        "kind": "summary",
        "failed_rows": 0,
        "nothing": {},
        "accuracy": {"all": {"after": {"value": 0.5, "low": 0.25, "high": None}, "note": "a|b\nc"}},
    }
    assert list(terminal.summary_lines(figures)) == [
        "failed rows: 0",
        "",
        "| accuracy | after              | note   |",
        "| -------- | ------------------ | ------ |",
        "| all      | 0.500 (0.250 to -) | a\\|b c |",
        "",
    ]


def test_report_writes_a_page_and_says_where(cli, tmp_path):
    outcome = cli("report", RELEASED / "hear_results.jsonl", "--by", "Model", "--out", "pages/all.html")
    assert outcome.status == 0
    assert "all.html" in outcome.out
    assert "cat_over_drums.mp4" in (tmp_path / "pages" / "all.html").read_text()


@needs_the_encoder
class TestHear:
    def test_it_opens_with_what_was_found_and_gives_each_reason_and_the_papers_rule(self, cli, barking, listener):
        command = ("hear", barking, "--answer", "I hear a dog barking. I hear a cat meowing.", *CLAP)
        printed = cli(*command, "--verbose").out
        assert printed.startswith("1 of 2 sounds is not in the soundtrack\n")
        for sentence in cli(*command, "--json").record["sentences"]:
            assert sentence["claims"][0]["reason"] in printed
        assert re.search(r"paper’s verdict: hallucinated\n  MS-CLAP .* scores whole sentences, which need 0.3", printed)
        assert "Corrected answer:\n  I hear a dog barking.\n" in printed

    def test_a_listener_that_cannot_load_costs_one_line(self, cli, barking, listener, models):
        models["whisper"] = ModelError("Could not load whisper: it is not there.")
        outcome = cli("hear", barking, "--answer", "I hear a dog barking.", "--listener", "whisper", *CLAP)
        assert outcome.status == 0
        assert (outcome.out + outcome.err).count("whisper") == 1

    def test_with_no_listener_left_it_is_status_1(self, cli, barking, models):
        models["ms-clap"] = ModelError("It would not load.")
        outcome = cli("hear", barking, "--answer", "I hear rain.", *CLAP)
        assert (outcome.status, outcome.out, outcome.err) == (1, "", "It would not load.\n")

    def test_it_says_which_words_were_ours(self, cli, barking, listener, models):
        models["hf:deaf"] = deaf_describer("In this video, I can hear", " a cat meowing.")
        printed = cli("hear", barking, "--describer", "hf:deaf", *CLAP).out
        assert "cannot hear, unlike the paper’s Video-LLaMA" in printed
        assert "We began its reply with “In this video, I can hear”" in printed

    def test_a_describer_that_declines_gets_a_next_step_and_no_verdict(self, cli, barking, listener, models):
        models["video-llama"] = Describer("I'm sorry, but as a text-based AI I cannot hear audio.")
        printed = cli("hear", barking, "--describer", "video-llama", *CLAP).out
        first, second, third, *_ = printed.splitlines()
        assert "declined" in first
        assert "Is a dog barking?" in second
        assert "--question" in third
        assert "hallucinated" not in printed

    def test_the_question_and_the_soundtrack_reach_the_check(self, cli, barking, listener, tmp_path):
        rain = wav(tmp_path / "rain.wav", tone("rain falling", 3))
        command = ("hear", barking, "--question", "Is there a dog barking?", "--answer", "Yes.", *CLAP, "--json")
        assert cli(*command).record["verdict"] == "supported"
        assert cli(*command, "--soundtrack", rain).record["verdict"] == "hallucinated"

    def test_the_control_shows_what_is_claimed_without_sound(self, cli, barking, listener, models):
        models["video-llama"] = Describer("I hear a dog barking and a violin playing.", "I hear a violin playing.")
        printed = cli("hear", barking, "--describer", "video-llama", "--control", *CLAP).out
        assert "  “a dog barking” is claimed only with sound.\n" in printed
        assert "  “a violin playing” is claimed in silence too.\n" in printed


def deaf_describer(opening, rest):
    describer = Describer("", hears=False)
    describer.describe = lambda *_: iter([Reply(opening + rest, opening=opening)])
    return describer


@needs_the_encoder
class TestDentist:
    ANSWER = "A cup stands on a table. A dog sleeps."

    @pytest.mark.parametrize(
        ("logits", "options", "opening"),
        [
            ({}, [], r"All \d claims are supported\n\n"),
            ({"dog": -9}, [], r"1 of \d claims is hallucinated\nThe answer was corrected.\n"),
            ({"dog": -9}, ["--mark-only"], r"1 of \d claims is hallucinated\nNothing was edited.\n"),
        ],
    )
    def test_it_opens_with_the_outcome(self, cli, photo, models, logits, options, opening):
        models["hf:scripted"] = Subject(logits, {"doing": "Sleeping."})
        outcome = cli("dentist", photo, "What is in this image?", "--answer", self.ANSWER, *SCRIPTED, *options)
        assert outcome.status == 0
        assert re.match(opening, outcome.out)

    def test_it_shows_each_edit_and_the_corrected_answer(self, cli, photo, models):
        models["hf:scripted"] = Subject({"dog": -9})
        printed = cli("dentist", photo, "What is in this image?", "--answer", self.ANSWER, *SCRIPTED).out
        assert "  hallucinated  dog (removed)\n" in printed
        assert "Corrected answer:\n  A cup stands on a table.\n\n" in printed

    @pytest.mark.parametrize("branch", ["perception", "reasoning"])
    def test_empty_replies_are_status_1_with_the_record(self, cli, photo, endpoint, branch):
        endpoint.respond = lambda request: ""
        served = ("--model", "openai:served", "--detector", "none", "--vqa", "none", "--branch", branch)
        outcome = cli("dentist", photo, "What is in this image?", "--answer", self.ANSWER, *served, "--json")
        assert outcome.status == 1
        assert outcome.err.startswith("Nothing could be checked")
        assert json.loads(outcome.out)["outcome"] == "not_checked"

    def test_an_answer_with_nothing_to_ask_about_is_a_finished_check(self, cli, photo, models):
        models["hf:scripted"] = Subject()
        outcome = cli("dentist", photo, "Describe this image.", "--answer", "It is lovely.", *SCRIPTED)
        assert (outcome.status, outcome.out.splitlines()[0]) == (0, "No claim could be checked")


def test_a_reviewer_that_cannot_be_read_is_status_1_and_is_quoted(cli, photo, models):
    models["hf:scripted"] = Subject()
    models["hf:chat"] = Chat("Bananas.", "Bananas.")
    outcome = cli("dentist", photo, "What is here?", "--answer", "A dog.", *SCRIPTED, "--reviewer", "hf:chat")
    assert outcome.status == 1
    assert outcome.out.startswith("Could not be checked")
    assert "it said: “Bananas.”\n" in outcome.out
