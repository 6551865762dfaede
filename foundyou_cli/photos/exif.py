"""What a photo's metadata says about its orientation and its date. Damaged metadata says nothing."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from PIL import Image, ImageFile
from PIL.ExifTags import IFD, Base

from foundyou_cli.photos.dates import parse_date, xmp_date
from foundyou_cli.photos.geometry import Size

TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Header:
    orientation: int  # EXIF's 1 to 8: how the stored pixels are turned
    xmp: bytes = b""
    iptc_keywords: tuple[str, ...] = ()


def read_header(image: Image.Image) -> Header:
    orientation = image.info.get("original_orientation")  # where pillow-heif keeps the tag that it resets
    orientation = orientation if orientation in TO_UPRIGHT else read_orientation(image)
    return Header(orientation, embedded_xmp(image.info.get("xmp")), _iptc_keywords(image))


def _iptc_keywords(image: Image.Image) -> tuple[str, ...]:
    from PIL import IptcImagePlugin

    if not isinstance(image, ImageFile.ImageFile):
        return ()
    with suppress(Exception):
        words = (IptcImagePlugin.getiptcinfo(image) or {})[2, 25]
        return tuple(map(_iptc_text, words if isinstance(words, list) else [words]))
    return ()


def _iptc_text(word: bytes) -> str:
    try:
        return word.decode()
    except UnicodeDecodeError:  # what programs wrote before IPTC had UTF-8
        return word.decode("cp1252", "replace")


def read_orientation(image: Image.Image) -> int:
    """EXIF's 1 to 8."""
    with suppress(Exception):  # Pillow's parser raises whatever the damage leads to
        if (orientation := image.getexif().get(Base.Orientation)) in TO_UPRIGHT:
            return int(orientation)
    return 1


def upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(TO_UPRIGHT[orientation]) if orientation in TO_UPRIGHT else image


def turned_size(size: tuple[int, int], orientation: int) -> Size:
    """The upright size of a stored one, and the other way round."""
    return Size(size[1], size[0]) if orientation >= 5 else Size(*size)


def read_date(image: Image.Image) -> datetime | None:
    with suppress(Exception):
        if date := exif_date(image.getexif()):
            return date
    return xmp_date(packet) if (packet := embedded_xmp(image.info.get("xmp"))) else None


def embedded_xmp(value: object) -> bytes:
    return value.rstrip(b"\0") if isinstance(value, bytes) else b""


def exif_date(exif: Image.Exif) -> datetime | None:
    tags = exif.get_ifd(IFD.Exif)
    texts = tags.get(Base.DateTimeOriginal), exif.get(Base.DateTimeOriginal), tags.get(Base.DateTimeDigitized)
    return next(filter(None, map(parse_date, texts)), None)
