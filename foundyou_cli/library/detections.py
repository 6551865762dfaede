"""The animals that the pets pass has stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.library.database import Sql
from foundyou_cli.library.records import EACH, listed
from foundyou_cli.library.scope import EVERYTHING, Scope
from foundyou_cli.models.detector import Animal
from foundyou_cli.models.embedder import Vectors, normalized
from foundyou_cli.models.regions import IDENTITY_DIMENSIONS
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.surroundings import BINS


@dataclass(frozen=True, eq=False)
class StoredAnimals:
    """One row for each, by photo key: the same order in any library that holds these photos."""

    ids: list[int]
    photos: list[str]
    moments: list[float | None]  # in a clip
    taken: list[datetime | None]
    boxes: list[Box]
    confidences: NDArray[np.float64]
    vectors: Vectors
    surroundings: Vectors


def add_detections(sql: Sql, photo_id: int, animals: Iterable[Animal], at: float | None = None) -> None:
    for box, confidence, vector, around in animals:
        codes = (
            np.rint(127 * vector / abs(vector).max()).astype(np.int8),
            np.rint(255 * around).astype(np.uint8),
        )
        sql.execute(
            "INSERT INTO detections VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (photo_id, *box.rounded(), confidence, *(each.tobytes() for each in codes), at),
        )


def read_detections(sql: Sql, scope: Scope = EVERYTHING) -> StoredAnimals:
    condition, values = scope.condition()
    rows = sql.execute(
        f"""SELECT detections.id, key, x0, y0, x1, y1, confidence, vector, surroundings, taken, seconds
            FROM detections CROSS JOIN (
                SELECT id, key, iif(is_dated, date, NULL) AS taken FROM photos WHERE {condition}
            ) AS photo ON photo.id = detections.photo_id ORDER BY key, detections.id""",
        values,
    ).fetchall()
    vectors = np.frombuffer(b"".join(row[7] for row in rows), np.int8).reshape(-1, IDENTITY_DIMENSIONS)
    around = np.frombuffer(b"".join(row[8] for row in rows), np.uint8).reshape(-1, BINS)
    return StoredAnimals(
        ids=[row[0] for row in rows],
        photos=[row[1] for row in rows],
        moments=[row[10] for row in rows],
        taken=[row[9] and datetime.fromisoformat(row[9]) for row in rows],
        boxes=[Box(*row[2:6]) for row in rows],
        confidences=np.array([row[6] for row in rows], float),
        vectors=normalized(vectors.astype(np.float32)),
        surroundings=np.divide(around, 255, dtype=np.float32),
    )


def awaits_pets_pass(sql: Sql, keys: Iterable[str] | None = None) -> set[str]:
    """Those of these photos that the pass has not come to; without `keys`, one such photo if there is any."""
    waiting = "SELECT key FROM photos WHERE pets_depth < depth AND pets_depth = 0 AND date IS NOT NULL"
    if keys is None:
        return {key for (key,) in sql.execute(f"{waiting} LIMIT 1")}
    return {key for (key,) in sql.execute(f"{waiting} AND key IN {EACH}", (listed(keys),))}
