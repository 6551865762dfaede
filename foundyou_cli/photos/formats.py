"""Telling formats apart by their first bytes, and opening them no further than the header."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

from PIL import Image, ImageFile, UnidentifiedImageError
from PIL.ExifTags import Base

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.avif import colour_codes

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

UNCOMPRESSED = 1
BIG_TIFF = 43  # in the place of 42
RGB, INKS, YCBCR = 2, 5, 6  # as a TIFF numbers its photometric interpretations
PILLOW_COMPRESSIONS = (1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946)  # none, fax, LZW, JPEG, Deflate and PackBits


def identify(header: bytes) -> str | None:
    return next((kind for kind, start in SIGNATURES.items() if re.match(start, header, re.DOTALL)), None)


@contextmanager
def tiff_tags(path: Path) -> Iterator[Image.Exif]:
    """The tags of a TIFF, also of one whose pixels Pillow cannot read."""
    with path.open("rb") as file:
        tags = Image.Exif()
        start = file.read(16)
        order: Literal["little", "big"] = "little" if start.startswith(b"II") else "big"
        if int.from_bytes(start[2:4], order) == BIG_TIFF:  # Pillow would read too little of its header
            tags.bigtiff, tags.endian = True, "<" if order == "little" else ">"
            tags.load_from_fp(file, int.from_bytes(start[8:], order))
        else:
            file.seek(0)
            tags.load_from_fp(file)
        yield tags


def is_raw_tiff(path: Path) -> bool:
    """Whether a TIFF is a camera's container, whose first image is a mere thumbnail."""
    with suppress(Exception), tiff_tags(path) as tags:
        return Base.DNGVersion in tags or (Base.SubIFDs in tags and tags.get(Base.NewSubfileType) == 1)
    return False


def suits_pillow(path: Path) -> bool:
    """Whether Pillow reads this TIFF right. Other kinds it refuses, or gets wrong without a word."""
    try:
        with open_image(path, "TIFF") as image:
            tags = image.getexif()
            bits = max(as_tuple(tags.get(Base.BitsPerSample, 1)))
            photometric, compression = (
                tags.get(Base.PhotometricInterpretation, 0),
                tags.get(Base.Compression, 1),
            )
            is_unsigned = set(as_tuple(tags.get(Base.SampleFormat, 1))) == {1}
            is_interleaved: bool = tags.get(Base.PlanarConfiguration, 1) == 1
    except UnidentifiedImageError, ValueError:
        return False
    if not is_unsigned or compression not in PILLOW_COMPRESSIONS:
        return False
    if photometric == YCBCR:
        return is_interleaved and compression != UNCOMPRESSED
    if photometric in (RGB, INKS):
        return bits <= 16 if is_interleaved else (bits, photometric) == (8, INKS)
    return is_interleaved and bits <= 8


def as_tuple(value: Any) -> tuple[int, ...]:
    """A TIFF tag has a value for each sample, or one for all."""
    return value if isinstance(value, tuple) else (value,)


def open_image(path: Path, kind: str) -> ImageFile.ImageFile:
    """The photo with its pixels still undecoded. No decoder but that of `kind` sees the file."""
    _import_plugin(kind)
    image = Image.open(path, formats=[kind])
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise too_large(path)
    if kind == "AVIF":
        image.info["nclx_profile"] = colour_codes(path)  # where pillow-heif puts a HEIF's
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
