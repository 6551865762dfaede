from datetime import datetime
from itertools import product

import numpy as np
import pytest
import tifffile
from PIL import Image

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.decode import decode, decode_header
from tests.photos.test_dates import xmp
from tests.photos.test_decode import as_stored

CARD = np.uint8([[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (230, 230, 30)]]).repeat(16, 0).repeat(24, 1)
GREY = CARD[..., :1]
TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "f2", "f4", "f8"]
LAYOUTS = [
    {"byteorder": order, "planarconfig": planar, **rest}
    for order, planar, rest in product(
        "<>", ["contig", "separate"], [{}, {"compression": "lzw", "tile": (16, 16)}, {"bigtiff": True}]
    )
]


def deep(levels, kind):
    white = 1 if kind[0] == "f" else np.iinfo(kind).max
    return (levels / 255 * white).astype(kind)


def in_pillow(mode):
    return np.stack(Image.fromarray(CARD).convert(mode).split(), axis=-1)


@pytest.fixture
def read(tmp_path):
    def read(samples, photometric, planarconfig="contig", **options):
        if samples.shape[-1] == 1:
            samples, planarconfig = samples[..., 0], None
        elif planarconfig == "separate":
            samples = np.moveaxis(samples, 2, 0)
        path = tmp_path / "a.tif"
        tifffile.imwrite(path, samples, photometric=photometric, planarconfig=planarconfig, **options)
        return decode(path)

    return read


def error(picture, expected):
    return np.abs(np.asarray(picture.image, float) - expected)[4::16, 4::24].max()


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    ("photometric", "samples", "extra", "expected"),
    [
        ("minisblack", GREY, None, GREY),
        ("miniswhite", 255 - GREY, None, GREY),
        ("minisblack", np.dstack([GREY, GREY * 0 + 128]), ["unassalpha"], GREY / 2 + 127),
        ("rgb", CARD, None, CARD),
        ("rgb", np.dstack([CARD, GREY * 0 + 128]), ["unassalpha"], CARD / 2 + 127),
        ("rgb", np.dstack([CARD // 2, GREY * 0 + 128]), ["assocalpha"], CARD / 2 + 127),
        ("rgb", np.dstack([CARD, GREY * 0]), ["unspecified"], CARD),
    ],
    ids=["grey", "negative", "grey alpha", "rgb", "alpha", "premultiplied", "spare channel"],
)
def test_every_sample_format_in_every_layout(read, kind, photometric, samples, extra, expected):
    for layout in LAYOUTS:
        assert error(read(deep(samples, kind), photometric, extrasamples=extra, **layout), expected) <= 4, (
            layout
        )


@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_lab_and_palettes(read, kind):
    lab, shift = in_pillow("LAB").astype(kind), 8 * (kind == "u2")
    indices = np.arange(4).reshape(2, 2, 1).repeat(16, 0).repeat(24, 1).astype(kind)
    palette = np.zeros((3, 256 << shift), "u2")
    palette[:, :4] = deep(CARD[::16, ::24].reshape(4, 3).T, "u2")
    for layout in LAYOUTS:
        assert error(read(lab << shift, "icclab", **layout), CARD) <= 12, layout
        assert error(read((lab ^ np.uint8([0, 128, 128])) << shift, "cielab", **layout), CARD) <= 12, layout
        assert error(read(indices, "palette", colormap=palette, **layout), CARD) <= 1, layout


@pytest.mark.parametrize("compression", ["jpeg", "zlib", "zstd", "webp", "lzma", "jpegxl", "jpeg2000", "png"])
def test_a_compression_is_read_or_called_unsupported(read, compression):
    try:
        assert error(read(CARD, "rgb", compression=compression), CARD) <= 12
    except UnreadablePhoto as refusal:
        assert "unsupported" in refusal.reason and compression not in ("jpeg", "zlib", "zstd")


@pytest.mark.parametrize("kind", TYPES)
def test_cmyk_is_read_or_called_unsupported(read, kind):
    for layout in LAYOUTS:
        if kind == "u1" or (kind, layout["planarconfig"]) == ("u2", "contig"):
            assert error(read(deep(in_pillow("CMYK"), kind), "separated", **layout), CARD) <= 1, layout
        else:
            with pytest.raises(UnreadablePhoto, match="is unsupported"):
                read(deep(in_pillow("CMYK"), kind), "separated", **layout)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_ycbcr_in_every_orientation(read, orientation):
    samples = np.asarray(as_stored(Image.fromarray(CARD), orientation).convert("YCbCr"))
    for layout in LAYOUTS:
        picture = read(samples, "ycbcr", subsampling=(1, 1), extratags=[(274, "H", 1, orientation)], **layout)
        assert error(picture, CARD) <= 4, layout


def test_the_range_of_the_samples(read):
    assert error(read(CARD.astype("f4"), "rgb"), CARD) <= 1
    assert error(read((CARD.astype("i4") * 257 - 32768).astype("i2"), "rgb"), CARD) <= 1
    hdr = deep(CARD, "f4")
    hdr[0, 0], hdr[0, 4], hdr[0, 8] = 5000, np.nan, np.inf
    assert error(read(hdr, "rgb"), CARD) <= 1


def test_orientation_and_date(read, tmp_path):
    packet = xmp('exif:DateTimeOriginal="1962"').encode()
    picture = read(
        deep(np.rot90(CARD), "f4"), "rgb", extratags=[(274, "H", 1, 6), (700, "B", len(packet), packet)]
    )
    assert (error(picture, CARD), picture.size, picture.taken) == (0, (48, 32), datetime(1962, 1, 1))
    assert decode_header(tmp_path / "a.tif").orientation == 6


@pytest.mark.parametrize(
    ("samples", "photometric"),
    [(GREY.astype("c8"), "minisblack"), (CARD, "itulab"), (deep(CARD, "f4"), "cielab")],
)
def test_what_is_left_is_called_unsupported(read, samples, photometric):
    with pytest.raises(UnreadablePhoto, match="is unsupported"):
        read(samples, photometric)
