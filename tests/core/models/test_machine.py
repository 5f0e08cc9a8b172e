"""The machines that people own, mocked: each ends in a describer that works, and in a true message."""

from types import SimpleNamespace
from unittest.mock import patch

import psutil
import pytest
import torch

from core import SoundSettings, check_sound
from core.errors import ModelError
from core.models import defaults, downloads, machine, registry
from core.models.adapters import DESCRIBER
from core.models.device import device
from core.models.video_llama import weights
from tests.support.scripted_sound import Describer

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def no_memory_of_other_machines(monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "CGROUP_LIMITS", [tmp_path / "memory.max"])
    machine.gpu_fault.cache_clear()
    yield
    machine.gpu_fault.cache_clear()
    registry.release(DESCRIBER)
    registry._refusals.clear()


@pytest.fixture
def downloaded(shared, monkeypatch):
    """The names of the files that were asked for. The tiny checkpoints come in their place."""
    folder = shared / "video-llama-fixture"
    names = []

    def fetch(file):
        names.append(file.name)
        return folder / file.repository.split("/")[1] / file.name

    monkeypatch.setattr(downloads.HubFile, "fetch", fetch)
    monkeypatch.setattr(downloads.WebFile, "fetch", lambda file: folder / file.place.name)
    monkeypatch.setattr(weights, "_sizes", lambda _, llama, real=weights._sizes: real(folder / "config.json", llama))
    monkeypatch.setattr(weights, "_require_disk", lambda _: None)
    return names


def with_memory(monkeypatch, gigabytes):
    memory = SimpleNamespace(total=gigabytes * 1e9, available=gigabytes * 1e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=1e9))


def with_gpu(monkeypatch, gigabytes):
    """It is a GPU to whatever chooses. The tensors stay on the CPU."""
    monkeypatch.setattr("core.models.device.gpu_gb", lambda: gigabytes)

    def bits_that_fit(*arguments, real=weights.bits_that_fit):
        with patch.object(weights, "device", lambda: torch.device("cuda")):
            return real(*arguments)

    monkeypatch.setattr(weights, "bits_that_fit", bits_that_fit)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (gigabytes * 1e9, gigabytes * 1e9))


def described(clip, **settings):
    return check_sound(clip, settings=SoundSettings(listeners=["ms-clap"], max_new_tokens=4, **settings))


def test_a_t4_with_little_main_memory_answers_in_eight_bits(monkeypatch, downloaded, listener, barking):
    with_gpu(monkeypatch, 15.6)
    with_memory(monkeypatch, 12)
    record = described(barking, describer="video-llama")
    assert (record["models"]["describer"]["bits"], record["notes"]) == (8, [])
    assert record["answer"]
    assert len(downloaded) == 8


def test_a_large_gpu_downloads_nothing_unasked_and_gets_sixteen_bits_when_asked(
    monkeypatch, downloaded, listener, barking
):
    with_gpu(monkeypatch, 24)
    assert SoundSettings().describer == defaults.SMALL_VISION
    assert described(barking, describer="video-llama")["models"]["describer"]["bits"] == 16


def test_zero_gpu_starts_with_the_small_models_which_fit_its_disk(monkeypatch):
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    chosen = (defaults.describer(), defaults.model(), defaults.reviewer())
    assert chosen == (defaults.SMALL_VISION, defaults.SMALL_VISION, defaults.QUICK)


def test_video_llama_is_the_default_once_every_file_is_there(monkeypatch, tmp_path):
    monkeypatch.setattr(downloads.HubFile, "cached", lambda _: tmp_path)
    assert defaults.describer() == defaults.SMALL_VISION  # the two from LAVIS are missing
    monkeypatch.setattr(downloads.WebFile, "cached", lambda _: tmp_path)
    assert defaults.describer() == "video-llama"


@pytest.mark.parametrize(("limit", "bits"), [("15000000000", 8), ("11000000000", 4), ("max", 16)])
def test_a_container_gets_the_bits_of_its_own_limit(monkeypatch, downloaded, listener, barking, tmp_path, limit, bits):
    with_memory(monkeypatch, 256)
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    record = described(barking, describer="video-llama")
    assert record["models"]["describer"]["bits"] == bits
    assert record["answer"]


def test_the_users_bits_stand(monkeypatch, downloaded, listener, barking):
    with_memory(monkeypatch, 256)
    assert described(barking, describer="video-llama", bits=4)["models"]["describer"]["bits"] == 4


def test_where_it_does_not_fit_the_small_describer_answers_and_the_record_says_why(
    monkeypatch, downloaded, models, listener, barking
):
    with_memory(monkeypatch, 8)
    models[defaults.SMALL_VISION] = Describer("I hear a dog barking.")
    record = described(barking, describer="video-llama")
    assert record["notes"] == [
        "Video-LLaMA needs 10 GB of memory in 4 bits, and 8 GB is free. SmolVLM2 answered in its place."
    ]
    assert (record["verdict"], downloaded) == ("supported", [])


def test_a_control_needs_ears_and_so_does_not_fall_back(monkeypatch, listener, barking):
    with_memory(monkeypatch, 8)
    with pytest.raises(ModelError, match="needs 10 GB of memory"):
        described(barking, describer="video-llama", control=True)


def test_a_gpu_that_is_too_old_gives_way_to_the_cpu_with_one_note(monkeypatch, downloaded, listener, barking):
    def ones(*shape, device=None, real=torch.ones, **options):
        if device == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nAdvice.")
        return real(*shape, device=device, **options)

    with_memory(monkeypatch, 32)
    with monkeypatch.context() as old_gpu:
        old_gpu.setattr(torch.cuda, "is_available", lambda: True)
        old_gpu.setattr(torch, "ones", ones)
        assert device().type == "cpu"
    record = described(barking, describer="video-llama")
    assert record["notes"] == [
        "The GPU failed a trial (CUDA error: no kernel image is available for execution on the device), "
        "so the models run on the CPU."
    ]
    assert record["answer"]
