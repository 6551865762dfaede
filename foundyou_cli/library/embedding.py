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
from foundyou_cli.library.stages import Embedded, EmbedJob, Facts, Failed, embed_files
from foundyou_cli.library.workers import Embedder, Workers, run_batches
from foundyou_cli.models.regions import INDEX_DIMENSIONS, TILES, WINDOWS
from foundyou_cli.photos.geometry import UNIT
from foundyou_cli.photos.names import is_video

MAX_BATCH = 64  # passes that a worker holds at once: 13 MB of pixels
PICTURES_BATCH = 16  # photos

# The regions that each depth adds, and the photos that wait for it.
_STEPS = {
    Depth.QUICK: ((UNIT,), "date IS NULL AND depth = 0"),
    Depth.DEEP: (tuple(TILES), "date IS NOT NULL AND depth = 1 AND length IS NULL"),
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
        sql.execute("DELETE FROM photos WHERE clip_id IS NOT NULL")
        sql.execute("DELETE FROM vectors")
        sql.execute("UPDATE photos SET depth = 0, date = NULL, part_of = NULL")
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
        pending = {
            photo: each
            for photo, each in pending_photos(sql, condition, tops).items()
            if not is_video(each[1].name)
        }
        known = _earlier_pictures(sql) if pending and depth is Depth.QUICK else {}
    if not pending:
        return
    with database.writing() as sql:
        adopt_space(sql, models.vector_space)
    phase: Phase = "deep" if depth is Depth.DEEP else "quick"
    report(IndexProgress(phase, done := 0, len(pending)))
    jobs = (EmbedJob(photo, key, path, regions, known.get(photo)) for photo, (key, path) in pending.items())
    size = max(1, min(passes or models.batch_size, MAX_BATCH) // len(regions))
    last = None  # the clock starts with the first batch, which has waited for the model to load
    for batch in run_batches(workers, embed_files, jobs, size):
        with database.writing() as sql:
            record(sql, batch, depth)
        embedded = [
            job.photo_id for job, outcome in batch if isinstance(outcome, Embedded) and outcome.vectors
        ]
        effort.photos.update(embedded)
        if last is not None:
            effort.passes += len(embedded) * len(regions)
            effort.seconds += time.monotonic() - last
        if embedded or last is not None:
            last = time.monotonic()
        report(IndexProgress(phase, done := done + len(batch), len(pending)))


def describe_pending(database: Database, tops: Sequence[Path], workers: Workers, report: Report) -> None:
    """Decode the photos that library format 1 embedded, to tell their copies. No network runs."""
    with database.reading() as sql:
        pending = pending_photos(sql, "lacks_picture", tops)
    jobs, done = (EmbedJob(photo, key, path, ()) for photo, (key, path) in pending.items()), 0
    for batch in run_batches(workers, embed_files, jobs, PICTURES_BATCH):
        with database.writing() as sql:
            record(sql, batch, Depth.NONE)
        report(IndexProgress("copies", done := done + len(batch), len(pending)))


def record(sql: Sql, batch: Sequence[tuple[EmbedJob, Embedded | Failed]], depth: Depth) -> None:
    from foundyou_cli.library.copies import follow_rewrite

    for job, outcome in batch:
        if isinstance(outcome, Failed):
            record_outage(sql, job.photo_id, job.path, outcome)
            continue
        if outcome.vectors:
            add_vectors(sql, job.photo_id, outcome.vectors, depth)
        elif job.known:
            _inherit(sql, job.photo_id)
        if depth is not Depth.DEEP:
            record_facts(sql, job.photo_id, outcome.facts)
    records.settle(sql, [job.photo_id for job, _ in batch])
    for job, outcome in batch:
        if isinstance(outcome, Embedded):
            follow_rewrite(sql, job.photo_id)


def add_vectors(sql: Sql, photo: int, vectors: bytes, depth: Depth) -> None:
    sql.execute(
        """INSERT INTO vectors VALUES (?, ?)
           ON CONFLICT DO UPDATE SET data = CAST(data || excluded.data AS BLOB)""",
        (photo, vectors),
    )
    sql.execute("UPDATE photos SET depth = ? WHERE id = ?", (int(depth), photo))


def record_facts(sql: Sql, photo: int, facts: Facts) -> None:
    from foundyou_cli.library.copies import add_picture

    sql.execute(
        "UPDATE photos SET width = ?, height = ?, taken = ?, live_id = ? WHERE id = ?",
        (*facts.size, pack_date(facts.taken), facts.live_id, photo),
    )
    add_picture(sql, photo, facts.picture_key, facts.thumbnail)


def record_outage(sql: Sql, photo: int, path: Path, failed: Failed) -> None:
    if failed.error:
        record_failure(sql, photo, failed.error)
    if failed.transient or not failed.error:
        _hash_again(sql, path)  # which gives it another try in the next run


def pending_photos(sql: Sql, condition: str, tops: Sequence[Path]) -> dict[int, tuple[str, Path]]:
    """For each waiting photo its key, and one of its files."""
    wanted = tuple(map(pack, tops))
    rows = sql.execute(
        f"""SELECT photos.id, key, path, name, offline FROM photos
            CROSS JOIN files ON photo_id = photos.id CROSS JOIN folders ON folders.id = folder_id
            WHERE {condition} AND photos.error IS NULL"""
    )
    return {
        photo: (key, unpack(folder + name))
        for photo, key, folder, name, offline in rows
        if folder.startswith(wanted) and (not offline or os.access(folder + name, os.R_OK))
    }


def _earlier_pictures(sql: Sql) -> dict[int, str]:
    """For each rewritten file the picture that it held, if that has vectors."""
    return dict(
        sql.execute(
            """SELECT new.id, pictures.key FROM photos AS new JOIN photos AS old ON old.id = new.rewrite_of
               JOIN pictures ON photo_id = old.id WHERE new.date IS NULL AND old.depth > 0"""
        )
    )


def _inherit(sql: Sql, photo: int) -> None:
    """All that the networks made of the picture before its metadata changed."""
    old = "(SELECT rewrite_of FROM photos WHERE id = :photo)"
    for statement in (
        f"INSERT INTO vectors SELECT :photo, data FROM vectors WHERE photo_id = {old}",
        "DELETE FROM detections WHERE photo_id = :photo",
        f"""INSERT INTO detections SELECT NULL, :photo, x0, y0, x1, y1, confidence, vector, surroundings, NULL
            FROM detections WHERE photo_id = {old}""",
        f"""UPDATE photos SET (depth, pets_depth) = (SELECT depth, pets_depth FROM photos WHERE id = {old})
            WHERE id = :photo""",
    ):
        sql.execute(statement, {"photo": photo})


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
