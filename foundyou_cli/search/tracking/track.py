"""Where a thing is throughout a clip."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from foundyou_cli.models.embedder import NO_VECTOR
from foundyou_cli.photos.frames import Frame, frames
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.masks import Mask, Outline
from foundyou_cli.search.match import Match, Stretches
from foundyou_cli.search.verify.detection import Detection, pack, unpack

BEFORE = "SELECT at, outline FROM looks WHERE at <= ? ORDER BY at DESC LIMIT 1"
AFTER = "SELECT at, outline FROM looks WHERE at >= ? ORDER BY at LIMIT 1"


class Outlines:
    """The frames that were looked at, each with the thing's outline or with none."""

    def __init__(self) -> None:
        self._sql = sqlite3.connect("", check_same_thread=False)  # a temporary file, so memory stays flat
        self._sql.execute("CREATE TABLE looks (at REAL PRIMARY KEY, until REAL, outline BLOB)")
        weakref.finalize(self, self._sql.close)

    def add(self, frame: Frame, outline: Outline | None) -> None:
        packed = outline and pack([Detection(outline.box(), NO_VECTOR, outline=outline)])
        self._sql.execute("REPLACE INTO looks VALUES (?, ?, ?)", (frame.at, frame.until, packed))

    def has(self, frame: Frame) -> bool:
        """Whether the thing was seen in this very frame."""
        at, seen = self._look(BEFORE, frame.at)
        return at == frame.at and seen is not None

    def at(self, seconds: float) -> Outline | None:
        """Between two looks that saw the thing, the nearer outline moves and stretches along with it."""
        (start, before), (end, after) = (self._look(query, seconds) for query in (BEFORE, AFTER))
        if not (before and before.outline and after and after.outline):
            return None
        share = (seconds - start) / (end - start) if end > start else 0
        box = Box(*np.average([before.box, after.box], axis=0, weights=(1 - share, share)).tolist())
        outline, own_box = (before.outline, before.box) if share <= 0.5 else (after.outline, after.box)
        return Outline(outline.logits, outline.frame.mapped(own_box, box))

    def stretches(self, length: float) -> Stretches:
        looks = self._sql.execute(
            "SELECT at, min(until, ?), outline NOT NULL FROM looks ORDER BY at", [length]
        )
        found: list[tuple[float, float]] = []
        was_seen = False
        for at, until, is_seen in looks:
            if is_seen:
                found.append((found.pop()[0] if was_seen else at, until))
            was_seen = is_seen
        return tuple(found)

    def _look(self, query: str, seconds: float) -> tuple[float, Detection | None]:
        at, packed = self._sql.execute(query, [seconds]).fetchone() or (seconds, None)
        return at, unpack(packed)[0] if packed else None


@dataclass(frozen=True, eq=False)
class Track(Match):
    """The result for a clip: its best moment, and the thing's outline in every frame."""

    outlines: Outlines = field(default_factory=Outlines)

    def frames(self) -> Iterator[tuple[Frame, Outline | None]]:
        with closing(frames(self.photo.path)) as decoded:
            for frame in decoded:
                yield frame, self.outlines.at(frame.at)

    def masks(self) -> Iterator[tuple[float, Mask]]:
        """Each frame's time and its mask, which is all False where the thing does not show."""
        size = self.photo.size
        for frame, outline in self.frames():
            yield frame.at, outline.full_mask(size) if outline else np.zeros(size[::-1], bool)
