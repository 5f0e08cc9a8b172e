"""What can be rehearsed of a Space without one."""

import json
import os
import subprocess
import sys
from contextlib import closing, suppress
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest
import tomlkit
from gradio_client import Client, handle_file
from huggingface_hub import metadata_load
from packaging.requirements import Requirement

from core.models import defaults
from tests.support.needs import EXAMPLES, ROOT
from tests.support.servers import serving

VISITORS_QUOTA_SECONDS = 120
REHEARSAL = [sys.executable, "-m", "tests.support.zero_gpu"]


@pytest.fixture
def variables(tmp_path):
    (tmp_path / "cgroup").write_text("0::/space\n")
    return {
        "SPACE_ID": "someone/second-opinion",
        "SCHEDULER_LOG": str(tmp_path / "scheduler.log"),
        "ZEROGPU_PROC_SELF_CGROUP_PATH": str(tmp_path / "cgroup"),
        "ZEROGPU_OFFLOAD_DIR": str(tmp_path / "offload"),
        "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": str(tmp_path / "none"),  # or `spaces` would delete cached weights
        "OMP_NUM_THREADS": "1",  # OpenMP's threads do not survive a fork
        "SECOND_OPINION_DESCRIBERS": defaults.SMALL_VISION,
        "SECOND_OPINION_LISTENERS": "whisper",
        "SECOND_OPINION_MODELS": defaults.SMALL_VISION,
        "SECOND_OPINION_REVIEWERS": "quick",
        "SECOND_OPINION_VQAS": "none",
        "GRADIO_TEMP_DIR": str(tmp_path / "gradio"),
    }


def _is_a_live_rehearsal(process):
    with suppress(psutil.NoSuchProcess):
        return REHEARSAL[-1] in process.cmdline()
    return False


def test_the_front_matter_describes_this_app():
    matter = metadata_load(ROOT / "README.md")
    assert f"gradio=={matter['sdk_version']}\n" in (ROOT / "requirements.txt").read_text()
    assert (matter["sdk"], matter["python_version"]) == ("gradio", "3.12") and (ROOT / matter["app_file"]).is_file()
    assert len(matter["short_description"]) <= 60


def test_a_space_pins_each_of_the_packages_dependencies_within_its_range():
    project = tomlkit.parse((ROOT / "pyproject.toml").read_text())["project"]
    ranges = [Requirement(line) for line in project["dependencies"]]
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = {pin.name: pin.specifier for pin in (Requirement(line) for line in lines if line[:1].isalpha())}
    assert pins.keys() == {needed.name for needed in ranges}
    for needed in ranges:
        exact = [clause.version for clause in pins[needed.name] if clause.operator == "=="]
        assert all(version in needed.specifier for version in exact), needed


@pytest.mark.slow
def test_every_model_loads_at_the_start_without_touching_cuda(variables, shared):
    variables["SECOND_OPINION_DESCRIBERS"] = f"video-llama:{shared / 'video-llama-fixture'}"
    printed = subprocess.check_output([*REHEARSAL, "emulated"], cwd=ROOT, env=os.environ | variables, text=True)
    assert json.loads(printed.splitlines()[-1]) == ["cuda"] * 6


@pytest.mark.slow
def test_each_request_runs_in_a_fork_of_its_own(variables, tmp_path):
    with serving(REHEARSAL, **variables) as address, closing(Client(address, verbose=False)) as client:
        seen = client.predict(handle_file(EXAMPLES / "cat.jpg"), "Is there a bus?", "Yes.", api_name="/dentist")
        heard = client.predict(handle_file(EXAMPLES / "silent_coffee.mp4"), "I hear rain.", api_name="/hear")
        started = psutil.Process().children(recursive=True)
    assert not [process for process in started if _is_a_live_rehearsal(process)]
    assert (seen["final"], heard["verdict"]) == ("No.", "hallucinated")
    calls = [urlsplit(line) for line in (tmp_path / "scheduler.log").read_text().splitlines()]
    assert [call.path for call in calls] == ["/startup-report", *["/schedule", "/allow", "/release"] * 2]
    (reserved,) = parse_qs(calls[1].query)["durationSeconds"]
    assert 2 * float(reserved) <= VISITORS_QUOTA_SECONDS
