"""The ablation of branches and rounds, on rows few enough to score by eye."""

import pytest

from tests.support.files import json_lines
from tests.support.scripted import Chat, Subject

SCRIPTED = ("--model", "hf:scripted", "--detector", "none", "--vqa", "none", "--json")
DOG = "Is there a dog?"
PRICE = "What would three of the pears cost?"


@pytest.fixture
def subject(models):
    """It gets both wrong at first. It then sees no dog, though its steps say yes, and works out the price."""
    answers = {
        PRICE: "4",
        f"step by step. {PRICE}": "There are pears on a table. Each costs 2, so three cost 6.",
        "what is the final answer? Answer with a single word": "6",
        "what is the final answer? Answer yes or no": "Yes.",
    }
    models["hf:scripted"] = Subject({"dog": -5}, answers)
    return models["hf:scripted"]


@pytest.fixture
def rows(photo, tmp_path):
    return json_lines(
        tmp_path / "rows.jsonl",
        {"image": photo.name, "question": DOG, "answer": "no"},
        {"image": photo.name, "question": PRICE, "answer": "6", "l2-category": "logic_reasoning"},
    )


@pytest.mark.slow
def test_each_branch_mends_its_own_kind_of_question(cli, subject, rows):
    summary = cli("eval", "ablation", rows, *SCRIPTED).record
    after = {kind: [row["after"] for row in summary[kind].values()] for kind in ("perception", "reasoning")}
    assert list(summary["perception"]) == ["Dentist", "No classification", "Perception only", "Reasoning only"]
    assert after == {"perception": [1, 0, 1, 0], "reasoning": [1, 1, 0, 1]}
    assert (summary["split_by_the_classifier"], summary["rounds"]["1"]["fixed"]) == (1, 2)


@pytest.mark.slow
def test_each_first_answer_is_written_once_and_a_second_run_asks_nothing(cli, subject, rows):
    first = cli("eval", "ablation", rows, *SCRIPTED).record
    assert [subject.asked.count(asked) for asked in (DOG, f"Let's think step by step. {PRICE}")] == [1, 1]
    assert subject.looks == 2
    subject.asked.clear()
    assert (cli("eval", "ablation", rows, *SCRIPTED).record, subject.asked) == (first | {"reused": 2}, [])


def test_each_limit_on_rounds_gives_what_the_loop_would_return(cli, models, photo, tmp_path):
    class Reviewer(Chat):
        """Revises two to three, and three to four, where it stays."""

        def reply(self, messages, max_new_tokens):
            task, request = messages[0]["content"], messages[-1]["content"]
            if task.startswith("You sort"):
                self.replies = ["perception"]
            elif "Facts:" in request:
                self.replies = ["Three." if "Text: Two." in request else "Four."]
            elif "First:" in request:
                self.replies = ["no"]
            else:
                self.replies = ["Two." if "Reasoning:" in request else "How many?"]
            return super().reply(messages, max_new_tokens)

    models["hf:scripted"] = Subject(answers={"": "Two, three or four.", "How many cups?": "Two."})
    models["hf:chat"] = Reviewer()
    file = json_lines(tmp_path / "rows.jsonl", {"image": photo.name, "question": "How many cups?", "answer": "4"})
    summary = cli("eval", "ablation", file, "--paper", "--reviewer", "hf:chat", "--rounds", 4, *SCRIPTED).record
    assert {limit: row["after"] for limit, row in summary["rounds"].items()} == {"1": 0, "2": 0, "3": 1, "4": 1}
