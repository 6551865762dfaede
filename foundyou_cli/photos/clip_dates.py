"""When a clip was taken: the local time on the camera's clock, without a zone."""

from contextlib import suppress
from datetime import datetime

import av

from foundyou_cli.photos.dates import parse_date

UNSET_CLOCK_YEAR = 1970  # a camera without a clock writes the start of 1904 or of 1970

# An AVCHD frame carries this, a count, and then that many entries: a tag byte and four bytes.
AVCHD_MARK = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
AVCHD_MONTH, AVCHD_DAY = 0x18, 0x19  # the zone, year and month; the day and time. Digits are hexadecimal.


def clip_date(tags: dict[str, str], first: av.VideoFrame) -> datetime | None:
    """The usual date comes last: it is in UTC, and may be that of an export."""
    return parse_date(tags.get("com.apple.quicktime.creationdate")) or _avchd_date(first) or _created(tags)


def _avchd_date(frame: av.VideoFrame) -> datetime | None:
    for data in map(bytes, frame.side_data.values()):
        if data.startswith(AVCHD_MARK):
            entries = {
                data[at]: data[at + 1 : at + 5].hex() for at in range(len(AVCHD_MARK) + 1, len(data), 5)
            }
            with suppress(KeyError, ValueError):
                return datetime.strptime(entries[AVCHD_MONTH][2:] + entries[AVCHD_DAY], "%Y%m%d%H%M%S")
    return None


def _created(tags: dict[str, str]) -> datetime | None:
    """As for Google Takeout, this computer's time zone stands in for a camera's that is not known."""
    zone = None
    with suppress(ValueError):
        zone = datetime.strptime(tags.get("com.samsung.android.utc_offset", ""), "%z").tzinfo
    with suppress(ValueError, OverflowError, OSError):
        date = datetime.fromisoformat(tags.get("creation_time", "").partition(";")[0])  # FFmpeg joins repeats
        if date.year > UNSET_CLOCK_YEAR:
            local = date.astimezone(zone) if date.tzinfo else date  # an AVI's is the camera's clock
            return local.replace(tzinfo=None, microsecond=0)
    return None
