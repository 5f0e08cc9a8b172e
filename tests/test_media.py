"""Files reach a model as a person would see and hear them, or are refused in words."""

import csv
import shutil
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from core import InputError
from core.media import clip, image, limits
from core.media.clip import open_clip
from core.media.image import read_image
from core.media.sound import Sound, is_silent, windows
from tests.support.files import RATE, ffmpeg, tone, video, wav
from tests.support.needs import EXAMPLES


def test_every_ordinary_file_passes_through_the_command_line(cli, data, models, listener, endpoint):
    endpoint.respond = lambda request: "perception" if "sort questions" in str(request["messages"][0]) else "None"
    with (data / "formats" / "formats.csv").open() as listing:
        rows = list(csv.DictReader(listing))
    assert len(rows) == 18
    for row in rows:
        file = data / "formats" / row["file"]
        if row["measured"].startswith("duration"):
            record = cli("hear", file, "--describer", "openai:m", "--listener", "ms-clap", "--json").record
            assert (record["input"]["sound"] == "none") == ("audio=none" in row["measured"]), file.name
        else:
            record = cli("dentist", file, "What?", "--model", "openai:m", "--reviewer", "openai:m", "--json").record
            assert record["stop"] == "converged", file.name


def test_a_phones_rotation_is_applied(data):
    assert read_image(data / "formats" / "exif_rot6.jpg").size == (1800, 1200)
    assert open_clip(data / "formats" / "phone_rotated.mov").spread(1)[0].size == (480, 640)


def test_transparency_is_on_white(tmp_path):
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").getpixel((0, 0)) == (255, 255, 255)


def test_sixteen_bit_levels_are_scaled(tmp_path):
    Image.fromarray(np.array([[0, 32896, 65535]], np.uint16)).save(tmp_path / "a.png")
    assert np.array(read_image(tmp_path / "a.png"))[0, :, 0].tolist() == [0, 128, 255]


def test_broken_exif_does_not_spoil_the_picture(tmp_path):
    Image.new("RGB", (4, 3), "red").save(tmp_path / "a.png", exif=b"Exif\0\0not a TIFF header")
    assert read_image(tmp_path / "a.png").getpixel((0, 0)) == (255, 0, 0)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "mpeg4"), ("a.mov", "libx265"), ("a.mkv", "libx264")])
def test_video_that_a_browser_cannot_play_is_still_read(tmp_path, name, codec):
    opened = open_clip(video(tmp_path / name, tone("dog barking", 2), "-c:v", codec))
    assert (len(opened.spread(4)), opened.sound.seconds) == (4, pytest.approx(2, abs=0.1))


def test_the_length_of_a_piped_webm_comes_from_its_samples(tmp_path, barking):
    with (tmp_path / "piped.webm").open("wb") as file:
        ffmpeg("-i", barking, "-c:v", "libvpx", "-f", "webm", "-live", "1", "pipe:1", stdout=file)
    assert open_clip(tmp_path / "piped.webm").sound.seconds == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("name", ["-dash.mp4", "café au lait.MP4", "50% a:b.mp4"])
def test_any_file_name_works(cli, listener, barking, name):
    shutil.copy(barking, barking.with_name(name))
    record = cli("hear", name, "--answer", "I hear a dog barking.", "--listener", "ms-clap", "--json").record
    assert (record["verdict"], record["input"]["name"]) == ("supported", name)


@pytest.mark.parametrize(("read", "name"), [(read_image, "cat.jpg"), (open_clip, "launch.mp4")])
def test_a_missing_empty_foreign_or_truncated_file_gets_one_sentence(tmp_path, read, name):
    file, whole = tmp_path / name, (EXAMPLES / name).read_bytes()
    with pytest.raises(InputError, match="There is no file"):
        read(file)
    for content, message in ((b"", "is empty"), (b"Dear diary", "is not a"), (whole[: len(whole) // 2], "cut short")):
        file.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read(file)


def test_a_playlist_opens_no_other_file_or_address(tmp_path, barking, endpoint):
    playlists = {
        "a.mp4": f"ffconcat version 1.0\nfile {barking.name}\n",
        "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{endpoint.address}/a.ts\n#EXT-X-ENDLIST\n",
    }
    for name, text in playlists.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(InputError, match="not a video or sound file"):
            open_clip(tmp_path / name)
    assert endpoint.requests == []


def test_input_past_a_limit_is_refused_with_the_limit(tmp_path, photo, monkeypatch):
    monkeypatch.setattr(clip, "MAX_MINUTES", 1)
    monkeypatch.setattr(image, "MAX_MEGAPIXELS", 0.001)
    with pytest.raises(InputError, match="limit of 1 minutes"):
        open_clip(wav(tmp_path / "a.wav", tone("dog barking", 70)))
    with pytest.raises(InputError, match="megapixels"):
        read_image(photo)
    with pytest.raises(InputError, match="10,000 characters"):
        limits.require_short("a" * 10_001, "answer")
    monkeypatch.setattr(limits, "MAX_FILE_MB", 0)
    with pytest.raises(InputError, match="limit of 0 MB"):
        read_image(photo)


def test_channels_in_opposite_phase_are_not_silence():
    bark = tone("dog barking", 1)
    assert not is_silent(Sound(np.stack([bark, -bark]), RATE).mono(RATE))


@given(st.integers(1, 20_000), st.integers(20, 1000))
def test_windows_cover_everything_and_overlap(samples, length):
    places = windows(samples, length)
    assert (places[0].start, places[-1].stop) == (0, samples)
    assert all(place.stop - place.start == min(length, samples) for place in places)
    assert all(0 < later.start - earlier.start <= length / 2 + 1 for earlier, later in pairwise(places))
