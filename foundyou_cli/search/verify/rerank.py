"""Re-ranking a batch of photos: FoundYou finds the likeliest place, and SigLIP embeds what is there."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import CROP_GROWTH, SIGLIP_SIDE, WINDOWS
from foundyou_cli.models.segmenter import Encoded
from foundyou_cli.photos.geometry import UNIT, Box
from foundyou_cli.photos.masks import CROP_TRIM, Outline
from foundyou_cli.photos.picture import Pixels
from foundyou_cli.search.cache import Memo, packed, unpacked
from foundyou_cli.search.query.marking import cut
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.source import Source
from foundyou_cli.search.verify.detection import Detection

# The re-rank score: the log-odds of a logistic fit to pairs of a reference and a photo, with no library.
LOGIT_WEIGHT, COSINE_WEIGHT, BIAS = 0.376, 10.9, -4.7
FAINT = -2.5  # a re-rank score that 98% of true photos pass

SURE_OF_PLACE = 2.0  # a logit from which zooming seldom moves FoundYou's box
PROMISING = 0.30  # a cosine from which a window is zoomed in on
ZOOM_MARGIN = 1.5  # around that window
OVERLOOKED = 0.25  # by which a window's cosine must pass that of the outline in it
EDGE = 0.02  # of a frame's side: a box this near the edge of a zoomed frame is probably cut off


class Part(NamedTuple):
    source: Source
    frame: Box


@dataclass(frozen=True)
class Reranker:
    models: Models
    query: Query
    memo: Memo  # for the encoder's features

    def score(self, detection: Detection) -> float:
        if self.models.weights.own_score:
            return detection.logit
        return LOGIT_WEIGHT * detection.logit + COSINE_WEIGHT * self._cosine(detection) + BIAS

    def rerank(self, regions: Sequence[Part]) -> list[Detection]:
        """Each whole photo and, where that leaves doubt, its region close up."""
        found = self._detect([Part(source, source.frame) for source, _ in regions])
        doubtful = [place for place, each in enumerate(found) if not self._is_clear(each)]
        floors = [max(PROMISING, self._cosine(found[place])) for place in doubtful]
        for place, closer in zip(doubtful, self.zoom([regions[at] for at in doubtful], floors), strict=True):
            if closer and self.score(closer) > self.score(found[place]):
                found[place] = closer
        return found

    def zoom(self, regions: Sequence[Part], floors: Sequence[float] = ()) -> list[Detection | None]:
        """SigLIP prefilters each region, at a quarter of the cost, and FoundYou gets its best window.

        That window's cosine must reach the region's floor.
        """
        windows = self._best_windows(regions)
        zooms = {
            place: Part(source, window.box.surroundings(source.frame, ZOOM_MARGIN))
            for place, ((source, _), window) in enumerate(zip(regions, windows, strict=True))
            if self._cosine(window) >= (floors[place] if floors else PROMISING)
        }
        found = dict(zip(zooms, self._detect(list(zooms.values())), strict=True))
        wider = {
            place: Part(source, frame.surroundings(source.frame, 2))
            for place, (source, frame) in zooms.items()
            if self.score(found[place]) >= FAINT and _is_cut_off(found[place], zooms[place])
        }
        found.update(zip(wider, self._detect(list(wider.values())), strict=True))
        return [
            self._outline_or_window(found[place], window) if place in found else None
            for place, window in enumerate(windows)
        ]

    def _detect(self, parts: Sequence[Part]) -> list[Detection]:
        if not parts:
            return []
        logits, masks = self.models.foundyou.compare(self._encode(parts), self.query.memories)
        outlines = [Outline(mask, part.frame) for mask, part in zip(masks, parts, strict=True)]
        crops = [
            Part(source, outline.box(CROP_TRIM).grown(CROP_GROWTH, source.frame))
            for (source, _), outline in zip(parts, outlines, strict=True)
        ]
        vectors = self.models.siglip.windows(_stacked(crops, _for_siglip))[:, 0]
        return [
            Detection(outline.box(), vector, float(logit), outline)
            for logit, outline, vector in zip(logits, outlines, vectors, strict=True)
        ]

    def _encode(self, parts: Sequence[Part]) -> Encoded:
        foundyou = self.models.foundyou

        def encode() -> Encoded:
            side = foundyou.weights.side
            return foundyou.encode(
                _stacked(parts, lambda source, box: cut(foundyou, source.picture(box, side), box))
            )

        # A GPU encodes faster than the disk reads, and a zoomed frame seldom comes up again.
        (source, frame), *others = parts
        if self.models.device != "cpu" or others or frame != source.frame:
            return encode()
        name = source.photo.per_moment("features")
        return Encoded(*unpacked(self.memo.one(source.photo.key, name, lambda: packed(*encode()))))

    def _best_windows(self, regions: Sequence[Part]) -> list[Detection]:
        if not regions:
            return []
        vectors = self.models.siglip.windows(_stacked(regions, _for_siglip))
        return [
            Detection(WINDOWS[best].mapped(UNIT, region.frame), windows[best], is_window=True)
            for region, windows, best in zip(
                regions, vectors, (vectors @ self.query.vector).argmax(axis=1), strict=True
            )
        ]

    def _outline_or_window(self, outlined: Detection, window: Detection) -> Detection:
        """Where FoundYou has outlined something beside what SigLIP saw, the window stands for the thing."""
        if self._cosine(window) - self._cosine(outlined) < OVERLOOKED or self.query.is_animal:
            return outlined
        return Detection(window.box, window.vector, outlined.logit, is_window=True)

    def _is_clear(self, detection: Detection) -> bool:
        return self.score(detection) >= (FAINT if detection.logit >= SURE_OF_PLACE else 0)

    def _cosine(self, detection: Detection) -> float:
        return float(detection.vector @ self.query.vector)


def _for_siglip(source: Source, box: Box) -> Pixels:
    return source.picture(box, SIGLIP_SIDE).squashed(box, SIGLIP_SIDE)


def _stacked(parts: Sequence[Part], cut_part: Callable[[Source, Box], Pixels]) -> Pixels:
    if len(parts) == 1:
        return cut_part(*parts[0])[None]
    with ThreadPoolExecutor() as pool:
        return np.stack(list(pool.map(lambda part: cut_part(*part), parts)))


def _is_cut_off(detection: Detection, part: Part) -> bool:
    slack = EDGE * max(part.frame.width, part.frame.height)
    return any(
        abs(edge - limit) < slack < abs(limit - photo_edge)
        for edge, limit, photo_edge in zip(detection.box, part.frame, part.source.frame, strict=True)
    )
