"""A year, month, day or moment as a user types it."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from foundyou_cli.errors import FoundYouError

type When = str | date | datetime


def period(when: When) -> tuple[datetime, datetime]:
    """Its start, and the first moment after it, in local time."""
    text = when.strip() if isinstance(when, str) else when.isoformat()
    with suppress(ValueError, OverflowError):
        if not (parts := re.fullmatch(r"(\d{4})(?:[-/.:](\d\d?)(?:[-/.:](\d\d?))?)?", text)):
            moment = datetime.fromisoformat(text)
            if text.isdigit():  # 20240517
                return moment, moment + timedelta(days=1)
            moment = moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment
            return moment, moment + timedelta(seconds=1)
        year, month, day = (int(part) if part else None for part in parts.groups())
        start = datetime(year or 0, 1 if month is None else month, 1 if day is None else day)
        if day:
            return start, start + timedelta(days=1)
        return start, (start + timedelta(days=31 if month else 366)).replace(day=1)
    raise FoundYouError(
        f"cannot read {text!r} as a date: put the year first, as in 2024-05-17, 2024-05 or 2024"
    )
