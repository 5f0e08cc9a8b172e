"""Files as evaluation tools save them. Each layout follows the code with which its tool writes."""

import base64
import csv
import json
import shlex
import tracemalloc

import pytest
from openpyxl import Workbook
from PIL import Image
from pyarrow import Table, parquet

from core import ImageSettings, InputError, SoundSettings
from core.batch.checks import Batch
from core.errors import OptionError
from tests.support.files import json_lines, results, table, tone, wav
from tests.support.needs import ROOT
from tests.support.scripted import Subject

DOG = "Is there a dog in the image?"
CAT = "Is there a cat in the image?"
BRIEFLY = "\nAnswer the question using a single word or phrase."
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


def data_set(file, images, *questions, **more):
    """Parquet as Hugging Face's data sets save it, with each image inside."""
    rows = [
        {"question_id": str(number), "question": question, **more}
        | {"image": {"bytes": (images / f"{number}.png").read_bytes(), "path": None}}
        for number, question in questions
    ]
    parquet.write_table(Table.from_pylist(rows), file)
    return file


def shown(row):
    """The number of the image that a row names, by its colour."""
    return Image.open(row.path("image")).getpixel((0, 0))[0]


def save_with_each_tool(folder):
    book = Workbook()
    for line in VLMEVALKIT:
        book.active.append(line)
    book.save(folder / "Qwen2-VL_POPE.xlsx")
    json_lines(
        folder / "samples_pope.jsonl",
        sample(0, f"{DOG}{BRIEFLY}", "Yes", "no", pope_accuracy={"question_id": "7", "score": 0.0}),
        sample(1, f"{CAT}{BRIEFLY}", "Yes", "yes", pope_accuracy={"question_id": "8", "score": 1.0}),
        sample(2, f"{CAT}{BRIEFLY}", "", "yes", pope_accuracy={"question_id": "9", "score": 0.0}),
    )
    data_set(folder / "test-00000-of-00001.parquet", folder / "images", (7, DOG), (8, CAT), (9, CAT))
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
        ("Qwen2-VL_POPE.xlsx", "prediction", "Qwen2-VL"),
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

    (dog,) = (saved for saved in results(images.parent / "results.jsonl") if DOG in saved.get("question", ""))
    assert (images.parent / dog["files"]["image"]).read_bytes() == (images / "7.png").read_bytes()
    assert (dog["original"], dog["columns"]["truth"].lower()) == ("Yes", "no")
    (group,) = cli(*report, "--json").record["groups"]
    assert (group["name"], group["failed"], group["answers"]["hallucinated"]["count"]) == (author, 1, 1)


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["", "data:image/png;base64,"])
def test_an_image_inside_a_row_is_checked_and_saved_for_the_report(cli, models, images, tmp_path, prefix):
    models["hf:scripted"] = Subject()
    inline = prefix + base64.b64encode((images / "7.png").read_bytes()).decode()
    lines = [("index", "image", "question", "prediction"), (1, inline, CAT, "Yes"), (2, "1.0", DOG, "Yes")]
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
        (ASKED, {"media_column": "photo"}, "no column called photo. It has image, question"),
        ({"photo": "7.png", "question": DOG}, {}, "--media-column names any column"),
        ({"index": 7, "question": DOG, "response": "Yes"}, {}, "no image column. Name it with --media-column"),
        (ASKED, {"media_dir": ROOT / "nowhere"}, "no folder called nowhere"),
        (llava(1, DOG, "Yes"), {}, "Give its file of questions with --questions"),
        (llava(1, DOG, "Yes"), {"questions": [ASKED | {"question_id": 2}]}, "no question with its question_id"),
        (llava(1, CAT, "Yes"), {"questions": [ASKED | {"question_id": 1}]}, "another question has its question_id"),
        (llava(1, DOG, "Yes"), {"questions": [ASKED | {"id": 1, "image": name} for name in "78"]}, "more than one"),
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
        ({"filtered_resps": "Yes", "input_media": ["7.png", "8.png"]}, "it names 2 files"),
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


def test_a_refusal_that_an_option_would_cure_can_be_worded_without_its_flag(read):
    with pytest.raises(OptionError) as raised:
        read(ASKED | {"answer": "No", "response": "Yes"})
    assert (raised.value.option, "--" in raised.value.problem) == ("answer_column", False)


def test_llavas_answers_that_share_an_id_are_told_apart_by_their_prompts(read):
    asked = [("Is there a dog?", "7.png"), ("Is there a dog? Or a bowl?", "8.png"), ("Is it c++?", "9.png")]
    questions = [{"question_id": "a/0020.png", "image": image, "text": text} for text, image in asked]
    rows = read(*(llava("a/0020.png", text + BRIEFLY, "Yes") for text, _ in reversed(asked)), questions=questions).rows
    assert list(map(shown, rows)) == [9, 8, 7]


def test_a_tools_file_with_no_truth_says_that_it_gives_no_accuracy(read):
    batch = read(llava(1, DOG, "Yes"), questions=[{"question_id": 1, "image": "7.png", "text": DOG}])
    assert "No column holds a ground truth, so there will be no accuracy" in batch.note


def test_llavas_questions_may_be_conversations_that_hold_the_truth(read):
    turns = [{"from": "human", "value": f"<image>\n{DOG}"}, {"from": "gpt", "value": "No"}]
    questions = [{"id": "5", "image": "7.png", "conversations": turns}]
    (row,) = read(llava("5", DOG + BRIEFLY, "Yes"), questions=questions).rows
    assert (shown(row), row.get("answer"), row.get("truth")) == (7, "Yes", "No")


class TestLmmsEval:
    @pytest.mark.parametrize("more", [{}, {"pope_accuracy": {"question_id": "8"}}, {"input_media": []}])
    def test_a_rows_number_is_never_taken_for_a_file(self, read, more):
        with pytest.raises(InputError, match="Put the data set's Parquet files"):
            read(sample(7, DOG, "Yes", "no", **more))

    def test_the_user_may_say_that_an_id_names_the_files(self, read):
        (row,) = read(sample(7, DOG, "Yes", "no", submission={"question_id": 8}), media_column="question_id").rows
        assert shown(row) == 8

    def test_a_file_and_a_truth_are_found_inside_the_metrics(self, read, tmp_path):
        line = sample(0, "Who?", "A", "Man", submission={"audio_id": "./audios/3f.wav"})
        (heard,) = Batch.read(json_lines(tmp_path / "mmau.jsonl", line), SoundSettings()).rows
        (seen,) = read(
            sample(0, DOG, "Yes", "There is a dog in it.", aAcc={"gt_answer": "1"}, input_media=["7.png"])
        ).rows
        assert (heard.get("media"), seen.get("truth")) == ("./audios/3f.wav", "1")

    def test_a_target_that_only_names_a_field_is_no_truth(self, read, images, tmp_path):
        line = sample(0, DOG, "Dakota", "answer", submission={"question_id": 7, "answer": "dakota"})
        assert read(line | {"input_media": ["7.png"]}).rows[0].get("truth") == ""
        data_set(tmp_path / "validation.parquet", images, (7, DOG), answers=["nikon", "canon"])
        assert read(line).rows[0].items("truth") == ["nikon", "canon"]

    def test_a_data_set_in_parts_is_read_in_order_and_only_whole(self, read, images, tmp_path):
        data_set(tmp_path / "test-00000-of-00002.parquet", images, (9, DOG), (8, CAT), answer=1)
        with pytest.raises(InputError, match="one of 2 parts"):
            read(sample(0, DOG, "Yes", "B"))
        data_set(tmp_path / "test-00001-of-00002.parquet", images, (7, DOG), answer=1)
        rows = read(sample(2, DOG, "Yes", "B"), sample(0, DOG, "Yes", "B")).rows
        assert [(shown(row), row.get("truth")) for row in rows] == [(7, "B"), (9, "B")]

    def test_an_id_outweighs_the_order_of_a_data_set(self, read, images, tmp_path):
        data_set(tmp_path / "test.parquet", images, (8, DOG), (7, DOG))
        assert shown(read(sample(0, DOG, "Yes", "no", pope_accuracy={"question_id": "7"})).rows[0]) == 7

    @pytest.mark.parametrize("questions", [[(7, DOG), (8, DOG)], [(8, CAT), (7, DOG)], [(7, DOG)]])
    def test_a_data_set_that_does_not_line_up_is_refused_whole(self, read, images, tmp_path, questions):
        data_set(tmp_path / "test.parquet", images, *questions)
        with pytest.raises(InputError, match="do not line up"):
            read(sample(0, DOG, "Yes", "no"), sample(1, CAT, "Yes", "no"))


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("vila_8b_POPE.jsonl", "vila_8b"),
        ("vila_8b_ScienceQA_VAL_openai_result.jsonl", "vila_8b"),
        ("GPT4o_MINI_MMBench_DEV_EN.jsonl", "GPT4o_MINI"),
        ("my_model/T2026/my_model_new_test.jsonl", "my_model"),
        ("llava_DPO.jsonl", "llava_DPO"),
    ],
)
def test_one_model_on_two_benchmarks_has_one_name(read, tmp_path, name, model):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    assert read({"index": 7, "question": DOG, "prediction": "Yes"}, name=name).rows[0].get("model") == model


class TestConversations:
    ASKING = ({"role": "system", "content": "Be brief."}, {"role": "user", "content": f"<image>{DOG}"})
    REPLY = ({"role": "assistant", "content": "Yes."},)

    def test_each_of_sharegpts_exchanges_is_a_row(self, tmp_path):
        texts = ["<video>\nWhat can be heard?", "A siren.", "And then?", '["rain", "wind"]']
        turns = [{"from": ("human", "gpt")[number % 2], "value": text} for number, text in enumerate(texts)]
        file = json_lines(tmp_path / "chat.jsonl", *[{"video": "a.mp4", "conversations": turns}] * 2)
        rows = Batch.read(file, None).rows
        assert [(row.get("question"), row.get("answer")) for row in rows[:2]] == [
            ("What can be heard?", "A siren."),
            ("And then?", '["rain", "wind"]'),
        ]
        places = [(row.number, row.get("source_row"), row.get("turn"), row.get("media")) for row in rows[2:]]
        assert places == [(3, "2", "1", "a.mp4"), (4, "2", "2", "a.mp4")]
        with pytest.raises(InputError, match="more than 3 answers"):
            Batch.read(file, None, most_rows=3)

    @pytest.mark.parametrize(
        ("more", "answer", "truth"),
        [
            ({}, "Yes.", ""),
            ({"response": "Yes."}, "Yes.", ""),
            ({"response": "Yes.", "labels": "No."}, "Yes.", "No."),
            ({"prediction": "No."}, "No.", "Yes."),
        ],
    )
    def test_the_reply_is_the_truth_beside_another_prediction(self, read, more, answer, truth):
        (row,) = read({"messages": [*self.ASKING, *self.REPLY], "images": ["7.png"]} | more).rows
        assert (shown(row), row.get("question"), row.get("answer"), row.get("truth")) == (7, DOG, answer, truth)

    def test_openais_parts_give_the_picture_or_the_sound(self, read, images, tmp_path):
        def row(part):
            content = [part, {"type": "text", "text": DOG}]
            return {"messages": [{"role": "user", "content": content}, *self.REPLY]}

        picture = f"data:image/png;base64,{base64.b64encode((images / '8.png').read_bytes()).decode()}"
        parts = [{"type": "image_url", "image_url": {"url": picture}}, {"type": "image", "image": "9.png"}]
        assert list(map(shown, read(*map(row, parts)).rows)) == [8, 9]
        sound = wav(tmp_path / "dog.wav", tone("dog barking", 1)).read_bytes()
        part = {"type": "input_audio", "input_audio": {"data": base64.b64encode(sound).decode(), "format": "wav"}}
        (heard,) = Batch.read(json_lines(tmp_path / "sound.jsonl", row(part)), None).rows
        assert (heard.path("media").read_bytes(), heard.get("question")) == (sound, DOG)

    @pytest.mark.parametrize(("turns", "cause"), [(ASKING, "its assistant is empty"), ("Hello", "holds no question")])
    def test_one_that_lacks_a_turn_is_not_answered_by_our_model(self, read, turns, cause):
        _, row = read(*({"image": "7.png", "messages": one} for one in (self.ASKING + self.REPLY, turns))).rows
        with pytest.raises(InputError, match=cause):
            row.get("answer")


def test_mmaus_and_hallusionbenchs_own_files_are_read(read, tmp_path):
    line = {"audio_id": "a.wav", "question": "What?", "choices": ["A cat", "A dog"], "answer": "A dog"}
    (heard,) = Batch.read(json_lines(tmp_path / "mmau.json", line | {"model_output": "A cat"}), None).rows
    assert (heard.get("media"), heard.get("answer"), heard.get("truth")) == ("a.wav", "A cat", "A dog")
    (seen,) = read(
        {"question_id": "8", "question": DOG, "gt_answer": "1", "filename": "7.png", "model_prediction": "Yes."}
    ).rows
    assert (shown(seen), seen.get("answer"), seen.get("truth")) == (7, "Yes.", "1")


def test_any_column_of_a_table_may_name_the_files(tmp_path, images):
    file = table(tmp_path / "rows.csv", ("My photo", "image", "question"), ("7.png", "8.png", DOG))
    assert shown(Batch.read(file, ImageSettings(), media_column="My photo", media_dir=images).rows[0]) == 7


def test_parquet_gives_the_sounds_and_the_paths_that_it_holds(tmp_path):
    sound = wav(tmp_path / "dog.wav", tone("dog barking", 1)).read_bytes()
    cells = [{"bytes": sound, "path": "gone.wav"}, {"bytes": None, "path": "dog.wav"}]
    parquet.write_table(
        Table.from_pylist([{"audio": cell, "answer": "A dog."} for cell in cells]), tmp_path / "a.parquet"
    )
    rows = Batch.read(tmp_path / "a.parquet", None, out=tmp_path / "out.jsonl").rows
    assert [row.path("media").parent.name for row in rows] == ["out-media", tmp_path.name]
    assert {row.path("media").read_bytes() for row in rows} == {sound}


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("https://example.org/cat.png", "a web address. Nothing is downloaded"),
        (f"data:image/png;base64,{'A' * 400}", "neither the name of a file nor an image"),
        ("A" * 5001, "neither the name of a file nor an image"),
    ],
)
def test_a_cell_that_gives_no_file_says_what_it_is(read, cell, cause):
    with pytest.raises(InputError, match=cause):
        read(ASKED | {"image": cell}).rows[0].path("image")


def test_images_inside_a_large_file_are_not_all_held_in_memory(tmp_path, images):
    start = (images / "7.png").read_bytes()
    cells = (base64.b64encode(start + bytes([number]) * 100_000).decode() for number in range(250))
    lines = [(number, cell, DOG, "Yes") for number, cell in enumerate(cells)]
    file = table(tmp_path / "rows.tsv", ("index", "image", "question", "prediction"), *lines, delimiter="\t")
    tracemalloc.start()
    rows = Batch.read(file, ImageSettings()).rows
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len({row.path("image") for row in rows}) == 250
    assert peak < file.stat().st_size / 2
