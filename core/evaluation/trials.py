"""Run each model on the bundled examples, whose truth is known, to show that it works on this machine.

A trial is easy on purpose. It catches weights that loaded wrongly or a type that overflows, not a weak model.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from tqdm import tqdm

import assets
from core import check_image, check_sound
from core.english.answers import yes_or_no
from core.errors import InputError, SecondOpinionError, gist
from core.hearing.check import QUESTION
from core.media.clip import open_clip
from core.media.image import read_image
from core.models import defaults, registry
from core.models.adapters import DESCRIBER, DETECTOR, JUDGE, LISTENER, MODEL, REVIEWER, WITNESSES, Role
from core.models.clap import MS_CLAP
from core.models.downloads import File, WebFile, cause_of
from core.models.inventory import files_of
from core.models.roles import Decoding, WindowListener, whole
from core.options import ImageSettings, SoundSettings
from core.records import Figures
from core.records.hear import results_of
from core.records.methods import Record

EXAMPLES = Path(assets.__file__).with_name("examples")
BRIEFLY = Decoding(max_new_tokens=48)
A_CAT = re.compile(r"\b(cat|kitten|kitty|tabby|feline|meow|purr)", re.IGNORECASE)
# What each holds, and what it does not. The two swap, so that no fixed answer passes.
SOUNDS = {"cat_over_drums.mp4": ("drums playing", "a man speaking"), "launch.mp4": ("a man speaking", "drums playing")}
OBJECTS = {"cat.jpg": ("cat", "cup"), "coffee.jpg": ("cup", "cat")}


RoleAndSpec = tuple[Role[object], str]

# MS-CLAP's cosines for two LibriSpeech files (CC BY 4.0), as lamtharnhantrakul/clapclap published them.
LIBRISPEECH = (
    "https://raw.githubusercontent.com/lamtharnhantrakul/clapclap/2ee0a08b923a2ee971777dc3cc5bfe5841b29d71/"
    "test_data/librispeech"
)
PUBLISHED = [
    (WebFile(f"{LIBRISPEECH}/{name}", name, sha256), text, cosine)
    for name, sha256, text, cosine in (
        (
            "251-136532-0001.flac",
            "f6cb98937bcf570fe3c8a7b7c1306dc6a4d5097f58b39dc3ee549a81b2c1e15e",
            "a man speaking with a confident voice while reading aloud",
            0.6749,
        ),
        (
            "2428-83705-0024.flac",
            "7beb40878032adcee0f328ef23a9dc38dfdaf000579c365d3305ab4e5962b683",
            "a man speaking with a steady voice while reading from a book",
            0.5119,
        ),
    )
]
TOLERANCE = 0.03  # they resample in another way


class Trial(NamedTuple):
    """One thing that a model must get right."""

    passed: bool
    seen: str
    """What was asked and what came back, in a few words."""


def default_models() -> list[RoleAndSpec]:
    return [
        *((LISTENER, spec) for spec in defaults.LISTENERS),
        (DESCRIBER, defaults.describer()),
        (MODEL, defaults.model()),
        (REVIEWER, defaults.reviewer()),
        *((witness.role, witness.default) for witness in WITNESSES.values()),
    ]


def files_for(role: Role[object], spec: str) -> list[File]:
    """Return the files that a model's trials need beside its own."""
    if role is REVIEWER:
        return files_of(defaults.model())
    return [file for file, _, _ in PUBLISHED] if spec == MS_CLAP.spec else []


def verify(models: Sequence[RoleAndSpec]) -> dict[str, Figures]:
    """Return each model's result, by its role and spec."""
    model = next((spec for role, spec in models if role is MODEL), defaults.model())
    own_trials: dict[str, Callable[[str], Iterator[Trial]]] = {
        LISTENER.name: _listener,
        DESCRIBER.name: _describer,
        REVIEWER.name: partial(_reviewer, model=model),
        DETECTOR.name: _detector,
        JUDGE.name: _judge,
    }
    results = {}
    chosen = [(role, spec) for role, spec in models if spec != defaults.NONE]
    for role, spec in tqdm(chosen, "Verifying", unit="model", disable=None):
        trials = own_trials.get(role.name, partial(_model, role))
        results[f"{role.name} {spec}"] = _result(trials(spec))
        if role is not MODEL:  # which the reviewer needs next
            registry.release(role)
    return results


def _result(trials: Iterator[Trial]) -> Figures:
    """Return whether a model passed. The evidence is the trials that failed, or else all of them."""
    done: list[Trial] = []
    try:
        done += trials
    except SecondOpinionError as error:
        done.append(Trial(False, str(error)))
    except Exception as error:  # the very thing that a bug report is for
        done.append(Trial(False, cause_of(error) or f"{type(error).__name__}: {gist(error)}"))
    failed = [trial.seen for trial in done if not trial.passed]
    return {"result": "fail" if failed else "pass", "evidence": "; ".join(failed or (trial.seen for trial in done))}


def _listener(spec: str) -> Iterator[Trial]:
    """Try a listener, for which the sound that is there must outscore the one that is not."""
    for name, (present, absent) in SOUNDS.items():
        record = check_sound(EXAMPLES / name, f"I hear {present}. I hear {absent}.", SoundSettings(listeners=[spec]))
        there, missing = (sentence["score"] or 0.0 for sentence in results_of(record)[spec]["sentences"])
        yield Trial(there > missing, f"{name}: {present} {there:.2f} against {missing:.2f}")
    if spec == MS_CLAP.spec:
        yield from _published_cosines(cast(WindowListener, registry.get(LISTENER, spec)))


def _published_cosines(clap: WindowListener) -> Iterator[Trial]:
    for file, text, published in PUBLISHED:
        sound = open_clip(file.fetch()).sound
        assert sound
        cosine = float(clap.score(sound.mono(clap.rate), [text])[0])
        seen = f"{file.name}: cosine {cosine:.3f} against {published} (a third party's figure, from clapclap)"
        yield Trial(abs(cosine - published) <= TOLERANCE, seen)


def _describer(spec: str) -> Iterator[Trial]:
    """Try a describer. One that sees must find the cat, and one that hears must answer differently without sound."""
    describer = registry.get(DESCRIBER, spec)
    cat = open_clip(EXAMPLES / "cat_over_drums.mp4")
    animal = whole(describer.describe(cat, "What animal is in this video?", BRIEFLY)).text
    if describer.info.get("sees", True):
        yield Trial(bool(A_CAT.search(animal)), f"of a cat: {gist(animal)!r}")
    if describer.info.get("hears", True):
        speech = open_clip(EXAMPLES / "launch.mp4")
        heard = whole(describer.describe(speech, QUESTION, BRIEFLY)).text
        muted = whole(describer.describe(speech.muted(), QUESTION, BRIEFLY)).text
        yield Trial(heard not in ("", muted), f"of speech: {gist(heard)!r}, and muted: {gist(muted)!r}")


def _model(role: Role[Any], spec: str) -> Iterator[Trial]:
    """Try a model, which must say yes to what is there and no to what is not, and name the cat in its own words."""
    model = registry.get(role, spec)
    for name, (present, absent) in OBJECTS.items():
        view = model.look(read_image(EXAMPLES / name))
        questions = [f"Is there a {thing} in the image? Answer yes or no." for thing in (present, absent)]
        there, missing = (reply.text for reply in view.weigh(questions))
        is_right = yes_or_no(there) is True and yes_or_no(missing) is False
        yield Trial(is_right, f"{name}: {present} {there!r}, {absent} {missing!r}")
    animal = whole(model.look(read_image(EXAMPLES / "cat.jpg")).answer("What animal is this?", BRIEFLY)).text
    yield Trial(bool(A_CAT.search(animal)), f"of a cat: {gist(animal)!r}")


def _reviewer(spec: str, model: str) -> Iterator[Trial]:
    """Try a reviewer. With the answers of `model`, it must catch an invented cat and keep the real cup."""
    settings = ImageSettings(model=model, reviewer=spec, detector=None, vqa=None)
    answer = "A cup stands on the table. A cat sleeps on the floor."
    record = check_image(EXAMPLES / "coffee.jpg", "What is in this image?", answer, settings)
    cup, cat = (sentence["verdict"] for sentence in record["sentences"])
    is_right = cat == "hallucinated" and cup != "hallucinated" and "cup" in record["final"]
    yield Trial(is_right, record.get("error") or f"coffee.jpg: a real cup is {cup}, and an invented cat {cat}")


def _detector(spec: str) -> Iterator[Trial]:
    """Try a detector, whose best box must reach its cut for what is there, and not for what is not."""
    detector = registry.get(DETECTOR, spec)
    for name, (present, absent) in OBJECTS.items():
        found = detector.find(read_image(EXAMPLES / name), [present, absent])
        there, missing = (max((box["score"] for box in boxes), default=0.0) for boxes in found)
        yield Trial(there >= detector.cut > missing, f"{name}: {present} {there:.2f}, {absent} {missing:.2f}")


def _judge(spec: str) -> Iterator[Trial]:
    """Try a judge, which must fault what is not there and only that. It may refuse photos or sound, but not both."""
    trials = []
    refusals = []
    for name, (present, absent) in (OBJECTS | SOUNDS).items():
        try:
            record = _judged(spec, name, present, absent)
        except InputError as error:
            refusals.append(str(error))
            continue
        verdicts = [sentence["verdict"] for sentence in record["sentences"]]
        seen = record.get("error") or f"{name}: {present} and {absent} were {' and '.join(verdicts)}"
        trials.append(Trial(verdicts == ["supported", "hallucinated"], str(seen)))
    yield from trials
    yield from (Trial(bool(trials), refusal) for refusal in dict.fromkeys(refusals))


def _judged(spec: str, name: str, present: str, absent: str) -> Record:
    if name in SOUNDS:
        return check_sound(EXAMPLES / name, f"I hear {present}. I hear {absent}.", SoundSettings(judge=spec))
    answer = f"There is a {present}. There is a {absent}."
    return check_image(EXAMPLES / name, "What is in this image?", answer, ImageSettings(judge=spec, rounds=1))
