"""What becomes of an upload of many files."""

import os
import time
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from core.errors import InputError
from demo import store, uploads
from demo.store import Status, Store

pytestmark = pytest.mark.slow  # importing Gradio alone takes seconds


@pytest.fixture
def unpacked(tmp_path, monkeypatch):
    """Unpacks a zip of these members, and returns its store."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))
    uploads.claim_folder()

    def unpack(members, *others):
        with ZipFile(tmp_path / "batch.zip", "w", ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        files = [str(tmp_path / "batch.zip"), *map(str, others)]
        kept = Store.of(files, "visitor")
        with kept.receiving(files):
            return kept

    return unpack


def names_in(folder):
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())


def test_a_zip_keeps_its_folders_and_drops_what_a_mac_adds(unpacked):
    kept = unpacked({"run/Rows.CSV": "media", "run\\clips\\café.wav": "a", "__MACOSX/run/._Rows.CSV": "b"})
    assert names_in(kept.files) == ["run/Rows.CSV", "run/clips/café.wav"]
    assert [table.name for table in kept.tables] == ["Rows.CSV"]


@pytest.mark.parametrize("name", ["../outside.wav", "a/../../outside.wav", "..\\outside.wav", "C:\\outside.wav"])
def test_a_path_that_leads_out_of_a_zip_is_refused(unpacked, tmp_path, name):
    with pytest.raises(InputError, match="leads out"):
        unpacked({"rows.csv": "media", name: "a"})
    assert names_in(tmp_path) == ["batch.zip"]


def test_a_link_in_a_zip_becomes_a_plain_file(unpacked, photo):
    link = ZipInfo("photo.png")
    link.external_attr = 0o120777 << 16
    assert (unpacked({link: str(photo)}).files / "photo.png").read_text() == str(photo)


@pytest.mark.parametrize(
    ("limit", "words"), [("MAX_UNPACKED_MB", "larger than"), ("MAX_KEPT_MB", "larger than"), ("MAX_FILES", "more than")]
)
def test_an_upload_past_a_limit_is_refused_before_anything_is_written(unpacked, tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(uploads if limit == "MAX_KEPT_MB" else store, limit, 1)
    with pytest.raises(InputError, match=f"{words} the limit of 1 "):
        unpacked({"rows.csv": "media", "zeros.wav": bytes(2**20)})
    assert names_in(tmp_path) == ["batch.zip"]


def test_two_files_of_one_name_and_a_damaged_zip_are_refused(unpacked, photo, tmp_path):
    with pytest.raises(InputError, match=f"Two files are called {photo.name}"):
        unpacked({photo.name: "a"}, photo)
    (tmp_path / "half.zip").write_bytes((tmp_path / "batch.zip").read_bytes()[:40])
    with pytest.raises(InputError, match="damaged"):
        unpacked({}, tmp_path / "half.zip")


def test_a_batch_is_kept_for_its_days_from_its_last_use_and_only_its_name_opens_it(unpacked):
    kept = unpacked({"rows.csv": "media"})
    kept.save(Status("check"))
    long_ago = time.time() - (uploads.BATCH_DAYS + 1) * 24 * 3600
    for is_opened_again in (True, False):
        os.utime(kept.folder, (long_ago, long_ago))
        if is_opened_again:
            kept.status()
        uploads.sweep(uploads.claim_folder())
        assert kept.folder.exists() == is_opened_again
    with pytest.raises(InputError, match="no such batch"):
        Store("..").status()
