import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foundyou_cli.photos.dates import parse_date, taken

TAKEN = datetime(2019, 5, 4, 3, 2, 1)
TAKEOUT = json.dumps(
    {"creationTime": {"timestamp": "1700000000"}, "photoTakenTime": {"timestamp": f"{TAKEN.timestamp():.0f}"}}
)
LONG = "Screenshot_of_something_and_A very long name of an app"


def xmp(attributes="", elements=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <r:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
    xmlns:ps="http://ns.adobe.com/photoshop/1.0/" {attributes}>{elements}</r:Description>
    </r:RDF></x:xmpmeta>"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2019:05:04 03:02:01\0", TAKEN),
        (b"2019/05/04 03:02:01", TAKEN),
        ("2019-05-04T03:02:01.55-08:00", TAKEN),
        ("2019-05-04T03:02Z", TAKEN.replace(second=0)),
        ("2019:05:04 03:02:01 PM", TAKEN.replace(hour=15)),
        ("2019:05:04 24:02:01", datetime(2019, 5, 4, 0, 2, 1)),
        ("1962", datetime(1962, 1, 1)),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
        ("2019:02:30 00:00:00", None),
        ("04/05/2019", None),
        (2019, None),
    ],
)
def test_dates_as_cameras_write_them(text, expected):
    assert parse_date(text) == expected


@given(st.datetimes(datetime(1826, 1, 1)))
def test_both_standard_forms_round_trip(date):
    expected = date.replace(microsecond=0)
    assert parse_date(date.isoformat()) == parse_date(f"{date:%Y:%m:%d %H:%M:%S}") == expected


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(2).jpg", "a.jpg.supplemental-metadata(2).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-bearbeitet(1).jpg", "a.jpg(1).json"),
        ("a(1)-edited.jpg", "a.jpg(1).json"),
        ("PXL_20200101_030201123.PORTRAIT.jpg", "PXL_20200101_030201123.PORTRAIT.jpg.supplement.json"),
        ("a.jpg", "a.jpg.suppl.json"),
        ("a.jpg", "a.jpg.metadata.json"),
        ("a(1).jpg", "a.jpg.s(1).json"),
        ("a(1).jpg", "a(1).json"),
        ("a-modifie\u0301.jpg", "a.jpg.json"),
        ("cafe\u0301.jpg", "caf\u00e9.jpg.json"),
        ("IMG_1.MP4", "IMG_1.HEIC.supplemental-metadata.json"),
        (f"{LONG[:41]}.jpg", f"{LONG[:41]}.jpg..json"),
        (f"{LONG[:43]}-edi.jpg", f"{LONG[:43]}.jp.json"),
        (f"{LONG[:45]}.jpg", f"{LONG[:45]}..json"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json"),
    ],
)
def test_takeout_names(tmp_path, photo, sidecar):
    (tmp_path / sidecar).write_text(TAKEOUT)
    assert taken(tmp_path / photo, None) == TAKEN


def test_a_duplicate_name_does_not_borrow_the_first_ones_date(tmp_path):
    (tmp_path / "a.jpg.json").write_text(TAKEOUT)
    assert taken(tmp_path / "a(1).jpg", None) is None


@pytest.mark.parametrize("name", ["a.jpg.xmp", "a.xmp", "a.XMP"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        xmp('exif:DateTimeOriginal="2019-05-04T03:02:01+09:00" ps:DateCreated="2000"'),
        xmp(elements="<ps:DateCreated>2019-05-04T03:02:01</ps:DateCreated>"),
    ],
    ids=["attribute", "element"],
)
def test_xmp_comes_before_takeout(tmp_path, name, encoding, text):
    (tmp_path / name).write_text(text, encoding)
    (tmp_path / "a.jpg.json").write_text('{"photoTakenTime": {"timestamp": "1"}}')
    assert taken(tmp_path / "a.jpg", None) == TAKEN


@pytest.mark.parametrize(
    "text",
    ["", "[", "[]", "null", '{"photoTakenTime": {"timestamp": "0"}}', "<a", xmp('xmp:CreateDate="2020"')],
)
def test_a_useless_sidecar_gives_no_date(tmp_path, text):
    for name in ("a.jpg.json", "a.jpg.xmp"):
        (tmp_path / name).write_text(text)
    (tmp_path / "a.xmp").mkdir()
    assert taken(tmp_path / "a.jpg", None) is None


def test_a_name_too_long_for_a_sidecar(tmp_path):
    assert taken(tmp_path / f"{'a' * 251}.jpg", None) is None


def test_which_date_wins(tmp_path):
    photo, own = tmp_path / "IMG-20010101-WA0001.jpg", datetime(2002, 2, 2)
    assert (taken(photo, None), taken(photo, own)) == (datetime(2001, 1, 1), own)
    photo.with_suffix(".json").write_text(TAKEOUT)
    assert (taken(photo, None), taken(photo, own)) == (TAKEN, own)
    photo.with_suffix(".xmp").write_text(xmp('exif:DateTimeDigitized="2003"'))
    assert (taken(photo, None), taken(photo, own)) == (datetime(2003, 1, 1), own)
    photo.with_suffix(".xmp").write_text(xmp('exif:DateTimeOriginal="2004"'))
    assert taken(photo, own) == datetime(2004, 1, 1)
