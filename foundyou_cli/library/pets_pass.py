"""Detecting the animals, once, in the photos whose index vectors suggest one."""

from collections.abc import Sequence
from pathlib import Path

from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.embedding import pending_photos
from foundyou_cli.library.records import EACH, listed
from foundyou_cli.library.reports import IndexProgress, Report
from foundyou_cli.library.schema import Depth
from foundyou_cli.library.stages import Detected, DetectJob, detect_in_files
from foundyou_cli.library.workers import Workers, run_batches

BATCH = 2  # photos: each takes four times as long as in the quick pass
SECONDS_PER_LOOK = 10  # of a clip, beyond the first two looks
MOST_LOOKS = 16


def detect_pending(database: Database, tops: Sequence[Path], workers: Workers, report: Report) -> int:
    """Returns how many animals were found. Each batch is committed."""
    with database.reading() as sql:
        pending = pending_photos(sql, "pets_depth < depth AND date IS NOT NULL", tops)
        if not pending:
            return 0
        promising = _promising(sql, list(pending))
    with database.writing() as sql:
        passed_over = listed(pending.keys() - promising.keys())
        sql.execute(f"UPDATE photos SET pets_depth = depth WHERE id IN {EACH}", (passed_over,))
    jobs = (DetectJob(photo, *pending[photo], moments) for photo, moments in promising.items())
    report(IndexProgress("pets", done := 0, len(promising)))
    found = 0
    for batch in run_batches(workers, detect_in_files, jobs, BATCH):
        with database.writing() as sql:
            found += sum(_record(sql, result) for result in batch)
        report(IndexProgress("pets", done := done + len(batch), len(promising)))
    return found


def _promising(sql: Sql, photos: list[int]) -> dict[int, tuple[float, ...]]:
    """The photos that are worth the detector's time, and of each such clip a few moments that differ."""
    import numpy as np

    from foundyou_cli.library.neighbours import representatives
    from foundyou_cli.library.vectors import restore
    from foundyou_cli.models.kinds import suggests_animal

    promising: dict[int, tuple[float, ...]] = {}
    query = f"SELECT id, length, seconds, data FROM photos JOIN vectors ON photo_id = id WHERE {{}} IN {EACH}"
    for photo, length, *first in sql.execute(query.format("id"), (listed(photos),)):
        later = (
            [row[2:] for row in sql.execute(query.format("clip_id"), (listed([photo]),))] if length else []
        )
        shown = {at: vectors[0] for at, data in (first, *later) if suggests_animal(vectors := restore(data))}
        if shown and length is None:
            promising[photo] = ()
        elif shown:
            count, times = min(2 + int(length / SECONDS_PER_LOOK), MOST_LOOKS), sorted(shown)
            places = representatives(np.array([shown[at] for at in times]), count)
            promising[photo] = tuple(times[place] for place in sorted(places))
    return promising


def _record(sql: Sql, result: Detected) -> int:
    from foundyou_cli.library.detections import add_detections

    if result.animals is None:
        return 0
    for at, animals in result.animals.items():
        add_detections(sql, result.job.photo_id, animals, at)
    sql.execute("UPDATE photos SET pets_depth = ? WHERE id = ?", (int(Depth.DEEP), result.job.photo_id))
    return sum(map(len, result.animals.values()))
