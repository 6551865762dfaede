"""Camera RAW and DNG: the preview that the camera made where it will do, else LibRaw's development."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import rawpy
from PIL import Image
from PIL.ExifTags import Base

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.dates import xmp_date
from foundyou_cli.photos.exif import Header, embedded_xmp, exif_date, turned_size, upright
from foundyou_cli.photos.formats import check_pixels, tiff_tags
from foundyou_cli.photos.geometry import Size
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.pixels import load_reduced, reduced

ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)  # LibRaw's flip bits as EXIF numbers them
SENSOR_MARGIN = 0.02  # share of a side by which a whole-frame preview may differ from the sensor


def decode_raw(path: Path, min_side: int | None) -> Picture:
    with _opened(path) as raw:
        stored = _stored_size(raw)
        check_pixels(path, *stored)
        orientation = ORIENTATION_OF_FLIP[raw.sizes.flip & 7]
        taken = _date(path, raw)
        image = _preview(raw, stored, min_side) or _develop(raw, stored, min_side)
    if not min_side and image.size != stored:
        image = image.resize(stored)
    return Picture(upright(image, orientation), turned_size(stored, orientation), taken)


def raw_header(path: Path) -> Header:
    packet = None
    with suppress(Exception), tiff_tags(path) as tags:
        packet = tags.get(Base.XMLPacket)
    with _opened(path) as raw:
        return Header(ORIENTATION_OF_FLIP[raw.sizes.flip & 7], embedded_xmp(packet))


def is_known_raw(path: Path) -> bool:
    with suppress(UnreadablePhoto), _opened(path):
        return True
    return False


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, rawpy.RawPy() as raw:  # Python opens it: LibRaw takes only UTF-8 names
            raw.open_buffer(file)
            yield raw
    except rawpy.LibRawUnsufficientMemoryError as error:
        raise MemoryError from error
    except rawpy.LibRawError as error:
        reason = (
            "the RAW decoder does not know this camera or this file: upgrade foundyou, or export a JPEG of it"
        )
        raise UnreadablePhoto(path, reason) from error


def _stored_size(raw: Any) -> Size:
    sizes = raw.sizes  # a few old sensors have oblong pixels, which LibRaw stretches
    return Size(
        round(sizes.width * max(sizes.pixel_aspect, 1)), round(sizes.height / min(sizes.pixel_aspect, 1))
    )


def _preview(raw: Any, stored: Size, min_side: int | None) -> Image.Image | None:
    """Only one that shows the whole frame, so that a box means the same place at every size."""
    least = min(min_side or min(stored), min(stored) * (1 - SENSOR_MARGIN))
    with suppress(rawpy.LibRawError, OSError):
        thumbnail = raw.extract_thumb()
        is_jpeg = thumbnail.format == rawpy.ThumbFormat.JPEG
        jpeg = Image.open(BytesIO(thumbnail.data), formats=["JPEG"]) if is_jpeg else None
        image = jpeg or Image.fromarray(thumbnail.data.squeeze())
        stretch = (image.width / image.height) / (stored.width / stored.height)
        if min(image.size) >= least and abs(stretch - 1) <= SENSOR_MARGIN:
            return load_reduced(jpeg, min_side) if jpeg else reduced(image, min_side).convert("RGB")
    return None


def _develop(raw: Any, stored: Size, min_side: int | None) -> Image.Image:
    half = min_side is not None and min(stored) // 2 >= min_side  # needs no demosaicing
    pixels = raw.postprocess(use_camera_wb=True, half_size=half, user_flip=0)
    return reduced(Image.fromarray(pixels.squeeze()), min_side).convert("RGB")


def _date(path: Path, raw: Any) -> datetime | None:
    # Most RAW files are TIFFs. For those LibRaw's own date is no use: it may be that of the last edit.
    with suppress(Exception), tiff_tags(path) as tags:
        return exif_date(tags) or xmp_date(embedded_xmp(tags.get(Base.XMLPacket)))
    with suppress(Exception):
        timestamp: datetime = raw.other.timestamp
        if timestamp.timestamp() > 0:
            return timestamp
    return None
