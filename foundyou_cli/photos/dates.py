"""When a photo was taken: the local time on the camera's clock, without a zone."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple
from xml.etree import ElementTree

from foundyou_cli.photos import takeout
from foundyou_cli.photos.name_dates import date_in_name
from foundyou_cli.photos.paths import is_absent
from foundyou_cli.photos.scan import in_cloud
from foundyou_cli.photos.sidecars import MAX_SIDECAR_BYTES, Sidecars

EARLIEST_YEAR = 1826  # the oldest photograph; cameras with no clock write year 0 or 1
# Best first. xmp:CreateDate and ModifyDate say when a program made or saved the file, so they never count.
XMP_TAKEN = (
    "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal",
    "{http://ns.adobe.com/photoshop/1.0/}DateCreated",
)
XMP_DATES = (
    *XMP_TAKEN,
    "{http://ns.adobe.com/exif/1.0/}DateTimeDigitized",
)  # for a print, when it was scanned
DATE = re.compile(
    r"""\s* (\d{4}) (?: \s*$ | [-:/.](\d\d?) (?: [-:/.](\d\d?)
        (?: [T\s]+ (\d\d?) [:.](\d\d?) (?: [:.](\d\d?) )? \s* ([AP]M)? )? )? )""",
    re.VERBOSE | re.IGNORECASE,
)


class Outside(NamedTuple):
    """What is known of a photo without opening it: from its sidecars and its name."""

    corrected: datetime | None = None  # counts before the photo's own date
    fallback: datetime | None = None  # counts where it has none
    hidden: bool = False  # Google Photos had it in the bin or the Locked Folder


def taken(path: Path, own: datetime | None) -> datetime | None:
    """The date of a single file, whose own metadata gave `own`."""
    outside = read_outside(path, ())
    with suppress(OSError):
        outside = read_outside(path, Sidecars(os.listdir(path.parent)).of(path.name))  # noqa: PTH208
    return outside.corrected or own or outside.fallback


def read_outside(path: Path, sidecars: Sequence[str]) -> Outside:
    """A damaged sidecar says nothing. One that cannot be read raises `OSError`."""
    packets = [_read(path.parent / name) for name in sidecars if name.lower().endswith(".xmp")]
    notes = [takeout.read_notes(_read(path.parent / name)) for name in sidecars[len(packets) :]]
    corrected = _first(xmp_date(packet, XMP_TAKEN) for packet in packets)
    others = (*map(xmp_date, () if corrected else packets), *(each.taken for each in notes))
    return Outside(corrected, _first(others) or date_in_name(path.name), any(each.hidden for each in notes))


def parse_date(text: object) -> datetime | None:
    """A date as EXIF or XMP writes it, or None for a blank or impossible one."""
    if isinstance(text, bytes):
        text = text.decode("latin-1")
    if not isinstance(text, str) or not (found := DATE.match(text)):
        return None
    year, month, day, hour, minute, second, half = found.groups()
    hours = int(hour or 0)
    if half or hours == 24:  # some phones write the hour after midnight as 24
        hours = hours % 12 + (12 if half and half.upper() == "PM" else 0)
    try:
        date = datetime(int(year), int(month or 1), int(day or 1), hours, int(minute or 0), int(second or 0))
    except ValueError:
        return None
    return date if date.year >= EARLIEST_YEAR else None


def xmp_date(packet: bytes, properties: Sequence[str] = XMP_DATES) -> datetime | None:
    try:
        root = ElementTree.fromstring(packet)
    except ElementTree.ParseError, ValueError, LookupError:
        return None
    # Only the photo's own properties: deeper ones describe the pictures that were pasted into it.
    descriptions = [
        description
        for rdf in root.iter("{http://www.w3.org/1999/02/22-rdf-syntax-ns#}RDF")
        for description in rdf
    ]
    for name in properties:
        for description in descriptions:
            if date := parse_date(description.get(name) or description.findtext(name)):
                return date
    return None


def _first(dates: Iterable[datetime | None]) -> datetime | None:
    return next(filter(None, dates), None)


def _read(path: Path) -> bytes:
    if is_absent(path) or not S_ISREG((stat := path.stat()).st_mode) or stat.st_size > MAX_SIDECAR_BYTES:
        return b""
    if in_cloud(stat):  # opening it would download it
        raise OSError(f"{path} is online-only")
    return path.read_bytes()
