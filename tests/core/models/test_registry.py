"""Models are loaded once, freed when no role needs them, and fail in one sentence."""

import json
import weakref

import pytest
from huggingface_hub import constants

from core.errors import InputError, ModelError
from core.models import registry
from core.models.adapters import LISTENER, MODEL, Role
from core.models.inventory import has_processor, is_cached


class Toy:
    """Stands for a model's weights."""


@pytest.fixture
def loads():
    return []


@pytest.fixture
def role(loads, request):
    """Its models named `refused` and `damaged` fail, as a download and a file would."""

    def load(name, _supply):
        loads.append(name)
        if name.endswith(("refused", "damaged")):
            raise OSError(f"cannot read {name}\nmore detail")
        return Toy()

    role = Role(request.node.name, {"toy": load})
    yield role
    registry.release(role)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The snapshot folder of the repository `some/model`, in an empty cache."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--some--model"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text("abc")
    (repository / "snapshots" / "abc").mkdir(parents=True)
    return repository / "snapshots" / "abc"


def test_a_model_is_announced_and_loaded_once(role, loads):
    assert list(registry.fetch(role, "toy:a")) == [registry.Loading("toy:a")]
    assert list(registry.fetch(role, "toy:a")) == []
    assert loads == ["a"]


def test_a_model_is_freed_by_the_next_unless_it_is_kept_beside_it(role):
    first = weakref.ref(registry.get(role, "toy:a"))
    registry.get(role, "toy:b", beside=["toy:a"])
    assert first() is not None
    registry.get(role, "toy:b")
    assert first() is None


def test_two_roles_share_one_copy(role, loads):
    other = Role("other", role.loaders)
    assert registry.get(role, "toy:a") is registry.get(other, "toy:a")
    registry.release(other)
    assert loads == ["a"]


def test_a_refused_download_is_not_waited_for_again(role, loads):
    for _ in range(2):
        with pytest.raises(ModelError, match=r"^Could not load toy:refused: cannot read refused\.$"):
            registry.get(role, "toy:refused")
    assert loads == ["refused"]


def test_a_files_failure_names_no_folder_and_is_not_remembered(role, tmp_path):
    spec = f"toy:{tmp_path / 'damaged'}"
    with pytest.raises(ModelError, match=r"^Could not load toy:damaged: there is no such file or folder\.$"):
        registry.get(role, spec)
    (tmp_path / "damaged").touch()
    with pytest.raises(ModelError, match=r"^Could not load toy:damaged: cannot read damaged\.$"):
        registry.get(role, spec)


@pytest.mark.parametrize(("role", "spec"), [(LISTENER, "clap"), (MODEL, "hf:"), (MODEL, "whisper")])
def test_an_unknown_spec_lists_the_choices(role, spec):
    with pytest.raises(InputError, match=f"There is no {role.name} called '{spec}'. The choices are"):
        role.parse(spec)


def test_weights_are_cached_only_when_every_shard_is(cache):
    (cache / "config.json").touch()
    (cache / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"a": "1.bin", "b": "2.bin"}}))
    (cache / "1.bin").touch()
    assert not is_cached("hf:some/model")
    (cache / "2.bin").touch()
    assert is_cached("hf:some/model")
    assert not is_cached("ms-clap")
    assert not is_cached("hf:/no/such/folder")


def test_a_model_loads_without_the_hub_only_when_its_processor_is_cached_too(cache):
    for file in ("model.safetensors", "preprocessor_config.json", "tokenizer_config.json"):
        assert not has_processor("some/model")
        (cache / file).touch()
    assert has_processor("some/model")


def test_warming_downloads_nothing_and_frees_nothing(role, loads, cache):
    held = weakref.ref(registry.get(role, "toy:a"))
    registry.warm(role, "toy:some/model")
    assert loads == ["a"]
    (cache / "model.safetensors").touch()
    registry.warm(role, "toy:some/model")
    assert loads == ["a", "some/model"]
    assert held() is not None


@pytest.mark.slow
def test_the_user_chooses_the_device_and_the_type(tmp_path, monkeypatch):
    from tests.support import tiny

    monkeypatch.setenv("SECOND_OPINION_DEVICE", "CPU")
    monkeypatch.setenv("SECOND_OPINION_DTYPE", "bfloat16")
    model = registry.get(MODEL, f"hf:{tiny.llava(tmp_path)}")
    assert (model.info["precision"], model.model.device.type) == ("bfloat16", "cpu")
    assert "decoding_precision" not in model.info


@pytest.mark.slow
@pytest.mark.parametrize(("variable", "value"), [("SECOND_OPINION_DEVICE", "gpu"), ("SECOND_OPINION_DTYPE", "int4")])
def test_a_device_or_type_that_is_not_there_is_named(monkeypatch, variable, value):
    from core.models.device import dtype

    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=f"{variable} is '{value}'"):
        dtype()
