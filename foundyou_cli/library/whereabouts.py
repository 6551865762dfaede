"""From a folder to the photos that the library knows in it."""

import os
from pathlib import Path
from typing import NamedTuple

from foundyou_cli.library.columns import pack, unpack
from foundyou_cli.library.database import Database
from foundyou_cli.photos.geometry import Size


class Held(NamedTuple):
    """What one file holds."""

    key: str  # of the result that it is part of
    size: Size | None  # its own, once it has been read


def folders(database: Database) -> dict[Path, bool]:
    """Each, and whether it was plugged in at the last `index`."""
    with database.reading() as sql:
        rows = sql.execute("SELECT path, offline FROM folders ORDER BY path")
        return {unpack(path): not offline for path, offline in rows}


def files_in(database: Database, folder: Path) -> dict[str, Held]:
    """By name."""
    with database.reading() as sql:
        rows = sql.execute(
            """SELECT name, coalesce(result.key, photos.key), photos.width, photos.height
               FROM folders JOIN files ON folder_id = folders.id JOIN photos ON photos.id = photo_id
               LEFT JOIN photos AS result ON result.id = photos.part_of WHERE path = ?""",
            (pack(folder),),
        )
        return {
            os.fsdecode(name): Held(key, width and Size(width, height)) for name, key, width, height in rows
        }
