import random
import uuid
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foundyou_cli.photos.name_dates import date_in_name
from foundyou_cli.photos.names import shot_name

seeded = settings(derandomize=True, max_examples=50)
dates = st.datetimes(datetime(2005, 1, 1), datetime(2025, 1, 1)).map(lambda date: date.replace(microsecond=0))

WITH_TIME = [
    "IMG_%Y%m%d_%H%M%S.jpg",
    "IMG%Y%m%d%H%M%S.jpg",
    "%Y%m%d_%H%M%S(0).jpg",
    "%Y%m%d_%H%M%S123_iOS.heic",
    "WP_%Y%m%d_%H_%M_%S_Pro.jpg",
    "00000IMG_00000_BURST%Y%m%d%H%M%S_COVER.jpg",
    "Screenshot_%Y%m%d-%H%M%S_Maps.jpg",
    "Screenshot_%Y-%m-%d-%H-%M-%S-123_com.android.chrome.jpg",
    "Screenshot_%Y-%m-%d-%H-%M-%S-12_6012fa4d4ddec268fc5c7112cbb265e7.jpg",
    "Screenshot %Y-%m-%d %H%M%S.png",
    "Screenshot from %Y-%m-%d %H-%M-%S.png",
    "Bildschirmfoto %Y-%m-%d um %H.%M.%S.png",
    "WhatsApp Image %Y-%m-%d at %H.%M.%S (1).jpeg",
    "signal-%Y-%m-%d-%H%M%S_002.jpeg",
    "photo_%Y-%m-%d_%H-%M-%S.jpg",
    "%Y-%m-%d %H.%M.%S-1.jpg",
]
DAY_ONLY = ["IMG-%Y%m%d-WA0007.jpg", "%Y%m%d Rome.jpg", "Rome %Y-%m-%d (3).jpg", "%Y.%m.%d_999999.jpg"]


@seeded
@given(dates)
def test_dates_as_programs_name_files(date):
    assert {date_in_name(date.strftime(form)) for form in WITH_TIME} == {date}
    assert {date_in_name(date.strftime(form)) for form in DAY_ONLY} == {datetime(*date.timetuple()[:3])}
    clock = f"{date.hour % 12 or 12}.{date:%M.%S}\u202f{'AP'[date.hour // 12]}M"
    assert date_in_name(f"Screenshot {date:%Y-%m-%d} at {clock}.png") == date
    seconds = int(date.replace(tzinfo=UTC).timestamp())
    for name in (f"PXL_{date:%Y%m%d_%H%M%S}123.MP.jpg", f"FB_IMG_{seconds}123.jpg"):
        assert date_in_name(name) == datetime.fromtimestamp(seconds)


@seeded
@given(dates, st.randoms(use_true_random=True))
def test_no_date_comes_from_a_serial_number_a_uuid_or_a_hash(date, rng):
    day, noise = f"{date:%Y%m%d}", f"{rng.getrandbits(128):032x}"
    names = [
        str(uuid.UUID(day + noise[8:])).upper(),
        f"{day}{noise[8:31]}a",
        f"{noise[:8]}a{date:%Y%m%d%H%M%S}b{noise[:8]}",
        f"pexels-photo-{day}",
        f"shutterstock_{day}",
        f"{day}123_{noise[:10]}_o",
        f"{day}_10151234567890123_1234567_n",
        f"received_{day}12345678",
    ]
    assert [name for name in names if date_in_name(f"{name}.jpg")] == []


def test_counters_and_impossible_dates():
    rng = random.Random(0)
    names = [f"DSC_{rng.randrange(10**digits):0{digits}}" for digits in range(4, 13) for _ in range(300)]
    names += ["IMG_20190230_120000", "2999-01-01", "1920x1080", "0001-01-01", "IMG_00010101", "19201010"]
    assert [name for name in names if date_in_name(f"{name}.jpg")] == []


@pytest.mark.parametrize(
    ("shot", "endings"),
    [
        ("IMG_1", [".CR2", ".jpg", ".CR2.jpg", ".HEIC", ".MOV", "_HEVC.MOV"]),
        ("P5040001", [".ORF", ".ORI", ".JPG"]),
        ("PXL_20231207_032108788", [".RAW-01.MP.COVER.jpg", ".RAW-02.ORIGINAL.dng", ".MP.jpg", ".dng"]),
        ("PXL_20231207_032108788", [".NIGHT.RAW-01.COVER.jpg", ".NIGHT.RAW-02.ORIGINAL.dng"]),
        ("Rome", [".RAW-01.COVER.jpg", ".RAW-02.ORIGINAL.dng"]),
        ("0FB91698-EF23-48BF-96A9-F7902A77E118", [".jpeg", "_3.mov", "_4.cr2"]),
        ("WP_20140504_03_02_01_Pro", [".jpg", "__highres.dng"]),
        ("2019-05-04 03.02.01", [".jpg", ".dng"]),
        ("IMG_1_3", [".jpg"]),
        ("_HEVC", [".mov"]),
    ],
)
def test_the_files_of_one_shot_share_a_name(shot, endings):
    assert {shot_name(shot + ending) for ending in endings} == {shot}


@seeded
@given(st.text())
def test_any_name_will_do(name):
    assert name.startswith(shot_name(name))
    assert date_in_name(f"{name} 2019-05-04 x.jpg")
