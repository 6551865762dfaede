"""Telling formats apart by their first bytes, and opening them no further than the header."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from PIL import Image, ImageFile
from PIL.ExifTags import Base

from foundyou_cli.errors import UnreadablePhoto

MAX_PIXELS = 300_000_000  # phones reach 200 million, their panoramas 220; Pillow holds this many in 1.2 GB

# Pillow has only process-wide settings for these. Its own limit refuses real panoramas, and it warns about
# flaws in metadata that do not keep a photo from being read.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

SIGNATURES = {  # first match wins
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "RAW": rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|II\x1a\0\0\0HEAP|FUJIFILM|\0MRM|....ftypcrx ",
    "AVIF": rb"....ftyp(avi[fs]|m[is]f1(....){1,8}avi[fs])",
    "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
    "WEBP": rb"RIFF....WEBP",
    "JXL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM",
}


def identify(header: bytes) -> str | None:
    return next((kind for kind, start in SIGNATURES.items() if re.match(start, header, re.DOTALL)), None)


@contextmanager
def tiff_tags(path: Path) -> Iterator[Image.Exif]:
    """The tags of a TIFF, also of one whose pixels Pillow cannot read."""
    with path.open("rb") as file:
        tags = Image.Exif()
        tags.load_from_fp(file)
        yield tags


def is_raw_tiff(path: Path) -> bool:
    """Whether a TIFF is a camera's container, whose first image is a mere thumbnail."""
    with suppress(Exception), tiff_tags(path) as tags:
        return Base.DNGVersion in tags or (Base.SubIFDs in tags and tags.get(Base.NewSubfileType) == 1)
    return False


def open_image(path: Path, kind: str) -> ImageFile.ImageFile:
    """The photo with its pixels still undecoded. No decoder but that of `kind` sees the file."""
    _import_plugin(kind)
    image = Image.open(path, formats=[kind])
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise too_large(path)
    return image


def check_pixels(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_large(path)


def too_large(path: Path) -> UnreadablePhoto:
    return UnreadablePhoto(path, f"it has over {MAX_PIXELS // 10**6} million pixels: use a smaller copy")


@cache
def _import_plugin(kind: str) -> None:
    """Each costs start-up time, and left alone Pillow would import all of its own for a WebP."""
    if kind == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
    else:
        __import__(f"PIL.{'WebP' if kind == 'WEBP' else kind.capitalize()}ImagePlugin")
