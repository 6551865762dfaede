"""The mark by which Apple ties the photo of a Live Photo to its clip."""

import struct
from contextlib import suppress
from pathlib import Path

from PIL.ExifTags import IFD, Base

from foundyou_cli.photos.decode import first_bytes
from foundyou_cli.photos.formats import identify, open_image

APPLE_NOTE = (
    b"Apple iOS\0\0\1MM"  # then a big-endian TIFF directory, whose offsets count from the note's start
)
ENTRY = struct.Struct(">HHII")  # tag, type, length, offset
CONTENT_IDENTIFIER = 0x11


def live_id(path: Path) -> str | None:
    """The content identifier in a HEIC's or a JPEG's maker note. A file that cannot be read has none."""
    with suppress(Exception):  # a parser raises whatever the damage leads to
        if (kind := identify(first_bytes(path))) in ("HEIF", "JPEG"):
            with open_image(path, kind) as file:
                return _identifier(file.getexif().get_ifd(IFD.Exif)[Base.MakerNote])
    return None


def _identifier(note: bytes) -> str | None:
    if note.startswith(APPLE_NOTE):
        first = len(APPLE_NOTE) + 2
        count = int.from_bytes(note[first - 2 : first])
        for tag, _, size, offset in ENTRY.iter_unpack(note[first : first + count * ENTRY.size]):
            if tag == CONTENT_IDENTIFIER:
                return note[offset : offset + size].rstrip(b"\0").decode("ascii") or None
    return None
