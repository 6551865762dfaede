"""Telling apart the drives that take turns at one place, such as memory cards or backup disks.

No serial number can be had on every system: two FAT cards under Linux look alike in all that `stat` tells.
So a drive is known by its files. Each file's row has the number of the volume that it was found on, and a
volume is there as long as one of its files is.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from foundyou_cli.library.columns import pack, span
from foundyou_cli.library.database import Sql
from foundyou_cli.library.drives import Drives

NUMBERS = 2**63  # what SQLite holds


class Volumes:
    """Remembers its answers: make one for each job. A `place` is what `Drives.place` returns."""

    def __init__(self, sql: Sql, drives: Drives, library: Path) -> None:
        self._sql, self.drives = sql, drives
        self._own_drive = drives.mount_point(Path(os.path.realpath(library)))
        self.current = cache(self._current)
        self._is_present = cache(self._look_for)

    def setting(self, root: Path) -> tuple[bytes, int | None]:
        """When this changes, the files in `root` may be due another number, though none has changed."""
        place = self.drives.place(root, self.drives.mount_point(root))
        return pack(place), self._fixed_number(place)

    def out_of_reach(
        self, folder: Path, drive: Path, volumes: set[int | None], same_drives: bool
    ) -> set[int | None]:
        """Those of `volumes` that are unplugged or, unless the user says `same_drives`, swapped."""
        if self.drives.is_offline(folder, drive):
            return volumes
        place = self.drives.place(folder, drive)
        return {volume for volume in volumes if not (same_drives or self._is_present(place, drive, volume))}

    def is_certain(self, folder: Path, drive: Path, volume: int | None) -> bool:
        """Whether `volume` is there beyond doubt. Its files are no proof: a backup has them too."""
        number = self._fixed_number(self.drives.place(folder, drive)) if drive == self._own_drive else None
        return number is not None and volume in (number, None)  # format 1 noted none

    def _current(self, place: Path) -> int:
        """The number for the files that are found there now."""
        return (
            self._fixed_number(place)
            or next(self._surviving(place, "volume NOT NULL"), None)
            or secrets.randbelow(NUMBERS)
        )

    def _look_for(self, place: Path, drive: Path, volume: int | None) -> bool:
        return self.is_certain(place, drive, volume) or volume in self._surviving(
            place, "volume IS ?", volume
        )

    def _fixed_number(self, place: Path) -> int | None:
        """The library's own drive has not been swapped, so there a folder's inode tells who it is."""
        with suppress(OSError):
            if self.drives.mount_point(place) == self._own_drive:
                return place.stat().st_ino % NUMBERS
        return None

    def _surviving(self, place: Path, condition: str, *values: int | None) -> Iterator[int | None]:
        """The volume of each file that is still where it was found."""
        rows = self._sql.execute(
            f"""SELECT CAST(path || name AS BLOB), size, volume FROM folders JOIN files ON folder_id = id
                WHERE path >= ? AND path < ? AND drive = ? AND {condition}""",
            (*span(place), pack(self.drives.mount_point(place)), *values),
        )
        for path, size, volume in rows:
            if _size(path) == size:  # not the time, which FAT shifts with the time zone
                yield volume


def _size(path: bytes) -> int | None:
    with suppress(OSError):
        return os.stat(path).st_size  # noqa: PTH116
    return None
