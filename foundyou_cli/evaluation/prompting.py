"""From a set's labels to the prompts that a user would give."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.benchmark import Appearance, References, size_of
from foundyou_cli.evaluation.choices import PromptKind
from foundyou_cli.photos.geometry import Box, Point
from foundyou_cli.photos.masks import Mask, mask_box
from foundyou_cli.photos.prompts import Reference


@contextmanager
def prompted(references: References, kind: PromptKind | None) -> Iterator[list[Reference]]:
    """Without a `kind`, a reference gets its box if its place is known. Masks last as long as the block."""
    with TemporaryDirectory(prefix="foundyou-") as folder:
        yield [_reference(each, kind, Path(folder, f"{place}.png")) for place, each in enumerate(references)]


def true_mask(appearance: Appearance) -> Mask:
    if not appearance.mask:
        raise FoundYouError(f"the set has no mask for {appearance.photo}: leave --prompt out")
    mask, (width, height) = appearance.mask(), size_of(appearance.photo)
    if mask.shape != (height, width):
        raise FoundYouError(
            f"the mask of {appearance.photo} is not {width} x {height}, as the photo is: save it at that size"
        )
    return mask


def true_box(appearance: Appearance) -> Box | None:
    if appearance.box or not appearance.mask:
        return appearance.box
    mask = true_mask(appearance)
    return mask_box(mask) if mask.any() else None


def innermost(mask: Mask) -> Point:
    """The middle one of the pixels that are farthest from the mask's edge, as click benchmarks place it."""
    depth = distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    rows, columns = np.nonzero(depth == depth.max())
    return Point(float(columns[len(rows) // 2]) + 0.5, float(rows[len(rows) // 2]) + 0.5)


def _reference(appearance: Appearance, kind: PromptKind | None, mask_file: Path) -> Reference:
    photo = appearance.photo
    if kind in (PromptKind.WORDS, PromptKind.NONE):
        return Reference(photo, what=appearance.thing if kind is PromptKind.WORDS else None)
    if kind in (None, PromptKind.BOX):
        if not (box := true_box(appearance)) and kind:
            raise FoundYouError(f"the set has no box for {photo}: leave --prompt out")
        # Published boxes overhang their photos now and then.
        return Reference(photo, box and box.clipped(Box.whole(size_of(photo))))
    if not (mask := true_mask(appearance)).any():
        raise FoundYouError(f"the mask of the reference {photo} is empty: paint the thing white on black")
    if kind is PromptKind.POINT:
        return Reference(photo, points=[innermost(mask)])
    Image.fromarray(mask).save(mask_file)
    return Reference(photo, mask=mask_file)
