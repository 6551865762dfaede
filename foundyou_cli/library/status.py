"""What a library holds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from foundyou_cli.library.columns import pack, span, unpack
from foundyou_cli.library.database import Sql
from foundyou_cli.library.drives import is_blank
from foundyou_cli.library.reports import Failure
from foundyou_cli.library.roots import read_roots
from foundyou_cli.library.schema import Depth
from foundyou_cli.library.store import Store
from foundyou_cli.library.survey import HIDDEN


@dataclass(frozen=True)
class RootStatus:
    path: Path
    online: bool
    files: int
    excludes: tuple[str, ...]


@dataclass(frozen=True)
class Status:
    photos: int  # as a search sees them: copies count once
    videos: int  # among them
    deep: int
    pending: int  # found by a run that was cut short, and not embedded yet
    missing: int  # no file is left, but the vectors and answers are
    roots: tuple[RootStatus, ...]
    forgotten: tuple[Path, ...]  # folders that the root around them leaves out
    failures: tuple[Failure, ...]
    bytes: int  # the cache included
    cache_bytes: int


class FailedFile(NamedTuple):
    path: bytes
    reason: str
    mtime_ns: int
    photo_id: int | None

    @property
    def failure(self) -> Failure:
        return Failure(unpack(self.path), self.reason)


def status(store: Store) -> Status:
    with store.database.reading() as sql:
        deep = count_photos(sql, Depth.DEEP)
        pending, missing = sql.execute(
            """SELECT total(held AND depth = 0 AND error IS NULL), total(NOT held) FROM (
                   SELECT *, EXISTS (SELECT 1 FROM files WHERE photo_id = id) AS held
                   FROM photos WHERE date IS NULL AND part_of IS NULL AND clip_id IS NULL
               )"""
        ).fetchone()
        return Status(
            photos=count_photos(sql, Depth.QUICK) + deep,
            videos=count_clips(sql),
            deep=deep,
            pending=int(pending),
            missing=int(missing),
            roots=tuple(
                RootStatus(root.path, not is_blank(root.path), _count_files(sql, root.path), root.excludes)
                for root in read_roots(sql)
                if not root.forgotten
            ),
            forgotten=tuple(root.path for root in read_roots(sql) if root.forgotten),
            failures=tuple(file.failure for file in failed_files(sql)),
            bytes=sum(map(_size, [*store.folder.glob("*.db*"), *store.shard_folder.glob("*")])),
            cache_bytes=_size(store.cache.path),
        )


def count_photos(sql: Sql, depth: Depth) -> int:
    """The results at this depth, without reading a row for each."""
    (count,) = sql.execute(
        """SELECT (SELECT total(photos) FROM blocks WHERE depth = :depth)
                - (SELECT count(*) FROM photos WHERE date IS NULL AND +depth = :depth)""",
        {"depth": int(depth)},
    ).fetchone()
    return int(count)


def count_clips(sql: Sql) -> int:
    return int(sql.execute("SELECT count(date) FROM photos WHERE length IS NOT NULL").fetchone()[0])


def failed_files(sql: Sql) -> list[FailedFile]:
    rows = sql.execute(
        """SELECT CAST(path || name AS BLOB), reason, mtime_ns, photo_id FROM (
               SELECT files.*, error AS reason FROM files WHERE photo_id IS NULL AND error NOT NULL
               UNION ALL
               SELECT files.*, photos.error FROM photos CROSS JOIN files ON photo_id = id
               WHERE photos.error IS NOT NULL
           ) JOIN folders ON id = folder_id ORDER BY 1"""
    )
    return [FailedFile(*row) for row in rows]


def count_hidden(sql: Sql, folders: Sequence[Path]) -> int:
    """The files in reach that Takeout marks as trashed or locked."""
    rows = sql.execute(
        f"SELECT path FROM files CROSS JOIN folders ON id = folder_id WHERE {HIDDEN} AND NOT offline"
    )
    tops = tuple(map(pack, folders))
    return sum(path.startswith(tops) for (path,) in rows)


def _count_files(sql: Sql, folder: Path) -> int:
    query = "SELECT count(*) FROM folders JOIN files ON folder_id = id WHERE path >= ? AND path < ?"
    return int(sql.execute(query, span(folder)).fetchone()[0])


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):  # another process may have just removed it
        return path.stat().st_size
    return 0
