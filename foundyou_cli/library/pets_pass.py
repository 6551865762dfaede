"""Detecting the animals, once, in the photos whose index vectors suggest one."""

from collections.abc import Sequence
from pathlib import Path

from foundyou_cli.library.columns import unpack
from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.embedding import pending_photos
from foundyou_cli.library.records import EACH, listed
from foundyou_cli.library.reports import IndexProgress, Report
from foundyou_cli.library.schema import Depth
from foundyou_cli.library.stages import Detected, DetectJob, detect_in_files
from foundyou_cli.library.workers import Workers, run_batches

BATCH = 2  # photos: each takes four times as long as in the quick pass


def detect_pending(database: Database, tops: Sequence[Path], workers: Workers, report: Report) -> int:
    """Returns how many animals were found. Each batch is committed."""
    with database.reading() as sql:
        pending = pending_photos(sql, "pets_depth < depth AND date IS NOT NULL", tops)
        if not pending:
            return 0
        promising = _promising(sql, list(pending))
    with database.writing() as sql:
        passed_over = listed(pending.keys() - set(promising))
        sql.execute(f"UPDATE photos SET pets_depth = depth WHERE id IN {EACH}", (passed_over,))
    jobs = (DetectJob(photo, pending[photo][0], unpack(pending[photo][1])) for photo in promising)
    report(IndexProgress("pets", done := 0, len(promising)))
    found = 0
    for batch in run_batches(workers, detect_in_files, jobs, BATCH):
        with database.writing() as sql:
            found += sum(_record(sql, result) for result in batch)
        report(IndexProgress("pets", done := done + len(batch), len(promising)))
    return found


def _promising(sql: Sql, photos: list[int]) -> list[int]:
    from foundyou_cli.library.vectors import restore
    from foundyou_cli.models.kinds import suggests_animal

    rows = sql.execute(f"SELECT photo_id, data FROM vectors WHERE photo_id IN {EACH}", (listed(photos),))
    return [photo for photo, data in rows if suggests_animal(restore(data))]


def _record(sql: Sql, result: Detected) -> int:
    from foundyou_cli.library.detections import add_detections

    if result.animals is None:
        return 0
    add_detections(sql, result.job.photo_id, result.animals)
    sql.execute("UPDATE photos SET pets_depth = ? WHERE id = ?", (int(Depth.DEEP), result.job.photo_id))
    return len(result.animals)
