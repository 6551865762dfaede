"""Things in photos, as the arrays that deciding works on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.models.embedder import Vectors
from foundyou_cli.photos.surroundings import BINS

EPOCH = datetime(1970, 1, 1)
SERIES_SECONDS = 600  # between two shots of one series

type Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Instances:
    """One row for each detection, reference or answer."""

    vectors: Vectors
    photos: NDArray[np.str_]  # keys
    times: Floats  # seconds; NaN where a photo does not say when it was taken
    surroundings: Vectors  # zeros where they are not known
    logits: Floats  # FoundYou's; 0 where it was not asked

    @classmethod
    def of(
        cls,
        vectors: Vectors | Sequence[Vectors],
        photos: Sequence[str],
        taken: Sequence[datetime | None] | None = None,
        surroundings: Vectors | Sequence[Vectors] | None = None,
        logits: Sequence[float] | None = None,
    ) -> Instances:
        count = len(photos)
        times = [(each - EPOCH).total_seconds() if each else np.nan for each in taken or [None] * count]
        return cls(
            np.asarray(vectors, np.float32),
            np.array(photos, str),
            np.array(times, float),
            np.zeros((count, BINS), np.float32)
            if surroundings is None
            else np.asarray(surroundings, np.float32),
            np.zeros(count) if logits is None else np.array(logits, float),
        )

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Instances:
        return Instances(*(getattr(self, field.name)[rows] for field in fields(self)))


def joined(*parts: Instances) -> Instances:
    """The rows of all, in order."""
    filled = [part for part in parts if len(part)] or parts[:1]
    if len(filled) == 1:
        return filled[0]
    return Instances(
        *(np.concatenate([getattr(part, field.name) for part in filled]) for field in fields(Instances))
    )
