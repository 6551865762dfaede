"""An AVIF's colour codes, which Pillow does not hand out. The boxes are those of ISO/IEC 23008-12."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path

HEADER_BYTES = 1 << 20  # the `meta` box comes first, and has a few kilobytes
VERSION_BYTES = 4  # a version and flags, at the start of some boxes


def colour_codes(path: Path) -> dict[str, int] | None:
    """Those of the primary picture: a gain map or a thumbnail has its own."""
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
    with suppress(KeyError, IndexError, struct.error):
        meta = dict(_boxes(dict(_boxes(header))[b"meta"][VERSION_BYTES:]))
        listing = dict(_boxes(meta[b"iprp"]))
        properties = list(_boxes(listing[b"ipco"]))
        for number in _properties_of(int.from_bytes(meta[b"pitm"][VERSION_BYTES:]), listing[b"ipma"]):
            kind, content = properties[number - 1]
            if kind == b"colr" and content.startswith(b"nclx"):
                primaries, transfer = struct.unpack_from(">HH", content, len(b"nclx"))
                return {"color_primaries": primaries, "transfer_characteristics": transfer}
    return None


def _properties_of(wanted: int, associations: bytes) -> list[int]:
    """They are numbered from 1."""
    stream = BytesIO(associations)
    version, flags, count = struct.unpack(">B2xBI", stream.read(8))
    for _ in range(count):
        item, length = struct.unpack(">IB" if version else ">HB", stream.read(5 if version else 3))
        form, mask = (f">{length}H", 0x7FFF) if flags & 1 else (f">{length}B", 0x7F)
        numbers = struct.unpack(form, stream.read(struct.calcsize(form)))
        if item == wanted:
            return [number & mask for number in numbers if number & mask]
    return []


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while (length := int.from_bytes(data[start : start + 4])) >= 8:
        yield data[start + 4 : start + 8], data[start + 8 : start + length]
        start += length
