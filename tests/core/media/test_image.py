"""Images reach a model as a person would see them, or are refused in words."""

import random
import subprocess
import sys

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from core.errors import InputError
from core.media import image
from core.media.image import read_image
from tests.support.needs import EXAMPLES, ROOT

ENDINGS = ["jpg", "png", "webp", "gif", "tif", "bmp", "avif", "jp2", "ppm", "heic"]


@pytest.fixture(scope="module")
def cat():
    return read_image(EXAMPLES / "cat.jpg").resize((96, 64))


def saved(picture, file):
    if file.suffix == ".heic":
        pillow_heif.from_pillow(picture).save(file)
    else:
        picture.save(file)
    return file


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_usual_format_gives_the_same_picture(cat, tmp_path, ending):
    read = read_image(saved(cat, tmp_path / f"a.{ending}"))
    assert np.abs(np.array(read, float) - np.array(cat)).mean() < 6


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("ending", ENDINGS)
def test_flipped_bytes_give_a_picture_or_one_sentence(cat, tmp_path, ending):
    file = saved(cat, tmp_path / f"a.{ending}")
    content = file.read_bytes()
    dice = random.Random(0)
    for _ in range(12):
        damaged = bytearray(content)
        for place in dice.sample(range(len(content)), 20):
            damaged[place] ^= 0xFF
        file.write_bytes(damaged)
        try:
            assert read_image(file).mode == "RGB"
        except InputError as error:
            assert str(error).startswith(f"{file.name} ")


@pytest.mark.slow
def test_a_phones_rotation_is_applied(data):
    assert read_image(data / "formats" / "exif_rot6.jpg").size == (1800, 1200)
    assert read_image(data / "formats" / "phone.heic").size == (1536, 2048)


def test_a_pil_image_is_read_as_its_file_is_and_left_alone(cat, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    cat.save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as opened:
        read = read_image(opened)
        assert opened.size == (96, 64)
    assert read.size == (64, 96)
    assert read.tobytes() == read_image(tmp_path / "a.jpg").tobytes()


def test_transparency_is_on_white():
    assert read_image(Image.new("RGBA", (4, 4), (0, 0, 0, 0))).getpixel((0, 0)) == (255, 255, 255)


def test_sixteen_bit_levels_are_scaled(tmp_path):
    Image.fromarray(np.array([[0, 32896, 65535]], np.uint16)).save(tmp_path / "a.png")
    assert np.array(read_image(tmp_path / "a.png"))[0, :, 0].tolist() == [0, 128, 255]


def test_twelve_bits_in_a_sixteen_bit_file_are_not_nearly_black(tmp_path):
    Image.fromarray(np.array([[0, 2056, 4000]], np.uint16)).save(tmp_path / "a.tiff")
    assert np.array(read_image(tmp_path / "a.tiff"))[0, :, 0].tolist() == [0, 128, 249]


def test_a_format_that_is_not_read_is_not_called_damaged(cat, tmp_path):
    with pytest.raises(InputError, match=r"^a\.tga is not an image in a format that is read\. Save it as"):
        read_image(saved(cat, tmp_path / "a.tga"))


def test_broken_exif_does_not_spoil_the_picture(tmp_path):
    Image.new("RGB", (4, 3), "red").save(tmp_path / "a.png", exif=b"Exif\0\0not a TIFF header")
    assert read_image(tmp_path / "a.png").getpixel((0, 0)) == (255, 0, 0)


def test_a_missing_empty_foreign_or_truncated_file_gets_one_sentence(tmp_path):
    file = tmp_path / "a.jpg"
    with pytest.raises(InputError, match="There is no file"):
        read_image(file)
    half = (EXAMPLES / "cat.jpg").read_bytes()[:10_000]
    for content, message in ((b"", "is empty"), (b"Dear diary", "is not an image"), (half, "cut short")):
        file.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_image(file)


def test_the_limit_on_pixels_is_ours_and_not_pillows(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_image(EXAMPLES / "cat.jpg").width > 100
    monkeypatch.setattr(image, "MAX_MEGAPIXELS", 0.001)
    with pytest.raises(InputError, match=r"limit of 0\.001 megapixels"):
        read_image(EXAMPLES / "cat.jpg")


def test_reading_an_image_changes_none_of_pillows_settings(cat, tmp_path):
    program = """
import sys
from PIL import Image
Image.init()
before = (Image.MAX_IMAGE_PIXELS, sorted(Image.OPEN))
from core.media.image import read_image
read_image(sys.argv[1])
print(before == (Image.MAX_IMAGE_PIXELS, sorted(Image.OPEN)))
"""
    command = [sys.executable, "-c", program, saved(cat, tmp_path / "a.heic")]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "True"


@pytest.mark.parametrize(("ink", "ground"), [("white", (0, 0, 0)), ("navy", (255, 255, 255))])
def test_a_logo_on_a_transparent_ground_stays_visible(ink, ground):
    logo = Image.new("RGBA", (40, 40), (255, 255, 255, 0))
    logo.paste(ink, (10, 10, 30, 30))
    assert read_image(logo).getpixel((0, 0)) == ground
