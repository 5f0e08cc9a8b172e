"""Each benchmark's figures, on rows few enough to score by eye."""

import base64
import json

import pytest

from core.evaluation.coco import Synonyms
from core.evaluation.intervals import ACCURACY, compare
from tests.support.files import json_lines, results, table
from tests.support.loopback import text_of
from tests.support.scripted import Subject

SCRIPTED = ("--model", "hf:scripted", "--json")


@pytest.fixture
def synonyms(tmp_path):
    (tmp_path / "chair_synonyms.txt").write_text("dog, puppy\ncat\nhot dog\ncouch, sofa\n")
    return tmp_path / "chair_synonyms.txt"


def test_pope_counts_answers_fixed_and_broken(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({"cat": -5, "cow": -5, "pig": -5})
    labels = {"dog": "yes", "cat": "no", "cow": "no", "pig": "yes"}
    rows = [
        {"image": photo.name, "text": f"Is there a {name} in the image?", "label": label}
        for name, label in labels.items()
    ]
    summary = cli("eval", "pope", json_lines(tmp_path / "pope.json", *rows), "--repeats", 2, *SCRIPTED).record
    figures = {name: (metric["before"], metric["after"]) for name, metric in summary["metrics"].items()}
    assert figures == {
        "accuracy": (0.5, 0.75),
        "precision": (0.5, 1),
        "recall": (1, 0.5),
        "f1": (0.6667, 0.6667),
        "yes_rate": (1, 0.25),
    }
    assert (summary["fixed"], summary["broken"]) == (2, 1)
    baselines = {name: figures["accuracy"]["value"] for name, figures in summary["baselines"].items()}
    assert baselines == {"told_to_answer_yes_or_no": 0.75, "direct_rejection": 0.25, "repeated_correction": 0.75}


def test_the_official_pope_files_are_read(cli, models, data):
    models["hf:scripted"] = Subject()
    summary = cli("eval", "pope", data / "images" / "official_pope" / "pope_adversarial.jsonl", *SCRIPTED).record
    assert (summary["rows"], summary["failed"], summary["metrics"]["accuracy"]["after"]) == (36, 0, 0.5)


def test_chair_finds_synonyms_plurals_and_pairs(synonyms):
    assert Synonyms(synonyms).named_in("Two puppies eat hot dogs on the Sofa.") == ["dog", "hot dog", "couch"]


def test_chair_reads_cocos_own_files(cli, models, photo, synonyms, tmp_path):
    models["hf:scripted"] = Subject({"cat": -5}, {"Describe": "A dog and a cat sit on a sofa."})
    coco = {"images": [{"id": 7, "file_name": photo.name}], "categories": [{"id": 1, "name": "dog"}]}
    (tmp_path / "instances.json").write_text(json.dumps(coco | {"annotations": [{"image_id": 7, "category_id": 1}]}))
    (tmp_path / "captions.json").write_text(json.dumps({"annotations": [{"image_id": 7, "caption": "On a couch."}]}))
    summary = cli("eval", "chair", "instances.json", "--captions", "captions.json", *SCRIPTED).record
    assert {name: (m["before"], m["after"]) for name, m in summary["metrics"].items()} == {
        "chair_s": (1, 0),
        "chair_i": (0.3333, 0),
    }
    assert summary["true_objects_kept"]["value"] == 1


def test_a_plant_that_the_model_confirms_is_not_counted_as_removed(cli, models, photo, synonyms, tmp_path):
    models["hf:scripted"] = Subject({"cat": -5})
    rows = [{"image": photo.name, "objects": [name], "captions": [f"A {name} is asleep."]} for name in ("dog", "cat")]
    summary = cli("eval", "chair", json_lines(tmp_path / "rows.jsonl", *rows), "--plant", *SCRIPTED).record
    assert summary["plants_removed"]["value"] == 0.5


def test_mmbench_reads_its_tsv_by_category(cli, models, photo, tmp_path):
    models["hf:scripted"] = Subject({'"Red"': -5}, {"colour": "A"})
    header, image = (
        ("index", "question", "hint", "A", "B", "C", "answer", "category", "image"),
        base64.b64encode(photo.read_bytes()).decode(),
    )
    rows = [
        (1, "What colour is it?", "", "Red", "Teal", "", "B", "colour", image),
        (2, "What colour is it?", "", "Teal", "Red", "", "A", "turned", 1),
    ]
    accuracy = cli("eval", "mmbench", table(tmp_path / "dev.tsv", header, *rows, delimiter="\t"), *SCRIPTED).record[
        "accuracy"
    ]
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


def test_sentences_prints_both_of_the_papers_tables(cli, listener, barking, tmp_path):
    rows = [("I hear a dog barking.", "FALSE", ""), ("I hear a cat meowing.", "TRUE", "a"), ("It is red.", "true", "B")]
    file = table(
        tmp_path / "rows.csv", ("media", "sentence", "hallucinated", "type"), *((barking.name, *row) for row in rows)
    )
    summary = cli("eval", "sentences", file, "--listener", "ms-clap", "--json").record
    f1 = {method: row["f1"]["value"] for method, row in summary["table_1"].items()}
    assert f1 == {"random": 0.5714, "flag everything": 0.8, "ms-clap: claims": 0.6667, "ms-clap: whole sentence": 1}
    assert summary["table_2"]["ms-clap: claims"] == {"true": 0, "A": 0, "B": 1, "C": 0, "untyped": 0}
    assert summary["commonest_words"]["A"] == {"nouns": ["cat"], "verbs": ["meowing"]}
    assert "| flag everything" in cli("eval", "sentences", file, "--listener", "ms-clap").out


def test_questions_are_scored_by_source(cli, tmp_path):
    rows = [("What colour is the van?", "perception", "ours"), ("Why is the floor wet?", "perception", "theirs")]
    file = table(tmp_path / "rows.csv", ("question", "type", "source"), *rows)
    sources = cli("eval", "questions", file, "--json").record["sources"]
    assert {name: row["accuracy"]["value"] for name, row in sources.items()} == {"ours": 1, "theirs": 0, "all": 0.5}


def test_intervals_are_paired():
    rows = [{"rows": 1, "right": number % 2} for number in range(20)]
    assert compare({"a": ACCURACY}, rows, rows, range(20))["a"]["change"] == {"value": 0, "low": 0, "high": 0}
