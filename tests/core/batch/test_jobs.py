"""A job over rows: what it saves, what it resumes, and what it survives. No model runs."""

import _thread
import json
import signal
import subprocess
import sys
import tracemalloc
from threading import Barrier, Event

import pytest

from core import InputError, ModelError
from core.batch.jobs import Job, successes
from core.records import METHOD
from core.rows import read_rows
from tests.support.files import json_lines, results
from tests.support.needs import ROOT

PATIENCE = 30  # seconds, after which a test that waits for a thread has failed


class Reader:
    """Reads each row's file, and logs which rows it was given."""

    def __init__(self):
        self.given = []

    def __call__(self, row):
        self.given.append(row.number)
        return {"text": row.path("media").read_text(), "answered_by": "user"}


def job(work, **fields):
    usual = {"columns": ("media", "answer"), "options": {}}
    return Job(kind="reading", work=work, **usual | fields)


@pytest.fixture
def rows_of(tmp_path):
    def write(*cells):
        return read_rows(json_lines(tmp_path / "rows.jsonl", *cells))

    for name in "abc":
        (tmp_path / name).write_text(name.upper())
    return write


@pytest.fixture
def rows(rows_of):
    return rows_of(*({"media": name} for name in "abc"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results" / "out.jsonl"


def test_a_record_keeps_its_rows_other_cells_and_says_where_its_file_is(rows_of, out):
    job(Reader()).run(rows_of({"media": "a", "answer": "Rain.", "Model": "GAMA", "Take no": 2}), out)
    (saved,) = results(out)
    assert saved["inputs"] == {"media": "a", "answer": "Rain."}
    assert saved["columns"] == {"model": "GAMA", "take_no": "2"}
    assert saved["answered_by"] == "GAMA"
    assert saved["files"] == {"media": "../a"}
    assert saved["method"] == METHOD
    assert saved.keys().isdisjoint(saved["inputs"])


def test_a_model_cell_does_not_claim_an_answer_that_was_generated(rows_of):
    generate = job(lambda row: {"answered_by": "hf:real"})
    (record,) = generate.run(rows_of({"media": "a", "model": "GAMA"}), None)
    assert record["answered_by"] == "hf:real"


def test_edited_columns_reach_saved_records_without_another_check(rows_of, out):
    job(Reader()).run(rows_of({"media": "a", "answer": "Rain.", "model": "GAMMA"}), out)
    again = Reader()
    job(again).run(rows_of({"media": "a", "answer": "Rain.", "model": "GAMA", "set": "test"}), out)
    (saved,) = results(out)
    assert (saved["answered_by"], saved["columns"]["set"], again.given) == ("GAMA", "test", [])


@pytest.mark.parametrize(
    ("error", "words", "bad_input"),
    [
        (InputError("It is empty."), "It is empty.", True),
        (ModelError("It hung up."), "It hung up.", False),
        (KeyError("logits"), "KeyError: 'logits'", False),
        (MemoryError(), "MemoryError", False),
    ],
)
@pytest.mark.parametrize("workers", [1, 3])
def test_no_failure_of_a_row_ends_a_job_and_the_row_is_tried_again(rows, out, error, words, bad_input, workers):
    def fail_the_second(row):
        if row.number == 2:
            raise error
        return {}

    assert len(successes(job(fail_the_second, workers=workers).run(rows, out))) == 2
    failed = results(out)[1]
    assert words in failed["error"]
    assert failed["bad_input"] is bad_input

    again = Reader()
    assert len(successes(job(again).run(rows, out))) == 3
    assert again.given == [2]


@pytest.mark.parametrize("cell", ["x" * 5000, "a\0b", ""])
def test_a_cell_that_can_name_no_file_fails_its_row_alone(rows_of, out, cell):
    bad, good = job(Reader()).run(rows_of({"media": cell}, {"media": "b"}), out)
    assert "error" in bad
    assert good["text"] == "B"


def test_a_record_that_falls_short_is_kept_counted_as_failed_and_tried_again(rows, out):
    fields = {"shortfall": lambda record: "It said nothing." if record["text"] == "B" else ""}
    assert len(successes(job(Reader(), **fields).run(rows, out))) == 2
    assert (results(out)[1]["text"], results(out)[1]["error"]) == ("B", "It said nothing.")
    again = Reader()
    job(again, **fields).run(rows, out)
    assert again.given == [2]


def test_a_job_whose_every_row_failed_fails_with_the_first_cause(rows_of):
    with pytest.raises(InputError, match=r"Every row failed\. .*No such file"):
        successes(job(Reader()).run(rows_of({"media": "gone"}), None))


@pytest.mark.parametrize("kept", [0, 3, 50])
@pytest.mark.parametrize("after", ["", "\n", "\r\n\n"])
def test_a_killed_job_resumes_with_nothing_lost_or_doubled(rows, out, kept, after):
    job(Reader()).run(rows, out)
    whole = out.read_text()
    first, second, _ = whole.splitlines(keepends=True)
    out.write_text(first + second[:kept] + after)
    again = Reader()
    job(again).run(rows, out)
    assert again.given == [2, 3]
    assert out.read_text() == whole


def test_results_that_are_damaged_in_the_middle_are_left_alone(rows, out):
    job(Reader()).run(rows, out)
    first, second, third = out.read_text().splitlines()
    damaged = "\n".join([first, second[:50], third])
    out.write_text(damaged)
    with pytest.raises(InputError, match="damaged at line 2"):
        job(Reader()).run(rows, out)
    assert out.read_text() == damaged


def test_resuming_holds_one_record_at_a_time(rows_of, out):
    rows = rows_of(*[{"media": "a"}] * 200)
    wordy = job(lambda row: {"text": "x" * 20_000})
    wordy.run(rows, out)
    tracemalloc.start()
    resumed = sum(1 for _ in wordy.lines(rows, out))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert resumed == 200
    assert peak < out.stat().st_size / 5


FILLING = """
import resource, sys
from pathlib import Path
from core.batch.jobs import Job
from core.rows import read_rows
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]),) * 2)
job = Job(kind="reading", work=lambda row: {"text": "x" * 1000}, columns=["media"], options={})
job.run(read_rows(sys.argv[1]), Path(sys.argv[2]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit the size of a process's files")
def test_a_disk_that_fills_names_the_file_leaves_no_draft_and_loses_no_row(rows, out):
    def run_with(room):
        command = [sys.executable, "-B", "-c", FILLING, rows[0].file, out, str(room)]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stderr.splitlines()[-1]

    assert out.name in run_with(3000)  # while the third row is added
    assert out.name in run_with(500)  # while the first two are taken over
    assert {file.name for file in out.parent.iterdir()} <= {out.name, f".{out.name}.lock"}
    again = Reader()
    job(again).run(rows, out)
    assert again.given == [3]


@pytest.mark.parametrize("line_break", [b"\n", b"\r\n", b"\r"])
def test_results_that_an_editor_saved_again_are_all_kept(rows, out, line_break):
    job(Reader()).run(rows, out)
    out.write_bytes(b"\xef\xbb\xbf" + line_break.join(out.read_bytes().splitlines()))
    again = Reader()
    job(again).run(rows, out)
    assert again.given == []


def test_a_changed_file_is_run_again_and_a_missing_one_keeps_its_record(rows, out, tmp_path):
    job(Reader()).run(rows, out)
    (tmp_path / "a").write_text("replaced")
    (tmp_path / "b").unlink()
    again = Reader()
    job(again).run(rows, out)
    assert again.given == [1]
    assert [saved["text"] for saved in results(out)] == ["replaced", "B", "C"]


def test_records_of_rows_that_were_not_asked_for_stay_in_the_file(rows, out):
    job(Reader()).run(rows, out)
    assert len(job(Reader()).run(rows[:1], out)) == 1
    assert len(results(out)) == 3


def test_an_answer_that_is_edited_far_down_is_checked_again_and_another_answer_is_refused(rows_of, out):
    thinking = "Let me see. " * 2000
    job(Reader()).run(rows_of({"media": "a", "answer": f"{thinking}Yes."}), out)
    again = Reader()
    job(again).run(rows_of({"media": "a", "answer": f"{thinking}No."}), out)
    assert again.given == [1]
    with pytest.raises(InputError, match="row 1 has changed"):
        job(again).run(rows_of({"media": "a", "answer": "No."}), out)


def test_rows_about_one_file_run_together_and_are_saved_in_order(rows_of, out):
    reader = Reader()
    job(reader).run(rows_of(*({"media": name} for name in "babca")), out)
    assert reader.given == [1, 3, 2, 5, 4]
    assert [saved["row"] for saved in results(out)] == [1, 2, 3, 4, 5]


def test_each_line_says_how_large_its_batch_has_become_and_only_the_caller_is_told_of_reuse(rows, out):
    job(Reader()).run(rows[:2], out)
    assert ["reused" in line for line in job(Reader()).run(rows, out)] == [True, True, False]
    assert [(saved["rows"], "reused" in saved) for saved in results(out)] == [(3, False)] * 3


def test_other_rows_or_options_never_overwrite_results(rows, rows_of, out):
    job(Reader()).run(rows, out)
    before = out.read_text()
    with pytest.raises(InputError, match="other rows or options: it was checked without rounds"):
        job(Reader(), options={"rounds": 1}).run(rows, out)
    with pytest.raises(InputError, match="other rows or options: row 1 has changed"):
        job(Reader()).run(rows_of({"media": "c"}), out)
    assert out.read_text() == before


@pytest.mark.parametrize("content", ["Keep me", "{", '{"media": "a"}\n', json.dumps({"row": [], "inputs": {}})])
def test_a_file_that_holds_no_results_is_left_alone(rows, tmp_path, content):
    notes = tmp_path / "notes.txt"
    notes.write_text(content + "\n")
    with pytest.raises(InputError, match="not a file of results"):
        job(Reader()).run(rows, notes)
    assert notes.read_text() == content + "\n"


def test_a_second_job_on_one_file_is_refused_until_the_first_ends(rows, out):
    def start_another(row):
        return {"second": job(Reader()).run(rows, out)}

    first, *_ = job(start_another).run(rows, out)
    assert "Another batch is writing out.jsonl" in first["error"]
    assert len(successes(job(Reader()).run(rows, out))) == 3


def test_rows_run_at_once_and_are_saved_in_order(rows, out):
    together = Barrier(3, timeout=PATIENCE)
    assert len(successes(job(lambda row: {"place": together.wait()}, workers=3).run(rows, out))) == 3
    assert [saved["row"] for saved in results(out)] == [1, 2, 3]


@pytest.fixture
def interruptible():
    """A shell starts a background job with Ctrl-C ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_waits_for_no_row_and_keeps_those_that_finished(rows, out):
    released = Event()
    returned = []

    def hang_after_the_first(row):
        if row.number == 3:  # which starts only once the first is saved
            _thread.interrupt_main()
        if row.number > 1:
            released.wait(PATIENCE)
        returned.append(row.number)
        return {}

    with pytest.raises(KeyboardInterrupt):
        job(hang_after_the_first, workers=2).run(rows, out)
    assert returned == [1]
    released.set()
    assert [saved["row"] for saved in results(out)] == [1]
