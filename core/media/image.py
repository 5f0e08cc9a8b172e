"""Images as a person would see them: upright, in sRGB, with transparency on a ground that shows them."""

import base64
import hashlib
import io
import struct
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from PIL import Image, ImageCms, ImageOps

from core.errors import InputError
from core.media.limits import MAX_MEGAPIXELS, require_file

# Naming the formats keeps Pillow from handing an upload to Ghostscript as EPS. HEIF is read by another package.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "JPEG2000", "PPM")
DEPTHS = (8, 10, 12, 14, 16)  # bits; cameras and scanners store any of these in 16
SIGNATURE_BYTES = 16
MAX_SIDE = 2048  # pixels; no supported model looks closer than this
LIGHT = 215  # of 255; a drawing that is all lighter than this would vanish on white
BROKEN = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)  # each decoder has its own


def read_image(source: str | Path | Image.Image | None) -> Image.Image:
    """Read the first picture of an image file, or a copy of a PIL image, in RGB and at most `MAX_SIDE` pixels long."""
    name = "The image"
    try:
        if isinstance(source, Image.Image):
            _require_size(source, name)
            return _as_seen(source.copy())
        file = require_file(source, "an image")
        name = file.name
        with file.open("rb") as stream:
            image = _undecoded(stream, name)
            _require_size(image, name)
            image.draft(None, (MAX_SIDE, MAX_SIDE))
            image.load()
            return _as_seen(image)
    except Image.DecompressionBombError as error:  # the TIFF and GIF decoders apply Pillow's limit themselves
        raise InputError(f"{name} has too many pixels for its format. Save it as a JPEG.") from error
    except BROKEN as error:
        raise InputError(f"{name} is not an image, or it is damaged or cut short.") from error


def to_jpeg(image: Image.Image, side: int = MAX_SIDE) -> bytes:
    """Encode a copy of `image` that is at most `side` pixels long."""
    copy = image.copy()
    copy.thumbnail((side, side))
    buffer = io.BytesIO()
    copy.save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def digest(image: Image.Image) -> str:
    """Give the SHA-256 of an image's pixels."""
    return hashlib.sha256(image.tobytes()).hexdigest()


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def photo_url(photo: Image.Image, side: int) -> str:
    return data_url(to_jpeg(photo, side), "image/jpeg")


def _undecoded(stream: BinaryIO, name: str) -> Image.Image:
    """Read only the header.

    `Image.open` refuses a phone's largest photos, and knows no HEIF. Its settings are the whole process's.
    """
    Image.init()
    signature = stream.read(SIGNATURE_BYTES)
    for kind in FORMATS:
        read, accepts = Image.OPEN[kind]
        if accepts and accepts(signature) is True:
            stream.seek(0)
            with suppress(SyntaxError):  # AVIF and HEIF share some signatures
                return read(stream, "")
    if signature[4:8] != b"ftyp":
        raise InputError(f"{name} is not an image in a format that is read. Save it as a JPEG or a PNG.")
    from pillow_heif import HeifImageFile

    stream.seek(0)
    return cast(Image.Image, HeifImageFile(stream))


def _require_size(image: Image.Image, name: str) -> None:
    if not (image.width and image.height):
        raise InputError(f"{name} is empty.")
    if image.width * image.height > MAX_MEGAPIXELS * 1e6:
        raise InputError(f"{name} has more than the limit of {MAX_MEGAPIXELS} megapixels.")


def _as_seen(image: Image.Image) -> Image.Image:
    with suppress(*BROKEN):  # broken EXIF does not spoil the picture
        ImageOps.exif_transpose(image, in_place=True)
    seen = _opaque(_in_srgb(_in_eight_bits(image)))
    seen.thumbnail((MAX_SIDE, MAX_SIDE))
    return seen


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey levels, which `convert` would clip to white."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    levels = np.nan_to_num(np.asarray(image, dtype=np.float32))
    brightest = float(levels.max())
    whites = [1.0] if image.mode == "F" else [2**depth - 1 for depth in DEPTHS]
    white = next((white for white in whites if white >= brightest), brightest)
    return Image.fromarray((levels.clip(0) / white * 255).round().astype(np.uint8))


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if profile and image.mode in ("RGB", "CMYK"):
        with suppress(ImageCms.PyCMSError):  # viewers also ignore a profile that they cannot read
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image


def _opaque(image: Image.Image) -> Image.Image:
    """Put what is transparent on white or, if all the rest is nearly white, on black."""
    layer = image.convert("RGBA")
    levels = layer.convert("L").histogram(mask=layer.getchannel("A"))
    is_light = sum(levels[:LIGHT]) < 0.05 * sum(levels)
    page = Image.new("RGB", image.size, "black" if is_light else "white")
    page.paste(layer, mask=layer)
    return page
