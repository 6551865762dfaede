"""Pointing without coordinates: by words, by what several photos have in common, or by a vector.

DETR and SAM 2 propose objects, SigLIP embeds each, and the best one is taken.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from foundyou_cli.models.detector import object_boxes
from foundyou_cli.models.embedder import Vectors
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import CROP_GROWTH, SIGLIP_SIDE
from foundyou_cli.photos.geometry import UNIT, Box, Size, grid, map_point
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.picture import Picture, Pixels
from foundyou_cli.search.query.marking import cut
from foundyou_cli.search.source import Source

DECODED_SIDE = 768  # pixels
DETECTED, MOST_PROPOSALS = 8, 14  # from DETR, and with those from SAM 2's points
POINTS = [box.centre for box in grid(4, 0.4)]  # in the unit square
SAME_REGION = 0.6  # box IoU
SMALLEST_SIDE, LARGEST_AREA = 0.03, 0.85  # shares of the picture, past which a region is a speck or a scene
GREY = 128

MAIN_SUBJECT_LEAD = 0.05  # a cosine: where several things recur, as on one shelf, the main subject is meant
WHOLE_LEAD = 0.06  # a cosine for each doubling of a box's sides, since a thing's parts recur as well


def box_of_words(models: Models, source: Source, words: str) -> Box:
    boxes, pixels = _proposals(models, source.whole(DECODED_SIDE), source.frame)
    return boxes[(models.siglip.raw(pixels)[:, 0] @ models.siglip.raw_words(words)).argmax()]


def box_like(models: Models, picture: Picture, frame: Box, vector: Vectors) -> Box:
    """The object in `frame` that is most like a query."""
    boxes, pixels = _proposals(models, picture, frame)
    return boxes[(models.siglip.windows(pixels)[:, 0] @ vector).argmax()]


def common_boxes(models: Models, sources: Sequence[Source]) -> list[Box]:
    """One box in each photo, such that they are most alike."""
    pictures = [source.whole(DECODED_SIDE) for source in sources]
    wholes = models.siglip.windows(np.stack([each.squashed(each.frame, SIGLIP_SIDE) for each in pictures]))[
        :, 0
    ]
    boxes, vectors, leads = [], [], []
    for place, picture in enumerate(pictures):
        own, pixels = _proposals(models, picture, picture.frame)
        boxes.append(own)
        vectors.append(models.siglip.windows(pixels)[:, 0])
        # Bare walls and tables are alike too. Only the thing is also like the other photos as a whole.
        salience = vectors[-1] @ np.delete(wholes, place, axis=0).mean(axis=0)
        leads.append(salience + WHOLE_LEAD * np.log2([box.area for box in own]) / 2)
        leads[-1][0] += MAIN_SUBJECT_LEAD

    def merit(choice: list[int]) -> float:
        chosen = np.array([own[place] for own, place in zip(vectors, choice, strict=True)])
        alike = (chosen @ chosen.T)[np.triu_indices(len(chosen), 1)].mean()
        return float(alike + np.mean([own[place] for own, place in zip(leads, choice, strict=True)]))

    # Each proposal in turn is taken for the thing, with its best counterpart in every photo.
    choices = (
        [int((own @ seed + lead).argmax()) for own, lead in zip(vectors, leads, strict=True)]
        for seed in np.concatenate(vectors)
    )
    return [own[place] for own, place in zip(boxes, max(choices, key=merit), strict=True)]


def _proposals(models: Models, picture: Picture, frame: Box) -> tuple[list[Box], Pixels]:
    """The objects in `frame`, its main subject first: their boxes, and each alone on grey.

    Alone, because the box of a floor or a wall holds whatever stands in front of it.
    """
    sam = models.foundyou
    encoded = sam.encode(cut(sam, picture, frame)[None])
    detected = (
        _distinct(object_boxes(models.runtime, picture), frame)[:DETECTED] if frame == picture.frame else []
    )
    boxed = [sam.prompt(encoded, box.mapped(frame, sam.frame))[0] for box in (frame, *detected)]
    pointed = [
        each
        for point in POINTS
        for each in sam.prompt(encoded, None, [map_point(point, UNIT, sam.frame)])[1:]
    ]
    outlines = [
        Outline(each.logits, frame) for each in (*boxed, *sorted(pointed, key=lambda each: -each.quality))
    ]
    by_box = {outline.box(): outline for outline in reversed(outlines)}
    boxes = _distinct((outline.box() for outline in outlines[1:]), frame, [outlines[0].box()])[
        :MOST_PROPOSALS
    ]
    return boxes, np.stack([_alone(picture, box, by_box[box]) for box in boxes])


def _distinct(boxes: Iterable[Box], frame: Box, first: Sequence[Box] = ()) -> list[Box]:
    kept = list(first)
    for box in boxes:
        share = box.mapped(frame, UNIT)
        is_object = min(share.width, share.height) >= SMALLEST_SIDE and share.area <= LARGEST_AREA
        if is_object and all(box.iou(other) < SAME_REGION for other in kept[len(first) :]):
            kept.append(box)
    return kept


def _alone(picture: Picture, box: Box, outline: Outline) -> Pixels:
    near = box.grown(CROP_GROWTH, picture.frame)
    mask = outline.mask(near, Size(SIGLIP_SIDE, SIGLIP_SIDE))
    return np.where(mask[..., None], picture.squashed(near, SIGLIP_SIDE), np.uint8(GREY))
