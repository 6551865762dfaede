"""The date in a file's name, which is all that a screenshot or a photo from a messenger has."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

EARLIEST_YEAR = 1900  # people name their scans by date too
EARLIEST_DIGITAL_YEAR = 1990  # for a bare run of digits, which may as well be a counter

# Their digits spell a date now and then.
RANDOM_PARTS = re.compile(
    r"[\da-f]{8}(?:[-_][\da-f]{4}){3}[-_][\da-f]{12}|(?<![\da-z])(?=\d*[a-f])[\da-f]{12,}(?![\da-z])", re.I
)
# "2019-05-04 at 3.02.01 PM" on a Mac and in WhatsApp, "2019-05-04-030201" in Signal, "2019-05-04_03-02-01"
SEPARATED = re.compile(
    r"""(?<!\d) (?P<year>\d{4}) (?P<mark>[-_.]) (?P<month>\d\d) (?P=mark) (?P<day>\d\d) (?!\d)
        (?: (?: [-_T\s] | \s\D{1,8}\s )
            (?P<time> \d\d?[-_.:h]\d\d[-_.:m]\d\d (?!\d) | \d{6} (?=(?:\d{3})?(?!\d)) )
            (?: \s?(?P<half>[AP])M (?![a-z]) )? )?""",
    re.VERBOSE | re.I,
)
# "IMG_20190504_030201", "Screenshot_20190504-030201", "IMG20190504030201", "PXL_20190504_030201123"
COMPACT = re.compile(
    r"""(?<!\d) (?P<year>\d{4}) (?P<month>\d\d) (?P<day>\d\d) [-_T\s]?
        (?P<time> \d{6} | (?<!\d)\d\d[-_.]\d\d[-_.]\d\d ) (?:\d{3})? (?![-_]?\d{7}|\d)""",
    re.VERBOSE,
)
# With no time, eight digits count only at the start: in "pexels-photo-20190504" they are a serial number.
DAY_ALONE = re.compile(
    r"""^ (?: (?:IMG|VID|STK|PXL|WP|photo|image|scan|screenshot) [-_\s]? )?
        (?P<year>\d{4}) (?P<month>\d\d) (?P<day>\d\d) (?![-_]?\d{5}|[\da-z])""",
    re.VERBOSE | re.I,
)
UNIX_MILLISECONDS = re.compile(r"(?:FB_IMG_|mmexport|wx_camera_|microMsg\.)(1\d{12})(?!\d)")


def date_in_name(name: str) -> datetime | None:
    if found := UNIX_MILLISECONDS.match(name):
        return _if_past(datetime.fromtimestamp(int(found[1]) // 1000))
    text = RANDOM_PARTS.sub("#", name)
    for pattern in (SEPARATED, COMPACT, DAY_ALONE):
        earliest = EARLIEST_YEAR if pattern is SEPARATED else EARLIEST_DIGITAL_YEAR
        for found in pattern.finditer(text):
            if (date := _date(found)) and date.year >= earliest and _if_past(date):
                is_utc = pattern is COMPACT and name.startswith("PXL_")  # as a Pixel names its files
                return date.replace(tzinfo=UTC).astimezone().replace(tzinfo=None) if is_utc else date
    return None


def _date(found: re.Match[str]) -> datetime | None:
    parts = found.groupdict()
    clock = re.sub(r"\D", "", parts.get("time") or "").zfill(6)
    hour, minute, second = int(clock[:2]), int(clock[2:4]), int(clock[4:])
    if half := parts.get("half"):
        hour = hour % 12 + (12 if half in "Pp" else 0)
    date = None
    with suppress(ValueError):
        day = datetime(int(parts["year"]), int(parts["month"]), int(parts["day"]))
        date = day if found.re is SEPARATED else None  # a counter may follow it, and be no time
        date = day.replace(hour=hour, minute=minute, second=second)
    return date


def _if_past(date: datetime) -> datetime | None:
    return date if date < datetime.now() + timedelta(days=2) else None  # in any time zone
