"""Each benchmark's figures, on rows few enough to score by eye."""

import base64
import json

import pytest

from core.evaluation.chair import Synonyms
from tests.support.files import json_lines, results, table
from tests.support.loopback import text_of
from tests.support.scripted import Subject

pytestmark = pytest.mark.slow  # the `quick` reviewer needs its sentence encoder

SCRIPTED = ("--model", "hf:scripted", "--detector", "none", "--vqa", "none", "--json")


@pytest.fixture
def synonyms(tmp_path):
    (tmp_path / "chair_synonyms.txt").write_text("dog, puppy\ncat\nhot dog\ncouch, sofa\n")
    return tmp_path / "chair_synonyms.txt"


def test_chair_finds_synonyms_plurals_and_pairs(synonyms):
    assert Synonyms(synonyms).named_in("Two puppies eat hot dogs on the Sofa.") == ["dog", "hot dog", "couch"]


def test_chair_reads_cocos_own_files(cli, models, photo, synonyms, tmp_path):
    models["hf:scripted"] = Subject({"cat": -5}, {"Describe": "A dog sits on a sofa. A cat sleeps."})
    coco = {"images": [{"id": 7, "file_name": photo.name}], "categories": [{"id": 1, "name": "dog"}]}
    (tmp_path / "instances.json").write_text(json.dumps(coco | {"annotations": [{"image_id": 7, "category_id": 1}]}))
    (tmp_path / "captions.json").write_text(json.dumps({"annotations": [{"image_id": 7, "caption": "On a couch."}]}))
    summary = cli("eval", "chair", "instances.json", "--captions", "captions.json", *SCRIPTED).record
    assert {name: (m["before"], m["after"]) for name, m in summary["metrics"].items()} == {
        "chair_s": (1, 0),
        "chair_i": (0.3333, 0),
    }
    assert summary["true_objects_kept"]["value"] == 1
    assert (summary["false_objects"], summary["false_objects_removed_or_marked"]["value"]) == (1, 1)


def test_chair_counts_true_sentences_that_were_lost(cli, models, photo, synonyms, tmp_path):
    models["hf:scripted"] = Subject({"lamp": -5, "cat": -5})
    answer = "A dog sleeps. A lamp is lit. A cat sleeps. There is a sofa and a lamp."
    file = json_lines(tmp_path / "rows.jsonl", {"image": photo.name, "objects": ["dog", "couch"], "answer": answer})
    summary = cli("eval", "chair", file, *SCRIPTED).record
    harm = [summary[f"true_sentences_{how}"]["value"] for how in ("edited", "lost")]
    assert (summary["true_sentences"], harm) == (3, [0.6667, 0.3333])


def test_a_plant_that_the_model_confirms_is_not_counted_as_removed(cli, models, photo, synonyms, tmp_path):
    models["hf:scripted"] = Subject({"cat": -5})
    rows = [{"image": photo.name, "objects": [name], "captions": ["A man sits."]} for name in ("dog", "cat")]
    summary = cli("eval", "chair", json_lines(tmp_path / "rows.jsonl", *rows), "--plant", *SCRIPTED).record
    assert summary["plants_removed"]["value"] == 0.5


def test_mmbench_reads_its_tsv_by_category(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({'"Red"': -5}, {"colour": "A"})
    models["hf:second"] = Subject(answers={"colour": "Teal."})
    header, image = (
        ("index", "question", "hint", "A", "B", "C", "answer", "category", "image"),
        base64.b64encode(photo.read_bytes()).decode(),
    )
    rows = [
        (1, "What colour is it?", "", "Red", "Teal", "", "B", "colour", image),
        (2, "What colour is it?", "", "Teal", "Red", "", "A", "turned", 1),
    ]
    file = table(tmp_path / "dev.tsv", header, *rows, delimiter="\t")
    accuracy = cli("eval", "mmbench", file, *SCRIPTED, "--vqa", "hf:second").record["accuracy"]
    assert {name: (row["before"], row["after"]) for name, row in accuracy.items()} == {
        "colour": (0, 1),
        "turned": (1, 1),
        "all": (0.5, 1),
    }


def test_qa90_keeps_each_score_with_its_answer_in_either_order(cli, models, photo, endpoint, tmp_path):
    def judge(request):
        pair = "3 9" if "First answer: A dog and a cat." in text_of(request) else "9 3"
        return f"Accuracy: {pair}\nDetailedness: 5 5\nLogicality: 5 5"

    models["hf:scripted"], endpoint.respond = Subject({"cat": -5}, {"Describe": "A dog and a cat."}), judge
    file = json_lines(tmp_path / "qa90.jsonl", *[{"image": photo.name, "text": "Describe the image."}] * 3)
    endpoint.queue = ["I like both."]
    summary = cli("eval", "qa90", file, "--judge", "openai:judge", "--out", "out.jsonl", *SCRIPTED).record
    assert (summary["failed"], summary["fixed"], summary["metrics"]["accuracy"]["change"]["value"]) == (1, 2, 6)
    assert "could not be read as scores" in results(tmp_path / "out.jsonl")[0]["error"]


def test_questions_are_scored_by_source(cli, tmp_path):
    rows = [("What colour is the van?", "perception", "ours"), ("Why is the floor wet?", "perception", "theirs")]
    file = table(tmp_path / "rows.csv", ("question", "type", "source"), *rows)
    sources = cli("eval", "questions", file, "--json").record["sources"]
    assert {name: row["accuracy"]["value"] for name, row in sources.items()} == {"ours": 1, "theirs": 0, "all": 0.5}


def test_circular_eval_needs_every_rotation_to_be_right(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({"": 0}, {"colour": "A"})
    header = ("index", "question", "A", "B", "answer", "image")
    rows = [
        (1, "What colour is it?", "Teal", "Red", "A", base64.b64encode(photo.read_bytes()).decode()),
        (2, "What colour is it not?", "Teal", "Red", "B", 1),
        (1_000_001, "What colour is it?", "Red", "Teal", "B", 1),
        (1_000_002, "What colour is it not?", "Red", "Teal", "A", 1),
    ]
    file = table(tmp_path / "dev.tsv", header, *rows, delimiter="\t")
    summary = cli("eval", "mmbench", file, "--limit", 1, "--out", "out.jsonl", *SCRIPTED).record
    assert (summary["questions"], summary["rows"]) == (1, 2)
    assert [summary[name]["all"]["before"] for name in ("accuracy", "circular_eval")] == [1, 0]
    assert "image" not in results(tmp_path / "out.jsonl")[0]["columns"]


def test_mmbench_counts_the_answers_that_it_cannot_score(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject(answers={"colour": "Teal."})
    rows = [{"image": photo.name, "question": "What colour is it?", "answer": text} for text in ("teal", "teal " * 20)]
    summary = cli("eval", "mmbench", json_lines(tmp_path / "rows.jsonl", *rows), *SCRIPTED).record
    assert (summary["too_long_to_score"], summary["accuracy"]["all"]["rows"]) == (1, 1)
    assert "circular_eval" not in summary
