"""Looking photos up, and finding their files as they are now."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from foundyou_cli.library.columns import local_time, pack, pack_mtime, unpack
from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.drives import Drives
from foundyou_cli.library.records import EACH, listed
from foundyou_cli.library.roots import read_roots
from foundyou_cli.library.scope import EVERYTHING, Scope
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.geometry import Size
from foundyou_cli.photos.paths import real
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.scan import in_cloud


class State(Enum):
    """From best to worst: a photo's state is that of its best copy."""

    PRESENT = "present"
    OFFLINE = "offline"  # on an unplugged drive, or only in the cloud
    CHANGED = "changed"
    MISSING = "missing"


@dataclass(frozen=True)
class Located:
    photo: Photo
    state: State


class _File(NamedTuple):
    photo_id: int
    offline: bool
    path: bytes
    drive: bytes
    size: int
    mtime_ns: int


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self, scope: Scope = EVERYTHING) -> int:
        condition, values = scope.condition()
        with self._database.reading() as sql:
            return int(sql.execute(f"SELECT count(*) FROM photos WHERE {condition}", values).fetchone()[0])

    def months(self) -> dict[str, int]:
        condition, values = EVERYTHING.condition()
        counts = f"SELECT substr(date, 1, 7), count(*) FROM photos WHERE {condition}"
        with self._database.reading() as sql:
            return dict(sql.execute(f"{counts} GROUP BY 1 ORDER BY 1 DESC", values))

    def photo(self, key: str) -> Photo | None:
        """The result that this content is part of: the key of a RAW file or a copy gives its original."""
        with self._database.reading() as sql:
            rows = sql.execute(
                "SELECT coalesce(part_of, id) FROM photos WHERE key = ? AND coalesce(part_of, date) NOT NULL",
                (key,),
            )
            return next(iter(read_photos(sql, [photo for (photo,) in rows])), None)

    def photos(self, scope: Scope = EVERYTHING, limit: int | None = None, offset: int = 0) -> list[Photo]:
        """Newest first."""
        condition, values = scope.condition()
        with self._database.reading() as sql:
            rows = sql.execute(
                f"SELECT id FROM photos WHERE {condition} ORDER BY date DESC, key LIMIT ? OFFSET ?",
                [*values, -1 if limit is None else limit, offset],
            )
            return read_photos(sql, [photo for (photo,) in rows], scope)

    def among(self, keys: Iterable[str], scope: Scope = EVERYTHING) -> list[Photo]:
        """Those of these photos that are results in `scope`, by key."""
        condition, values = scope.condition()
        with self._database.reading() as sql:
            query = f"SELECT id FROM photos WHERE key IN {EACH} AND {condition} ORDER BY key"
            return read_photos(
                sql, [photo for (photo,) in sql.execute(query, [listed(keys), *values])], scope
            )

    def moments(self, clip: Photo) -> tuple[dict[float, bytes], float]:
        """The stored vectors of each of a clip's moments, in order, and its length."""
        with self._database.reading() as sql:
            rows = sql.execute(
                """SELECT moment.seconds, data, clip.length FROM photos AS clip
                   JOIN photos AS moment ON moment.id = clip.id OR moment.clip_id = clip.id
                   JOIN vectors ON photo_id = moment.id WHERE clip.key = ? ORDER BY 1""",
                (clip.key,),
            ).fetchall()
        return {at: data for at, data, _ in rows}, rows[0][2] if rows else 0.0

    def adjacent(self, photo: Photo, within: timedelta) -> list[str]:
        """The keys of the shot just before this one and of the one just after, if that close in time."""
        if not photo.taken:
            return []
        query = """SELECT key, date FROM photos WHERE date IS NOT NULL AND length IS NULL
                   AND (date, id) {} (SELECT date, id FROM photos WHERE key = ?) ORDER BY {} LIMIT 1"""
        sides = query.format("<", "date DESC, id DESC"), query.format(">", "date, id")
        with self._database.reading() as sql:
            rows = [row for side in sides for row in sql.execute(side, (photo.key,))]
        return [key for key, date in rows if abs(datetime.fromisoformat(date) - photo.taken) <= within]

    def present_paths(self, photo: Photo) -> list[Path]:
        """All its files that are there right now, unchanged."""
        with self._database.reading() as sql:
            drives = Drives(root.path for root in read_roots(sql))
            parts = "SELECT key FROM photos WHERE part_of = (SELECT id FROM photos WHERE key = ?)"
            keys = [photo.key, *(key for (key,) in sql.execute(parts, (photo.key,)))]
            files = [(file, key) for key in keys for file in _files(sql, "key = ?", key)]
        return [unpack(file.path) for file, key in files if _examine(file, key, drives) is State.PRESENT]

    def locate(self, photo: Photo) -> Located:
        """The photo at a path that holds its content right now, if any copy does."""
        with self._database.reading() as sql:
            files = _files(sql, "key = ?", photo.key)
            drives = Drives(root.path for root in read_roots(sql))
        states = {State.MISSING}
        for file in sorted(
            files, key=lambda file: (unpack(file.path) != photo.path, file.offline, file.path)
        ):
            state, path = _examine(file, photo.key, drives), unpack(file.path)
            if state is State.PRESENT:
                others = tuple(other for other in photo.other_paths if other != path)
                return Located(replace(photo, path=path, other_paths=others), state)
            states.add(state)
        return Located(photo, next(state for state in State if state in states))


def read_photos(sql: Sql, ids: Sequence[int], scope: Scope = EVERYTHING) -> list[Photo]:
    """In the order of `ids`. Of several copies, one in the scope's folder comes first."""
    preferred = pack(real(scope.folder)) if scope.folder else b""
    rows = sql.execute(
        f"SELECT id, key, width, height, iif(is_dated, date, NULL), seconds FROM photos WHERE id IN {EACH}",
        (listed(ids),),
    )
    facts = {photo: rest for photo, *rest in rows}
    copies, parts = defaultdict(list), defaultdict(list)
    for file in _files(sql, f"photos.id IN {EACH}", listed(ids)):
        copies[file.photo_id].append(file)
    for file in _files(sql, f"part_of IN {EACH}", listed(ids)):
        parts[file.photo_id].append(file)

    def build(photo: int) -> Photo:
        key, width, height, taken, at = facts[photo]
        files = copies[photo]
        first, *others = sorted(
            files, key=lambda file: (file.offline, not file.path.startswith(preferred), file.path)
        )
        # A root that was moved looks like an unplugged one: its old paths are kept, but not shown.
        others = [file for file in (*others, *sorted(parts[photo])) if first.offline or not file.offline]
        return Photo(
            key,
            unpack(first.path),
            Size(width, height),
            datetime.fromisoformat(taken) if taken else None,
            local_time(min(file.mtime_ns for file in files)),
            tuple(unpack(file.path) for file in others),
            at,
        )

    return [build(photo) for photo in ids]


def _files(sql: Sql, condition: str, value: str) -> list[_File]:
    rows = sql.execute(
        f"""SELECT coalesce(part_of, photos.id), offline, CAST(path || name AS BLOB), drive,
                   size, mtime_ns
            FROM photos JOIN files ON photo_id = photos.id JOIN folders ON folders.id = folder_id
            WHERE {condition}""",
        (value,),
    )
    return [_File(*row) for row in rows]


def _examine(file: _File, key: str, drives: Drives) -> State:
    path = unpack(file.path)
    try:
        stat = path.stat()
        if in_cloud(stat):
            return State.OFFLINE
        if (stat.st_size, pack_mtime(stat.st_mtime_ns)) == (file.size, file.mtime_ns):
            path.open("rb").close()
            return State.PRESENT
        return State.PRESENT if path.is_file() and content_key(path) == key else State.CHANGED
    except OSError:
        return State.OFFLINE if drives.is_offline(path.parent, unpack(file.drive)) else State.MISSING
