"""Removing photos from the library, and every trace of them. The photos' own files are never touched."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library import records, shards
from foundyou_cli.library.columns import span, unpack
from foundyou_cli.library.database import Sql
from foundyou_cli.library.drives import Drives
from foundyou_cli.library.reconcile import reconcile
from foundyou_cli.library.records import EACH, listed
from foundyou_cli.library.roots import Root, is_covered, read_roots, remove_roots, write_root
from foundyou_cli.library.store import Store
from foundyou_cli.library.survey import survey
from foundyou_cli.library.traces import sweep_cache
from foundyou_cli.library.volumes import Volumes
from foundyou_cli.library.workers import LocalWorkers
from foundyou_cli.photos.paths import real

_HELD = "EXISTS (SELECT 1 FROM files WHERE photo_id = photos.id)"
_WITHOUT_FILES = f"date IS NULL AND clip_id IS NULL AND NOT {_HELD}"
_TAUGHT = (
    "key IN (SELECT photo_key FROM answers UNION SELECT photo_key FROM examples WHERE role != 'reference')"
)


def forget(store: Store, folder: Path) -> int:
    """A root, or a folder inside one, which later runs then leave out until it is indexed by name.

    Returns how many photos went. One with a copy elsewhere stays.
    """
    with store.turn("index"):
        with store.database.writing() as sql:
            folder = _as_indexed(sql, Path(folder))
            rows = sql.execute("SELECT id FROM folders WHERE path >= ? AND path < ?", span(folder))
            inside = listed(folder_id for (folder_id,) in rows)
            rows = sql.execute(f"DELETE FROM files WHERE folder_id IN {EACH} RETURNING photo_id", (inside,))
            held = {photo for (photo,) in rows.fetchall() if photo}
            records.settle(sql, held)
            rows = sql.execute(
                f"""SELECT id FROM photos
                    WHERE (id IN {EACH} OR left_folder_id IN {EACH}) AND {_WITHOUT_FILES}""",
                (listed(held), inside),
            )
            count = _erase(store, sql, [photo for (photo,) in rows])
            remove_roots(sql, folder)
            if is_covered(folder, read_roots(sql)):
                write_root(sql, Root(folder, forgotten=True))
        _scrub(store)
    return count


def forget_missing(store: Store, force: bool = False) -> int:
    """The photos that no file holds any more, but none on an unplugged drive. Returns how many went.

    One with an answer stays if its drive may have been swapped for another. `force` says that none was.
    """
    with store.turn("index"), closing(LocalWorkers()) as workers:
        # Look first: a photo that has only moved since the last run must keep its answers.
        with store.database.reading() as sql:
            found = survey(sql, (), store.folder, lambda _: None, same_drives=force)
        reconcile(store.database, found, workers, lambda _: None)
        with store.database.writing() as sql:
            missing = {photo for (photo,) in sql.execute(f"SELECT id FROM photos WHERE {_WITHOUT_FILES}")}
            missing -= _perhaps_edited(sql)
            count = _erase(store, sql, missing if force else missing - _in_doubt(store, sql, missing))
        _scrub(store)
    return count


def _perhaps_edited(sql: Sql) -> set[int]:
    """While new files wait for `index`, any of them may be a taught photo with other metadata."""
    waiting = f"date IS NULL AND depth = 0 AND error IS NULL AND part_of IS NULL AND {_HELD}"
    query = f"SELECT id FROM photos WHERE {_TAUGHT} AND EXISTS (SELECT 1 FROM photos WHERE {waiting})"
    return {photo for (photo,) in sql.execute(query)}


def _in_doubt(store: Store, sql: Sql, missing: Iterable[int]) -> set[int]:
    """Those that the user has taught with, and that another drive may still hold. All else can be redone."""
    volumes = Volumes(sql, Drives(root.path for root in read_roots(sql) if not root.forgotten), store.folder)
    rows = sql.execute(
        f"""SELECT photos.id, path, drive, left_volume FROM photos JOIN folders ON folders.id = left_folder_id
            WHERE photos.id IN {EACH} AND {_TAUGHT}""",
        (listed(missing),),
    )
    return {
        photo
        for photo, path, drive, volume in rows
        if not volumes.is_certain(unpack(path), unpack(drive), volume)
    }


def _as_indexed(sql: Sql, folder: Path) -> Path:
    """Roots are known by their real paths, and links below them by their own."""
    for path in (real(folder), real(folder.parent) / folder.name):
        for table in ("roots", "folders"):
            if sql.execute(f"SELECT 1 FROM {table} WHERE path >= ? AND path < ?", span(path)).fetchone():
                return path
    raise FoundYouError(f"nothing in {folder} is indexed: `foundyou status` lists the folders that are")


def _erase(store: Store, sql: Sql, photos: Iterable[int]) -> int:
    """Returns how many went altogether: the earlier states of a photo that is still there do not count."""
    rows = sql.execute(f"DELETE FROM photos WHERE id IN {EACH} RETURNING key, part_of", (listed(photos),))
    keys = dict(rows.fetchall())
    theirs = f"WHERE photo_key IN {EACH}"
    for statement in (
        f"DELETE FROM answers {theirs}",
        f"DELETE FROM examples {theirs} AND role != 'reference'",
        f"UPDATE examples SET photo_key = NULL {theirs}",  # a thing's references are its own
    ):
        sql.execute(statement, (listed(keys),))
    sql.execute(
        f"UPDATE photos SET left_folder_id = NULL WHERE left_folder_id NOT NULL AND NOT ({_WITHOUT_FILES})"
    )
    sql.execute(
        """DELETE FROM folders WHERE NOT EXISTS (SELECT 1 FROM files WHERE folder_id = folders.id)
           AND NOT EXISTS (SELECT 1 FROM photos WHERE left_folder_id = folders.id)"""
    )
    store.cache.remove(keys)  # before the commit: after a crash, nothing would name these keys
    return sum(whole is None for whole in keys.values())


def _scrub(store: Store) -> None:
    sweep_cache(store, photos_went=True)
    store.database.scrub()
    shards.refresh(store)
