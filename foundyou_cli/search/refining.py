"""A finer outline, from a close crop of the full photo."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import SIGLIP_SIDE
from foundyou_cli.models.segmenter import Encoded, Segmenter
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.picture import Picture
from foundyou_cli.search.examiner import PROMISING
from foundyou_cli.search.marking import cut
from foundyou_cli.search.match import Match
from foundyou_cli.search.notebook import SAME_PLACE
from foundyou_cli.search.query import CROP_GROWTH, Query
from foundyou_cli.search.source import Source

PROMPT_TRIM = 0.0005  # of the box given to SAM 2: it must hold thin parts such as legs
SAME_SHAPE = 0.7  # mask IoU, below which SAM 2 has outlined something else than FoundYou found
PINHOLE = 0.001  # of a mask's area: smaller holes are noise, and a handle's or a spoke's gap is larger
COMPARED = Size(128, 128)


def refined(
    models: Models, query: Query, match: Match, source: Source | None = None, finest: bool = True
) -> Match:
    """FoundYou outlines the thing again, close up. For the `finest` edges, frozen SAM 2 then redraws that."""
    if models.weights.published:  # the authors' results are those of their one pass
        return match
    source = source or Source(match.photo)
    frame = match.box.surroundings(source.frame)
    try:
        picture = source.picture(frame, (models.edges if finest else models.foundyou).weights.side)
    except UnreadablePhoto:  # it has just gone, which whoever draws it will tell
        return match
    with ThreadPoolExecutor(1) as beside:
        for_sam = beside.submit(_encoded, models.edges, picture, frame) if finest else None
        _, masks = models.foundyou.compare(_encoded(models.foundyou, picture, frame), query.memories)
    outline = Outline(masks[0], frame)
    if match.answer and outline.box().iou(match.box) < SAME_PLACE:  # the user said where it is
        return match
    if match.outline.is_box and not match.answer and not _shows(models, query, picture, outline):
        return match  # SigLIP saw the thing in this box, and FoundYou has missed it again
    if for_sam:
        outline = _without_pinholes(_redrawn(models.edges, for_sam.result(), outline))
    return replace(match, outline=outline)


def _shows(models: Models, query: Query, picture: Picture, outline: Outline) -> bool:
    crop = picture.squashed(outline.box().grown(CROP_GROWTH, picture.frame), SIGLIP_SIDE)
    return bool(models.siglip.windows(crop[None])[0, 0] @ query.vector >= PROMISING)


def _redrawn(sam: Segmenter, encoded: Encoded, outline: Outline) -> Outline:
    frame = outline.frame
    shape = outline.mask(frame, COMPARED)

    def overlap(other: Outline) -> float:
        mask = other.mask(frame, COMPARED)
        return float((mask & shape).sum() / max((mask | shape).sum(), 1))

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
