"""Decoding a picture file into pages, within the limits on pages and pixels."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import pi_heif
from PIL import Image, ImageOps

from transactions.formats import limits
from transactions.formats.photo_sets import count_photos, is_photo_set, photo_in
from transactions.formats.reading import ReadError

pi_heif.register_heif_opener()

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "HEIF")


def count_pages(data: bytes) -> int:
    """Only a TIFF's frames are pages. A phone's second frame is a thumbnail or a depth map."""
    if is_photo_set(data):
        return count_photos(data)
    with _opened(data) as picture:
        if picture.format != "TIFF":
            return 1
        for count in range(1, limits.SCANNED_PAGES + 1):
            try:
                picture.seek(count)
            except EOFError:
                return count
    return limits.SCANNED_PAGES + 1


def render_picture(data: bytes, number: int, *, longest_side: int, grey: bool = False) -> Image.Image:
    """Page `number`, turned as the camera says, on white, and with square pixels."""
    if not 1 <= number <= count_pages(data):
        raise IndexError(number)
    data, number = (photo_in(data, number), 1) if is_photo_set(data) else (data, number)
    mode = "L" if grey else "RGB"
    with _opened(data) as picture:
        picture.seek(number - 1)
        limits.at_most(picture.width * picture.height, limits.PICTURE_PIXELS, "pixels in a picture")
        across, down = map(float, picture.info.get("dpi", (1, 1)))
        picture.draft(
            mode,
            (
                longest_side * picture.width // max(picture.size) + 1,
                longest_side * picture.height // max(picture.size) + 1,
            ),
        )
        page = ImageOps.exif_transpose(picture)
        if page.mode.startswith("I;16"):
            page = page.convert("I").point(lambda value: value / 256)
        if page.has_transparency_data:
            layer, page = page.convert("RGBA"), Image.new(mode, page.size, "white")
            page.paste(layer, mask=layer)
        # A fax has twice as many dots across as down.
        height = page.height * (across / down if down and 1.5 < across / down < 2.5 else 1)
        scale = longest_side / max(page.width, height)
        size = max(round(page.width * scale), 1), max(round(height * scale), 1)
        return page.convert(mode).resize(size, Image.Resampling.BICUBIC)


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    limits.at_most_bytes(len(data), limits.DOCUMENT_BYTES, "for a picture")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
            yield picture
    except ReadError:
        raise
    except Image.DecompressionBombError:
        raise ReadError(f"The file is past the limit of {limits.PICTURE_PIXELS:,} pixels in a picture.") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError):
        raise ReadError(
            "The picture is damaged or cut short, or is not a JPEG, PNG, HEIC, TIFF, WebP or GIF."
        ) from None
