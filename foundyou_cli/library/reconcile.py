"""Bringing `folders` and `files` in line with a survey. Files are hashed here, but none is decoded."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from foundyou_cli.library import records
from foundyou_cli.library.columns import pack, pack_date, pack_mtime, unpack
from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.drives import Drives
from foundyou_cli.library.hashing import Hashed, HashJob, hash_files
from foundyou_cli.library.records import EACH, listed
from foundyou_cli.library.reports import IndexProgress, Report
from foundyou_cli.library.roots import read_roots
from foundyou_cli.library.survey import Difference, Survey
from foundyou_cli.library.workers import Workers, run_batches
from foundyou_cli.photos.paths import is_absent

HASH_BATCH = 64  # files
# A commit settles each of its photos, at a cost that grows with their copies: so take many files at once.
COMMIT_FILES = 4096
COMMIT_SECONDS = 1.0


@dataclass
class Changes:
    """Counts of files by photo id. A photo that arrives at one path and leaves another has moved."""

    arrived: Counter[int | None] = field(default_factory=Counter)
    deleted: Counter[int | None] = field(default_factory=Counter)
    left: Counter[int | None] = field(default_factory=Counter)  # overwritten, or out of reach

    def __add__(self, other: Changes) -> Changes:
        return Changes(self.arrived + other.arrived, self.deleted + other.deleted, self.left + other.left)

    @property
    def went(self) -> bool:
        return any((self.deleted + self.left) - self.arrived)


def reconcile(database: Database, survey: Survey, workers: Workers, report: Report) -> Changes:
    offline = _offline_folders(database)
    changes = _reconcile(database, survey, workers, report)
    if plugged := offline ^ _offline_folders(database):  # a copy at hand stands in for an unplugged original
        with database.writing() as sql:
            copies = f"SELECT photo_id FROM files JOIN likenesses USING (photo_id) WHERE folder_id IN {EACH}"
            records.settle(sql, [photo for (photo,) in sql.execute(copies, (listed(plugged),))])
    return changes


def _offline_folders(database: Database) -> set[int]:
    with database.reading() as sql:
        return {folder for (folder,) in sql.execute("SELECT id FROM folders WHERE offline")}


def _reconcile(database: Database, survey: Survey, workers: Workers, report: Report) -> Changes:
    changes = Changes()
    _mark_offline(database, [pack(folder) for folder in survey.offline])
    if not survey.differences:
        return changes
    with database.writing() as sql:
        offline = set(survey.offline)
        folders = {_apply(sql, each, each.path in offline, changes): each for each in survey.differences}
        records.settle(sql, changes.deleted)

    unfinished: set[int] = set()
    done = 0
    total = sum(len(difference.fresh) for difference in survey.differences)
    for batch in _gathered(run_batches(workers, hash_files, _jobs(folders), HASH_BATCH)):
        with database.writing() as sql:
            records.settle(sql, [photo for hashed in batch for photo in _record(sql, hashed, changes)])
        unfinished.update(hashed.job.folder_id for hashed in batch if not hashed.is_final)
        report(IndexProgress("hash", done := done + len(batch), total))

    with database.writing() as sql:
        _check_old_places(sql, survey, changes)
        sql.executemany(
            "UPDATE folders SET listing = ? WHERE id = ?",
            [(each.listing, folder_id) for folder_id, each in folders.items() if folder_id not in unfinished],
        )
    return changes


def _mark_offline(database: Database, folders: Sequence[bytes]) -> None:
    with database.reading() as sql:
        marked = {path for (path,) in sql.execute("SELECT path FROM folders WHERE offline")}
    if new := set(folders) - marked:
        with database.writing() as sql:
            sql.executemany("UPDATE folders SET offline = 1 WHERE path = ?", [(path,) for path in new])


def _apply(sql: Sql, difference: Difference, offline: bool, changes: Changes) -> int:
    [(folder_id,)] = sql.execute(
        """INSERT INTO folders (path, drive, offline) VALUES (?, ?, ?)
           ON CONFLICT DO UPDATE SET drive = excluded.drive, offline = excluded.offline, listing = NULL
           RETURNING id""",
        (pack(difference.path), pack(difference.drive), offline),
    ).fetchall()
    changes.deleted.update(
        filter(None, [records.remove_file(sql, folder_id, name) for name in difference.gone])
    )
    return int(folder_id)


def _jobs(folders: dict[int, Difference]) -> Iterator[HashJob]:
    for folder_id, difference in folders.items():
        for name, file in sorted(difference.fresh.items()):
            yield HashJob(folder_id, difference.path / name, file, difference.volume)


def _gathered(batches: Iterator[list[Hashed]]) -> Iterator[list[Hashed]]:
    gathered: list[Hashed] = []
    since = time.monotonic()
    for batch in batches:
        gathered += batch
        if len(gathered) >= COMMIT_FILES or time.monotonic() - since > COMMIT_SECONDS:
            yield gathered
            gathered, since = [], time.monotonic()
    if gathered:
        yield gathered


def _record(sql: Sql, hashed: Hashed, changes: Changes) -> tuple[int | None, ...]:
    """Returns the photos whose files have changed."""
    job, name, outside = hashed.job, os.fsencode(hashed.job.path.name), hashed.outside
    if hashed.vanished:
        return ()
    if job.file.is_hashed and not outside.hidden:
        return _record_sidecars(sql, hashed) if hashed.stamp is not None else ()
    before = records.remove_file(sql, job.folder_id, name)
    after = records.photo_id(sql, hashed.key) if hashed.key else None
    sql.execute(
        """INSERT INTO files (folder_id, name, size, mtime_ns, photo_id, error)
           VALUES (?, ?, ?, ?, ?, ?)""",
        (
            job.folder_id,
            name,
            job.file.size,
            pack_mtime(job.file.mtime_ns),
            after,
            hashed.error,
        ),
    )
    _record_sidecars(sql, hashed)
    if outside.hidden:
        changes.deleted[before] += before is not None
        return (before,)
    # A file that failed earns another try by `touch`, or by a new name: some RAW formats are known by that.
    sql.execute("UPDATE photos SET error = NULL WHERE id = ? AND error NOT NULL", (after,))
    if before != after:
        records.note_rewrite(sql, before, after)
        changes.left[before] += 1
        changes.arrived[after] += 1
    return before, after


def _record_sidecars(sql: Sql, hashed: Hashed) -> tuple[int, ...]:
    """Returns the file's photo if its dates are new: most changes to a sidecar are ratings and tags."""
    job, outside = hashed.job, hashed.outside
    file, where = (job.folder_id, os.fsencode(job.path.name)), "WHERE folder_id = ? AND name = ?"
    sql.execute(f"UPDATE files SET sidecars = ?, volume = ? {where}", (hashed.stamp, job.volume, *file))
    if outside.hidden:
        return ()
    dates = pack_date(outside.corrected), pack_date(outside.fallback)
    rows = sql.execute(
        f"""UPDATE files SET (corrected_taken, sidecar_taken) = (?, ?)
            {where} AND (corrected_taken, sidecar_taken) IS NOT (?, ?) RETURNING photo_id""",
        (*dates, *file, *dates),
    )
    return tuple(photo for (photo,) in rows.fetchall())


def _check_old_places(sql: Sql, survey: Survey, changes: Changes) -> None:
    """A photo that has turned up may have come from a root that was not scanned, or that has itself moved."""
    drives = Drives(root.path for root in read_roots(sql))
    scanned, emptied = tuple(map(pack, survey.tops)), set()
    for photo in filter(None, changes.arrived):
        for folder_id, folder, drive, offline, name in sql.execute(
            """SELECT id, path, drive, offline, name FROM files JOIN folders ON id = folder_id
               WHERE photo_id = ?""",
            (photo,),
        ).fetchall():
            if (folder.startswith(scanned) and not offline) or not is_absent(unpack(folder + name)):
                continue
            changes.left[photo] += 1
            if drives.is_offline(unpack(folder), unpack(drive)):
                sql.execute("UPDATE folders SET offline = 1 WHERE id = ?", (folder_id,))
            else:
                emptied.add(records.remove_file(sql, folder_id, name))
    records.settle(sql, emptied)
