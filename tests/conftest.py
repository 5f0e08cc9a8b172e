import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings
from PIL import Image

from core.cli import QUIET_LIBRARIES, main
from core.models import endpoint as endpoint_module
from core.models import shelf
from tests.support import files
from tests.support.loopback import Loopback
from tests.support.needs import SHARED, need
from tests.support.scripted import ToneListener

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own endpoint and choice of models must not reach the tests.
for name in [name for name in os.environ if name.startswith(("OPENAI_", "SECOND_OPINION_", "GRADIO_"))]:
    del os.environ[name]
os.environ.update(QUIET_LIBRARIES, GRADIO_ANALYTICS_ENABLED="False")


@pytest.fixture(scope="session")
def shared():
    need(SHARED.is_dir(), "the evaluation data is not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"


@pytest.fixture
def models(monkeypatch):
    """Scripted models by spec, in place of real ones. An exception stands for a model that cannot load."""
    scripted, get = {}, shelf.get

    def get_scripted(role, spec, beside=()):
        if isinstance(scripted.get(spec), Exception):
            raise scripted[spec]
        return scripted.get(spec) or get(role, spec, beside)

    monkeypatch.setattr(shelf, "get", get_scripted)
    return scripted


@pytest.fixture
def listener(models):
    models["ms-clap"] = ToneListener()
    return models["ms-clap"]


@pytest.fixture
def endpoint(monkeypatch):
    with Loopback() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.address)
        monkeypatch.setenv("OPENAI_API_KEY", server.key)
        yield server
    endpoint_module._refused.clear()


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (64, 48), "teal").save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


@pytest.fixture
def barking(tmp_path):
    """A video over the tone that the scripted listener takes for a dog."""
    return files.video(tmp_path / "barking.mp4", files.tone("dog barking", 3))


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def record(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capsys.readouterr()
        return Outcome(main([str(word) for word in words]), *capsys.readouterr())

    return run
