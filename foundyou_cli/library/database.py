"""Transactions on the library's SQLite file, from any thread."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library import schema
from foundyou_cli.library.location import create_private
from foundyou_cli.photos.paths import is_absent

Sql = sqlite3.Connection

BUSY_SECONDS = 60  # to wait for another writer
SMALLEST_BYTES = 512  # one of SQLite's smallest pages
CHECKED_BYTES = 64 << 20  # up to this size the whole file is checked before the first write


class Database:
    def __init__(self, path: Path) -> None:
        self.path = self._file = path
        self._idle: list[Sql] = []
        self._checked = False
        self._scratch: TemporaryDirectory[str] | None = None
        self._options = ""  # of the URI that opens the file
        try:
            with self._explained():
                self.is_read_only = path.exists() and not all(
                    os.access(each, os.W_OK) for each in (path, path.parent)
                )
                self._open()
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Sql]:
        """One unchanging view of the library, which holds up no writer."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Sql]:
        """All or nothing, and on the disk when the block ends."""
        if self.is_read_only:
            raise FoundYouError(
                f"the library in {self.path.parent} is read-only: make it writable, or work on a copy of it"
            )
        self._check_once()
        return self._transaction("BEGIN IMMEDIATE")

    def scrub(self) -> None:
        """Give back the space of deleted rows, and empty the write-ahead log of their old pages."""
        with self._connection() as sql:
            with suppress(sqlite3.OperationalError):  # no room for the copy: secure_delete has zeroed them
                sql.execute("VACUUM")
            sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if self._scratch:
            self._scratch.cleanup()

    def _open(self) -> None:
        if is_absent(self.path):
            self._create()
        if self.path.stat().st_size < SMALLEST_BYTES:  # SQLite would take it for a new one
            raise self._damaged()
        if self.is_read_only:
            self._options = "?immutable=1"  # else SQLite needs to make its log even to read
            if not is_absent(_log(self.path)) or self._version() < len(schema.MIGRATIONS):
                self._read_from_copy()
        if self._version() < len(schema.MIGRATIONS):
            self._check_once()
            with self._migration_lock():
                if self._version() < len(schema.MIGRATIONS):
                    self._migrate(self._file)

    def _create(self) -> None:
        """Under another name first, so that an empty library.db can only be a damaged one."""
        new = self.path.with_suffix(".new")
        with self._migration_lock():
            if is_absent(self.path):
                for leftover in (new, _log(new), _log(self.path)):
                    leftover.unlink(missing_ok=True)
                create_private(new)
                self._migrate(new)
                new.rename(self.path)

    def _read_from_copy(self) -> None:
        """Replaying a log and migrating both write."""
        self.close()
        self._scratch = TemporaryDirectory(prefix="foundyou-")
        self._file, self._options = Path(self._scratch.name, self.path.name), ""
        shutil.copyfile(self.path, self._file)
        with suppress(FileNotFoundError):
            shutil.copyfile(_log(self.path), _log(self._file))

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Sql]:
        with self._connection() as sql, sql:
            sql.execute(begin)
            yield sql

    @contextmanager
    def _connection(self) -> Iterator[Sql]:
        with self._explained():
            try:
                sql = self._idle.pop()
            except IndexError:
                sql = self._connect(self._file)
            try:
                yield sql
            except BaseException:
                sql.close()  # a cursor that the traceback keeps alive would pin its snapshot
                raise
            self._idle.append(sql)

    def _connect(self, file: Path) -> Sql:
        name = file.as_uri() + self._options if self._options else file
        sql = sqlite3.connect(
            name, uri=bool(self._options), timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        sql.executescript("""
            PRAGMA foreign_keys = ON;
            PRAGMA secure_delete = ON;
            PRAGMA synchronous = FULL;
            PRAGMA journal_size_limit = 8000000;
        """)
        return sql

    def _version(self) -> int:
        with self.reading() as sql:
            version, application = sql.execute(
                "SELECT * FROM pragma_user_version, pragma_application_id"
            ).fetchone()
        if application != schema.APPLICATION_ID:
            raise FoundYouError(f"{self.path} is no foundyou library: name another folder with --library")
        if version > len(schema.MIGRATIONS):
            raise FoundYouError(f"{self.path} was written by a newer foundyou: upgrade foundyou to open it")
        return int(version)

    def _migration_lock(self) -> AbstractContextManager[object]:
        return FileLock(self._file.with_name("migrate.lock"), mode=0o600)

    def _migrate(self, file: Path) -> None:
        with closing(self._connect(file)) as sql:
            sql.execute(f"PRAGMA page_size = {schema.PAGE_BYTES}")
            sql.execute("PRAGMA journal_mode = WAL")
            sql.execute("PRAGMA foreign_keys = OFF")  # or rebuilding a table would empty its dependants
            with sql:
                sql.execute("BEGIN IMMEDIATE")
                schema.migrate(sql)

    def _check_once(self) -> None:
        if self._checked:
            return
        with self.reading() as sql:
            small = self.path.stat().st_size <= CHECKED_BYTES
            if small and sql.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                raise self._damaged()
        self._checked = True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise unwritable(self.path.parent, error.strerror) from error
        except sqlite3.Error as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    raise self._damaged() from error
                case sqlite3.SQLITE_BUSY:
                    raise FoundYouError(f"another program holds {self.path}: let it finish") from error
                case (
                    sqlite3.SQLITE_FULL
                    | sqlite3.SQLITE_IOERR
                    | sqlite3.SQLITE_READONLY
                    | sqlite3.SQLITE_CANTOPEN
                ):
                    raise unwritable(self.path.parent, error) from error
            raise

    def _damaged(self) -> FoundYouError:
        return FoundYouError(
            f"{self.path} is damaged and was left as it is: restore a backup, or move it away and index again"
        )


def _log(file: Path) -> Path:
    return Path(f"{file}-wal")


def unwritable(folder: Path, reason: object) -> FoundYouError:
    return FoundYouError(
        f"cannot write to the library in {folder} ({reason}): "
        "free some space or check its permissions, then run again; the work so far is kept"
    )
