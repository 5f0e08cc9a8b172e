"""Fixtures. Each imports what it needs, so that a test loads only the parts of the product that it uses."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from tests.support.needs import ROOT, SHARED, YAMNET, need

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own endpoint and choice of models must not reach the tests.
for name in list(os.environ):
    if name.startswith(("OPENAI_", "SECOND_OPINION_", "GRADIO_")):
        del os.environ[name]
os.environ.update(
    GRADIO_ANALYTICS_ENABLED="False",
    HF_HUB_DISABLE_TELEMETRY="1",
    TOKENIZERS_PARALLELISM="false",
    TRANSFORMERS_VERBOSITY="error",
)
if YAMNET.is_file():
    os.environ["SECOND_OPINION_YAMNET"] = str(YAMNET)


@pytest.fixture(autouse=True)
def shipped_panel(monkeypatch, tmp_path):
    """A developer's own fit of CLAP must not reach a test."""
    monkeypatch.setenv("SECOND_OPINION_PANEL", str(tmp_path / "kept-panel.json"))


@pytest.fixture(scope="session")
def shared():
    need(SHARED.is_dir(), "the evaluation data is not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder with the package installed from a wheel of the working tree, and nothing else."""
    folder = tmp_path_factory.mktemp("package")
    source = folder / "source"  # a build writes into its source
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", folder, source], check=True, capture_output=True)
    wheel = next(folder.glob("*.whl"))
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder / "site", wheel]
    subprocess.run(install, check=True)
    return folder / "site"


@pytest.fixture
def models(monkeypatch):
    """Scripted models by spec, in place of real ones. An exception stands for a model that cannot load."""
    from core.models import defaults, registry

    scripted = {defaults.VQA: None}  # a real second model would overrule the script
    get_real = registry.get

    def get_scripted(role, spec, beside=(), **options):
        if spec not in scripted:
            return get_real(role, spec, beside, **options)
        if isinstance(scripted[spec], Exception):
            raise scripted[spec]
        return scripted[spec]

    monkeypatch.setattr(registry, "get", get_scripted)
    return scripted


@pytest.fixture
def listener(models, monkeypatch):
    """A scripted CLAP that takes each pitch of `files.PITCHES` for its sound. It is the default on any Python."""
    from core.models import defaults
    from tests.support.scripted_sound import ToneListener

    monkeypatch.setattr(defaults, "CLAP", "ms-clap")
    monkeypatch.setattr(defaults, "LISTENERS", ("ms-clap", "yamnet", "whisper"))
    models["ms-clap"] = ToneListener()
    return models["ms-clap"]


@pytest.fixture
def endpoint(monkeypatch):
    """A scripted OpenAI-compatible server, which the environment names."""
    from tests.support.loopback import Loopback

    with Loopback() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.address)
        monkeypatch.setenv("OPENAI_API_KEY", server.key)
        yield server
    if module := sys.modules.get("core.models.endpoint"):  # a later server may get the same port
        module._quirks.clear()


@pytest.fixture
def photo(tmp_path):
    from PIL import Image

    Image.new("RGB", (64, 48), "teal").save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


@pytest.fixture
def barking(tmp_path):
    """A video over the tone that the scripted listener takes for a dog."""
    from tests.support import files

    return files.video(tmp_path / "barking.mp4", files.tone("dog barking", 3))


@dataclass
class Outcome:
    """A command's exit status, and what it printed."""

    status: int
    out: str
    err: str

    @property
    def record(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command in this process, from the test's own folder."""
    from core.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return run
