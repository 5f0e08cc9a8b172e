"""The public names, as a notebook uses them."""

import copy
import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from core import ImageSettings, InputError, ModelError, SoundSettings, check_image, check_many, check_sound, make_report
from core.public import DrawnRecord
from core.records.saved import from_json
from tests.support import files
from tests.support.needs import ROOT
from tests.support.saved import sound_row
from tests.support.scripted import Subject

ANSWER = "I hear a dog barking and a violin playing."
SETTINGS = SoundSettings(listeners=["ms-clap"])
BARK = files.tone("dog barking", 3)
RATE = files.RATE


def verdicts(record):
    return [finding["verdict"] for finding in record["sentences"][0]["claims"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("media", "options"),
    [
        (BARK, {"rate": RATE}),
        ((BARK, RATE), {}),
        ((np.int32(RATE), (BARK * 2**15).astype(np.int16)), {}),
        (np.stack([BARK, BARK], axis=1), {"rate": float(RATE)}),
        ((files.tone("violin playing", 3), RATE), {"soundtrack": BARK, "rate": RATE}),
    ],
    ids=["with a rate", "as librosa gives it", "as SciPy gives it", "in stereo", "as a soundtrack"],
)
def test_an_array_is_heard(listener, media, options):
    record = check_sound(media, ANSWER, SETTINGS, **options)
    assert verdicts(record) == ["supported", "hallucinated"]
    assert record["input"]["seconds"] == 3


@pytest.mark.slow
def test_a_yes_is_judged_by_its_question(listener):
    record = check_sound((BARK, RATE), "Yes.", SETTINGS, question="Is a violin playing?")
    assert verdicts(record) == ["hallucinated"]


@pytest.mark.parametrize(
    ("media", "message"),
    [(BARK, "needs its rate"), ((BARK, BARK), "samples and its rate"), ((["a"], RATE), "array of samples")],
)
def test_what_is_no_sound_is_refused_with_the_cause(media, message):
    with pytest.raises(InputError, match=message):
        check_sound(media, ANSWER, SETTINGS)


def test_an_array_is_refused_as_an_image_with_the_remedy():
    with pytest.raises(InputError, match="fromarray"):
        check_image(np.zeros((8, 8, 3), np.uint8), "What is this?")


@pytest.mark.slow
def test_a_pil_image_is_checked_and_left_as_it_was(models):
    models["hf:scripted"] = Subject({"dog": -9.0})
    image = Image.new("RGBA", (3000, 20), "teal")
    settings = ImageSettings(model="hf:scripted", reviewer="quick", detector=None)
    record = check_image(image, "Is there a dog in the image?", "Yes.", settings)
    assert record["final"] == "No."
    assert (image.mode, image.size) == ("RGBA", (3000, 20))
    assert "hallucinated" in record._repr_html_()
    assert from_json(json.loads(json.dumps(record)), "the record") == record


def test_a_record_is_still_a_dictionary_and_draws_itself_after_a_copy():
    plain = from_json(sound_row("a", {"dog <u>barking": "hallucinated", "rain falling": "supported"}), "a row")
    record = DrawnRecord(plain)
    assert json.loads(json.dumps(record)) == plain == record
    assert repr(record) == repr(plain)
    for same in (pickle.loads(pickle.dumps(record)), copy.deepcopy(record)):
        drawn = same._repr_html_()
        assert "1 of 2 sounds is not in the soundtrack" in drawn
        assert "&lt;u&gt;" in drawn
        assert "<u>" not in drawn


@pytest.mark.slow
def test_the_public_names_load_no_heavy_library_and_change_no_setting():
    program = """
import os, sys
from PIL import Image
import numpy
before = Image.MAX_IMAGE_PIXELS, dict(os.environ), numpy.geterr()
from core import *
assert before == (Image.MAX_IMAGE_PIXELS, dict(os.environ), numpy.geterr())
print(sorted({"torch", "transformers", "gradio", "jinja2"} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("[]\n", "")


def alone(model, **options):
    """Settings in which the model is the only witness."""
    return ImageSettings(model=model, detector=None, vqa=None, **options)


def sees_only_cats(image, prompt):
    return ("Yes.", 0.999) if "cat" in prompt else ("No.", 0.001)


@pytest.fixture
def rows(photo):
    return [
        {"image": photo, "question": f"Is there a {name} in the image?", "answer": "Yes.", "truth": truth}
        for name, truth in [("cat", "yes"), ("dog", "no"), ("bus", "no")]
    ]


@pytest.mark.slow
class TestFunctions:
    def test_one_is_the_model_under_test_and_is_named_in_the_record(self, photo):
        record = check_image(photo, "Is there a dog in the image?", "Yes.", alone(sees_only_cats))
        assert (record["final"], record["models"]["model"]["spec"]) == ("No.", "function:sees_only_cats")
        assert from_json(json.loads(json.dumps(record)), "the record") == record

    def test_one_describes_a_file_or_an_array(self, listener, barking):
        def describer(path, prompt):
            given.append((Path(path).stat().st_size > 0, prompt))
            return ANSWER

        given = []
        for media in (barking, (BARK, RATE)):
            record = check_sound(media, settings=SoundSettings(describer=describer, listeners=["ms-clap"]))
            assert (verdicts(record), record["answered_by"]) == (["supported", "hallucinated"], "function:describer")
        assert given == [(True, "What do you hear?")] * 2

    def test_one_reviews(self, photo):
        def reviewer(prompt):
            prompts.append(prompt)
            return "I would rather not."

        prompts = []
        record = check_image(photo, "What is here?", "A dog.", alone(sees_only_cats, reviewer=reviewer))
        assert "What is here?" in prompts[0]
        assert (record["stop"], record["unreadable"]["reply"]) == ("unreadable", "I would rather not.")

    def test_its_exception_is_the_cause_of_a_model_error(self, photo):
        with pytest.raises(ModelError, match="raised ZeroDivisionError") as raised:
            check_image(photo, "What is here?", settings=alone(lambda image, prompt: 1 / 0))
        assert isinstance(raised.value.__cause__, ZeroDivisionError)

    def test_a_batch_that_was_interrupted_resumes_under_its_name(self, rows, tmp_path, capsys):
        def model(image, prompt):
            if "bus" in prompt and interruptions:
                raise interruptions.pop()
            asked.append(prompt)
            return sees_only_cats(image, prompt)

        asked = []
        interruptions = [KeyboardInterrupt()]
        with pytest.raises(KeyboardInterrupt):
            check_many(rows, alone(model), tmp_path / "out.jsonl", run="monday")
        asked.clear()
        records = check_many(rows, alone(model), tmp_path / "out.jsonl", run="monday")
        assert [record["final"] for record in records] == ["Yes.", "No.", "No."]
        assert {"bus" in prompt for prompt in asked} == {True}
        assert "reused: 2" in capsys.readouterr().err

    @pytest.mark.parametrize("names", [("", ""), ("monday", ""), ("", "tuesday"), ("monday", "tuesday")])
    def test_another_from_the_same_factory_does_not_take_over_its_rows(self, rows, tmp_path, names):
        def replying(reply):
            return lambda image, prompt: reply

        first, second = names
        check_many(rows[:1], alone(replying("Yes.")), tmp_path / "out.jsonl", run=first)
        with pytest.raises(InputError, match="whose model may not be this one"):
            check_many(rows, alone(replying("No.")), tmp_path / "out.jsonl", run=second)

    def test_a_run_that_was_given_no_name_resumes_under_the_one_that_it_got(self, rows, tmp_path, capsys):
        check_many(rows[:1], alone(sees_only_cats), tmp_path / "out.jsonl")
        with pytest.raises(InputError) as raised:
            check_many(rows, alone(sees_only_cats), tmp_path / "out.jsonl")
        check_many(
            rows, alone(sees_only_cats), tmp_path / "out.jsonl", run=re.search(r'run="(\w+)"', str(raised.value))[1]
        )
        assert "reused: 1" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("out", [None, "runs/monday/out.jsonl"])
def test_a_list_of_rows_becomes_a_report_with_its_pictures(rows, tmp_path, monkeypatch, capsys, out):
    monkeypatch.chdir(tmp_path)
    rows[1]["image"] = Image.new("RGB", (40, 40), "red")
    rows[2]["image"] = "gone.png"
    records = check_many(rows, alone(sees_only_cats), out)
    assert [record.get("final") for record in records] == ["Yes.", "No.", None]
    assert "rows: 3, failed: 1, reused: 0" in capsys.readouterr().err
    assert "hallucinated" in records[1]._repr_html_()

    report = make_report(records, "report.html")
    (group,) = report.figures["groups"]
    assert (group["rows"], group["failed"], group["answers"]["hallucinated"]["count"]) == (3, 1, 1)
    assert report.path.read_text().count("data:image/jpeg") == 2


@pytest.mark.slow
def test_the_columns_choose_the_method_where_there_are_no_settings(models, listener, barking):
    models.update(yamnet=ModelError("Not here."), whisper=ModelError("Not here."))
    (record,) = check_many([{"media": barking, "answer": ANSWER}])
    assert verdicts(record) == ["supported", "hallucinated"]
    with pytest.raises(InputError, match="whether to check sounds or images"):
        check_many([{"index": 1, "prediction": "Yes."}])


# As a notebook does, this shows the value of each cell's last line.
RUN_CELLS = """
import ast, json, sys
names = {}
for cell in json.load(open(sys.argv[1]))["cells"]:
    if cell["cell_type"] == "code":
        code = ast.parse("".join(cell["source"]))
        last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else None
        exec(compile(code, "cell", "exec"), names)
        if last:
            print(len(eval(ast.unparse(last), names)._repr_html_()))
print(sys.modules["core"].__file__)
"""


@pytest.mark.slow
def test_the_notebook_checks_its_own_model_from_the_installed_wheel(site, tmp_path):
    command = [sys.executable, "-c", RUN_CELLS, ROOT / "notebooks" / "own_model.ipynb"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)
    record_size, report_size, package = printed.splitlines()
    assert package.startswith(str(site))
    assert int(report_size) > int(record_size) > 0

    saved = files.results(tmp_path / "own_model.jsonl")
    assert [record["answered_by"] for record in saved] == ["function:smolvlm_256m"] * 10
    assert sum(record["right"]["final"] for record in saved if "unscored" not in record) >= 7
    assert "smolvlm_256m" in (tmp_path / "own_model.html").read_text()
