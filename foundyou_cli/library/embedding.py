"""Giving vectors to the photos that lack them."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from foundyou_cli.library import records
from foundyou_cli.library.columns import pack, pack_date, unpack
from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.reports import IndexProgress, Phase, Report
from foundyou_cli.library.retries import record_failure
from foundyou_cli.library.schema import Depth
from foundyou_cli.library.stages import Embedded, EmbedJob, embed_files
from foundyou_cli.library.workers import Embedder, Workers, run_batches
from foundyou_cli.models.regions import INDEX_DIMENSIONS, TILES, WINDOWS
from foundyou_cli.photos.geometry import UNIT

MAX_BATCH = 64  # passes that a worker holds at once: 13 MB of pixels

# The regions that each depth adds, and the photos that wait for it.
_STEPS = {
    Depth.QUICK: ((UNIT,), "date IS NULL AND depth = 0"),
    Depth.DEEP: (tuple(TILES), "date IS NOT NULL AND depth = 1"),
}


@dataclass
class Effort:
    photos: set[int] = field(default_factory=set)
    animals: int = 0
    passes: int = 0
    seconds: float = 0.0


def is_current(sql: Sql, space: str) -> bool:
    """Whether the library's vectors, if it has any, compare with those of `space`."""
    stored = sql.execute("SELECT value FROM settings WHERE name = 'space'").fetchone()
    return not stored or stored[0] == _with_regions(space)


def adopt_space(sql: Sql, space: str) -> None:
    """Drop the vectors of any other space. Files, things and answers stay."""
    if not is_current(sql, space):
        sql.execute("DELETE FROM vectors")
        sql.execute("UPDATE photos SET depth = 0, date = NULL, raw_of = NULL")
    sql.execute("INSERT OR REPLACE INTO settings VALUES ('space', ?)", (_with_regions(space),))


def embed_pending(
    database: Database,
    tops: Sequence[Path],
    depth: Depth,
    models: Embedder,
    workers: Workers,
    effort: Effort,
    report: Report,
    passes: int | None = None,
) -> None:
    """Take the photos below `tops` to `depth`, with a commit for each batch."""
    regions, condition = _STEPS[depth]
    with database.reading() as sql:
        pending = pending_photos(sql, condition, tops)
    if not pending:
        return
    with database.writing() as sql:
        adopt_space(sql, models.vector_space)
    phase: Phase = "deep" if depth is Depth.DEEP else "quick"
    report(IndexProgress(phase, done := 0, len(pending)))
    jobs = (EmbedJob(photo, key, unpack(path), regions) for photo, (key, path) in pending.items())
    size = max(1, min(passes or models.batch_size, MAX_BATCH) // len(regions))
    last = None  # the clock starts with the first batch, which has waited for the model to load
    for batch in run_batches(workers, embed_files, jobs, size):
        with database.writing() as sql:
            record(sql, batch, depth)
        embedded = [result.job.photo_id for result in batch if result.vectors]
        effort.photos.update(embedded)
        if last is not None:
            effort.passes += len(embedded) * len(regions)
            effort.seconds += time.monotonic() - last
        if embedded or last is not None:
            last = time.monotonic()
        report(IndexProgress(phase, done := done + len(batch), len(pending)))


def record(sql: Sql, batch: Sequence[Embedded], depth: Depth) -> None:
    for result in batch:
        photo = result.job.photo_id
        if result.vectors and result.size:
            sql.execute(
                """INSERT INTO vectors VALUES (?, ?)
                   ON CONFLICT DO UPDATE SET data = CAST(data || excluded.data AS BLOB)""",
                (photo, result.vectors),
            )
            sql.execute(
                "UPDATE photos SET depth = ?, width = ?, height = ?, taken = ? WHERE id = ?",
                (int(depth), *result.size, pack_date(result.taken), photo),
            )
        elif result.error:
            record_failure(sql, photo, result.error)
            if result.transient:
                _hash_again(sql, result.job.path)  # which gives it another try in the next run
        else:
            _hash_again(sql, result.job.path)
    records.settle(sql, [result.job.photo_id for result in batch])


def pending_photos(sql: Sql, condition: str, tops: Sequence[Path]) -> dict[int, tuple[str, bytes]]:
    """For each waiting photo its key, and one of its files."""
    wanted = tuple(map(pack, tops))
    rows = sql.execute(
        f"""SELECT photos.id, key, path, name, offline FROM photos
            CROSS JOIN files ON photo_id = photos.id CROSS JOIN folders ON folders.id = folder_id
            WHERE {condition} AND photos.error IS NULL"""
    )
    return {
        photo: (key, folder + name)
        for photo, key, folder, name, offline in rows
        if folder.startswith(wanted) and (not offline or os.access(folder + name, os.R_OK))
    }


def _hash_again(sql: Sql, path: Path) -> None:
    [(folder_id,)] = sql.execute(
        "UPDATE folders SET listing = NULL WHERE path = ? RETURNING id", (pack(path.parent),)
    ).fetchall()
    sql.execute(
        "UPDATE files SET size = -1 WHERE folder_id = ? AND name = ?", (folder_id, os.fsencode(path.name))
    )


def _with_regions(space: str) -> str:
    edges = " ".join(f"{edge:.4f}" for box in (*WINDOWS, UNIT, *TILES) for edge in box)
    return f"{space} {INDEX_DIMENSIONS} {xxhash.xxh3_64_hexdigest(edges.encode())}"
