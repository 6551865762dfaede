"""Looks for the thing in photos, a batch at a time: FoundYou finds the place, SigLIP tells what is there."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foundyou_cli.models.embedder import NO_VECTOR, Vectors
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import DINO_SIDE, SIGLIP_SIDE, WINDOWS
from foundyou_cli.models.segmenter import Encoded
from foundyou_cli.photos.geometry import UNIT, Box
from foundyou_cli.photos.masks import CROP_TRIM, Outline
from foundyou_cli.photos.picture import Pixels
from foundyou_cli.search.marking import cut
from foundyou_cli.search.match import Verdict
from foundyou_cli.search.memo import Memo, packed, unpacked
from foundyou_cli.search.query import CROP_GROWTH, Query
from foundyou_cli.search.sighting import Sighting
from foundyou_cli.search.source import Source
from foundyou_cli.search.verdicts import Judge

SURE_OF_PLACE = 2.0  # a logit from which a closer look seldom moves FoundYou's box
PROMISING = 0.30  # a cosine from which a glance earns a full look
ZOOM_MARGIN = 1.5  # around the window that a glance points at
OVERLOOKED = 0.25  # by which a window's cosine must pass that of the outline in it
EDGE = 0.02  # of a frame's side: a box this near the edge of a zoomed frame is probably cut off


class Part(NamedTuple):
    source: Source
    frame: Box


class _Glimpse(NamedTuple):
    """The window of a glance that is most like the query."""

    box: Box
    vector: Vectors
    cosine: float

    @classmethod
    def best(cls, windows: Vectors, frame: Box, query: Vectors) -> "_Glimpse":
        cosines = windows @ query
        best = cosines.argmax()
        return cls(WINDOWS[best].mapped(UNIT, frame), windows[best], float(cosines[best]))


class Examiner:
    def __init__(self, models: Models, memo: Memo, query: Query, judge: Judge) -> None:
        self._models, self._memo, self._query, self.judge = models, memo, query, judge

    def examine(self, sources: Sequence[Source], regions: Sequence[Box] | None = None) -> list[Sighting]:
        """Look at each whole photo and, where that leaves doubt, closer at its region of the unit square."""
        sightings = self.sight([Part(source, source.frame) for source in sources])
        doubtful = [place for place, sighting in enumerate(sightings) if not self._settles(sighting)]
        closer = self.screen(
            [sources[i] for i in doubtful], [regions[i] if regions else UNIT for i in doubtful]
        )
        for place, sighting in zip(doubtful, closer, strict=True):
            if sighting and self.judge.score(sighting) > self.judge.score(sightings[place]):
                sightings[place] = sighting
        return sightings

    def screen(self, sources: Sequence[Source], regions: Sequence[Box]) -> list[Sighting | None]:
        """Glance at each region with SigLIP, at a quarter of a look's cost, and zoom in if it promises."""
        parts = [
            Part(source, box.mapped(UNIT, source.frame)) for source, box in zip(sources, regions, strict=True)
        ]
        glimpses = {
            place: _Glimpse.best(windows, frame, self._query.vector)
            for place, ((_, frame), windows) in enumerate(zip(parts, self._glance(parts), strict=True))
        }
        zooms = {
            place: Part(sources[place], glimpse.box.surroundings(sources[place].frame, ZOOM_MARGIN))
            for place, glimpse in glimpses.items()
            if glimpse.cosine >= max(PROMISING, self.judge.crowd)
        }
        found = dict(zip(zooms, self.sight(list(zooms.values())), strict=True))
        wider = {
            place: Part(source, frame.surroundings(source.frame, 2))
            for place, (source, frame) in zooms.items()
            if self.judge.verdict(found[place]) is not Verdict.NO and _is_cut_off(found[place], zooms[place])
        }
        found.update(zip(wider, self.sight(list(wider.values())), strict=True))
        return [
            self._placed(found[place], glimpse) if place in found else None
            for place, glimpse in glimpses.items()
        ]

    def sight(self, parts: Sequence[Part]) -> list[Sighting]:
        names = _names(parts, f"sighting/{self._query.signature}")
        packs = self._memo.many(names, lambda places: self._sight([parts[place] for place in places]))
        return list(map(Sighting.from_bytes, packs))

    def _sight(self, parts: list[Part]) -> list[bytes]:
        logits, masks = self._models.foundyou.compare(self._encode(parts), self._query.memories)
        outlines = [Outline(mask, part.frame) for mask, part in zip(masks, parts, strict=True)]
        crops = [
            Part(source, outline.box(CROP_TRIM).grown(CROP_GROWTH, source.frame))
            for (source, _), outline in zip(parts, outlines, strict=True)
        ]
        breeds = [NO_VECTOR] * len(crops)
        if self._query.breeds:
            breeds = list(self._models.dino_vectors(_squashed(crops, DINO_SIDE)))
        return [
            Sighting(float(logit), outline, windows[0], breed).to_bytes()
            for logit, outline, windows, breed in zip(
                logits, outlines, self._embed(crops), breeds, strict=True
            )
        ]

    def _encode(self, parts: list[Part]) -> Encoded:
        foundyou = self._models.foundyou

        def encode(batch: list[Part]) -> Encoded:
            side = foundyou.weights.side
            return foundyou.encode(
                _stacked(batch, lambda source, box: cut(foundyou, source.picture(box, side), box))
            )

        # A GPU encodes faster than the disk reads, and a zoomed frame seldom comes up again.
        if self._models.device != "cpu" or len(parts) > 1 or parts[0].frame != parts[0].source.frame:
            return encode(parts)
        return Encoded(
            *unpacked(self._memo.one(parts[0].source.photo.key, "features", lambda: packed(*encode(parts))))
        )

    def _glance(self, parts: list[Part]) -> list[Vectors]:
        def compute(places: list[int]) -> list[bytes]:
            return [
                each.astype(np.float16).tobytes() for each in self._embed([parts[place] for place in places])
            ]

        packs = self._memo.many(_names(parts, "glance"), compute)
        return [
            np.frombuffer(data, np.float16).reshape(len(WINDOWS), -1).astype(np.float32) for data in packs
        ]

    def _embed(self, parts: list[Part]) -> Vectors:
        return self._models.siglip.windows(_squashed(parts, SIGLIP_SIDE))

    def _placed(self, sighting: Sighting, glimpse: _Glimpse) -> Sighting:
        """Where FoundYou has outlined something beside what SigLIP saw, the window stands for the thing."""
        is_overlooked = glimpse.cosine - float(sighting.vector @ self._query.vector) >= OVERLOOKED
        if not is_overlooked or self._query.breeds:  # an animal's breed is read from its outline
            return sighting
        window = replace(sighting, outline=Outline.of_box(glimpse.box), vector=glimpse.vector)
        return max(sighting, window, key=self.judge.score)

    def _settles(self, sighting: Sighting) -> bool:
        verdict = self.judge.verdict(sighting)
        is_placed = sighting.logit >= SURE_OF_PLACE and (
            verdict is Verdict.UNSURE or self.judge.has_look_alikes
        )
        return verdict is Verdict.MATCH or is_placed


def _names(parts: Sequence[Part], kind: str) -> list[tuple[str, str]]:
    return [(source.photo.key, f"{kind}/{frame.rounded()}") for source, frame in parts]


def _squashed(parts: list[Part], side: int) -> Pixels:
    return _stacked(parts, lambda source, box: source.picture(box, side).squashed(box, side))


def _stacked(parts: list[Part], cut_part: Callable[[Source, Box], Pixels]) -> Pixels:
    if len(parts) == 1:
        return cut_part(*parts[0])[None]
    with ThreadPoolExecutor() as pool:
        return np.stack(list(pool.map(lambda part: cut_part(*part), parts)))


def _is_cut_off(sighting: Sighting, part: Part) -> bool:
    slack = EDGE * max(part.frame.width, part.frame.height)
    return any(
        abs(edge - limit) < slack < abs(limit - photo_edge)
        for edge, limit, photo_edge in zip(sighting.outline.box(), part.frame, part.source.frame, strict=True)
    )
