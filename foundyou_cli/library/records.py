"""The writes that keep `files`, `photos` and `vectors` in step. Each runs in its caller's transaction."""

import json
import os
from collections.abc import Iterable
from datetime import datetime, timedelta

from foundyou_cli.library.columns import local_time, pack_date
from foundyou_cli.library.database import Sql
from foundyou_cli.photos.names import is_raw

SAME_SHOT = timedelta(seconds=2)  # a camera may stamp the two files of one shot a moment apart

# `WHERE id IN {EACH}` takes any number of values as one parameter, made by `listed`.
EACH = "(SELECT value FROM json_each(?))"


def listed(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))


def photo_id(sql: Sql, key: str) -> int:
    """The row of this content, made if it is new."""
    sql.execute("INSERT OR IGNORE INTO photos (key) VALUES (?)", (key,))
    return int(sql.execute("SELECT id FROM photos WHERE key = ?", (key,)).fetchall()[0][0])


def remove_file(sql: Sql, folder_id: int, name: bytes) -> int | None:
    """Returns the id of the photo that it held, which is then to be settled."""
    rows = sql.execute(
        "DELETE FROM files WHERE folder_id = ? AND name = ? RETURNING photo_id", (folder_id, name)
    ).fetchall()
    held = rows[0][0] if rows else None
    sql.execute("UPDATE photos SET left_folder_id = ? WHERE id = ?", (folder_id, held))
    sql.execute("UPDATE folders SET listing = NULL WHERE id = ?", (folder_id,))
    return held


def note_rewrite(sql: Sql, before: int | None, after: int | None) -> None:
    """A file has other content than it had, which may be the same picture with other metadata."""
    sql.execute(  # of two edits between runs that embed, the first one's source counts
        """UPDATE photos SET rewrite_of = (SELECT iif(depth, id, rewrite_of) FROM photos WHERE id = ?)
           WHERE id = ? AND depth = 0""",
        (before, after),
    )


def settle(sql: Sql, photo_ids: Iterable[int | None]) -> None:
    """Work out again which of these photos are results, and their dates, after their files have changed."""
    ids = listed(set(filter(None, photo_ids)))
    touched = {
        photo for (photo,) in sql.execute(f"SELECT id FROM photos WHERE id IN {EACH} AND depth", (ids,))
    }
    for photo in list(touched):
        touched.update(raw for (raw,) in sql.execute("SELECT id FROM photos WHERE raw_of = ?", (photo,)))
        for folder_id, name in sql.execute("SELECT folder_id, name FROM files WHERE photo_id = ?", (photo,)):
            touched.update(other for other, *_ in _namesakes(sql, folder_id, name))
    for photo in touched:
        _settle(sql, photo)


def _settle(sql: Sql, photo: int) -> None:
    files = sql.execute(
        """SELECT folder_id, name, mtime_ns, sidecar_taken, taken FROM files JOIN photos ON id = photo_id
           WHERE id = ? AND depth > 0""",
        (photo,),
    ).fetchall()
    raw_of = date = None
    if files:
        folders, names, mtimes, sidecar_dates, (taken, *_) = zip(*files, strict=True)
        if all(is_raw(os.fsdecode(name)) for name in names):
            raw_of = _developed(sql, zip(folders, names, strict=True), taken)
        if raw_of is None:
            date = taken or min(filter(None, sidecar_dates), default=pack_date(local_time(min(mtimes))))
    sql.execute("UPDATE photos SET raw_of = ?, date = ? WHERE id = ?", (raw_of, date, photo))


def _developed(sql: Sql, raw_files: Iterable[tuple[int, bytes]], taken: str | None) -> int | None:
    """The JPEG or HEIC of a RAW file's shot: beside it, of the same name, and not of another time."""
    candidates = [
        (key, other)
        for folder_id, name in raw_files
        for other, other_name, key, other_taken in _namesakes(sql, folder_id, name)
        if not is_raw(os.fsdecode(other_name)) and not _are_apart(taken, other_taken)
    ]
    return min(candidates)[1] if candidates else None


def _namesakes(sql: Sql, folder_id: int, name: bytes) -> list[tuple[int, bytes, str, str | None]]:
    """The embedded files in a folder that differ from `name` in their suffix alone."""
    stem = name.rpartition(b".")[0]
    rows = sql.execute(
        """SELECT id, name, key, taken FROM files JOIN photos ON id = photo_id
           WHERE folder_id = ? AND name > ? AND name < ? AND name != ? AND depth > 0""",
        (folder_id, stem + b".", stem + b"/", name),
    )
    return [row for row in rows if row[1].rpartition(b".")[0] == stem]


def _are_apart(first: str | None, second: str | None) -> bool:
    if not (first and second):
        return False
    return abs(datetime.fromisoformat(first) - datetime.fromisoformat(second)) > SAME_SHOT
