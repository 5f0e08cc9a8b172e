"""Sound and video reach a model as a player would play them, or are refused in words."""

import csv
import shutil
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from core.errors import InputError
from core.media import limits, tracks
from core.media.clip import open_clip
from core.media.sound import audible_part, from_array, is_silent, windows
from tests.support.files import RATE, ffmpeg, silence, tone, video, wav
from tests.support.needs import EXAMPLES

BARK = tone("dog barking", 4)


def heard_between(clip):
    """The seconds at which the sound starts and ends."""
    return [sample / RATE for sample in audible_part(clip.sound.mono(RATE))]


def keep_share(file, share):
    content = file.read_bytes()
    file.write_bytes(content[: round(share * len(content))])
    return file


@pytest.mark.slow
def test_ordinary_files_have_the_sound_and_the_picture_that_were_measured(data):
    with (data / "formats" / "formats.csv").open() as listing:
        rows = [row for row in csv.DictReader(listing) if row["measured"].startswith("duration")]
    assert len(rows) == 8
    for row in rows:
        clip = open_clip(data / "formats" / row["file"])
        assert (clip.sound is None) == ("audio=none" in row["measured"]), row["file"]
        assert len(clip.spread(1)) == ("audio_only" not in row["file"]), row["file"]
        assert clip.notes == (), row["file"]


def test_a_phones_rotation_is_applied(data):
    assert open_clip(data / "formats" / "phone_rotated.mov").spread(1)[0].size == (480, 640)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "mpeg4"), ("a.mov", "libx265"), ("a.avi", "mpeg4"), ("a.ts", "libx264")]
)
def test_video_that_a_browser_cannot_play_is_still_read(tmp_path, name, codec):
    clip = open_clip(video(tmp_path / name, BARK, "-c:v", codec))
    assert len(clip.spread(4)) == 4
    assert heard_between(clip) == pytest.approx([0, 4], abs=0.25)
    assert clip.notes == ()


@pytest.mark.parametrize("ending", ["wav", "flac", "mp3", "m4a", "aac", "ogg", "opus", "aiff", "wma"])
def test_a_whole_sound_file_is_heard_whole(tmp_path, ending):
    ffmpeg("-i", wav(tmp_path / "source.wav", silence(1), BARK), tmp_path / f"a.{ending}")
    clip = open_clip(tmp_path / f"a.{ending}")
    assert heard_between(clip) == pytest.approx([1, 5], abs=0.1)
    assert clip.notes == ()


@pytest.mark.parametrize("form", ["webm", "wav"])
def test_the_length_of_a_piped_file_comes_from_its_samples(tmp_path, form):
    with (tmp_path / "piped").open("wb") as file:
        ffmpeg("-i", wav(tmp_path / "a.wav", BARK), "-f", form, "pipe:1", stdout=file)
    assert open_clip(tmp_path / "piped").seconds == pytest.approx(4, abs=0.1)


def test_the_default_track_is_heard_and_named(tmp_path):
    silent = video(tmp_path / "silent.mp4", silence(4))
    choice = ["-map", "0", "-map", "1", "-disposition:a:0", "0", "-disposition:a:1", "default"]
    ffmpeg("-i", silent, "-i", wav(tmp_path / "a.wav", BARK), *choice, tmp_path / "two.mp4")
    clip = open_clip(tmp_path / "two.mp4")
    assert not clip.sound.is_silent
    assert clip.notes == ("two.mp4 has 2 sound tracks. Track 2 was heard, as in a player.",)


@pytest.mark.parametrize("name", ["late.mp4", "late.mkv"])
def test_sound_that_starts_late_is_at_the_players_time(tmp_path, name):
    picture = video(tmp_path / "picture.mp4")
    ffmpeg("-i", picture, "-itsoffset", 5, "-i", wav(tmp_path / "a.wav", BARK), tmp_path / name)
    assert heard_between(open_clip(tmp_path / name)) == pytest.approx([5, 9], abs=0.1)


def test_a_dropout_is_silence_and_moves_nothing(tmp_path):
    source = wav(tmp_path / "a.wav", tone("dog barking", 10))
    ffmpeg("-i", source, "-af", "aselect='not(between(t,2,8))'", "-c:a", "pcm_s16le", tmp_path / "dropout.mkv")
    samples = open_clip(tmp_path / "dropout.mkv").sound.mono(RATE)
    assert len(samples) / RATE == pytest.approx(10, abs=0.1)
    assert is_silent(samples[3 * RATE : 7 * RATE])
    assert not is_silent(samples[9 * RATE :])


def test_a_longer_subtitle_or_second_track_is_no_damage(tmp_path):
    short = video(tmp_path / "short.mkv", BARK)
    (tmp_path / "words.srt").write_text("1\n00:00:01,000 --> 00:00:30,000\nWoof.\n")
    for side in (tmp_path / "words.srt", wav(tmp_path / "long.wav", silence(30))):
        ffmpeg("-i", short, "-i", side, "-map", "0", "-map", "1", "-c", "copy", tmp_path / "both.mkv")
        clip = open_clip(tmp_path / "both.mkv")
        assert clip.seconds == pytest.approx(4, abs=0.1)
        assert not any("damaged" in note for note in clip.notes)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.mka", "a.aiff"])
def test_half_a_sound_file_is_refused_with_how_much_was_read(tmp_path, name):
    ffmpeg("-i", wav(tmp_path / "source.wav", tone("dog barking", 10)), tmp_path / name)
    with pytest.raises(InputError, match=r"only [345]\.\d of its (9\.9|10\.0) s could be read"):
        open_clip(keep_share(tmp_path / name, 0.5))


def test_half_a_video_is_refused(tmp_path):
    with pytest.raises(InputError, match="damaged or cut short: only"):
        open_clip(keep_share(video(tmp_path / "a.avi", tone("dog barking", 10)), 0.5))


def test_a_download_that_ends_in_zeros_is_refused(tmp_path):
    file = video(tmp_path / "a.mp4", tone("dog barking", 10), "-movflags", "+faststart")
    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(InputError, match="damaged or cut short: only"):
        open_clip(file)


def test_a_file_that_lacks_only_its_end_is_checked_with_a_note(tmp_path):
    (note,) = open_clip(keep_share(wav(tmp_path / "a.wav", tone("dog barking", 20)), 0.95)).notes
    assert "only 19.0 of its 20.0 s could be read" in note


def test_a_constant_offset_is_silence(tmp_path):
    assert open_clip(wav(tmp_path / "a.wav", silence(3) + 0.2)).sound.is_silent


def test_channels_in_opposite_phase_are_not_silence():
    assert not is_silent(from_array([BARK, -BARK], RATE).mono(RATE))


@pytest.mark.slow
@pytest.mark.parametrize(("channels", "rate"), [(64, 48_000), (8, 96_000), (3, 384_000)])
def test_memory_does_not_grow_with_the_rate_or_the_channels(tmp_path, channels, rate):
    samples = np.zeros((3 * rate, channels), np.float32)
    samples[:, -1] = tone("dog barking", 3, rate)
    soundfile.write(tmp_path / "a.wav", samples, rate)
    open_clip(wav(tmp_path / "first.wav", BARK))  # so that no import is counted
    tracemalloc.start()
    sound = open_clip(tmp_path / "a.wav").sound
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sound.channels.shape == (2, 3 * 48_000)
    assert peak_bytes < samples.nbytes / 2
    assert sound.mono(RATE).max() == pytest.approx(0.3 / channels, rel=0.05)


@pytest.mark.parametrize("name", ["-dash.mp4", "café au lait.MP4", "50% a:b.mp4", "no ending"])
def test_any_file_name_works(tmp_path, monkeypatch, name):
    shutil.copy(EXAMPLES / "cat_over_drums.mp4", tmp_path / name)
    monkeypatch.chdir(tmp_path)
    clip = open_clip(name)
    assert not clip.sound.is_silent
    assert len(clip.spread(1)) == 1


def test_a_missing_empty_or_foreign_file_gets_one_sentence(tmp_path):
    file = tmp_path / "a.mp4"
    with pytest.raises(InputError, match="There is no file"):
        open_clip(file)
    for content, message in ((b"", "is empty"), (b"Dear diary", "is not a video or sound file")):
        file.write_bytes(content)
        with pytest.raises(InputError, match=message):
            open_clip(file)


def test_a_playlist_opens_no_other_file_or_address(tmp_path, barking, endpoint):
    playlists = {
        "a.mp4": f"ffconcat version 1.0\nfile {barking.name}\n",
        "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{endpoint.address}/a.ts\n#EXT-X-ENDLIST\n",
    }
    for name, text in playlists.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(InputError, match="is a playlist, not a video or sound file"):
            open_clip(tmp_path / name)
    assert endpoint.requests == []


def test_input_past_a_limit_is_refused_with_the_limit(tmp_path, monkeypatch):
    file = wav(tmp_path / "a.wav", tone("dog barking", 70))
    monkeypatch.setattr(tracks, "MAX_MINUTES", 1)
    with pytest.raises(InputError, match="limit of 1 minutes"):
        open_clip(file)
    monkeypatch.setattr(limits, "MAX_FILE_MB", 1)
    with pytest.raises(InputError, match="limit of 1 MB"):
        open_clip(file)
    with pytest.raises(InputError, match="10,000 characters"):
        limits.require_short("a" * 10_001, "answer")


@pytest.mark.parametrize("array", [BARK, np.stack([BARK, BARK], axis=1), (BARK * 2**15).astype(np.int16)])
def test_an_array_is_the_same_sound_in_any_usual_form(array):
    np.testing.assert_allclose(from_array(array, RATE).mono(RATE), BARK, atol=1e-4)


@pytest.mark.parametrize(("array", "rate"), [([], RATE), ("dog", RATE), (np.zeros((2, 2, 2)), RATE), (BARK, 16)])
def test_an_array_that_is_no_sound_gets_one_sentence(array, rate):
    with pytest.raises(InputError, match="must be"):
        from_array(array, rate)


@given(st.integers(1, 20_000), st.integers(20, 1000))
def test_windows_cover_everything_and_overlap(samples, length):
    places = windows(samples, length)
    assert (places[0].start, places[-1].stop) == (0, samples)
    assert all(place.stop - place.start == min(length, samples) for place in places)
    assert all(0 < later.start - earlier.start <= length / 2 + 1 for earlier, later in pairwise(places))


@pytest.mark.parametrize("name", ["photo.jpg", "photo.PNG"])
def test_a_picture_is_refused_as_a_picture(name, photo):
    with Image.open(photo) as image:
        image.save(photo.with_name(name))
    with pytest.raises(InputError, match="is a picture, and has no sound"):
        open_clip(photo.with_name(name))
