"""Outlines for boxes, and finer ones from a close crop of the full photo."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.models.engine import Models
from foundyou_cli.models.segmenter import Encoded, Segmenter
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.picture import Picture
from foundyou_cli.search.match import Match
from foundyou_cli.search.query.marking import cut
from foundyou_cli.search.query.pointing import box_like
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.source import Source
from foundyou_cli.search.verify.detection import Detection

PROMPT_TRIM = 0.0005  # of the box given to SAM 2: it must hold thin parts such as legs
SAME_SHAPE = 0.7  # mask IoU, below which SAM 2 has outlined something else than FoundYou found
PINHOLE = 0.001  # of a mask's area: smaller holes are noise, and a handle's or a spoke's gap is larger
COMPARED = Size(128, 128)


def drawing(
    models: Models, query: Query, photo: Photo, detection: Detection
) -> Outline | Callable[[], Outline]:
    """A detection's outline, or the way to it."""
    return detection.outline or partial(
        _outline_of_box, models, query, photo, detection.box, detection.is_window
    )


def _outline_of_box(models: Models, query: Query, photo: Photo, box: Box, is_window: bool) -> Outline:
    """SAM 2's mask of what fills the box or, in a window, of the object that is most like the query."""
    sam, source = models.foundyou, Source(photo)
    picture = source.picture(box, sam.weights.side)
    if is_window:
        box = box_like(models, picture, box.surroundings(source.frame), query.vector)
    frame = box.surroundings(source.frame)
    return Outline(sam.prompt(_encoded(sam, picture, frame), box.mapped(frame, sam.frame))[0].logits, frame)


def refined(
    models: Models, query: Query, match: Match, source: Source | None = None, finest: bool = True
) -> Match:
    """FoundYou outlines the thing again, close up. For the `finest` edges, frozen SAM 2 then redraws that."""
    if match.is_marked or models.weights.published:  # the authors' results are those of their one pass
        return match
    source = source or Source(match.photo)
    try:
        if callable(match.drawing):  # FoundYou did not find this place, and might take another pet in it
            outline, for_sam = match.outline, None
        else:
            outline, for_sam = _close_up(models, query, source, match.box, finest)
        if finest:
            picture = source.picture(outline.frame, models.edges.weights.side)
            encoded = for_sam or _encoded(models.edges, picture, outline.frame)
            outline = _without_pinholes(_redrawn(models.edges, encoded, outline))
    except UnreadablePhoto:  # it has just gone, which whoever draws it will tell
        return match
    return replace(match, box=outline.box(), drawing=outline)


def _close_up(
    models: Models, query: Query, source: Source, box: Box, finest: bool
) -> tuple[Outline, Encoded | None]:
    frame = box.surroundings(source.frame)
    picture = source.picture(frame, (models.edges if finest else models.foundyou).weights.side)
    with ThreadPoolExecutor(1) as beside:
        for_sam = beside.submit(_encoded, models.edges, picture, frame) if finest else None
        _, masks = models.foundyou.compare(_encoded(models.foundyou, picture, frame), query.memories)
    return Outline(masks[0], frame), for_sam.result() if for_sam else None


def _redrawn(sam: Segmenter, encoded: Encoded, outline: Outline) -> Outline:
    frame = outline.frame
    shape = outline.mask(frame, COMPARED)

    def overlap(other: Outline) -> float:
        mask = other.mask(frame, COMPARED)
        return int((mask & shape).sum()) / max(int((mask | shape).sum()), 1)

    proposals = sam.prompt(encoded, outline.box(PROMPT_TRIM).mapped(frame, sam.frame))
    best = max((Outline(proposal.logits, frame) for proposal in proposals), key=overlap)
    return best if overlap(best) >= SAME_SHAPE else outline


def _without_pinholes(outline: Outline) -> Outline:
    from scipy.ndimage import label  # slow to import, and a plain search does not need it

    inside = outline.logits > outline.threshold
    holes, _ = label(~inside)
    is_pinhole = ~inside & (np.bincount(holes.ravel()) < PINHOLE * inside.sum())[holes]
    return replace(outline, logits=np.where(is_pinhole, np.maximum(abs(outline.logits), 1), outline.logits))


def _encoded(segmenter: Segmenter, picture: Picture, frame: Box) -> Encoded:
    return segmenter.encode(cut(segmenter, picture, frame)[None])
