"""Previews, detections and encoder features, in a file of their own that may be deleted at any time."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import xxhash

from foundyou_cli.library.database import Sql
from foundyou_cli.library.location import create_private
from foundyou_cli.library.records import EACH, listed

LIMIT_BYTES = 2 * 10**9
BUSY_SECONDS = 5
BULKY_BYTES = 10**6  # encoder features: one takes the room of a thousand detections, and saves no more time

# The data is in a table apart, so that marking an entry as used does not rewrite it. With auto_vacuum the
# file shrinks as entries go, and its size is the cache's. The checksum stands in for syncing.
_TABLES = """
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (
        id INTEGER PRIMARY KEY, photo_key TEXT, name TEXT, used INTEGER, checksum BLOB,
        UNIQUE (photo_key, name)
    );
    CREATE INDEX IF NOT EXISTS entries_by_use ON entries (used);
    CREATE TABLE IF NOT EXISTS contents (
        id INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, data BLOB
    );
    COMMIT;
"""


class Cache:
    """Drops bulky entries first, then the oldest. A full disk or a damaged file is a miss, never an error."""

    def __init__(self, path: Path, limit_bytes: int = LIMIT_BYTES) -> None:
        self.path = path
        self._limit_bytes = limit_bytes

    def get(self, photo_key: str, name: str) -> bytes | None:
        found = None
        with suppress(sqlite3.Error, OSError), self._transaction() as sql:
            for entry, checksum, data in sql.execute(
                """SELECT id, checksum, data FROM entries JOIN contents USING (id)
                   WHERE photo_key = ? AND name = ?""",
                (photo_key, name),
            ).fetchall():
                if isinstance(data, bytes) and xxhash.xxh3_64_digest(data) == checksum:
                    found = data
                    sql.execute("UPDATE entries SET used = ? WHERE id = ?", (_use(data), entry))
        return found

    def put(self, photo_key: str, name: str, data: bytes) -> None:
        with suppress(sqlite3.Error, OSError), self._transaction() as sql:
            sql.execute("DELETE FROM entries WHERE photo_key = ? AND name = ?", (photo_key, name))
            entry = sql.execute(
                "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?)",
                (photo_key, name, _use(data), xxhash.xxh3_64_digest(data)),
            ).lastrowid
            sql.execute("INSERT INTO contents VALUES (?, ?)", (entry, data))
            while _bytes_in_use(sql) > self._limit_bytes:
                oldest = "SELECT id FROM entries ORDER BY used LIMIT 1"
                if not sql.execute(f"DELETE FROM entries WHERE id = ({oldest})").rowcount:
                    break

    def keys(self) -> set[str]:
        if self.path.exists():
            with suppress(sqlite3.Error, OSError), self._transaction() as sql:
                return {key for (key,) in sql.execute("SELECT DISTINCT photo_key FROM entries")}
        return set()

    def remove(self, photo_keys: Iterable[str], sparing: Collection[str] = ()) -> None:
        """Leave nothing of these photos, if need be by dropping the whole cache.

        An entry stays if the last part of its name, after a slash, is in `sparing`.
        """
        try:
            with self._transaction() as sql:
                rows = sql.execute(
                    f"SELECT id, name FROM entries WHERE photo_key IN {EACH}", (listed(photo_keys),)
                )
                doomed = [entry for entry, name in rows if name.rpartition("/")[2] not in sparing]
                sql.execute(f"DELETE FROM entries WHERE id IN {EACH}", (listed(doomed),))
        except sqlite3.Error, OSError:
            self.clear()

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)
        Path(f"{self.path}-journal").unlink(missing_ok=True)

    @contextmanager
    def _transaction(self) -> Iterator[Sql]:
        """On a connection of its own, so that no thread holds on to a deleted file."""
        create_private(self.path)
        try:
            with closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)) as sql, sql:
                sql.executescript(
                    "PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
                )
                if not sql.execute("SELECT 1 FROM sqlite_master").fetchall():
                    sql.executescript(_TABLES)
                sql.execute("BEGIN IMMEDIATE")
                yield sql
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (
                sqlite3.SQLITE_CORRUPT,
                sqlite3.SQLITE_NOTADB,
            ):
                self.clear()
            raise


def _use(data: bytes) -> int:
    """The time now, in nanoseconds; for a bulky entry, more than a century ago."""
    return time.time_ns() - (2**62 if len(data) >= BULKY_BYTES else 0)


def _bytes_in_use(sql: Sql) -> int:
    pages, free, size = (
        sql.execute(f"PRAGMA {name}").fetchall()[0][0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)
