"""Files as evaluation tools save them. Each layout follows the code with which its tool writes."""

import base64
import csv
import json
import shlex

import pytest
from openpyxl import Workbook
from PIL import Image

from core import ImageSettings, InputError, SoundSettings
from core.batch.checks import Batch
from tests.support.files import json_lines, results, table
from tests.support.needs import ROOT
from tests.support.scripted import Subject

DOG = "Is there a dog in the image?"
CAT = "Is there a cat in the image?"
ASKED = {"image": "7.png", "question": DOG}
SCRIPTED = ("--model", "hf:scripted", "--detector", "none")
VLMEVALKIT = [
    ("index", "question", "answer", "category", "prediction"),
    (7, DOG, "No", "random", "Yes"),
    (8, CAT, "Yes", "random", "Yes"),
    (9, CAT, "Yes", "random", "Failed to obtain answer via API."),
]


@pytest.fixture
def images(tmp_path):
    (tmp_path / "images").mkdir()
    for number in (7, 8, 9):
        Image.new("RGB", (32, 32), (number, 0, 0)).save(tmp_path / "images" / f"{number}.png")
    return tmp_path / "images"


@pytest.fixture
def read(tmp_path, images):
    """The batch of some rows, saved as JSON Lines."""

    def batch(*rows, name="rows.jsonl", questions=None, **options):
        if questions:
            options["questions"] = json_lines(tmp_path / "questions.jsonl", *questions)
        return Batch.read(json_lines(tmp_path / name, *rows), ImageSettings(), **{"media_dir": images} | options)

    return batch


def sample(number, question, reply, target, **more):
    """A line of lmms-eval's samples."""
    return {"doc_id": number, "target": target, "filtered_resps": reply, "input": question, "doc_hash": "5f", **more}


def llava(number, question, reply, **more):
    line = {"question_id": number, "prompt": question, "text": reply, "answer_id": "cV4z", "model_id": "llava-v1.5-7b"}
    return {**line, "metadata": {}, **more}


def save_with_each_tool(folder):
    book = Workbook()
    for line in VLMEVALKIT:
        book.active.append(line)
    book.save(folder / "Qwen2-VL_POPE.xlsx")
    json_lines(
        folder / "samples_pope.jsonl",
        sample(0, DOG, "Yes", "no", input_media=["/cluster/coco/7.png"]),
        sample(1, CAT, "Yes", "yes", input_media=["/cluster/coco/8.png"]),
        sample(2, CAT, "Yes", "yes", input_media=["/cluster/coco/8.png", "/cluster/coco/9.png"]),
    )
    json_lines(folder / "answers.jsonl", llava(2, CAT, "Yes"), llava(1, DOG, "Yes"), llava(3, CAT, "Yes"))
    json_lines(
        folder / "questions.jsonl",
        {"question_id": 1, "image": "7.png", "text": DOG, "label": "no"},
        {"question_id": 2, "image": "8.png", "text": CAT, "label": "yes"},
    )


def documented(name):
    """The manual's command for a file, and the next one that writes a report."""
    lines = (ROOT / "docs" / "use.md").read_text().splitlines()
    start = next(number for number, line in enumerate(lines) if f"dentist {name}" in line)
    report = next(line for line in lines[start:] if line.startswith("second-opinion report"))
    return [shlex.split(line, comments=True)[1:] for line in (lines[start], report)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "column", "author"),
    [
        ("Qwen2-VL_POPE.xlsx", "prediction", "Qwen2-VL_POPE"),
        ("samples_pope.jsonl", "filtered_resps", "samples_pope"),
        ("answers.jsonl", "text", "llava-v1.5-7b"),
    ],
)
def test_each_tools_file_reaches_a_report_by_the_manuals_two_commands(cli, models, images, name, column, author):
    models["hf:scripted"] = Subject({"dog": -9})
    save_with_each_tool(images.parent)
    batch, report = documented(name)
    first, *summary = cli(*batch, *SCRIPTED).out.splitlines()
    assert first.startswith(f'Checking the column "{column}" of {name}')
    assert "failed: 1" in summary
    assert any(line.startswith("accuracy: rows 2, before 0.500, after 1.000") for line in summary)

    (dog,) = (saved for saved in results(images.parent / "results.jsonl") if saved.get("question") == DOG)
    assert (dog["input"]["name"], dog["original"], dog["columns"]["truth"].lower()) == ("7.png", "Yes", "no")
    (group,) = cli(*report, "--json").record["groups"]
    assert (group["name"], group["failed"], group["answers"]["hallucinated"]["count"]) == (author, 1, 1)


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["", "data:image/png;base64,"])
def test_an_image_inside_a_row_is_checked_and_saved_for_the_report(cli, models, images, tmp_path, prefix):
    models["hf:scripted"] = Subject()
    inline = prefix + base64.b64encode((images / "7.png").read_bytes()).decode()
    lines = [("index", "image", "question", "prediction"), (1, inline, CAT, "Yes"), (2, 1, DOG, "Yes")]
    command = ("batch", "dentist", table(tmp_path / "rows.tsv", *lines, delimiter="\t"), "--out", "out.jsonl", "--json")
    assert cli(*command, *SCRIPTED).record["failed"] == 0
    for saved in results(tmp_path / "out.jsonl"):
        assert (tmp_path / saved["files"]["image"]).read_bytes() == (images / "7.png").read_bytes()
        assert inline not in json.dumps(saved)


def test_vlmevalkits_tsv_gives_its_prediction_with_the_options_that_were_put(tmp_path, images):
    header = ("index", "question", "hint", "A", "B", "C", "answer", "prediction")
    lines = [header, (7, "How many?", "Count them.", 1, "None", "nan", "B", "A")]
    file = table(tmp_path / "m_MMBench.tsv", *lines, delimiter="\t", quoting=csv.QUOTE_ALL)
    batch = Batch.read(file, ImageSettings(), media_dir=images)
    (row,) = batch.rows
    assert row.get("question") == "Count them.\nHow many?\nA. 1\nB. None"
    assert (row.get("answer"), row.get("truth"), row.path("image")) == ("A", "B", images / "7.png")
    assert batch.note == (
        'Checking the column "prediction" of m_MMBench.tsv (VLMEvalKit). The ground truth is "answer". '
        'Each file is found by its "index".'
    )


@pytest.mark.parametrize(
    "options",
    [
        {"options": {"A": "a cat", "B": "a dog"}},
        {"choices": ["a cat", "a dog"]},
        {"candidates": "['A. a cat', 'B. a dog']"},
        {"question": "Which?\nA. a cat\nB. a dog", "A": "a cat", "B": "a dog"},
    ],
)
def test_options_join_their_question_once(read, options):
    (row,) = read({"image": "7.png", "question": "Which?", "answer": "B"} | options).rows
    assert row.get("question") == "Which?\nA. a cat\nB. a dog"


@pytest.mark.parametrize(
    ("cells", "chosen", "answer", "truth"),
    [
        ({"answer": "No", "prediction": "Yes"}, "", "Yes", "No"),
        ({"answer": "No", "Model output": "Yes"}, "", "Yes", "No"),
        ({"answer": "Yes", "ground_truth": "No"}, "", "Yes", "No"),
        ({"response": "Yes", "label": "no"}, "", "Yes", "no"),
        ({"answer": "Yes", "label": "dog"}, "", "Yes", ""),
        ({"label": "no"}, "", "", "no"),
        ({"answer": "No", "prediction": "Yes"}, "answer", "No", ""),
        ({"answer": "No", "response": "Yes"}, "Response", "Yes", "No"),
        ({"prediction": '["cat", "dog"]'}, "", '["cat", "dog"]', ""),
    ],
)
def test_the_prediction_is_checked_and_the_truth_is_kept(read, cells, chosen, answer, truth):
    (row,) = read(ASKED | cells, answer_column=chosen).rows
    assert (row.get("answer"), row.get("truth")) == (answer, truth)


def test_a_chosen_column_names_its_author_and_no_cell_is_lost(read):
    (row,) = read(ASKED | {"answer": "Maybe", "gpt": "Yes", "gold": "No"}, answer_column="gpt").rows
    assert row.cells.items() >= {"answer": "Yes", "model": "gpt", "truth": "No", "other_answer": "Maybe"}.items()


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        (ASKED | {"answer": "No", "response": "Yes"}, {}, "answers: answer, response. Choose one with --answer-column"),
        (ASKED | {"prediction": "No", "output": "Yes"}, {}, "answers: output, prediction"),
        (ASKED | {"answer": "No", "llava_prediction": "Yes"}, {}, "answers: answer, llava_prediction"),
        (ASKED, {"answer_column": "reply"}, "no column called reply. It has image, question"),
        ({"index": 7, "question": DOG, "answer": "No"}, {}, "an answer column and no prediction"),
        ({"image": "7.png", "prediction": "Yes"}, {}, "no question column"),
        (ASKED, {"media_dir": ROOT / "nowhere"}, "no folder called nowhere"),
        (llava(1, DOG, "Yes"), {}, "Give its file of questions with --questions"),
        (llava(1, DOG, "Yes"), {"questions": [ASKED | {"question_id": 2}]}, "no question with its question_id"),
        (llava(1, CAT, "Yes"), {"questions": [ASKED | {"question_id": 1}]}, "another question has its question_id"),
        (llava(1, DOG, "Yes"), {"questions": [ASKED | {"id": 1}, {"id": 1}]}, "more than one question whose id is 1"),
        (sample(1, DOG, "Yes", "no"), {"questions": [ASKED | {"id": 1}]}, "has doc_id and questions.jsonl has id"),
    ],
)
def test_what_is_ambiguous_is_refused_by_name(read, row, options, cause):
    with pytest.raises(InputError, match=cause):
        read(row, **options)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"prediction": "Failed to obtain answer: <class 'RuntimeError'> CUDA"}, "the model gave no answer"),
        ({"prediction": float("nan")}, "its prediction is empty"),
        ({"prediction": "nan"}, "its prediction is empty"),
        ({"prediction": "Yes", "image_path": "['7.png', '8.png']"}, "it names 2 files"),
        ({"filtered_resps": ["-1.2", "-3.4"], "image": "7.png"}, "holds 2 replies"),
    ],
)
def test_a_row_with_no_one_answer_about_one_file_fails_and_is_not_answered_anew(read, cells, cause):
    (row,) = read({"index": 7, "question": DOG} | cells).rows
    with pytest.raises(InputError, match=cause):
        row.get("answer")


def test_older_samples_of_lmms_eval_give_their_document(tmp_path):
    document = {"audio": "dog.wav", "answer": "unused", "category": "animals"}
    (tmp_path / "Qwen__Qwen2-Audio").mkdir()
    file = tmp_path / "Qwen__Qwen2-Audio" / "samples.jsonl"
    json_lines(file, sample(0, "What barks?", ["A dog."], "dog", doc=document, resps=[["A dog."]]))
    (row,) = Batch.read(file, SoundSettings()).rows
    expected = {"media": "dog.wav", "question": "What barks?", "answer": "A dog.", "truth": "dog"}
    assert row.cells.items() >= (expected | {"category": "animals", "model": "Qwen/Qwen2-Audio"}).items()


def test_an_id_that_pandas_saved_with_a_point_is_the_same_id(read, images):
    (by_index,) = read({"index": "7.0", "question": DOG, "prediction": "Yes"}).rows
    (joined,) = read(llava(1, DOG, "Yes"), questions=[ASKED | {"question_id": "1.0"}]).rows
    assert by_index.path("image") == joined.path("image") == images / "7.png"


def test_the_truth_follows_options_that_llava_rotated(read):
    question = {"index": 1, "image": "7.png", "question": "Which?", "A": "cat", "B": "dog", "C": "cow", "answer": "A"}
    rotated = llava(1, "Which?\nA. dog\nB. cow\nC. cat", "C", option_char=["B", "C", "A"])
    (row,) = read(rotated, questions=[question]).rows
    assert (row.get("question"), row.get("truth")) == (rotated["prompt"], "C")


@pytest.mark.parametrize("written", ["7", "7.png", "images/7.png", "C:\\coco\\7.png", "https://example.org/a/7.png"])
def test_a_file_is_found_in_the_media_folder_wherever_it_once_was(read, images, written):
    (images / "7.txt").write_text("Its labels")
    assert read(ASKED | {"image": written}).rows[0].path("image") == images / "7.png"


def test_one_file_is_never_taken_for_another_of_its_name(read, images):
    (images / "8.jpg").write_text("Another")
    train, val, either = read(*(ASKED | {"image": name} for name in ("train/7.png", "val/7.png", "8"))).rows
    for row in (train, val):
        with pytest.raises(InputError, match=r"more than one file called 7\.png"):
            row.path("image")
    with pytest.raises(InputError, match=r"could be 8\.jpg or 8\.png"):
        either.path("image")


def test_no_path_leaves_an_upload_or_tells_what_is_outside(tmp_path, photo):
    upload = tmp_path / "upload"
    (upload / "deep" / "er").mkdir(parents=True)
    (upload / "deep" / "er" / "7.png").write_text("Inside")
    (upload / "link.png").symlink_to(photo)
    names = ["7", str(photo), "../photo.png", "../absent.png", "link.png"]
    file = json_lines(upload / "rows.jsonl", *(ASKED | {"image": name} for name in names))
    inside, *outside = Batch.read(file, ImageSettings(), within=upload).rows
    assert inside.path("image").read_text() == "Inside"
    for row in outside:
        with pytest.raises(InputError, match="its image is not among the files that came with it"):
            row.path("image")
