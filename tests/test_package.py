"""The package, installed outside the checkout."""

import os
import shutil
import subprocess
import sys
from contextlib import closing

import httpx
import pytest
from gradio_client import Client, handle_file

from tests.support.needs import ROOT
from tests.support.servers import serving


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that edits not yet committed are tested too."""
    copy = tmp_path_factory.mktemp("source") / "second-opinion"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    for words in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test"]):
        subprocess.run(["git", *words], cwd=copy, check=True, capture_output=True)
    return copy


def install(source, target):
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, source], check=True)
    return target


def files_in(target):
    return {file.relative_to(target) for file in target.rglob("*") if ".dist-info" not in str(file)}


def test_a_wheel_serves_the_page_and_runs_both_checks_and_a_git_url_installs_the_same(repository, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "-o", tmp_path, repository], check=True, capture_output=True
    )
    site = install(next(tmp_path.glob("*.whl")), tmp_path / "from-wheel")
    assert files_in(install(f"git+{repository.as_uri()}", tmp_path / "from-git")) == files_in(site)
    data = {file.relative_to(ROOT) for top in ("core", "demo", "assets/examples") for file in (ROOT / top).rglob("*.*")}
    assert {file for file in data if file.suffix != ".pyc"} <= files_in(site)

    (away := tmp_path / "away").mkdir()
    where = [sys.executable, "-c", "import core; print(core.__file__)"]
    assert subprocess.check_output(where, cwd=away, env=os.environ | {"PYTHONPATH": str(site)}, text=True).startswith(
        str(site)
    )
    examples, variables = site / "assets" / "examples", {"PYTHONPATH": site, "SECOND_OPINION_LISTENERS": "whisper"}
    with (
        serving([site / "bin" / "second-opinion"], cwd=away, **variables) as address,
        closing(Client(address, verbose=False)) as client,
    ):
        assert "A wrong yes" in httpx.get(address).text
        seen = client.predict(handle_file(examples / "cat.jpg"), "Is there a bus?", "Yes.", api_name="/dentist")
        heard = client.predict(handle_file(examples / "launch.mp4"), "I hear a dog barking.", api_name="/hear")
    assert (seen["final"], heard["verdict"]) == ("No.", "hallucinated")
