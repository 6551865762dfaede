import json
import os
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from io import BytesIO

import brotli
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import IFD, Base
from skimage import data

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.decode import decode, decode_header
from foundyou_cli.photos.jxl_header import parse_header
from foundyou_cli.photos.named_colours import LINEAR, ColourSpace

pillow_heif.register_heif_opener()

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "JXL", "GIF", "BMP"]
CORNERS = [[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (230, 230, 30)]]
CARD = Image.fromarray(np.uint8(CORNERS)).resize((192, 128), Image.Resampling.NEAREST)
TAKEN = datetime(2019, 5, 4, 3, 2, 1)


def encoded(image, kind, **options):
    if kind == "JXL":
        return imagecodecs.jpegxl_encode(np.asarray(image), **options)
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def exif_with(orientation=1):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    exif[Base.DateTime] = "2024:01:01 00:00:00"
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = "2019:05:04 03:02:01"
    return exif


def as_stored(image, orientation):
    """The pixels that Pillow's own `exif_transpose` turns into `image`."""
    image = image.copy()
    image.getexif()[Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
    return Image.fromarray(np.asarray(ImageOps.exif_transpose(image)))


def corners(picture):
    return np.asarray(picture.image.resize((2, 2), Image.Resampling.NEAREST), float)


def colour(picture):
    return list(picture.image.getpixel((4, 4)))


@pytest.fixture
def read(tmp_path):
    def read(content, min_side=None, name="photo.jpg"):
        (tmp_path / name).write_bytes(content)
        return decode(tmp_path / name, min_side)

    return read


@pytest.mark.datasets
@pytest.mark.parametrize("min_side", [None, 256])
def test_files_from_real_cameras(datasets, min_side):
    answers = json.loads((datasets / "data/formats/expected.json").read_text())
    # The set's answer looks at EXIF alone; this file has its DateTimeOriginal in XMP.
    answers["odd-gps-exif-plane.jpg"]["taken"] = "2010-07-11T13:53:00"
    assert len(answers) == 32
    for name, answer in answers.items():
        picture = decode(datasets / "data/formats" / name, min_side)
        assert picture.size == (answer["width"], answer["height"]), name
        assert picture.image.size == picture.size or min(picture.image.size) >= 240, name
        assert (picture.taken and picture.taken.isoformat()) == answer["taken"], name
        assert np.mean(picture.image, (0, 1)) == pytest.approx(answer["mean_rgb"], abs=2), name
        quadrants = np.ravel(picture.image.convert("L").resize((2, 2), Image.Resampling.BOX))
        assert quadrants.tolist() == pytest.approx(answer["quadrants"], abs=3), name


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("name", ["a.HEIC", "a.nef", os.fsdecode(b"-caf\xe9\n.png")])
def test_content_decides_the_decoder(read, kind, name):
    picture = read(encoded(CARD, kind), 30, name)
    assert (picture.size, picture.image.size, picture.image.mode) == ((192, 128), (48, 32), "RGB")
    assert corners(picture) == pytest.approx(np.array(CORNERS), abs=12)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(read, tmp_path, kind, orientation):
    content = encoded(as_stored(CARD, orientation), kind, exif=exif_with(orientation).tobytes())
    for min_side in (None, 30):
        picture = read(content, min_side)
        assert (picture.size, picture.taken) == ((192, 128), TAKEN)
        assert picture.image.size == ((48, 32) if min_side else (192, 128))
        assert corners(picture) == pytest.approx(np.array(CORNERS), abs=12)
        assert not picture.image.getexif()
    assert decode_header(tmp_path / "photo.jpg").orientation == orientation


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("box", [b"jbrd", b"free"], ids=["as the JPEG", "with no way back to it"])
def test_a_jpeg_repacked_as_jxl_is_turned_once(read, tmp_path, orientation, box):
    jpeg = encoded(as_stored(CARD, orientation), "JPEG", exif=exif_with(orientation))
    picture = read(imagecodecs.jpegxl_encode_jpeg(jpeg).replace(b"jbrd", box))
    assert (picture.size, picture.image.size, picture.taken) == ((192, 128), (192, 128), TAKEN)
    assert corners(picture) == pytest.approx(np.array(CORNERS), abs=12)
    assert decode_header(tmp_path / "photo.jpg").orientation == orientation


@pytest.mark.parametrize(
    ("samples", "bits", "expected"),
    [
        (np.uint8([12, 6, 3]), 4, [204, 102, 51]),
        (np.uint16([1023, 0, 1023]), 10, [255, 0, 255]),
        (np.uint16([0, 0, 0, 0x8000]), 16, [127, 127, 127]),
        (np.uint8([90]), 8, [90, 90, 90]),
        (np.uint8([0, 0]), 8, [255, 255, 255]),
        (np.float32([4, 0.2159, 0.0024]), None, [255, 128, 8]),  # linear light
    ],
)
def test_a_jxl_of_any_depth_becomes_srgb_on_white(read, samples, bits, expected):
    content = encoded(np.tile(samples, (9, 9, 1)).squeeze(), "JXL", lossless=True, bitspersample=bits)
    assert colour(read(content)) == pytest.approx(expected, abs=1)


# One colour at 8 x 8, from the reference encoder: imagecodecs cannot write these on every Python.
JXL_FILES = {
    "Display P3": "ff0a4140402637020802010060004b188b15c2494361be400400b7dba8050000000000000000",
    "Adobe RGB": "ff0a4140408200881388840045b3e0aa05f82401a64edcb022080802010060004b188b15c2494361be40"
    "0400175ba6060000000000000000",
    "PQ": "ff0a41041090478f381c00000000020802010054004b188b15c241015e20028042000000000000000000",
    "animated": "ff0a41040308282e0908029209000060004b188b15c2494361be40040087dcb10200000000000000000802"
    "92050024004b188b15820b440000",
}


@pytest.mark.parametrize("name", JXL_FILES)
def test_the_headers_of_a_jxl_are_followed(read, name):
    expected = [100, 100, 100] if name == "PQ" else [200, 100, 50]
    assert colour(read(bytes.fromhex(JXL_FILES[name]))) == pytest.approx(expected, abs=2)


def test_a_lossy_jxl_with_an_icc_profile_is_known_to_come_out_as_linear_light():
    header = parse_header(bytes.fromhex("ff0aba1220b80552f28833a0"))  # how the reference encoder began one
    assert (header.size, header.orientation, header.colours) == ((450, 600), 6, ColourSpace(transfer=LINEAR))


@settings(max_examples=40)
@given(st.integers(1, 300), st.integers(1, 300), st.integers(1, 80), st.sampled_from(["JPEG", "GIF"]))
def test_reduction_keeps_both_sides(tmp_path_factory, width, height, min_side, kind):
    path = tmp_path_factory.getbasetemp() / "reduced"
    Image.new("RGB", (width, height)).save(path, kind)
    picture = decode(path, min_side)
    assert picture.size == (width, height)
    assert min(width, height, min_side) <= min(picture.image.size) <= 2 * min_side


def test_a_heic_thumbnail_serves_only_when_large_enough(read):
    content = encoded(CARD, "HEIF", thumbnails=[120])
    assert read(content, 70).image.size == (120, 80)
    assert read(content, 90).image.size == (192, 128)


@pytest.mark.parametrize(
    ("image", "kind", "options", "expected"),
    [
        (Image.new("RGBA", (9, 9), (0, 0, 200, 0)), "PNG", {}, [255, 255, 255]),
        (Image.new("RGBA", (9, 9), (0, 0, 0, 128)), "PNG", {}, [127, 127, 127]),
        (Image.new("LA", (9, 9), (0, 0)), "PNG", {}, [255, 255, 255]),
        (Image.new("RGB", (9, 9), (1, 2, 3)), "PNG", {"transparency": (1, 2, 3)}, [255, 255, 255]),
        (Image.new("P", (9, 9)), "GIF", {"transparency": 0}, [255, 255, 255]),
        (Image.new("1", (9, 9), 1), "TIFF", {}, [255, 255, 255]),
        (Image.new("I;16", (9, 9), 0x8000), "PNG", {}, [128, 128, 128]),
        (Image.new("I", (9, 9), 0x8000), "TIFF", {}, [128, 128, 128]),
        (Image.new("F", (9, 9), 0.5), "TIFF", {}, [128, 128, 128]),
        (Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG", {}, [255, 0, 0]),
        (Image.new("RGB", (9, 9), (128, 128, 128)).convert("LAB"), "TIFF", {}, [128, 128, 128]),
        (Image.new("RGB", (9, 9), (9, 99, 199)), "PNG", {"icc_profile": b"damaged"}, [9, 99, 199]),
    ],
)
def test_every_mode_becomes_srgb_on_white(read, image, kind, options, expected):
    assert colour(read(encoded(image, kind, **options))) == pytest.approx(expected, abs=2)


def test_a_large_transparent_image_has_no_seams(read):
    ramp = Image.linear_gradient("L").resize((2100, 2101)).convert("LA")
    picture = read(encoded(ramp, "TIFF"), 300)
    assert np.array_equal(picture.image, ramp.convert("RGB").reduce(7))


@pytest.mark.parametrize("kind", ["PNG", "JXL"])
def test_a_profile_is_applied_from_many_threads(tmp_path, kind):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_is_blue = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    content = encoded(CARD, "JPEG" if kind == "JXL" else kind, icc_profile=red_is_blue, quality=100)
    (tmp_path / "a").write_bytes(imagecodecs.jpegxl_encode_jpeg(content) if kind == "JXL" else content)
    with ThreadPoolExecutor(4) as pool:
        for picture in pool.map(decode, [tmp_path / "a"] * 40):
            assert corners(picture) == pytest.approx(np.array(CORNERS)[..., ::-1], abs=2)


@pytest.mark.parametrize(
    ("primaries", "transfer", "stored", "expected"),
    [
        (12, 13, (187, 105, 62), (200, 100, 50)),  # Display P3
        (9, 16, (97, 97, 97), (100, 100, 100)),  # grey at 26 nits, which BT.2408 puts at 38% of both curves
        (9, 18, (97, 97, 97), (100, 100, 100)),
        (9, 16, (255, 255, 255), (255, 255, 255)),
    ],
)
@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
def test_a_file_that_names_its_colours(read, kind, primaries, transfer, stored, expected):
    image = Image.new("RGB", (64, 64), stored)
    if kind == "HEIF":
        content = encoded(
            image, kind, quality=-1, color_primaries=primaries, transfer_characteristics=transfer
        )
    else:
        content = imagecodecs.avif_encode(np.asarray(image), 100, primaries=primaries, transfer=transfer)
    assert colour(read(content)) == pytest.approx(expected, abs=3)


def test_a_camera_jpeg_in_adobe_rgb(read):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}
    content = encoded(Image.new("RGB", (9, 9), (177, 100, 56)), "JPEG", exif=exif, quality=100)
    assert colour(read(content)) == pytest.approx([200, 100, 50], abs=3)


@pytest.mark.parametrize("compress", [False, True])
def test_the_date_of_a_jxl(read, compress):
    exif = bytes(4) + exif_with().tobytes().removeprefix(b"Exif\0\0")
    box = b"brobExif" + brotli.compress(exif) if compress else b"Exif" + exif
    assert read(encoded(CARD, "JXL", usecontainer=True) + (len(box) + 4).to_bytes(4) + box).taken == TAKEN


def test_exif_date_comes_before_xmp(read):
    xmp = b"""<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description
        xmlns:e="http://ns.adobe.com/exif/1.0/" e:DateTimeOriginal="2001-02-03T04:05:06+02:00"/></r:RDF>"""
    assert read(encoded(CARD, "JPEG", xmp=xmp)).taken == datetime(2001, 2, 3, 4, 5, 6)
    assert read(encoded(CARD, "JPEG", xmp=xmp, exif=exif_with())).taken == TAKEN
    assert read(encoded(CARD, "JPEG", exif=b"Exif\0\0damaged")).taken is None


def dng(orientation, preview_size, jpeg_preview=False):
    """The card on a Bayer sensor, with a preview that is plain magenta."""
    pixels = np.asarray(as_stored(CARD, orientation))
    rows, columns = np.indices(pixels.shape[:2])
    mosaic = pixels[rows, columns, rows % 2 + columns % 2].astype(np.uint16) * 256
    preview = as_stored(Image.new("RGB", preview_size, "magenta"), orientation)
    srgb = [3241, -1537, -499, -969, 1876, 42, 56, -204, 1057]
    tags = [
        (Base.Orientation, "H", 1, orientation),
        (Base.DateTimeOriginal, "s", 0, "2019:05:04 03:02:01"),
        (Base.DNGVersion, "B", 4, (1, 4, 0, 0)),
        (Base.ColorMatrix1, "2i", 9, [part for value in srgb for part in (value, 1000)]),
        (Base.AsShotNeutral, "2I", 3, (1,) * 6),
    ]
    pattern = [(Base.CFARepeatPatternDim, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    file = BytesIO()
    with tifffile.TiffWriter(file) as tiff:
        first = {"data": np.asarray(preview)}
        if jpeg_preview:
            first = {"data": iter([encoded(preview, "JPEG")]), "compression": "zlib"}
            first |= {"shape": np.shape(preview), "dtype": "uint8", "rowsperstrip": preview.height}
        tiff.write(**first, subfiletype=1, subifds=1, extratags=tags, metadata=None)
        tiff.write(mosaic, photometric="cfa", extratags=pattern, metadata=None)
    # tifffile cannot write JPEG by itself, so the compression tag is set afterwards.
    zlib_tag, jpeg_tag = (struct.pack("=HHIH", Base.Compression, 3, 1, scheme) for scheme in (8, 7))
    return file.getvalue().replace(zlib_tag, jpeg_tag)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_raw_is_developed_upright_whatever_its_name(read, tmp_path, orientation):
    for min_side in (None, 60):
        picture = read(dng(orientation, (48, 32)), min_side, "raw.tif")
        assert (picture.size, picture.taken) == ((192, 128), TAKEN)
        assert np.array_equal(corners(picture) > 170, np.array(CORNERS) > 170)
    assert decode_header(tmp_path / "raw.tif").orientation == orientation


@pytest.mark.parametrize("jpeg_preview", [False, True])
def test_a_raw_preview_serves_when_large_enough_and_whole(read, jpeg_preview):
    def uses_preview(size, min_side):
        picture = read(dng(6, size, jpeg_preview), min_side, "a.dng")
        assert picture.size == (192, 128)
        assert picture.image.width > picture.image.height
        return colour(picture) == pytest.approx([255, 0, 255], abs=3)

    assert uses_preview((96, 64), 60)
    assert uses_preview((192, 128), None)
    assert not uses_preview((96, 64), 70)
    assert not uses_preview((96, 64), None)
    assert not uses_preview((128, 72), 60)


@pytest.mark.parametrize(("kind", "options"), [("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {})])
@pytest.mark.parametrize("missing", [2, 30, 3000])
def test_a_file_a_little_short_is_read(read, kind, options, missing):
    photo = Image.fromarray(data.astronaut())
    picture = read(encoded(photo, kind, **options)[:-missing])
    assert np.abs(np.asarray(picture.image, float) - photo)[:400].mean() < 6


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGBA", "I;16"])
def test_a_short_png_of_any_mode_keeps_its_rows_exactly(read, mode):
    noise = Image.frombytes(mode, (301, 400), np.random.default_rng(0).bytes(301 * 400 * 4))
    if mode == "P":
        noise.putpalette(np.random.default_rng(1).bytes(768))
    content = encoded(noise, "PNG")
    whole, short = (np.asarray(read(content[: int(len(content) * share)]).image) for share in (1, 0.8))
    assert np.array_equal(short[:280], whole[:280]) and np.all(short[340:] == short[-1, -1])


def test_a_progressive_jpeg_may_break_off_between_its_scans(read):
    content = encoded(CARD, "JPEG", progressive=True)
    table = content.rindex(b"\xff\xc4")
    for end in range(table, content.rindex(b"\xff\xda") + 12):
        assert corners(read(content[:end])) == pytest.approx(np.array(CORNERS), abs=12)


def test_a_jpeg_with_junk_for_an_ending_is_read(read):
    picture = read(encoded(CARD, "JPEG")[:-2] + b"\xff\xc4\0\x03junk" * 9)
    assert corners(picture) == pytest.approx(np.array(CORNERS), abs=12)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("min_side", [None, 30])
def test_a_file_that_is_mostly_missing_is_refused(read, kind, min_side):
    content = encoded(Image.fromarray(data.astronaut()[:256, :256]), kind)
    with pytest.raises(UnreadablePhoto, match="restore it from a backup") as caught:
        read(content[: len(content) // 4], min_side)
    assert ("it is damaged" in caught.value.reason) == (kind in ("JPEG", "PNG"))  # only there is it known
    assert not caught.value.transient


@pytest.mark.parametrize(
    ("error", "transient"),
    [
        (ImportError("DLL load failed"), True),
        (AttributeError("no attribute 'tile'"), True),
        (OSError("cannot load this image"), False),
    ],
)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_fault_in_a_decoder_is_not_called_damage(read, monkeypatch, kind, error, transient):
    def fail(*_):
        raise error

    monkeypatch.setattr("foundyou_cli.photos.decode.load_reduced", fail)
    with pytest.raises(UnreadablePhoto, match=f"its decoder .*{error}.*upgrade") as caught:
        read(encoded(CARD, kind))
    assert "damaged" not in caught.value.reason and caught.value.transient == transient


def test_what_is_no_photo_is_refused_with_its_reason(tmp_path):
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "empty").touch()
    (tmp_path / "script.jpg").write_bytes(encoded(CARD, "EPS"))
    (tmp_path / "noise.nef").write_bytes(b"noise" * 999)
    reasons = {"missing": "no such file", "folder": "folder", "pipe": "not a regular", "empty": "empty"}
    for name, reason in {**reasons, "script.jpg": "not a photo", "noise.nef": "RAW"}.items():
        with pytest.raises(UnreadablePhoto) as caught:
            decode(tmp_path / name)
        assert reason in caught.value.reason


def run_capped(code, path, megabytes):
    """Run `code` with that much address space beyond what the imports took."""
    script = f"""
import resource, sys
from pathlib import Path
from foundyou_cli.photos.decode import decode
import foundyou_cli.photos.jxl
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + ({megabytes} << 20),) * 2)
path = Path(sys.argv[1])
{code}"""
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, timeout=60)


def jpeg_claiming(width, height):
    content = bytearray(encoded(Image.new("RGB", (16, 16), "grey"), "JPEG"))
    struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, height, width)
    return bytes(content)


def test_a_220_megapixel_panorama_needs_little_memory(tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg_claiming(20992, 10496))  # the decoder fills all of it in
    result = run_capped("print(*decode(path, 256).size)", tmp_path / "a.jpg", 100)
    assert (result.stdout, result.stderr) == ("20992 10496\n", "")
    assert "not enough memory" in run_capped("decode(path)", tmp_path / "a.jpg", 100).stderr


def png_claiming(width, height):
    content = bytearray(encoded(CARD, "PNG"))
    struct.pack_into(">II", content, 16, width, height)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    return bytes(content)


HUGE_JXL = b"\xff\x0a" + (2 << 1 | 19999 << 3 | 1 << 21).to_bytes(10, "little")  # 20000 high, square


@pytest.mark.parametrize(
    "content",
    [
        jpeg_claiming(20000, 15001),
        png_claiming(20000, 15001),
        png_claiming(10**6, 10**6),
        HUGE_JXL,
        b"\0\0\0\x0cJXL \r\n\x87\n\0\0\0\0jxlp\0\0\0\0" + HUGE_JXL,
    ],
    ids=["jpeg", "png", "giant png", "bare jxl", "boxed jxl"],
)
def test_too_many_pixels_are_refused_from_the_header(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    result = run_capped("decode(path, 256)", tmp_path / "a", 30)
    assert "over 300 million pixels" in result.stderr
    assert "Warning" not in result.stderr


def test_a_jpeg_imports_no_other_decoder(tmp_path):
    CARD.save(tmp_path / "a.jpg")
    code = (
        "import sys, pathlib; from foundyou_cli.photos.decode import decode;"
        "decode(pathlib.Path('a.jpg'));"
        "print({'pillow_heif', 'imagecodecs', 'rawpy', 'PIL.EpsImagePlugin'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"
