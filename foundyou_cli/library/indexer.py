"""`index`: scan, hash what is new, embed what is unknown, detect the animals, and update the FAISS files.

Every step reads what is left to do from the database, so a run that was cut short needs no recovery.
"""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from stat import S_ISDIR

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library import shards
from foundyou_cli.library.clips import embed_clips
from foundyou_cli.library.columns import pack, span
from foundyou_cli.library.database import Sql
from foundyou_cli.library.embedding import Effort, adopt_space, describe_pending, embed_pending, is_current
from foundyou_cli.library.pets_pass import detect_pending
from foundyou_cli.library.reconcile import Changes, reconcile
from foundyou_cli.library.reports import Failure, IndexProgress, IndexSummary, Report
from foundyou_cli.library.retries import retry_after_upgrade
from foundyou_cli.library.roots import (
    drop_excludes,
    read_roots,
    respell_root,
    root_for,
    take_videos,
    write_root,
)
from foundyou_cli.library.schema import Depth
from foundyou_cli.library.status import FailedFile, count_clips, count_hidden, count_photos, failed_files
from foundyou_cli.library.store import Store
from foundyou_cli.library.survey import Survey, survey
from foundyou_cli.library.traces import sweep_cache
from foundyou_cli.library.workers import Embedder, LocalWorkers, Workers
from foundyou_cli.photos.paths import folded, is_absent, real, respelled

__all__ = ["Failure", "IndexProgress", "IndexSummary", "index"]


def index(
    store: Store,
    models: Embedder,
    folders: Sequence[Path] = (),
    *,
    deep: bool = False,
    pets: bool = False,
    videos: bool | None = None,
    excludes: Sequence[str] | None = None,
    unexcludes: Sequence[str] = (),
    keep_references: bool = False,
    progress: Report | None = None,
    workers: Workers | None = None,
    passes: int | None = None,
) -> IndexSummary:
    """Bring `folders` up to date, or every root. Their globs gain `excludes` and lose `unexcludes`.

    Whether to take `videos` is remembered, for the whole library.
    `keep_references` spares what the cache holds of photos from outside the library.
    `passes` of the model make a batch: by default, as many as suit this machine.
    """
    report = progress or (lambda _: None)
    database = store.database
    with (
        store.turn("index", lambda: report(IndexProgress("waiting"))),
        closing(LocalWorkers(models)) as local,
        closing(LocalWorkers()) as modelless,  # a move must not load the models
    ):
        tops = sorted({real(folder) for folder in folders})
        _respell(store, tops)
        if unexcludes:
            with database.writing() as sql:
                drop_excludes(sql, tops, unexcludes)
        _register(store, tops, excludes or ())
        if videos is not None:
            with database.writing() as sql:
                take_videos(sql, videos)
        with database.reading() as sql:
            other_space = not is_current(sql, models.vector_space)
            failed_before = set(failed_files(sql))
            # With another model every root is due, or those left out would drop out of searches unseen.
            found = survey(
                sql,
                () if other_space else tops,
                store.folder,
                lambda files: report(IndexProgress("scan", files)),
            )
        photos, clips = found.split()
        changes = reconcile(database, photos, workers or modelless, report)
        sweep_cache(store, changes.went, keep_references)
        if other_space:
            with database.writing() as sql:
                adopt_space(sql, models.vector_space)
        retry_after_upgrade(database)
        effort, scanned, embedders = Effort(), found.tops, workers or local

        def detect_animals() -> None:
            effort.animals += detect_pending(database, scanned, embedders, report) if pets else 0

        embed_pending(database, scanned, Depth.QUICK, models, embedders, effort, report, passes)
        describe_pending(database, scanned, workers or modelless, report)
        detect_animals()
        changes += reconcile(database, clips, workers or modelless, report)
        embed_clips(database, scanned, models, embedders, effort, report)
        if deep:
            embed_pending(database, scanned, Depth.DEEP, models, embedders, effort, report, passes)
        detect_animals()
        shards.refresh(store, report)
        with database.reading() as sql:
            return _summarise(sql, found, changes, effort, failed_before)


def _respell(store: Store, folders: Sequence[Path]) -> None:
    """A root renamed in letter case alone may still open by its old name, and would be indexed twice."""
    with store.database.reading() as sql:
        roots = read_roots(sql)
    wanted = [Path(folded(str(folder))) for folder in folders]
    for root in reversed(roots):  # inner ones first
        place = Path(folded(str(root.path)))
        # The others are left alone: they may be on a share that does not answer.
        due = not wanted or any(place.is_relative_to(each) or each.is_relative_to(place) for each in wanted)
        if due and (path := respelled(root.path)).parts != root.path.parts:
            with store.database.writing() as sql:
                respell_root(sql, root, path)


def _register(store: Store, folders: Sequence[Path], excludes: Sequence[str]) -> None:
    with store.database.reading() as sql:
        roots = read_roots(sql)
        for folder in folders:
            _check(sql, folder, is_root=any(root.path == folder for root in roots))
    if not (folders or roots):
        raise FoundYouError("the library is empty: name a folder, as in `foundyou index ~/Pictures`")
    for folder in folders or [root.path for root in roots if not root.forgotten]:
        if root := root_for(folder, excludes, roots):
            with store.database.writing() as sql:
                write_root(sql, root)
                roots = read_roots(sql)


def _check(sql: Sql, folder: Path, is_root: bool) -> None:
    if is_root or sql.execute("SELECT 1 FROM folders WHERE path >= ? AND path < ?", span(folder)).fetchone():
        return  # if it is missing, its drive may be unplugged
    if is_absent(folder):
        raise FoundYouError(f"there is no folder {folder}: check the path, or plug its drive in")
    try:
        is_folder = S_ISDIR(folder.stat().st_mode)
    except OSError as error:
        raise FoundYouError(f"cannot open {folder} ({error.strerror}): check the path") from error
    if not is_folder:
        raise FoundYouError(f"{folder} is not a folder: name the folder that holds the photos")


def _summarise(
    sql: Sql, found: Survey, changes: Changes, effort: Effort, failed_before: set[FailedFile]
) -> IndexSummary:
    tops, offline = tuple(map(pack, found.tops)), set(found.offline)
    failed = [
        file
        for file in failed_files(sql)
        if file.path.startswith(tops) and file.failure.path.parent not in offline
    ]
    unreadable = {None, *(file.photo_id for file in failed)}
    moved = changes.arrived & (changes.deleted + changes.left)
    added = changes.arrived - moved
    added_count, moved_count = (
        sum(count for photo, count in counts.items() if photo not in unreadable) for counts in (added, moved)
    )
    hidden = count_hidden(sql, found.tops)
    return IndexSummary(
        added=added_count,
        unchanged=max(0, found.files - added_count - moved_count - len(failed) - hidden),
        moved=moved_count,
        removed=(changes.deleted - changes.arrived).total(),
        embedded=len(effort.photos),
        failed=len(failed),
        new_failures=tuple(file.failure for file in failed if file not in failed_before),
        unreadable_folders=tuple(found.unreadable),
        offline_roots=_offline_roots(sql, found),
        online_only=found.online_only,
        previews=found.previews,
        hidden=hidden,
        animals=effort.animals,
        lacking_deep=count_photos(sql, Depth.QUICK) - count_clips(sql),
        seconds_per_pass=effort.seconds / effort.passes if effort.passes else None,
    )


def _offline_roots(sql: Sql, found: Survey) -> tuple[Path, ...]:
    """What to plug in. A folder whose files have all turned up elsewhere has only moved."""
    places, held = set(), "SELECT DISTINCT volume FROM folders JOIN files ON folder_id = id WHERE path = ?"
    for folder, away in found.offline.items():
        if any(volume in away.volumes for (volume,) in sql.execute(held, (pack(folder),))):
            places.add(away.place)
    return tuple(sorted(places))
