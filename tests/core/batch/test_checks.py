"""`batch hear` and `batch dentist`, with scripted models. test_jobs.py has what all jobs share."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from itertools import islice
from threading import Barrier, Event

import pytest

from core import SoundSettings
from core.batch.checks import Batch
from core.batch.jobs import Progress
from tests.support.files import json_lines, results, table, tone, wav
from tests.support.loopback import USAGE, Loopback, text_of
from tests.support.needs import RELEASED, ROOT
from tests.support.scripted import Subject
from tests.support.scripted_judge import answer_in, claim, reply

pytestmark = pytest.mark.slow  # claims are read with the real sentence encoder

CLAP = ("--listener", "ms-clap")
OUT = ("--out", "out.jsonl", "--json")
SERVED = ("--model", "openai:served", "--detector", "none", "--vqa", "none")
SCRIPTED = ("--model", "hf:scripted", "--detector", "none")
PATIENCE = 120  # seconds, after which a test that waits for another process has failed


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def rain(tmp_path):
    return wav(tmp_path / "rain.wav", tone("rain falling", 3))


def test_a_bad_row_does_not_stop_a_batch_and_is_in_no_rate(cli, barking, listener, tmp_path, out):
    rows = table(
        tmp_path / "rows.csv",
        ("media", "answer"),
        (barking.name, "I hear a dog barking."),
        ("x" * 300, "I hear rain."),
        (barking.name, "I hear rain falling."),
    )
    outcome = cli("batch", "hear", rows, *OUT, *CLAP)
    assert [saved.get("verdict") for saved in results(out)] == ["supported", None, "hallucinated"]
    assert results(out)[1]["bad_input"]
    assert (outcome.record["failed"], outcome.record["hallucination_rate"]["value"]) == (1, 0.5)
    assert outcome.record["hallucination_rate"]["high"] > 0.9  # two rows say little
    assert "tries them again" in outcome.err


def test_a_rows_question_and_soundtrack_come_before_the_options(cli, barking, rain, listener, tmp_path, out):
    yes = {"media": barking.name, "answer": "Yes."}
    rows = json_lines(
        tmp_path / "rows.jsonl", yes, yes | {"soundtrack": barking.name}, yes | {"question": "Is there rain falling?"}
    )
    cli("batch", "hear", rows, *OUT, *CLAP, "--question", "Is there a dog barking?", "--soundtrack", rain)
    assert [saved["verdict"] for saved in results(out)] == ["hallucinated", "supported", "supported"]
    assert results(out)[0]["files"] == {"media": barking.name, "soundtrack": rain.name}


def test_a_replaced_soundtrack_is_checked_again(cli, barking, rain, listener, tmp_path, out):
    row = {"media": barking.name, "soundtrack": rain.name, "answer": "I hear rain falling."}
    command = ("batch", "hear", json_lines(tmp_path / "rows.jsonl", row), *OUT, *CLAP)
    assert cli(*command).record["answers"] == {"supported": 1}
    wav(rain, tone("cat meowing", 3))
    assert cli(*command).record["answers"] == {"hallucinated": 1}


def test_two_commands_compare_a_model_with_peoples_captions(cli, barking, rain, listener, tmp_path, out):
    answer = {"media": barking.name, "model": "Parrot", "answer": "I hear a cat meowing.", "take": 2}
    captions = json_lines(
        tmp_path / "captions.jsonl",
        {"media": barking.name, "captions": ["A dog barking", "A dog barking", "I hear a dog barking"]},
        {"media": barking.name, "captions": ["I hear a dog barking", "A dog barking"]},
        {"media": barking.name, "caption": "A dog barking"},
        {"media": rain.name, "captions": ["Rain falling"]},
    )
    cli("batch", "hear", json_lines(tmp_path / "rows.jsonl", answer), "--captions", captions, *OUT, *CLAP)
    assert [(saved["answered_by"], saved["verdict"]) for saved in results(out)] == [
        ("Parrot", "hallucinated"),
        ("people", "supported"),
        ("people", "supported"),
    ]
    assert results(out)[0]["columns"] == {"model": "Parrot", "take": "2"}
    printed = cli("report", out, "--by", "model", "--out", "report.html").out
    assert "Parrot" in printed
    assert "people" in printed


def test_peoples_captions_are_a_control_for_images_too(cli, photo, models, tmp_path, out):
    models["hf:scripted"] = Subject()
    rows = json_lines(tmp_path / "rows.jsonl", {"image": photo.name, "question": "Is there a cat?", "answer": "Yes."})
    captions = json_lines(tmp_path / "captions.jsonl", {"image": photo.name, "captions": ["A cat on a bed."]})
    cli("batch", "dentist", rows, "--captions", captions, *OUT, *SCRIPTED)
    assert (results(out)[1]["answered_by"], results(out)[1]["original"]) == ("people", "A cat on a bed.")


def test_an_edited_truth_is_scored_again_without_another_check(cli, photo, models, tmp_path, out):
    models["hf:scripted"] = subject = Subject({"dog": -9})

    def accuracy(truth):
        row = {"image": photo.name, "question": "Is there a dog?", "answer": "Yes.", "truth": truth}
        summary = cli("batch", "dentist", json_lines(tmp_path / "rows.jsonl", row), *OUT, *SCRIPTED).record
        return summary.get("accuracy")

    assert accuracy("no").items() >= {"before": 0, "after": 1, "fixed": 1, "broken": 0}.items()
    looks = subject.looks
    assert accuracy("yes").items() >= {"before": 1, "after": 0, "fixed": 0, "broken": 1}.items()
    assert (accuracy(""), subject.looks) == (None, looks)


def test_a_summary_says_which_rows_are_in_no_accuracy_and_why(cli, photo, models, tmp_path):
    models["hf:scripted"] = Subject()
    asked = {"image": photo.name, "question": "Is there a dog?"}
    cells = [("Yes.", "yes"), ("No image came through.", "no"), ("Yes.", "A dog is on the left side."), ("是的", "yes")]
    rows = json_lines(tmp_path / "rows.jsonl", *(asked | {"answer": answer, "truth": truth} for answer, truth in cells))
    summary = cli("batch", "dentist", rows, *OUT, *SCRIPTED).record
    assert (summary["accuracy"]["rows"], summary["accuracy"]["before"]) == (2, 0.5)
    assert summary["not_in_accuracy"] == {
        "the truth is not a short answer": 1,
        "the reply gives no single answer that can be read": 1,
    }


def test_another_server_with_the_same_model_name_does_not_take_over_its_rows(cli, photo, endpoint, tmp_path):
    rows = json_lines(tmp_path / "rows.jsonl", {"image": photo.name, "question": "Is there a dog?", "answer": "Yes."})
    command = ("batch", "dentist", rows, *OUT, *SERVED)
    endpoint.respond = lambda request: "Yes."
    assert [cli(*command).record["reused"] for _ in range(2)] == [0, 1]
    with Loopback() as other:
        refusal = cli(*command, "--model-url", other.address)
        name = re.search(r"--run (\w+)", refusal.err)[1]
        assert cli(*command, "--model-url", other.address, "--run", name).record["reused"] == 1
        assert (refusal.status, other.requests) == (2, [])


def test_a_folder_of_weights_that_was_trained_further_does_not_take_over_its_rows(cli, photo, models, tmp_path):
    weights = tmp_path / "checkpoint" / "model.safetensors"
    weights.parent.mkdir()
    weights.write_text("After one epoch")
    models["hf:checkpoint"] = Subject()
    rows = json_lines(tmp_path / "rows.jsonl", {"image": photo.name, "question": "Is there a dog?"})
    command = ("batch", "dentist", rows, *OUT, "--model", "hf:checkpoint", "--detector", "none")
    assert [cli(*command).record["reused"] for _ in range(2)] == [0, 1]
    os.utime(weights, (0, 0))
    assert "may not be this one" in cli(*command).err


def test_captions_of_other_clips_are_refused(cli, barking, tmp_path):
    rows = json_lines(tmp_path / "rows.jsonl", {"media": barking.name})
    captions = json_lines(tmp_path / "captions.jsonl", {"media": "other.wav", "captions": ["Rain"]})
    outcome = cli("batch", "hear", rows, "--captions", captions, *OUT)
    assert (outcome.status, outcome.err) == (2, "captions.jsonl has no caption of any clip in rows.jsonl.\n")


def test_a_batch_never_overwrites_its_rows_or_results_of_other_options(cli, barking, listener, tmp_path):
    rows = table(tmp_path / "rows.csv", ("media", "answer"), (barking.name, "I hear rain."))
    assert "or the input" in cli("batch", "hear", rows, "--out", rows).err
    cli("batch", "hear", rows, *OUT, *CLAP)
    assert "other rows or options" in cli("batch", "hear", rows, *OUT, *CLAP, "--cuts", 0.1, 0.9).err


def test_ambers_array_of_queries_is_a_file_of_rows(cli, photo, models, tmp_path, out):
    models["hf:scripted"] = Subject({"dog": -9})
    rows = tmp_path / "query.json"
    rows.write_text(json.dumps([{"id": 7, "image": photo.name, "query": "Is there a dog in this image?"}], indent=4))
    summary = cli("batch", "dentist", rows, *OUT, *SCRIPTED).record
    assert summary["outcomes"] == {"corrected": 1}
    assert results(out)[0]["columns"] == {"id": "7"}


def test_a_row_whose_replies_were_empty_counts_as_failed_and_is_tried_again(cli, photo, endpoint, tmp_path, out):
    cells = [{"image": photo.name, "question": f"Is there a {name}?", "answer": "Yes."} for name in ("dog", "cat")]
    command = ("batch", "dentist", json_lines(tmp_path / "rows.jsonl", *cells), *OUT, *SERVED)
    endpoint.respond = lambda request: "" if "a cat" in json.dumps(request["messages"]) else "Yes."
    assert cli(*command).record["failed"] == 1
    assert results(out)[1]["outcome"] == "not_checked"

    endpoint.respond = lambda request: "Yes."
    endpoint.requests.clear()
    assert cli(*command).record["outcomes"] == {"no_fault_found": 2}
    assert "a dog" not in json.dumps(endpoint.requests)


def test_a_judge_gets_its_rows_at_once_and_is_never_paid_twice(cli, photo, endpoint, tmp_path):
    together = Barrier(3, timeout=PATIENCE)

    def judge(request):
        if not together.broken:
            together.wait()
        return reply(claim(answer_in(text_of(request))))

    def run(*animals):
        cells = [{"image": photo.name, "question": "What is here?", "answer": f"A {name}."} for name in animals]
        rows = json_lines(tmp_path / "rows.jsonl", *cells)
        summary = cli("batch", "dentist", rows, *OUT, "--judge", "openai:judge").record
        return [summary.get(name) for name in ("failed", "reused", "requests", "prompt_tokens", "completion_tokens")]

    endpoint.respond = judge
    prompt, completion = USAGE["prompt_tokens"], USAGE["completion_tokens"]
    assert run("dog", "cat", "cow") == [0, 0, 3, 3 * prompt, 3 * completion]
    together.abort()
    assert run("dog", "cat", "cow", "pig") == [0, 3, 1, prompt, completion]
    assert len(endpoint.requests) == 4


def wait_for_a_line(file):
    deadline = time.monotonic() + PATIENCE
    while not file.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_a_second_batch_is_refused_and_ctrl_c_does_not_wait_for_a_server(cli, photo, endpoint, tmp_path, out):
    is_hanging = Event()
    released = Event()

    def hang_on_cats(request):
        if "a cat" in json.dumps(request["messages"]):
            is_hanging.set()
            released.wait(2 * PATIENCE)
        return "Yes."

    endpoint.respond = hang_on_cats
    cells = [{"image": photo.name, "question": f"Is there a {name}?", "answer": "Yes."} for name in ("dog", "cat")]
    command = ["batch", "dentist", json_lines(tmp_path / "rows.jsonl", *cells), "--out", out, *SERVED]
    # A shell that runs the tests in the background has them ignore Ctrl-C.
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import core.__main__"
    with subprocess.Popen([sys.executable, "-c", code, *command], cwd=ROOT, stderr=subprocess.PIPE, text=True) as first:
        try:
            assert is_hanging.wait(PATIENCE)
            wait_for_a_line(out)
            second = cli(*command)
            first.send_signal(signal.SIGINT)
            assert first.wait(PATIENCE) == 130
        finally:
            first.kill()
            released.set()
        assert "the same command does the rest" in first.stderr.read()
    assert (second.status, "Another batch" in second.err) == (2, True)
    assert [saved["row"] for saved in results(out)] == [1]


def test_results_of_an_earlier_method_are_left_whole_and_still_open(cli, tmp_path, out):
    shutil.copy(RELEASED / "hear_results.jsonl", out)
    before = out.read_bytes()
    rows = json_lines(tmp_path / "rows.jsonl", *(saved["inputs"] for saved in results(out)))
    refusal = cli("batch", "hear", rows, *OUT, "--listener", "whisper")
    assert (refusal.status, out.read_bytes()) == (2, before)
    assert "another version of the method" in refusal.err
    assert "Choose another --out" in refusal.err
    assert cli("report", out, "--json").record["groups"][0]["rows"] == 3


def test_a_summary_counts_claims_as_the_report_does(cli, photo, models, tmp_path, out):
    models["hf:scripted"] = Subject({"dog": -9})
    row = {"image": photo.name, "question": "What is here?", "answer": "There is a dog. There is a cup."}
    summary = cli("batch", "dentist", json_lines(tmp_path / "rows.jsonl", row), *OUT, *SCRIPTED).record
    claims = cli("report", out, "--json").record["groups"][0]["claims"]
    assert summary["claims"] == {"hallucinated": 1, "supported": 1}
    assert (claims["total"], claims["hallucinated"]["count"]) == (2, 1)


def test_a_batch_that_is_closed_keeps_its_finished_rows_and_goes_on_later(barking, listener, tmp_path, out):
    cells = [{"media": name, "answer": "I hear rain."} for name in ("gone.wav", barking.name, barking.name)]
    batch = Batch.read(json_lines(tmp_path / "rows.jsonl", *cells), SoundSettings(listeners=["ms-clap"]))
    gone = "There is no file called gone.wav."
    with closing(batch.run(out)) as progress:
        assert list(islice(progress, 3)) == [Progress(0, 0, 3), Progress(1, 1, 3, 0, gone), Progress(2, 1, 3, 0, gone)]
    assert batch.summary(out).items() >= {"rows": 2, "failed": 1}.items()
    assert list(batch.run(out))[-1] == Progress(3, 1, 3, 1, gone)
    assert [saved["row"] for saved in results(out)] == [1, 2, 3]
