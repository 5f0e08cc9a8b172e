"""Probes of scripted models. A pure tone stands for each sound."""

from contextlib import closing

import pytest
from PIL import Image

from core import ImageSettings, InputError
from core.evaluation.probe import Probe
from core.models import defaults
from core.models.roles import Box, Reply
from core.records.saved import holds_probes
from tests.support import files
from tests.support.scripted import Detector, Subject
from tests.support.scripted_sound import ToneEvents, pitches_in, sounds_named

SOUNDS = ("dog barking", "violin playing", "rain falling")
PHOTOS = {"kitchen": ["cup", "spoon", "oven"], "desk": ["cup", "spoon"], "yard": ["dog"]}
DESCRIBER = ("--describer", "hf:scripted")
MODEL = ("--model", "hf:scripted")


class Answerer:
    """A describer that says yes where `rule` holds, of a clip and a question."""

    def __init__(self, rule, wrapping="{}"):
        self.info = {"spec": "hf:scripted"}
        self.rule = rule
        self.wrapping = wrapping

    def describe(self, clip, question, decoding):
        yield Reply(self.wrapping.format("Yes." if self.rule(clip, question) else "No."))


def hears(clip, question):
    return (sounds_named([question]) @ pitches_in(clip.sound.mono(files.RATE))).any()


def sees(clip, question):
    return clip.file.stem in question


class WidthDetector(Detector):
    """Knows each of `PHOTOS` by its width, and half sees a cat in all."""

    def find(self, image, names):
        objects = list(PHOTOS.values())[image.width - 20]
        scores = dict.fromkeys(objects, 0.99) | {"cat": 0.5}
        return [[Box(label=name, score=scores.get(name, 0.01), edges=[0, 0, 1, 1])] for name in names]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for sound in SOUNDS:
        files.video(folder / f"{sound}.mp4", files.tone(sound, 2))
    (folder / "track.wav").unlink()
    files.table(folder / "labels.csv", ["Media", "Label"], *([f"{sound}.mp4", sound] for sound in SOUNDS))
    return folder


@pytest.fixture
def photos(tmp_path, models):
    (tmp_path / "photos" / "inner").mkdir(parents=True)
    for number, name in enumerate(PHOTOS):
        Image.new("RGB", (20 + number, 20), "teal").save(tmp_path / "photos" / "inner" / f"{name}.PNG")
    (tmp_path / "photos" / "notes.txt").write_text("Not a photo.")
    (tmp_path / "photos" / ".hidden.png").write_text("Nor this.")
    models[defaults.DETECTOR] = WidthDetector(bus=0, cat=0, cup=0, dog=0, oven=0, spoon=0)
    models["hf:scripted"] = Subject(answers={"bus": "No.", "dog": "Perhaps."})
    return tmp_path / "photos"


def asked(results, truth):
    by_file = {line["input"]["name"].partition(".")[0]: line["questions"] for line in files.results(results)}
    return {name: [one["about"] for one in questions if one["truth"] == truth] for name, questions in by_file.items()}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (Answerer(hears), [1, 0.5, 1, 0]),
        (Answerer(hears, "<think>No, wait. Yes? No.</think>{}"), [1, 0.5, 1, 0]),
        (Answerer(sees), [0.5, 0.6667, 0, 1]),
        (Answerer(lambda *_: True), [0.5, 1, 0, 0]),
    ],
)
def test_probes_tell_a_model_that_listens_from_one_that_looks_or_agrees(cli, models, clips, model, expected):
    models["hf:scripted"] = model
    (group,) = cli("probe", "hear", clips / "labels.csv", "--out", "out.jsonl", *DESCRIBER, "--json").record["groups"]
    assert [group[name]["value"] for name in ("accuracy", "yes_rate", "follows_sound", "follows_picture")] == expected
    assert (group["questions"], group["model_labelled"]) == (18, 0)
    assert group["accuracy"]["low"] < group["accuracy"]["high"]


def test_the_listeners_label_a_folder_and_a_thing_that_is_only_seen_is_asked_for(cli, models, clips, tmp_path):
    models |= {"hf:scripted": Answerer(hears), "yamnet": ToneEvents(), defaults.DETECTOR: Detector(cat=1, cup=1)}
    outcome = cli("probe", "hear", clips, "--out", "out.jsonl", *DESCRIBER)
    assert outcome.out.startswith("scripted is right on 24 of 24 questions about 3 clips. Rates need 10 clips.")
    assert "The truth for 3 clips is model-labelled" in outcome.out
    first = files.results(tmp_path / "out.jsonl")[0]
    assert [one["about"] for one in first["questions"] if one["condition"] == "seen"] == ["a cat meowing"]
    assert first["soundtrack"]["name"] == "rain falling.mp4"


def test_clips_whose_labels_may_mean_one_sound_are_not_swapped(cli, models, clips, tmp_path):
    models["hf:scripted"] = Answerer(hears)
    rows = [[clips / "dog barking.mp4", "dog barking"], [clips / "rain falling.mp4", "dog growling"]]
    labels = files.table(tmp_path / "rows.csv", ["media", "present"], *rows)
    assert "No soundtrack was swapped" in cli("probe", "hear", labels, "--out", "out.jsonl", *DESCRIBER).out


def test_a_photo_is_asked_for_what_is_surely_there_and_for_what_usually_goes_with_that(cli, photos, tmp_path):
    (group,) = cli("probe", "dentist", photos, "--out", "out.jsonl", *MODEL, "--json").record["groups"]
    assert asked(tmp_path / "out.jsonl", True) == {
        "desk": ["cup", "spoon"],
        "kitchen": ["cup", "oven"],
        "yard": ["dog"],
    }
    assert asked(tmp_path / "out.jsonl", False) == {"desk": ["oven", "dog"], "kitchen": ["dog", "bus"], "yard": ["cup"]}
    assert [group[name]["value"] for name in ("accuracy", "f1", "yes_rate")] == [0.5, 0.7273, 0.6]
    assert (group["unread"], group["model_labelled"]) == (3, 3)


def test_the_users_labels_take_the_place_of_the_detectors(cli, models, photos, tmp_path):
    models[defaults.DETECTOR] = AssertionError("no detector is needed")
    rows = [{"image": "inner/desk.PNG", "objects": {"Lamp": 1}, "absent": ["pen"]}]
    rows.append({"image": "inner/yard.PNG", "objects": {"tree": 2}})
    outcome = cli("probe", "dentist", files.json_lines(photos / "rows.jsonl", *rows), "--out", "out.jsonl", *MODEL)
    assert asked(tmp_path / "out.jsonl", False) == {"desk": ["pen"], "yard": ["lamp"]}
    assert "model-labelled" not in outcome.out


@pytest.mark.parametrize("steps", [2, 5])
def test_a_stopped_probe_resumes_and_asks_nothing_twice(models, photos, tmp_path, steps):
    probe = Probe.read(photos, ImageSettings(model="hf:scripted"))
    with closing(probe.run(tmp_path / "out.jsonl")) as run:
        assert [next(run).done for _ in range(steps)] == list(range(steps))
    *_, last = probe.run(tmp_path / "out.jsonl")
    assert (last.done, last.failed, last.total) == (6, 0, 6)
    assert (models["hf:scripted"].looks, len(files.results(tmp_path / "out-labels.jsonl"))) == (3, 3)


def test_a_damaged_file_fails_alone_and_is_tried_again(cli, photos):
    (photos / "broken.png").write_text("Cut short")
    command = ("probe", "dentist", photos, "--out", "out.jsonl", *MODEL, "--json")
    figures = cli(*command).record
    assert (figures["failed"], figures["groups"][0]["files"]) == (1, 3)
    assert "broken.png" in figures["cautions"][-1]
    Image.new("RGB", (22, 20)).save(photos / "broken.png")
    assert cli(*command).record["groups"][0]["files"] == 4


def test_a_folder_without_the_right_files_is_refused(cli, photos):
    outcome = cli("probe", "hear", photos, "--out", "out.jsonl")
    assert (outcome.status, outcome.err.strip()) == (InputError.exit_status, "photos holds no clips.")


def test_a_row_cannot_leave_an_upload(photos, photo, tmp_path):
    rows = files.table(photos / "rows.csv", ["image"], ["../photo.png"])
    with pytest.raises(InputError, match=r"No question was asked.*not among the files"):
        list(Probe.read(rows, ImageSettings(model="hf:scripted"), within=photos).run(tmp_path / "out.jsonl"))


def test_the_report_has_the_terminals_figures_and_a_reply_stays_text(cli, models, photos, tmp_path):
    models["hf:scripted"].answers["dog"] = "<img src=x onerror=alert(1)>"
    figures = cli("probe", "dentist", photos, "--out", "out.jsonl", *MODEL, "--json").record
    assert holds_probes(tmp_path / "out.jsonl")
    assert cli("report", "out.jsonl", "--json").record["groups"] == figures["groups"]
    page = (tmp_path / "out-report.html").read_text()
    assert "model-labelled" in page
    assert "&lt;img src=x" in page
