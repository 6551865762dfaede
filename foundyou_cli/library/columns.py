"""Paths and times as the database holds them."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

SEPARATOR = os.fsencode(os.sep)
LONGEST_NS = 2**63 - 1  # SQLite's largest integer: the year 2262


def pack(folder: Path | str) -> bytes:
    """With a closing separator, so that all below a folder sorts in one `span`."""
    return os.fsencode(folder).rstrip(SEPARATOR) + SEPARATOR


def unpack(path: bytes) -> Path:
    return Path(os.fsdecode(path))


def span(folder: Path) -> tuple[bytes, bytes]:
    """The bounds of `folder` and all below it, for `path >= ? AND path < ?`."""
    first = pack(folder)
    return first, first[:-1] + bytes([first[-1] + 1])


def pack_mtime(mtime_ns: int) -> int:
    return max(-LONGEST_NS, min(mtime_ns, LONGEST_NS))


def local_time(mtime_ns: int) -> datetime:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=mtime_ns // 10**9)
    try:
        return moment.astimezone().replace(tzinfo=None)
    except OSError:  # Windows knows no zone before 1970
        return moment.replace(tzinfo=None)


def pack_date(date: datetime | None) -> str | None:
    """Local ISO time, which sorts as text."""
    if date and date.tzinfo:
        date = date.astimezone().replace(tzinfo=None)
    return date.isoformat() if date else None
