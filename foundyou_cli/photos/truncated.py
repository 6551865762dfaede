"""Giving a JPEG or a PNG that breaks off a proper ending, so that Pillow decodes what there is.

Pillow's LOAD_TRUNCATED_IMAGES would do that for the whole process, and would not say how much is missing.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from PIL import Image

LEAST_INTACT = 0.5  # share of its rows that a file which ends early must still show

JPEG_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")  # the others belong to a scan's data
START_OF_SCAN, END_OF_JPEG = b"\xff\xda", b"\xff\xd9"
PNG_SIGNATURE_BYTES = 8
PNG_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
INFLATE_BYTES = 4096  # at a time: damage costs no more than this, and they unpack to 4 MB at most


class MostlyMissing(Exception):
    """Too little of the picture is left."""


def completed(data: bytes) -> Image.Image | None:
    """The image, still undecoded, or None if it is not stored row by row."""
    if data.startswith(b"\xff\xd8"):
        return _completed_jpeg(data)
    return _completed_png(data) if data.startswith(b"\x89PNG") else None


def _completed_jpeg(data: bytes) -> Image.Image:
    position, end = 2, len(data)
    while (marker := JPEG_MARKER.search(data, position)) and marker[0] != END_OF_JPEG:
        length = int.from_bytes(data[marker.end() : marker.end() + 2])  # counts its own two bytes
        position = marker.end() + max(length, 2)
        if marker[0] == START_OF_SCAN and position < len(data):
            following = JPEG_MARKER.search(data, position)
            end = following.start() if following else len(data)
    data = data[:end] + END_OF_JPEG
    with Image.open(BytesIO(data), formats=["JPEG"]) as small:
        small.draft(None, (1, 1))
        # libjpeg fills the rows that never came with mid-grey.
        box = small.point(lambda level: 255 * (abs(level - 128) > 2)).getbbox(alpha_only=False)
        if not box or box[3] < LEAST_INTACT * small.height:
            raise MostlyMissing
    return Image.open(BytesIO(data), formats=["JPEG"])


def _completed_png(data: bytes) -> Image.Image | None:
    width, height, depth, colour_type, interlaced = struct.unpack_from(">16xIIBB2xB", data)
    if interlaced:
        return None
    row = 1 + -(-width * PNG_CHANNELS[colour_type] * depth // 8)  # each begins with its filter's number
    chunks = [(start, end) for kind, start, end in _png_chunks(data) if kind == b"IDAT"]
    stream = b"".join(data[start:end] for start, end in chunks)
    inflate, deflate, missing, packed = zlib.decompressobj(), zlib.compressobj(1), row * height, bytearray()
    with suppress(zlib.error):
        for start in range(0, len(stream), INFLATE_BYTES):
            if missing:
                rows = inflate.decompress(stream[start : start + INFLATE_BYTES], missing)
                missing -= len(rows)
                packed += deflate.compress(rows)
    if missing > (1 - LEAST_INTACT) * row * height:
        raise MostlyMissing
    for left in range(missing, 0, -row):
        packed += deflate.compress(bytes(min(left, row)))
    ending = _png_chunk(b"IDAT", packed + deflate.flush()) + _png_chunk(b"IEND", b"")
    return Image.open(BytesIO(data[: chunks[0][0] - 8] + ending), formats=["PNG"])


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's type, and where its content starts and ends."""
    position = PNG_SIGNATURE_BYTES
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        yield kind, position + 8, position + 8 + length
        position += length + 12


def _png_chunk(kind: bytes, content: bytes | bytearray) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(content, zlib.crc32(kind)).to_bytes(4)
