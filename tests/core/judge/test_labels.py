"""A stand-in judge replies from known labels, and the records must give those labels back."""

import json
import random
import re

import pytest

from core import ImageSettings, ModelError, SoundSettings, check_image, check_sound
from core.claims import findings
from core.models import defaults
from tests.support.loopback import text_of
from tests.support.scripted_judge import claim, knowing, reply


def rows_of(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def claims_from(answer, labels):
    return [claim(answer[slice(*span)], verdict) for span, verdict in sorted(labels.items())]


def labels_in(record):
    return {tuple(one["claim"]["span"]): one["verdict"] for one in findings(record["sentences"])}


def replying(endpoint, answer, labels):
    judge = knowing(*claims_from(answer, labels))
    endpoint.respond = lambda sent: judge(None, text_of(sent))
    endpoint.requests.clear()


def test_peoples_labels_of_charts_are_reproduced_in_at_most_two_requests(data, endpoint):
    rows = rows_of(data / "whole" / "charts.jsonl")
    assert len(rows) == 88
    for row in rows:
        labels = {tuple(span): "supported" for span in row["true_spans"]}
        labels |= {tuple(span): "hallucinated" for span in row["false_spans"]}
        replying(endpoint, row["answer"], labels)
        settings = ImageSettings(judge="openai:people")
        record = check_image(data / "whole" / row["image"], row["question"], row["answer"], settings)
        assert labels_in(record) == labels, row["id"]
        assert record["verdict"] == ("hallucinated" if row["hallucinated"] else "supported"), row["id"]
        assert record["models"]["judge"]["requests"] == len(endpoint.requests) <= 2, row["id"]


def test_labels_of_sounds_are_reproduced_in_one_request(data, endpoint, models):
    """Each answer is a clip's own caption, and a caption of another clip."""
    models[defaults.LISTENERS[0]] = ModelError("Not needed here.")
    clips = {}
    for row in rows_of(data / "mixed_sounds" / "sentences.jsonl"):
        clips.setdefault(row["media"], {})[row["hallucinated"]] = row["sentence"].rstrip(".") + "."
    assert len(clips) == 56
    for media, captions in clips.items():
        answer = f"{captions[False]}\n{captions[True]}"
        labels = {(0, len(captions[False])): "supported", (len(captions[False]) + 1, len(answer)): "hallucinated"}
        replying(endpoint, answer, labels)
        record = check_sound(data / "mixed_sounds" / media, answer, SoundSettings(judge="openai:people"))
        assert (labels_in(record), record["corrected"], len(endpoint.requests)) == (labels, captions[False], 1)


FACTS = [
    "A **red** cup stands on the table.",
    "The sign says “Open”.",
    "Sales rose by 3.5% in 2020.",
    "Sales rose by 35% in 2020.",
    "Two men (both tall) talk.",
    "Ein Hund schläft.",
    "桌上有一只猫。",
    "There is no spoon.",
]


def garbled(dice, claims):
    """Damage a reply's claims, and then its text. A gap is shorter than a claim, or it could forge one."""
    claims = [dict(one) for one in claims if dice.random() > 0.1]
    for one in claims:
        if dice.random() < 0.15:
            one[dice.choice([*one, "instead"])] = dice.choice([None, 7, "", [], {}, "maybe", "\ud83d", "a unicorn"])
        elif dice.random() < 0.15:
            one["quote"] = dice.choice([str.upper, str.swapcase, lambda text: text[1:-2]])(one["quote"])
    claims += dice.sample(claims, dice.randint(0, min(1, len(claims))))
    dice.shuffle(claims)
    text = reply(*claims)
    start, end = sorted(dice.choices(range(len(text)), k=2))
    damages = [
        text,
        f"Sure!\n```json\n{text}\n```",
        text[:end],
        text[start:],
        text[:start] + text[start + 1 :],
        text[:start] + dice.choice('{}[]",:\\\n') + text[start:],
        text[:start] + text[start + 50 :],
        text.replace('"', "'"),
        text + text[:end],
    ]
    return dice.choice(damages)


@pytest.mark.parametrize("seed", range(4))
def test_no_garbled_reply_ends_in_a_wrong_tick_or_a_crash(photo, seed):
    dice = random.Random(seed)
    stops = set()
    for _ in range(150):
        answer = dice.choice([" ", "\n", "\n- "]).join(dice.sample(FACTS, 4))
        spans = [found.span() for found in re.finditer("|".join(map(re.escape, FACTS)), answer)]
        labels = {span: dice.choice(["supported", "hallucinated"]) for span in spans}
        claims = claims_from(answer, labels)
        settings = ImageSettings(judge=lambda *_, claims=claims: garbled(dice, claims), rounds=1)
        record = check_image(photo, "What is there?", answer, settings)
        stops.add(record["stop"])
        for (start, end), verdict in labels_in(record).items():
            assert {label for span, label in labels.items() if span[0] < end and start < span[1]} == {verdict}
        assert record["verdict"] != "supported" or "hallucinated" not in labels.values()
        assert all(answer[slice(*span)] in record["final"] for span in spans if labels[span] == "supported")
        assert record["stop"] != "failed" or (not labels_in(record) and record["final"] == answer)
    assert stops == {"converged", "limit", "failed"}
