"""Look-alikes, found once before training: they are the negatives worth learning from."""

from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from foundyou_cli.models.networks.dino import Dino
from foundyou_cli.models.regions import DINO_SIDE, SIGLIP_SIDE
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.picture import Pixels
from foundyou_cli.training.outlines import box_of
from foundyou_cli.training.passes import Passes
from foundyou_cli.training.photo_set import PhotoSet, View

type Neighbours = NDArray[np.int64]  # [items, count]: for each item, the numbers of others, nearest first


def similar_things(photos: PhotoSet, count: int, passes: Passes) -> Neighbours:
    """Each thing's nearest other things, by SigLIP on a crop of each."""

    @cache
    def tower() -> nn.Module:
        from foundyou_cli.models.networks.siglip import ImageTower  # open_clip is slow to import

        return ImageTower().to(passes.accelerator.device)

    firsts = [max(views, key=lambda view: view.located) for views in photos.things.values()]
    vectors = passes.run("siglip", firsts, _crop, lambda pixels: tower()(pixels)[0][:, 0]).whole()
    return _nearest("things", vectors, [[number] for number in range(len(firsts))], count, passes)


def similar_photos(photos: PhotoSet, count: int, passes: Passes) -> Neighbours:
    """Each view's nearest views that do not show its thing, by DINOv2's global embedding."""
    dino = cache(lambda: Dino().to(passes.accelerator.device))
    vectors = passes.run("dinov2", photos.views, _whole, lambda pixels: dino()(pixels)[0].half()).whole()
    showing: dict[str, list[int]] = {thing: [] for thing in photos.things}
    for number, view in enumerate(photos.views):
        for thing in view.shows & showing.keys():
            showing[thing].append(number)
    return _nearest("photos", vectors, [showing[view.thing] for view in photos.views], count, passes)


def _nearest(name: str, vectors: Tensor, barred: list[list[int]], count: int, passes: Passes) -> Neighbours:
    """Rows with fewer than `count` others that are not barred end in -1."""
    unit = F.normalize(vectors.to(passes.accelerator.device).float())

    def nearest(rows: Tensor) -> Tensor:
        with torch.autocast(unit.device.type, enabled=False):  # half precision would tie close neighbours
            cosines = unit[rows] @ unit.T
        for cosine, row in zip(cosines, rows.tolist(), strict=True):
            cosine[barred[row]] = -torch.inf
        best, numbers = cosines.topk(min(count, len(unit)))
        return torch.where(best.isinf(), -1, numbers)

    return passes.run(f"nearest-{name}", range(len(unit)), _itself, nearest).whole().numpy()


def _itself(row: int) -> tuple[int]:
    return (row,)


def _crop(view: View) -> tuple[Pixels]:
    picture = decode(view.photo, 2 * SIGLIP_SIDE)
    return (picture.squashed(box_of(view, picture), SIGLIP_SIDE),)


def _whole(view: View) -> tuple[Pixels]:
    picture = decode(view.photo, DINO_SIDE)
    return (picture.squashed(picture.frame, DINO_SIDE),)
