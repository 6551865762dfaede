"""JPEG XL: the samples from imagecodecs, and the metadata from the file's boxes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import IO

import brotli
import imagecodecs
import numpy as np
from PIL import Image

from foundyou_cli.photos.exif import Header, read_date, read_header, turned_size, upright
from foundyou_cli.photos.formats import check_pixels
from foundyou_cli.photos.jxl_header import JxlHeader, parse_header
from foundyou_cli.photos.named_colours import LINEAR, SRGB_CURVE, conversion, srgb_signal
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.pixels import load_reduced, reduced

CODESTREAM = b"\xff\x0a"
HEADER_BYTES = 4096  # of the codestream; its headers take some tens
MAX_METADATA_BYTES = 4 << 20  # of one box; EXIF has some tens of kilobytes
THREADS = 0  # one for each core


def decode_jxl(path: Path, min_side: int | None) -> Picture:
    header = _codestream_header(path)
    check_pixels(path, *header.size)
    jpeg = _repacked_jpeg(path)
    image = load_reduced(jpeg, min_side) if jpeg else _decode_samples(path, header, min_side)
    # The codestream's orientation is the one that holds, whatever EXIF says.
    size = turned_size(header.size, header.orientation)
    return Picture(upright(image, header.orientation), size, read_date(_metadata(path)))


def jxl_header(path: Path) -> Header:
    return read_header(_repacked_jpeg(path) or _metadata(path))


def _repacked_jpeg(path: Path) -> Image.Image | None:
    """The JPEG that the file was made from. It has the colour profile, and is cheap to reduce."""
    with path.open("rb") as file:
        if all(kind != b"jbrd" for kind, _ in _boxes(file)):
            return None
    try:
        jpeg = imagecodecs.jpegxl_decode_jpeg(path.read_bytes(), numthreads=THREADS)
    except imagecodecs.JpegxlError:  # editing the metadata spoils the way back, but not the samples
        return None
    return Image.open(BytesIO(jpeg), formats=["JPEG"])


def _decode_samples(path: Path, header: JxlHeader, min_side: int | None) -> Image.Image:
    samples = imagecodecs.jpegxl_decode(path.read_bytes(), 0, keeporientation=True, numthreads=THREADS)
    samples, white = np.atleast_3d(samples), 2**header.bits - 1
    if samples.dtype.kind == "f":
        white = 2**16 - 1
        samples = (np.nan_to_num(samples).clip(0, 1) * np.float32(white)).astype(np.uint16)
    channels, colours = 1 if header.grey else 3, header.colours
    levels = np.linspace(0, 1, white + 1)
    curves = [levels] * (channels + header.alpha)
    if colours.transfer == LINEAR:  # eight bits of linear light would lose the shadows
        curves[:channels], colours = [srgb_signal(levels)] * channels, replace(colours, transfer=SRGB_CURVE)
    bands = [
        Image.fromarray((255 * curve).round().astype(np.uint8)[samples[..., channel]])
        for channel, curve in enumerate(curves)
    ]
    image = reduced(Image.merge(("L", "LA", "RGB", "RGBA")[len(bands) - 1], bands), min_side).convert("RGB")
    return image.filter(table) if (table := conversion(colours)) else image


def _codestream_header(path: Path) -> JxlHeader:
    start = b""
    with path.open("rb") as file:
        for kind, length in _boxes(file):
            if kind in (b"jxlc", b"jxlp") and len(start) < HEADER_BYTES:
                start += file.read(min(length, HEADER_BYTES))[
                    4 if kind == b"jxlp" else 0 :
                ]  # a part's number
    return parse_header(start)


def _metadata(path: Path) -> Image.Image:
    """An image without pixels, for Pillow to read the file's EXIF and XMP from."""
    image = Image.new("L", (0, 0))
    with path.open("rb") as file, suppress(brotli.error):
        for kind, length in _boxes(file):
            if kind not in (b"brob", b"Exif", b"xml ") or length > MAX_METADATA_BYTES:
                continue
            data = file.read(length)
            if kind == b"brob":  # how the reference encoder stores metadata by default
                unpack = brotli.Decompressor().process
                kind, data = data[:4], unpack(data[4:], output_buffer_limit=MAX_METADATA_BYTES)
            if kind == b"Exif":  # begins with the offset of its TIFF header, which some writers leave out
                image.info["exif"] = (
                    data if data[:2] in (b"II", b"MM") else data[4 + int.from_bytes(data[:4]) :]
                )
            elif kind == b"xml ":
                image.info["xmp"] = data
    return image


def _boxes(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each box's type and length, with `file` at its content. A bare codestream counts as one box."""
    end = file.seek(0, 2)
    file.seek(0)
    if file.read(2) == CODESTREAM:
        file.seek(0)
        yield b"jxlc", end
        return
    start = 0
    while file.seek(min(start, end)) + 8 <= end:
        length, kind = int.from_bytes(file.read(4)), file.read(4)
        length = int.from_bytes(file.read(8)) if length == 1 else length or end - start
        start = max(start + length, file.tell())
        yield kind, start - file.tell()
