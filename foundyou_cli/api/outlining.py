"""Pointing in one photo, click after click: what each click means, and the outline that it gives."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache

import numpy as np

from foundyou_cli.models.engine import Models
from foundyou_cli.models.segmenter import Encoded, Segmenter
from foundyou_cli.photos.geometry import Box, Point, map_point
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.picture import Picture, Pixels
from foundyou_cli.photos.prompts import SMALLEST_SIDE, Prompt, Reference
from foundyou_cli.search.query.marking import cut, mark
from foundyou_cli.search.query.references import marking_picture
from foundyou_cli.search.source import Source

KEPT_VIEWS = 6  # encoded: the whole photo, a close-up, and the surroundings of the last few boxes
OTHER_SIZE = 1.4  # a ratio of boxes' areas, from which one is a part of the other and not the same thing
BACKDROP = 0.9  # of a close-up's area: what fills it is only what the thing lies on


class Outliner:
    """It keeps what the network has made of the photo, so that most clicks run only its last, small step."""

    def __init__(self, models: Models, photo: Photo) -> None:
        self._models, self._source = models, Source.open(photo.path, photo.at)
        self._segmenter = _Remembering(models)
        self._picture = lru_cache(2)(self._decode)

    def prepare(self) -> None:
        """Do what any first click needs."""
        self._encoded(None)

    def outline(self, reference: Reference) -> Outline:
        """The very one that a search would take."""
        prompt = self._prompt(reference)
        return mark(self._segmenter, self._picture(prompt.box), prompt).outline

    def meant(self, reference: Reference, close_up: Box | None = None) -> Reference:
        """With the box that its points call for.

        A point outside the box widens that. In a `close_up` of the photo, points mean something inside it.
        """
        prompt, frame = self._prompt(reference), self._source.frame
        box, inside = prompt.box, prompt.inside
        if box and not all(map(box.holds, inside)):
            joined = self._readings(None, (box.centre, *inside), prompt.outside)[0]
            wanted = _around([box, joined], inside)
        elif close_up and inside and not box and all(map(close_up.holds, inside)):
            readings = self._readings(close_up, inside, prompt.outside)
            wanted = _around([min(readings, key=lambda each: each.area > BACKDROP * close_up.area)], inside)
        else:
            return reference
        return replace(reference, box=wanted.clipped(frame).rounded())

    def other_sizes(
        self, reference: Reference, outlined: Box, close_up: Box | None = None
    ) -> tuple[Box | None, Box | None]:
        """A lone point may also mean a part of what is outlined, or a whole around it: the next of each."""
        prompt, frame = self._prompt(reference), self._source.frame
        if len(prompt.inside) != 1 or prompt.outside:
            return None, None
        views = [None, close_up] if close_up and close_up.holds(prompt.inside[0]) else [None]
        readings = (each for view in views for each in self._readings(view, prompt.inside, ()))
        boxes = sorted((_around([each], prompt.inside).clipped(frame) for each in readings), key=_area)
        smaller = (each for each in reversed(boxes) if each.area * OTHER_SIZE < outlined.area)
        larger = (each for each in boxes if each.area > outlined.area * OTHER_SIZE)
        return next(smaller, None), next(larger, None)

    def _readings(self, close_up: Box | None, inside: Sequence[Point], outside: Sequence[Point]) -> list[Box]:
        """What the points may mean in a view of the photo: first those that obey most, then the clearest."""
        frame, square = close_up or self._source.frame, self._segmenter.frame
        points = (
            [map_point(each, frame, square) for each in kind if frame.holds(each)]
            for kind in (inside, outside)
        )
        ranked = []
        for proposal in self._segmenter.prompt(self._encoded(close_up), None, *points)[1:]:
            outline = Outline(proposal.logits, frame)
            obeyed = sum(map(outline.covers, inside)) - sum(map(outline.covers, outside))
            ranked.append((obeyed, proposal.quality, outline.box()))
        return [box for *_, box in sorted(ranked, reverse=True)]

    def _encoded(self, close_up: Box | None) -> Encoded:
        pixels = cut(self._segmenter, self._picture(close_up), close_up or self._source.frame)
        return self._segmenter.encode(pixels[None])

    def _prompt(self, reference: Reference) -> Prompt:
        return reference.prompt(self._source.photo.size)

    def _decode(self, box: Box | None) -> Picture:
        return marking_picture(self._models, copy(self._source), box)  # afresh, as a search has it


class _Remembering(Segmenter):
    """Encodes the same pixels only once."""

    def __init__(self, models: Models) -> None:
        super().__init__(models.runtime, models.weights)
        self._encode = lru_cache(KEPT_VIEWS)(self._encode_bytes)

    def encode(self, pixels: Pixels) -> Encoded:
        return self._encode(pixels.tobytes(), pixels.shape)

    def _encode_bytes(self, data: bytes, shape: tuple[int, ...]) -> Encoded:
        return super().encode(np.frombuffer(data, np.uint8).reshape(shape).copy())


def _around(boxes: Sequence[Box], points: Sequence[Point]) -> Box:
    dots = (
        Box(x - SMALLEST_SIDE, y - SMALLEST_SIDE, x + SMALLEST_SIDE, y + SMALLEST_SIDE) for x, y in points
    )
    x0s, y0s, x1s, y1s = zip(*boxes, *dots, strict=True)
    return Box(min(x0s), min(y0s), max(x1s), max(y1s))


def _area(box: Box) -> float:
    return box.area
