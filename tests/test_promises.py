"""What each release stored still opens whole, and a program written against it still works.

Release 0.1.0 wrote the files in tests/released, and each later one those in its folder there. Never write them again.
"""

import json
import shlex
from pkgutil import resolve_name

import numpy as np
import pytest
from safetensors.numpy import save_file

import core
from core.claims import chance_true
from core.cli.arguments import parse
from core.cli.options import settings_of
from core.hearing.training.labels import label_of, label_rows
from tests.support import files
from tests.support.needs import EXAMPLES, RELEASED
from tests.support.saved import read_saved
from tests.support.scripted import Subject
from tests.support.scripted_sound import ToneListener

SMOLVLM = "hf:HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
KEYED_BY_TEXT = ("phrases", "sentences", "head")  # in a listener's evidence
NAMES = ("hear.json", "dentist.json", "reasoning.json", "hear_results.jsonl", "dentist_results.jsonl")
SAVED = [*NAMES, *(f"{release}/{name}" for release in ("0.2.0", "0.3.0") for name in (*NAMES, "choice.json"))]
DOCUMENTED = [
    "hear clip.mp4 --question 'Is there a dog barking?' --soundtrack rain.wav --cuts 0.2 0.7",
    "hear clip.mp4 --describer video-llama --control --calibration panel.json",
    "dentist photo.jpg 'What is here?' --mark-only --detector none",
    "batch hear answers.jsonl --captions captions.jsonl --question What? --soundtrack rain.wav --out results.jsonl",
    "report results.jsonl --by model --out report.html --embed-mb 0",
    "calibrate hear fit.csv --listener yamnet --listener whisper --out panel.json",
    "calibrate dentist questions.csv --model hf:llava-hf/llava-1.5-7b-hf --out llava.json",
    "eval captions photos.jsonl --plant colour",
    "eval facts facts.jsonl",
    "eval mmbench mmvet.jsonl --where type=reasoning --max-new-tokens 96",
    "doctor --verify --listener laion-clap --describer video-llama",
    "doctor --fetch --vqa none",
    "dentist photo.jpg Why? --model openai:NAME --model-url ADDRESS --model-key-env MY_KEY --vqa none",
    "batch dentist answers.jsonl --questions questions.jsonl --media-dir images --answer-column text --out o",
    "audit results.jsonl --out sample.csv --size 100 --seed 0",
    "report results.jsonl --audit sample.csv --paper-dir paper --figure 1 2 --cuts 0.2 0.7",
    "probe hear clips/ --describer openai:MODEL --out hears.jsonl",
    "probe dentist photos/ --model hf:NAME --out looks.jsonl",
    "eval details pairs.jsonl --where split=test --rounds 1",
    "eval ablation reasoning.jsonl",
]

SOUND_FLAGS = "--describer openai:d --listener whisper --head h --threshold 1.5 --control --max-new-tokens 9 --seed 4"
IMAGE_FLAGS = (
    "--model openai:m --reviewer openai:r --detector hf:d --calibration c --paper --rounds 2 --branch none "
    "--max-new-tokens 9 --seed 4"
)
SELECTION_FLAGS = "--images i --where a=b --where c=d --metadata m --limit 5"
BENCHMARK_FLAGS = f"rows --out o {IMAGE_FLAGS} {SELECTION_FLAGS}"
COMMANDS = {
    "hear": f"clip --answer a {SOUND_FLAGS}",
    "dentist": f"image question --answer a {IMAGE_FLAGS}",
    "batch hear": f"rows --out o {SOUND_FLAGS}",
    "batch dentist": f"rows --out o {IMAGE_FLAGS}",
    "train": "rows --out o --listener whisper --epochs 3 --seed 4",
    "sentences": "rows --out o --per-clip 2 --seed 4",
    "calibrate hear": "rows --out o --listener whisper",
    "calibrate dentist": f"rows --out o --model openai:m --detector hf:d {SELECTION_FLAGS}",
    "eval sentences": "rows --out o --split all --shuffle --listener whisper --head h --threshold 1.5",
    "eval pope": f"{BENCHMARK_FLAGS} --repeats 3",
    "eval chair": f"{BENCHMARK_FLAGS} --synonyms s --captions c --plant",
    "eval mmbench": BENCHMARK_FLAGS,
    "eval qa90": f"{BENCHMARK_FLAGS} --judge openai:j",
    "eval questions": f"rows --out o --reviewer openai:r --paper {SELECTION_FLAGS}",
    "doctor": "",
}


def stored(name):
    text = (RELEASED / name).read_text()
    return [json.loads(part) for part in (text.splitlines() if name.endswith(".jsonl") else [text])]


def leaves(value, path=()):
    """Every value in some JSON, by its path."""
    if isinstance(value, dict | list) and value:
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return {where: leaf for key, part in parts for where, leaf in leaves(part, (*path, key)).items()}
    return {path: value}


def is_restated(path):
    """A check of a round had verdicts of its own, and gave the chance of a denial the other way round."""
    return len(path) > 3 and path[-3] in ("checks", "premises") and path[-1] in ("verdict", "chance")


def checks_in(records):
    rounds = [one for record in records for one in record.get("rounds", [])]
    return [check for one in rounds for check in (*one["checks"], *one.get("premises", []))]


def fields(value, path=""):
    """The path of every field in a record, whatever its place in a list."""
    if isinstance(value, list):
        return {field for part in value for field in fields(part, path)}
    if not isinstance(value, dict) or (path.endswith(KEYED_BY_TEXT) and ".evidence." in path):
        return {path}
    return {path}.union(*(fields(part, f"{path}.{key}") for key, part in value.items()))


@pytest.fixture
def subject(models):
    models[SMOLVLM] = Subject({"dog": -9.0, "laptop": -9.0})
    return models[SMOLVLM]


@pytest.fixture
def whisper(models):
    models["whisper"] = ToneListener("whisper", transcript="the weather is fine")
    return models["whisper"]


@pytest.mark.parametrize("name", SAVED)
def test_a_released_file_opens_with_every_value_that_it_held(name):
    before = {path: value for path, value in leaves(stored(name)).items() if not is_restated(path)}
    after = leaves(read_saved(RELEASED / name))
    assert {path: after.get(path, "lost") for path in before} == before


@pytest.mark.parametrize("name", [name for name in SAVED if "hear" not in name])
def test_a_released_check_has_its_verdict_and_chance_in_the_terms_of_a_claim(name):
    for old, new in zip(checks_in(stored(name)), checks_in(read_saved(RELEASED / name)), strict=True):
        verdicts = {"supported": "supported", "refuted": "hallucinated" if old.get("strong", True) else "cannot_tell"}
        is_claimed = old.get("spans") != []  # an option that was not chosen is no claim, and has no verdict
        assert new["verdict"] == verdicts.get(old["verdict"] if is_claimed else "", "cannot_tell")
        if old.get("chance") is not None:
            assert chance_true(new) == pytest.approx(old["chance"], abs=1e-3)


@pytest.mark.parametrize("name", SAVED)
def test_a_released_file_has_its_claims_counted_in_a_report(cli, name):
    groups = cli("report", RELEASED / name, "--out", "report.html", "--json").record["groups"]
    assert sum(group["rows"] for group in groups) == len(stored(name))
    assert sum(group["claims"]["total"] for group in groups) > 0


@pytest.mark.parametrize("words", DOCUMENTED)
def test_a_command_in_the_released_docs_is_still_taken(words):
    assert callable(resolve_name(parse(shlex.split(words)).run))


def test_a_released_record_gains_the_places_of_its_claims():
    (sound,) = read_saved(RELEASED / "hear.json")
    spans = [finding["claim"]["span"] for finding in sound["sentences"][0]["claims"]]
    assert [sound["answer"][start:end] for start, end in spans] == ["a man speaking", "a dog barking"]
    (image,) = read_saved(RELEASED / "dentist.json")
    ((start, end),) = image["rounds"][0]["checks"][1]["spans"]
    assert (image["original"][start:end], image["outcome"]) == ("laptop", "corrected")


def test_released_probes_give_their_figures(cli):
    (group,) = cli("report", RELEASED / "0.3.0" / "probes.jsonl", "--out", "report.html", "--json").record["groups"]
    assert (group["files"], group["questions"]) == (2, 4)
    assert group["conditions"] == {"present": {"questions": 2, "yes": 2}, "absent": {"questions": 2, "yes": 0}}


def test_a_released_audit_has_its_labels_counted(cli):
    results, audit = RELEASED / "0.3.0" / "hear_results.jsonl", RELEASED / "0.3.0" / "audit.csv"
    (group,) = cli("report", results, "--audit", audit, "--out", "report.html", "--json").record["groups"]
    assert (group["audit"]["labels"], group["audit"]["agreed"]) == (2, 2)


def test_released_labels_open():
    labels = [label_of(row) for row in label_rows(RELEASED / "labels.csv")]
    assert [label.type for label in labels[:4]] == [None, "C", None, "A"]
    assert (len(labels), sum(label.hallucinated for label in labels)) == (12, 6)
    assert (labels[8].media.name, labels[8].sentence) == ("launch.mp4", "I hear a man talking.")


def test_the_released_names_are_all_there():
    names = {"ImageSettings", "InputError", "ModelError", "SoundSettings", "__version__", "check_image", "check_sound"}
    assert names <= set(core.__all__)
    with pytest.raises(core.InputError, match="no file called nothing"):
        core.check_sound("nothing.mp4", "I hear a dog.")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_released_command_takes_all_its_flags(command):
    assert parse(shlex.split(f"{command} {COMMANDS[command]} --json")).json


def test_the_released_flags_give_the_released_settings():
    decoding = {"max_new_tokens": 9, "seed": 4}
    sound = settings_of(core.SoundSettings, parse(shlex.split(f"hear clip {SOUND_FLAGS}")))
    expected = {"describer": "openai:d", "thresholds": {"whisper": 1.5}, "control": True, **decoding}
    assert sound == core.SoundSettings(listeners=sound.listeners, head=sound.head, **expected)
    assert (list(sound.listeners), str(sound.head)) == (["whisper"], "h")

    image = settings_of(core.ImageSettings, parse(shlex.split(f"dentist image question {IMAGE_FLAGS}")))
    expected = {"model": "openai:m", "reviewer": "openai:r", "detector": "hf:d", "paper": True, "rounds": 2}
    assert image == core.ImageSettings(calibration=image.calibration, branch="none", **expected, **decoding)
    assert str(image.calibration) == "c"


@pytest.mark.slow
def test_check_sound_takes_its_released_arguments_and_gives_every_released_field(whisper, barking):
    answer = 'I hear a dog barking and a violin playing. He says "the weather is fine".'
    settings = core.SoundSettings(
        describer="video-llama", listeners=["whisper"], head=None, thresholds={}, control=False, seed=None
    )
    by_position = core.check_sound(str(barking), answer, settings)
    by_keyword = core.check_sound(media=barking, answer=answer, settings=settings)
    assert by_position["sentences"] == by_keyword["sentences"]
    assert [finding["verdict"] for finding in by_keyword["sentences"][0]["claims"]] == ["supported", "hallucinated"]

    (released,) = stored("hear.json")
    del released["listeners"]["ms-clap"]  # it did not load
    released["models"] = {"whisper": whisper.info}
    assert fields(released) - fields(by_keyword) == set()


@pytest.mark.slow
def test_check_image_takes_its_released_arguments_and_gives_every_released_field(subject, photo):
    question = "What is on the table?"
    answer = "A cup stands on the table. A laptop lies beside it."
    settings = core.ImageSettings(model=SMOLVLM, reviewer="quick", detector=None, calibration=None, paper=False)
    by_position = core.check_image(str(photo), question, answer, settings)
    by_keyword = core.check_image(image=photo, question=question, answer=answer, settings=settings)
    assert by_position["final"] == by_keyword["final"] == "A cup stands on the table."

    released = stored("dentist_results.jsonl")[0]
    of_the_row = {"row", "image", "answer", "inputs", "options"}
    released = {name: value for name, value in released.items() if name not in of_the_row}
    released["models"]["model"] = subject.info
    weights = ("lean_weight", "blank_weight", "intercept", "claim_weight", "claim_intercept")  # now under `fits`
    assert fields(released) - fields(by_keyword) == {f".calibration.{name}" for name in weights}


@pytest.mark.slow
def test_a_released_threshold_decides_alone(cli, whisper, barking):
    calibration = RELEASED / "hear_calibration.json"
    record = cli("hear", barking, "--answer", "I hear a dog barking.", "--calibration", calibration, "--json").record
    assert (record["listener"], record["panel"], record["sentences"][0]["threshold"]) == ("whisper", None, 1.4653)


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_released_panel_is_used_with_its_own_weights_and_cuts(cli, shared, release):
    calibration = RELEASED / release / "hear_calibration.json"
    words = ["--answer", "I hear drums and a cat meowing.", "--calibration", calibration, "--json"]
    record = cli("hear", EXAMPLES / "cat_over_drums.mp4", *words).record
    (saved,) = stored(f"{release}/hear_calibration.json")
    assert leaves(record["panel"]["fit"]).items() >= leaves(saved["fit"]).items()
    assert [finding["verdict"] for finding in record["sentences"][0]["claims"]] == ["supported", "hallucinated"]


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_released_calibration_with_a_detector_is_kept_whole_in_the_record(cli, subject, photo, release):
    calibration = RELEASED / release / "dentist_calibration.json"
    words = ["--answer", "Yes.", "--detector", "none", "--vqa", "none", "--calibration", calibration, "--json"]
    record = cli("dentist", photo, "Is there a dog in the image?", *words).record
    (saved,) = stored(f"{release}/dentist_calibration.json")
    assert (record["final"], leaves(record["calibration"]).items() >= leaves(saved).items()) == ("No.", True)


@pytest.mark.slow
def test_a_released_image_calibration_gives_the_chance(cli, subject, photo):
    options = ["--detector", "none", "--calibration", RELEASED / "dentist_calibration.json", "--json"]
    record = cli("dentist", photo, "Is there a cat in the image?", "--answer", "Yes.", *options).record
    log_odds = 1.3657 * 5 - 0.8094  # the scripted model gives 5 on the photo, and 0 on a blank
    assert record["rounds"][0]["checks"][0]["confidence"] == pytest.approx(1 / (1 + np.exp(-log_odds)), abs=1e-3)


@pytest.mark.slow
def test_a_head_in_the_released_format_decides(cli, listener, barking, tmp_path):
    """This head is contrary: it calls a sentence hallucinated just when the sound is there."""
    width = len(files.PITCHES)
    weights = {"out.weight": np.full((1, width), 10), "out.bias": np.array([-5])}
    for side in ("sound", "text"):
        weights |= {f"{side}.weight": np.eye(width), f"{side}.bias": np.zeros(width)}
    tensors = {name: weight.astype(np.float32) for name, weight in weights.items()}
    save_file(tensors, tmp_path / "head.safetensors", {"format": "1", "kind": "head", "listener": "ms-clap"})

    answer = "I hear a dog barking. I hear rain falling."
    record = cli("hear", barking, "--answer", answer, "--head", "head.safetensors", "--json").record
    assert [sentence["verdict"] for sentence in record["sentences"]] == ["hallucinated", "supported"]
