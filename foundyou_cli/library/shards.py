"""Which FAISS files a library should have. They are derived from SQLite, and named after what they hold."""

import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import xxhash

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.database import Sql, unwritable
from foundyou_cli.library.location import create_private
from foundyou_cli.library.reports import IndexProgress, Report
from foundyou_cli.library.schema import BLOCK_PHOTOS, Depth
from foundyou_cli.library.store import Store
from foundyou_cli.models.regions import TILES, WINDOWS
from foundyou_cli.photos.isolation import Isolated, WorkerDied

FORMAT = 1  # part of each name: raise it, and every shard is rebuilt
VECTORS = {Depth.QUICK: len(WINDOWS), Depth.DEEP: len(WINDOWS) * (1 + len(TILES))}  # a photo
BLOCKS = {Depth.QUICK: 8, Depth.DEEP: 1}  # a shard, which then takes a fraction of a second to rebuild
EXACT_VECTORS = 65_536  # a shard with more is compressed

# Outside Linux, the wheels of FAISS and torch each bring an OpenMP runtime, and the two crash one another
# (pytorch#149201). There FAISS gets a process of its own.
FAISS_APART = sys.platform != "linux"
FAISS_SECONDS = 600.0
_faiss_process = Isolated()


@dataclass(frozen=True)
class Shard:
    """The photos of one depth in one range of ids, whether or not they still have files."""

    path: Path
    depth: Depth
    ids: range
    exact: bool


def plan(sql: Sql, folder: Path) -> list[Shard]:
    groups = defaultdict(list)
    for depth, number, photos, stamp in sql.execute("SELECT * FROM blocks WHERE photos > 0 ORDER BY 1, 2"):
        groups[Depth(depth), number // BLOCKS[depth]].append((photos, stamp))
    shards = []
    for (depth, number), blocks in groups.items():
        exact = sum(photos for photos, _ in blocks) * VECTORS[depth] <= EXACT_VECTORS
        digest = xxhash.xxh3_64_hexdigest(repr((FORMAT, exact, blocks)).encode())
        width = BLOCKS[depth] * BLOCK_PHOTOS
        path = folder / f"{depth.name.lower()}-{number:05}-{digest}.faiss"
        shards.append(Shard(path, depth, range(number * width, (number + 1) * width), exact))
    return shards


def refresh(store: Store, report: Report = lambda _: None) -> None:
    with store.turn("shards"), store.database.reading() as sql:
        provide(sql, store.shard_folder, report)


def provide(sql: Sql, folder: Path, report: Report = lambda _: None) -> list[Shard]:
    """Remove the stale files and build the missing ones. The caller holds the turn at "shards"."""
    shards = plan(sql, folder)
    present = {*folder.glob("*-*-*.faiss"), *folder.glob("*-*-*.part")}
    for path in present - {shard.path for shard in shards}:
        path.unlink(missing_ok=True)
    missing = [shard for shard in shards if shard.path not in present]
    for done, shard in enumerate(missing):
        report(IndexProgress("shards", done, len(missing)))
        build(sql, shard)
    return shards


def build(sql: Sql, shard: Shard) -> None:
    from foundyou_cli.library.shard_files import serialize

    rows = sql.execute(
        """SELECT id, data FROM photos JOIN vectors ON photo_id = id
           WHERE id >= ? AND id < ? AND depth = ? ORDER BY id""",
        (shard.ids.start, shard.ids.stop, int(shard.depth)),
    )
    content = run_faiss(serialize, shard.path.name, rows.fetchall(), shard.exact)
    partial = shard.path.with_suffix(".part")
    try:
        shard.path.parent.mkdir(mode=0o700, exist_ok=True)
        create_private(partial)
        partial.write_bytes(content)  # not synced: its checksum catches a file that a power cut tore
        partial.replace(shard.path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise unwritable(shard.path.parent.parent, error.strerror) from error


def run_faiss[Result](function: Callable[..., Result], *args: object) -> Result:
    if not FAISS_APART:
        return function(*args)
    try:
        return _faiss_process.call(function, *args, timeout=FAISS_SECONDS)
    except WorkerDied as error:
        raise FoundYouError("the search process ended early: free some memory and run again") from error
