"""A box and a mask for every view: from its labels, or else from frozen SAM 2."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.networks.foundyou import FoundYou
from foundyou_cli.models.segmenter import BOTTOM_RIGHT, TOP_LEFT
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Outline, mask_box, read_mask
from foundyou_cli.photos.picture import Picture, Pixels
from foundyou_cli.search.query.marking import MAIN_SUBJECT_GROWTH
from foundyou_cli.training.passes import Passes, Table
from foundyou_cli.training.photo_set import PhotoSet, View
from foundyou_cli.views.text import printable

type Corners = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True)
class Outlines:
    """Gives the mask of any view that is located."""

    table: Table
    rows: dict[View, int]

    def mask(self, view: View, picture: Picture) -> Image.Image:
        """Black and white, at the size of `picture.image`. Never empty."""
        size = Size(*picture.image.size)
        if view.mask:
            mask = Image.fromarray(read_mask(view.mask, picture.size)).convert("L")
            mask = mask.resize(size, Image.Resampling.BOX).point(lambda level: 255 * (level > 127))
        else:
            assert view.box
            logits = self.table.row(self.rows[view]).float().numpy()
            outline = Outline(logits, view.box.clipped(picture.frame).surroundings(picture.frame))
            mask = Image.fromarray(outline.mask(picture.frame, size)).convert("L")
        if mask.getbbox() is None:  # the thing is finer than the reduced picture's pixels
            mask.paste(255, box_of(view, picture).mapped(picture.frame, Box.whole(size)).rounded())
        return mask


def box_of(view: View, picture: Picture) -> Box:
    if view.box:
        return view.box.clipped(picture.frame)
    return mask_box(read_mask(view.mask, picture.size)) if view.mask else picture.frame


def corners(box: Box) -> Corners:
    return (float(box.x0), float(box.y0)), (float(box.x1), float(box.y1))


def corner_labels(boxes: Tensor) -> Tensor:
    return torch.tensor([TOP_LEFT, BOTTOM_RIGHT], device=boxes.device).expand(len(boxes), 2)


def usable(photos: PhotoSet, passes: Passes) -> PhotoSet:
    """The set less what cannot be read, which is named now so that it does not end the run hours later."""
    items: list[View | Path] = [*photos.views, *photos.backgrounds]
    flags = passes.run("usable", items, _is_usable, torch.clone).whole().tolist()
    good = {item for item, flag in zip(items, flags, strict=True) if flag}
    return PhotoSet(
        tuple(filter(good.__contains__, photos.views)), tuple(filter(good.__contains__, photos.backgrounds))
    )


def with_main_subjects(photos: PhotoSet, frozen: FoundYou, passes: Passes) -> PhotoSet:
    """A thing that no label locates is the main subject of each of its photos."""
    lost = [view for views in photos.things.values() if not any(v.located for v in views) for view in views]

    def main_subjects(pixels: Tensor, boxes: Tensor, sizes: Tensor) -> Tensor:
        found = []
        for logits, size in zip(_masks(frozen, pixels, boxes).float().cpu(), sizes.tolist(), strict=True):
            whole = Box(0, 0, *size)
            found.append(Outline(logits.numpy(), whole).box().grown(MAIN_SUBJECT_GROWTH, whole))
        return torch.tensor(found)

    rows = passes.run("subjects", lost, partial(_whole, frozen.side), main_subjects).whole().tolist()
    boxed = {view: replace(view, box=Box(*row)) for view, row in zip(lost, rows, strict=True)}
    return replace(photos, views=tuple(boxed.get(view, view) for view in photos.views))


def outline_boxes(photos: PhotoSet, frozen: FoundYou, passes: Passes) -> Outlines:
    boxed = [view for view in photos.views if view.box and not view.mask]
    table = passes.run("outlines", boxed, partial(_close, frozen.side), partial(_masks, frozen))
    return Outlines(table, {view: row for row, view in enumerate(boxed)})


def _masks(frozen: FoundYou, pixels: Tensor, boxes: Tensor) -> Tensor:
    return frozen.prompt(frozen.encode(pixels), boxes, corner_labels(boxes)).masks[:, 0].half()


def _is_usable(item: View | Path) -> tuple[bool]:
    try:
        picture = decode(item if isinstance(item, Path) else item.photo, 64)
        if isinstance(item, View):
            if item.mask:
                read_mask(item.mask, picture.size)
            if not box_of(item, picture).area:
                raise FoundYouError(f"the box of {item.thing!r} lies outside {item.photo}: correct it")
    except FoundYouError as error:
        print(printable(f"Left out: {error}"), file=sys.stderr)
        return (False,)
    return (True,)


def _whole(side: int, view: View) -> tuple[Pixels, Corners, Size]:
    picture = decode(view.photo, side)
    pixels = picture.squashed(picture.frame, side, Image.Resampling.BILINEAR)
    return pixels, corners(Box.square(side - 1)), picture.size


def _close(side: int, view: View) -> tuple[Pixels, Corners]:
    picture = decode(view.photo, 2 * side)
    box = box_of(view, picture)
    frame = box.surroundings(picture.frame)
    return picture.squashed(frame, side, Image.Resampling.BILINEAR), corners(
        box.mapped(frame, Box.square(side))
    )
