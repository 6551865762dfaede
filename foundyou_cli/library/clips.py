"""Giving vectors to the moments of the clips that lack them. A Live Photo's clip needs none."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from foundyou_cli.library import records
from foundyou_cli.library.clip_stages import (
    STRETCH_SECONDS,
    ClipJob,
    Moment,
    StretchJob,
    embed_stretches,
    open_clips,
)
from foundyou_cli.library.columns import pack_date
from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.embedding import Effort, add_vectors, adopt_space, pending_photos, record_outage
from foundyou_cli.library.reports import IndexProgress, Report
from foundyou_cli.library.schema import Depth
from foundyou_cli.library.stages import Failed
from foundyou_cli.library.workers import Embedder, Workers, run_batches
from foundyou_cli.photos.names import is_video

OPENED_AT_ONCE = 8  # clips
NO_FRAMES = "none of its frames can be decoded: if other programs play it, convert it to H.264"


def embed_clips(
    database: Database,
    tops: Sequence[Path],
    models: Embedder,
    workers: Workers,
    effort: Effort,
    report: Report,
) -> None:
    """Each stretch is committed, and a clip becomes a result with its last one."""
    if not (stretches := _open_pending(database, tops, workers)):
        return
    with database.writing() as sql:
        adopt_space(sql, models.vector_space)
    left, failed = Counter(job.photo_id for job in stretches), set[int]()
    report(IndexProgress("videos", done := 0, len(left)))
    jobs = (job for job in stretches if job.photo_id not in failed)  # or a hang would cost each its time-out
    for ((job, outcome),) in run_batches(workers, embed_stretches, jobs, 1):
        if (clip := job.photo_id) in failed:
            continue
        left[clip] -= 1
        with database.writing() as sql:
            if not isinstance(outcome, Failed):
                _add_moments(sql, clip, outcome)
                if left[clip]:
                    continue
                if _finish(sql, clip):
                    effort.photos.add(clip)
                else:
                    outcome = Failed(NO_FRAMES)
            if isinstance(outcome, Failed):
                record_outage(sql, clip, job.path, outcome)
                failed.add(clip)
        report(IndexProgress("videos", done := done + 1, len(left)))


def _open_pending(database: Database, tops: Sequence[Path], workers: Workers) -> list[StretchJob]:
    with database.reading() as sql:
        pending = pending_photos(sql, "date IS NULL AND depth = 0 AND part_of IS NULL", tops)
    jobs = (ClipJob(photo, key, path) for photo, (key, path) in pending.items() if is_video(path.name))
    stretches = []
    for batch in run_batches(workers, open_clips, jobs, OPENED_AT_ONCE):
        with database.writing() as sql:
            for (photo, _, path), outcome in batch:
                if isinstance(outcome, Failed):
                    record_outage(sql, photo, path, outcome)
                    continue
                clip, stamp = outcome
                sql.execute(
                    """UPDATE photos SET width = ?, height = ?, taken = ?, live_id = ?, length = ?
                       WHERE id = ?""",
                    (*clip.size, pack_date(clip.taken), clip.live_id, clip.seconds, photo),
                )
                records.settle(sql, [photo])
                stretches += [
                    StretchJob(photo, path, stamp, clip.size, at) for at in _due(sql, photo, clip.seconds)
                ]
    return stretches


def _due(sql: Sql, clip: int, length: float) -> list[int]:
    """The starts of the stretches that an earlier run has not done. The first is always among them."""
    if sql.execute("SELECT part_of FROM photos WHERE id = ?", (clip,)).fetchone()[0]:
        return []
    rows = sql.execute("SELECT seconds FROM photos WHERE clip_id = ?", (clip,))
    done = {int(at // STRETCH_SECONDS) * STRETCH_SECONDS for (at,) in rows}
    return [0, *(at for at in range(STRETCH_SECONDS, math.ceil(length), STRETCH_SECONDS) if at not in done)]


def _add_moments(sql: Sql, clip: int, moments: Sequence[Moment]) -> None:
    from foundyou_cli.library.copies import add_picture

    for moment in moments:
        for (row,) in sql.execute(
            """INSERT OR IGNORE INTO photos (key, clip_id, seconds, pets_depth)
               SELECT key || '@' || :at, id, :at, :depth FROM photos WHERE id = :clip RETURNING id""",
            {"at": moment.at, "depth": int(Depth.DEEP), "clip": clip},
        ).fetchall():
            add_vectors(sql, row, moment.vectors, Depth.QUICK)
    if moments and moments[0].at < STRETCH_SECONDS:
        add_picture(sql, clip, moments[0].picture_key, moments[0].thumbnail)


def _finish(sql: Sql, clip: int) -> bool:
    """Move the first moment to the clip's own row. Returns whether there is one."""
    from foundyou_cli.library.copies import follow_rewrite

    first = sql.execute(
        """SELECT id, seconds, data FROM photos JOIN vectors ON photo_id = id
           WHERE clip_id = ? ORDER BY seconds LIMIT 1""",
        (clip,),
    ).fetchone()
    if first:
        row, at, vectors = first
        sql.execute("DELETE FROM photos WHERE id = ?", (row,))
        sql.execute("UPDATE photos SET seconds = ? WHERE id = ?", (at, clip))
        add_vectors(sql, clip, vectors, Depth.QUICK)
        records.settle(sql, [clip])
        follow_rewrite(sql, clip)
    return bool(first)
