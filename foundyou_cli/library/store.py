"""A library on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from foundyou_cli.library.cache import Cache
from foundyou_cli.library.catalog import Catalog
from foundyou_cli.library.database import Database, unwritable
from foundyou_cli.library.kept import Kept
from foundyou_cli.library.location import prepare
from foundyou_cli.library.things import Things
from foundyou_cli.library.trash import Trash


class Store:
    """Several threads may share one, and several processes its folder."""

    def __init__(self, folder: Path | None = None) -> None:
        """The default is FOUNDYOU_LIBRARY, else the platform's data directory."""
        self.folder = prepare(folder)
        self.shard_folder = self.folder / "shards"
        self.database = Database(self.folder / "library.db")
        self.catalog = Catalog(self.database)
        self.things = Things(self.database)
        self.cache = Cache(self.folder / "cache.db")
        self.kept = Kept(self.database)
        self.trash = Trash(self.database)
        if not self.database.is_read_only:
            self.trash.expire()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def turn(self, job: str, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Wait until no other thread or process is at `job`. A killed process gives up its turn."""
        if self.database.is_read_only:  # nobody writes, and no lock file can be made
            yield
            return
        lock = FileLock(self.folder / f"{job}.lock", mode=0o600)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        except OSError as error:
            raise unwritable(self.folder, error.strerror) from error
        try:
            yield
        finally:
            lock.release()
