"""The TIFFs that Pillow does not read right: libtiff gives the samples, and the tags their meaning."""

import re
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.colour import to_srgb
from foundyou_cli.photos.dates import xmp_date
from foundyou_cli.photos.exif import TO_UPRIGHT, Header, embedded_xmp, exif_date, turned_size, upright
from foundyou_cli.photos.formats import RGB, YCBCR, as_tuple, check_pixels, tiff_tags
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.pixels import reduced

type Samples = NDArray[Any]
type Levels = NDArray[np.uint8]

WHITE_IS_ZERO, BLACK_IS_ZERO, PALETTE, CIE_LAB, ICC_LAB = 0, 1, 3, 8, 9
MODES = {
    **dict.fromkeys((WHITE_IS_ZERO, BLACK_IS_ZERO), "L"),
    **dict.fromkeys((RGB, YCBCR), "RGB"),  # libtiff converts the second
    **dict.fromkeys((CIE_LAB, ICC_LAB), "LAB"),
    PALETTE: "P",
}  # no CMYK, of which imagecodecs hands out no samples
PREMULTIPLIED, STRAIGHT = 1, 2  # the kinds of extra sample that are transparency
SAMPLE_FORMATS = (1, 2, 3)  # unsigned, signed and floating point; the others are complex or undefined
HDR_HEADROOM = 8  # times white: above it, floats are taken to count to 255 or 65535
LIBTIFF_LACKS = re.compile("not (supported|implemented|configured|handle)", re.IGNORECASE)


def decode_tiff(path: Path, min_side: int | None) -> Picture:
    with tiff_tags(path) as tags:
        size = tags[Base.ImageWidth], tags[Base.ImageLength]
        check_pixels(path, *size)
        image = _image(path, tags)
        image.info["icc_profile"] = tags.get(Base.InterColorProfile)
        header = _header(tags)
        taken = exif_date(tags) or xmp_date(header.xmp)
    pixels = to_srgb(reduced(image, min_side), image)
    pixels.info = {}
    return Picture(upright(pixels, header.orientation), turned_size(size, header.orientation), taken)


def tiff_header(path: Path) -> Header:
    with tiff_tags(path) as tags:
        return _header(tags)


def _header(tags: Image.Exif) -> Header:
    orientation = tags.get(Base.Orientation)
    return Header(orientation if orientation in TO_UPRIGHT else 1, embedded_xmp(tags.get(Base.XMLPacket)))


def _image(path: Path, tags: Image.Exif) -> Image.Image:
    photometric = tags.get(Base.PhotometricInterpretation, BLACK_IS_ZERO)
    if photometric not in MODES:
        raise _unsupported(path, f"colour model (photometric interpretation {photometric})")
    mode, bits = MODES[photometric], as_tuple(tags.get(Base.BitsPerSample, 1))
    planes = _planes(path, tags)
    count = Image.getmodebands(mode)
    if len(planes) < count:
        raise _unsupported(path, "choice of channels")
    if mode == "P":
        palette = np.array(tags[Base.ColorMap]).reshape(3, -1) >> 8
        colours, mode = list(palette.astype(np.uint8)[:, planes[0]]), "RGB"
    elif mode == "LAB":
        colours = _lab(path, planes[:count], bits[0], is_signed=photometric == CIE_LAB)
    else:
        colours = _levels(planes[:count], bits[0])
    if photometric == WHITE_IS_ZERO:
        colours = [255 - colours[0]]
    image = Image.merge(mode, [Image.fromarray(band) for band in colours])
    if photometric == YCBCR:  # libtiff has applied the mirroring half of the orientation: undo that
        image = upright(image, (_header(tags).orientation - 1) % 4 + 1)
    extra = as_tuple(tags.get(Base.ExtraSamples, 0))[0]
    if len(planes) > count and extra in (PREMULTIPLIED, STRAIGHT) and mode in ("L", "RGB"):
        (alpha,) = _levels(planes[count : count + 1], bits[0])
        image = Image.merge(mode + "aA"[extra == STRAIGHT], [*image.split(), Image.fromarray(alpha)])
    return image


def _planes(path: Path, tags: Image.Exif) -> Samples:
    """[sample, row, column]."""
    if not set(as_tuple(tags.get(Base.SampleFormat, 1))) <= set(SAMPLE_FORMATS):
        raise _unsupported(path, "sample format")
    width, height = tags[Base.ImageWidth], tags[Base.ImageLength]
    try:
        samples = imagecodecs.tiff_decode(path.read_bytes())
    except Exception as error:
        if LIBTIFF_LACKS.search(str(error)):
            raise _unsupported(path, "encoding") from error
        raise
    if samples.shape[:2] == (height, width):
        return np.moveaxis(np.atleast_3d(samples), 2, 0)
    return samples.reshape(-1, height, width)


def _levels(planes: Samples, bits: int) -> list[Levels]:
    black, white = _range(planes, bits)
    within = (np.nan_to_num(plane.astype(np.float32)).clip(black, white) for plane in planes)
    return [((plane - black) * (255 / (white - black))).round().astype(np.uint8) for plane in within]


def _range(planes: Samples, bits: int) -> tuple[float, float]:
    """The values of black and white. Floats and the widest integers do not state theirs."""
    kind = planes.dtype.kind
    full = 2.0 ** (bits - (kind == "i")) - 1
    if kind == "i" and planes.min() < -full / 2:
        return -full - 1, full
    if kind != "f" and bits <= 16:
        return 0, full
    sample = np.nan_to_num(planes[:, ::4, ::4].astype(np.float32))
    bright = float(np.percentile(sample, 90))  # not the brightest: an HDR highlight may be anything
    whites, headroom = ((1, 255, 65535), HDR_HEADROOM) if kind == "f" else ((255, 65535, full), 1)
    return 0, next((white for white in whites if bright <= headroom * white), bright)


def _lab(path: Path, planes: Samples, bits: int, is_signed: bool) -> list[Levels]:
    """Pillow has a and b around 128."""
    if planes.dtype.kind == "f" or bits < 8:
        raise _unsupported(path, "sample format")
    lightness, a, b = (planes >> (bits - 8)).astype(np.uint8)
    return [lightness, a ^ 128, b ^ 128] if is_signed else [lightness, a, b]


def _unsupported(path: Path, feature: str) -> UnreadablePhoto:
    return UnreadablePhoto(path, f"this TIFF's {feature} is unsupported: export it as an RGB TIFF or a JPEG")
