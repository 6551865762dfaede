"""What one step learns from, whichever recipe chose it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from torch import Tensor

from foundyou_cli.photos.geometry import Box
from foundyou_cli.training.outlines import corners
from foundyou_cli.training.scenes import ReferenceScene, Scene

MASK_STRIDE = 4  # pixels for each of the mask decoder's logits
WHOLE_BOX_SHARE = 0.15  # of box prompts: these teach what the main subject is, as in the starter's run


class Batch(NamedTuple):
    """R references and C candidates of side S, P pairs of them, and masks (0 to 1) for M of the pairs."""

    references: Tensor  # [R, S, S, 3]
    reference_masks: Tensor  # [R, S / 4, S / 4]
    boxes: Tensor  # [R, 2, 2]
    loose_boxes: Tensor  # [R, 2, 2]: the same, or the whole picture
    points: Tensor  # [R, 1, 2], on the thing
    candidates: Tensor  # [C, S, S, 3]
    pairs: Tensor  # [P, 2]: a reference and a candidate
    same: Tensor  # [P]: 1 where the candidate shows the reference's thing
    outlined: Tensor  # [M]: numbers of pairs
    masks: Tensor  # [M, S / 4, S / 4]

    def to(self, device: torch.device) -> Batch:
        # Only CUDA keeps the source alive until the copy is done. MPS would read freed memory.
        return Batch(*(tensor.to(device, non_blocking=device.type == "cuda") for tensor in self))


def assemble(
    random: Generator,
    references: Sequence[ReferenceScene],
    scenes: Sequence[Scene],
    pairs: Sequence[tuple[int, int]],
) -> Batch:
    """The answers come from what each scene shows, so no choice of pairs can mislabel one."""
    side = references[0].image.width
    pairs = [(r, c) for r, c in pairs if references[r].identity not in scenes[c].doubtful]
    asked = [(references[r].identity, scenes[c].shows) for r, c in pairs]
    masks = {n: mask for n, (identity, shows) in enumerate(asked) if (mask := shows.get(identity))}
    loose = [Box.square(side - 1) if random.random() < WHOLE_BOX_SHARE else r.box for r in references]
    return Batch(
        references=torch.from_numpy(np.array([reference.image for reference in references])),
        reference_masks=_grids([reference.mask for reference in references], side),
        boxes=torch.tensor([corners(reference.box) for reference in references]),
        loose_boxes=torch.tensor([corners(box) for box in loose]),
        points=torch.tensor([[_point_on(random, reference.mask)] for reference in references]),
        candidates=torch.from_numpy(np.array([scene.image for scene in scenes])),
        pairs=torch.tensor(pairs),
        same=torch.tensor([float(identity in shows) for identity, shows in asked]),
        outlined=torch.tensor(list(masks), dtype=torch.long),
        masks=_grids(list(masks.values()), side),
    )


@contextmanager
def seeded(*seed: int) -> Iterator[Generator]:
    """Randomness, torchvision's included, that depends on `seed` alone: not on the worker or on the past."""
    random = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(random.integers(2**63)))
        yield random


def _grids(masks: Sequence[Image.Image], side: int) -> Tensor:
    grids = np.array([mask.reduce(MASK_STRIDE) for mask in masks], np.float32) / 255
    return torch.from_numpy(grids).view(len(masks), side // MASK_STRIDE, side // MASK_STRIDE)


def _point_on(random: Generator, mask: Image.Image) -> tuple[float, float]:
    levels = np.asarray(mask)
    y, x = divmod(random.choice(np.flatnonzero(levels == levels.max())), mask.width)
    return float(x), float(y)
