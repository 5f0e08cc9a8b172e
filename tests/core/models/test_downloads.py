"""Which files a model needs, and fetching one from a server of the test's own."""

import hashlib
import json
from dataclasses import replace

import httpx
import pytest
from huggingface_hub import constants

from core.errors import ModelError
from core.models import downloads
from core.models.downloads import WebFile, cause_of
from core.models.inventory import files_of, is_cached

SERVED = json.dumps({"data": [{"id": "served"}]}).encode()


@pytest.fixture
def file(endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    return WebFile(f"{endpoint.address}/weights", "weights", hashlib.sha256(SERVED).hexdigest())


def test_a_file_is_downloaded_once(file, endpoint):
    assert not file.cached()
    assert file.fetch().read_bytes() == file.fetch().read_bytes() == SERVED
    assert len(endpoint.requests) == 1


def test_a_download_with_the_wrong_checksum_leaves_nothing(file):
    with pytest.raises(ModelError, match="wrong checksum"):
        replace(file, sha256="0" * 64).fetch()
    assert list(file.place.parent.iterdir()) == []


def test_a_failed_download_shows_its_cause(file, endpoint):
    with pytest.raises(OSError) as raised:  # this server speaks no TLS
        replace(file, address=file.address.replace("http:", "https:")).fetch()
    assert "certificate" in cause_of(raised.value)


def test_with_downloads_off_no_server_is_asked_or_blamed(file, endpoint, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(OSError) as raised:
        file.fetch()
    assert cause_of(raised.value) == "it is not in the cache, and HF_HUB_OFFLINE turns downloads off"
    assert endpoint.requests == []


def test_the_errors_of_the_newer_hub_client_have_their_causes_too():
    assert cause_of(httpx.ReadTimeout("")) == "the download timed out"
    assert "cannot be reached" in cause_of(httpx.ConnectError(""))
    assert cause_of(KeyError("weight")) == ""


def test_every_file_from_outside_the_hub_has_a_checksum():
    files = [file for spec in ("video-llama", "yamnet") for file in files_of(spec) if isinstance(file, WebFile)]
    assert [len(file.sha256) for file in files] == [64] * 3


@pytest.mark.parametrize(
    ("spec", "other"), [("ms-clap", "gpt2/"), ("laion-clap", "bart-base/"), ("video-llama", "LAVIS")]
)
def test_a_model_is_not_cached_without_the_files_that_it_takes_from_elsewhere(spec, other, monkeypatch, tmp_path):
    assert any(other in str(file) for file in files_of(spec))
    for kind in (downloads.HubFile, WebFile):
        monkeypatch.setattr(kind, "cached", lambda file: None if other in str(file) else tmp_path)
    assert not is_cached(spec)
    assert is_cached("whisper")
