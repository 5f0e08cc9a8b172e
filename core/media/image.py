"""Images as a person would see them: upright, in sRGB, with transparency on white."""

import io
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

from core.errors import InputError
from core.media.limits import MAX_MEGAPIXELS, require_file

# Naming the formats keeps Pillow from handing an upload to Ghostscript as EPS.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "JPEG2000", "PPM")
MAX_SIDE = 2048  # pixels; no supported model looks closer than this
BROKEN = (OSError, ValueError, SyntaxError, EOFError, struct.error)

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # read_image applies its own limit, before any pixel is decoded


def read_image(path: str | Path | None) -> Image.Image:
    """Decode the first picture of an image file to RGB."""
    file = require_file(path, "an image")
    try:
        with Image.open(file, formats=FORMATS) as opened:
            if opened.width * opened.height > MAX_MEGAPIXELS * 1e6:
                raise InputError(f"{file.name} has more than the limit of {MAX_MEGAPIXELS} megapixels.")
            opened.draft(None, (MAX_SIDE, MAX_SIDE))
            opened.load()
            with suppress(*BROKEN):  # broken EXIF does not spoil the picture
                ImageOps.exif_transpose(opened, in_place=True)
            image = _on_white(_in_srgb(_in_eight_bits(opened)))
    except BROKEN as error:
        raise InputError(f"{file.name} is not an image, or it is damaged or cut short.") from error
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    return image


def to_jpeg(image: Image.Image, side: int = MAX_SIDE) -> bytes:
    """Encode a copy of `image` that is at most `side` pixels long."""
    copy, buffer = image.copy(), io.BytesIO()
    copy.thumbnail((side, side))
    copy.save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey levels, which `convert` would clip to white."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    levels = np.nan_to_num(np.asarray(image, dtype=np.float32))
    white = max(float(levels.max()), 1.0 if image.mode == "F" else 65535.0)
    return Image.fromarray((levels.clip(0) / white * 255).round().astype(np.uint8))


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if profile and image.mode in ("RGB", "CMYK"):
        with suppress(ImageCms.PyCMSError):  # viewers also ignore a profile that they cannot read
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image


def _on_white(image: Image.Image) -> Image.Image:
    layer, page = image.convert("RGBA"), Image.new("RGB", image.size, "white")
    page.paste(layer, mask=layer)
    return page
