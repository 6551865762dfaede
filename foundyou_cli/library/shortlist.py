"""The photos whose best vector is nearest a query: FAISS proposes, and the vectors in SQLite decide."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library import shards
from foundyou_cli.library.catalog import read_photos
from foundyou_cli.library.database import Sql, unwritable
from foundyou_cli.library.embedding import is_current
from foundyou_cli.library.records import EACH, listed
from foundyou_cli.library.schema import Depth
from foundyou_cli.library.scope import EVERYTHING, Scope
from foundyou_cli.library.shard_files import DamagedShard, nearest
from foundyou_cli.library.status import count_photos
from foundyou_cli.library.store import Store
from foundyou_cli.library.vectors import RECORD, Floats, Ids, cosines, restore
from foundyou_cli.models.regions import TILES, WINDOWS
from foundyou_cli.photos.geometry import UNIT, Box
from foundyou_cli.photos.photo import Photo

__all__ = ["Hit", "Scope", "shortlist"]

# The part of the photo that each of its vectors describes.
REGIONS = tuple(window.mapped(UNIT, tile) for tile in (UNIT, *TILES) for window in WINDOWS)

SCORED_WHOLE = 1000  # photos: a scope this small takes less time to score than FAISS takes to import
# Photos that compressed shards propose for exact scoring. With 650 for 100, recall at a million is 94.6%.
RESCORED = 500
RESCORED_PER_HIT = 5
EXACT_SLACK = 1e-3  # a cosine: more than half precision can be off by
CHUNK_VECTORS = 2048  # scored at once, so that they stay in the processor's cache

LIFT_SAMPLE = 256  # photos
LIFT_QUANTILES = (0.8, 0.85, 0.9, 0.95)  # the upper tail, short of where true matches lie


@dataclass(frozen=True)
class Hit:
    photo: Photo
    score: float  # the cosine of its best vector
    region: Box  # that vector's window, in the unit square
    vector: Floats = field(compare=False, repr=False)
    windows: bytes = field(compare=False, repr=False)  # the quick pass's vectors, as stored
    lift: float = 0.0  # of a deep photo's score, by chance alone

    @property
    def fair_score(self) -> float:
        """Comparable between quick and deep photos."""
        return self.score - self.lift


class _Scored(NamedTuple):
    rank: float  # lower is better
    key: str
    id: int  # of the photo, or of the moment's clip
    at: float | None
    score: float
    vector: int
    record: bytes  # of that vector
    windows: bytes  # all of a deep photo's vectors would take ten times the memory
    lift: float

    def hit(self, photo: Photo) -> Hit:
        photo = replace(photo, at=self.at)
        return Hit(photo, self.score, REGIONS[self.vector], restore(self.record)[0], self.windows, self.lift)


def shortlist(store: Store, query: Floats, count: int, scope: Scope, space: str) -> list[Hit]:
    """Best first by `fair_score`, and by key among equals. A clip comes once, at its best moment."""
    query = (query / max(float(np.linalg.norm(query)), 1e-12)).astype(np.float32)
    with store.turn("shards"), store.database.reading() as sql:
        if not is_current(sql, space):
            raise FoundYouError("the library was indexed with another model: run `foundyou index` first")
        if count <= 0:
            return []
        allowed, wanted = _allowed(sql, scope), count
        while True:
            is_whole = np.count_nonzero(allowed) <= max(SCORED_WHOLE, wanted)
            if is_whole:
                candidates = np.flatnonzero(allowed)
            else:
                candidates = _propose(sql, shards.provide(sql, store.shard_folder), query, wanted, allowed)
            best = heapq.nsmallest(count, _best_moments(_score(sql, candidates, query)))
            if is_whole or len(best) == count:
                break
            wanted *= 4  # one clip's moments have taken the places of many results
        photos = read_photos(sql, [each.id for each in best], scope)
    return [each.hit(photo) for photo, each in zip(photos, best, strict=True)]


def _allowed(sql: Sql, scope: Scope) -> NDArray[np.bool_]:
    """By row id, a clip's moments with it. With no filter it is quicker to list the few that are left out."""

    def ids(condition: str, values: Sequence[object] = (), column: str = "id") -> Ids:
        (text,) = sql.execute(
            f"SELECT group_concat({column}) FROM photos WHERE {condition}", values
        ).fetchone()
        return np.fromstring(text or "", np.int64, sep=",")

    everything = replace(scope, clips=None) == EVERYTHING and not scope.clips
    (highest,) = sql.execute("SELECT coalesce(max(id), 0) FROM photos").fetchone()
    allowed = np.full(highest + 1, everything)
    allowed[ids("date IS NULL") if everything else ids(*scope.condition())] = not everything
    if scope.clips is False:
        allowed[ids("length IS NOT NULL")] = False
    else:
        moments, clips = ids("clip_id IS NOT NULL", column="id || ',' || clip_id").reshape(-1, 2).T
        allowed[moments] = allowed[clips]
    return allowed


def _best_moments(scored: Iterable[_Scored]) -> Iterator[_Scored]:
    clips: dict[int, _Scored] = {}
    for each in scored:
        if each.at is None:
            yield each
        else:
            clips[each.id] = min(each, clips.get(each.id, each))
    yield from clips.values()


def _propose(
    sql: Sql, every: list[shards.Shard], query: Floats, count: int, allowed: NDArray[np.bool_]
) -> Ids:
    """Each kind of shard is searched apart, since their scores do not compare."""
    found = [np.empty(0, np.int64)]
    every = [shard for shard in every if allowed[shard.ids.start : shard.ids.stop].any()]
    for depth, exact in {(shard.depth, shard.exact) for shard in every}:
        group = {shard.path: shard for shard in every if (shard.depth, shard.exact) == (depth, exact)}
        wanted, slack = (count, EXACT_SLACK) if exact else (RESCORED + RESCORED_PER_HIT * count, 0)
        intact = dict(group)
        while True:
            try:
                found.append(shards.run_faiss(nearest, list(group), exact, query, wanted, allowed, slack))
                break
            except DamagedShard as damage:
                path = damage.path  # rebuilt outside this block, whose traceback keeps the file mapped
            if path not in intact:
                raise unwritable(path.parent.parent, f"{path.name} does not read back")
            shards.build(sql, intact.pop(path))
    return np.concatenate(found)


def _score(sql: Sql, photos: Ids, query: Floats) -> Iterator[_Scored]:
    size = RECORD.itemsize
    for depth in (Depth.QUICK, Depth.DEEP) if count_photos(sql, Depth.DEEP) else (Depth.QUICK,):
        lift = _lift(sql, query) if depth is Depth.DEEP else 0.0
        rows = sql.execute(
            f"""SELECT key, coalesce(clip_id, id), seconds, data FROM photos JOIN vectors ON photo_id = id
                WHERE id IN {EACH} AND +depth = ?""",
            (listed(photos.tolist()), int(depth)),
        )
        while chunk := rows.fetchmany(max(1, CHUNK_VECTORS // shards.VECTORS[depth])):
            keys, ids, moments, data = zip(*chunk, strict=True)
            scores = cosines(data, query)
            for key, photo, at, score, vector, stored in zip(
                keys, ids, moments, scores.max(1).tolist(), scores.argmax(1).tolist(), data, strict=True
            ):
                record, windows = stored[vector * size : (vector + 1) * size], stored[: len(WINDOWS) * size]
                yield _Scored(lift - score, key, photo, at, score, vector, record, windows, lift)


def _lift(sql: Sql, query: Floats) -> float:
    """How much the best of all a photo's vectors exceeds the best of its quick ones by chance alone."""
    rows = sql.execute(  # keys are hashes, so the lowest are a random sample that stays the same
        """SELECT data FROM photos INDEXED BY photos_deep JOIN vectors ON photo_id = id
           WHERE depth = 2 AND date IS NOT NULL ORDER BY key LIMIT ?""",
        (LIFT_SAMPLE,),
    )
    scores = cosines([data for (data,) in rows], query)
    of_all, of_quick = (
        np.quantile(part.max(axis=1), LIFT_QUANTILES) for part in (scores, scores[:, : len(WINDOWS)])
    )
    return float(np.mean(of_all - of_quick))
