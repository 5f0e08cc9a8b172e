"""A listener is added as docs/architecture.md says: one new file, and its name in one other."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.needs import ROOT

LISTENER = """
import numpy as np

from core.models.downloads import on_hub
from core.models.roles import Profile


class DogEar:
    profile = Profile(
        spec="dog-ear",
        adapter="core.models.dog_ear:DogEar",
        name="Dog's ear",
        about="a listener that hears dogs everywhere",
        weights=on_hub("kennel/dog-ear", "ear.safetensors"),
        unit="wags",
        threshold=0.5,
        margin=0.1,
        scale=(0.0, 1.0),
        caveat="It hears nothing else.",
    )
    rate = 16_000
    window_seconds = 5.0

    def __init__(self, source):
        self.info = {"spec": "dog-ear"}

    def prepare(self, vocabulary):
        pass

    def score(self, window, phrases):
        return np.array(["dog" in phrase for phrase in phrases], np.float32)

    def embed_sound(self, window):
        return np.ones(1, np.float32)

    def embed_text(self, texts):
        return np.ones((len(texts), 1), np.float32)
"""
USE = """
import json, sys

from core import SoundSettings, check_sound
from core.claims import findings
from core.models.inventory import files_of
from core.render.wording import short_name
from demo.catalogue import Catalogue

record = check_sound(sys.argv[1], "A dog barks. A cat meows.", SoundSettings(listeners=["dog-ear"]))
print(json.dumps({
    "verdicts": [finding["verdict"] for finding in findings(record["sentences"])],
    "name": short_name("dog-ear"),
    "files": list(map(str, files_of("dog-ear"))),
    "is_offered": "dog-ear" in Catalogue.from_environment(public=False).choices["listeners"].specs,
}))
"""


@pytest.mark.slow
def test_a_new_listener_checks_claims_and_is_named_fetched_and_offered(tmp_path, barking):
    for package in ("core", "demo"):
        shutil.copytree(ROOT / package, tmp_path / package)
    (tmp_path / "core" / "models" / "dog_ear.py").write_text(LISTENER)
    adapters = tmp_path / "core" / "models" / "adapters.py"
    listed = adapters.read_text().replace("Yamnet.profile", "Yamnet.profile, DogEar.profile")
    adapters.write_text("from core.models.dog_ear import DogEar\n" + listed)

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", USE, barking], cwd=tmp_path, env=environment)
    assert json.loads(printed) == {
        "verdicts": ["supported", "hallucinated"],
        "name": "Dog's ear",
        "files": ["kennel/dog-ear/ear.safetensors"],
        "is_offered": True,
    }
