"""Made-up inputs for each stage: to export it, and to check the compiled result."""

from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter
from torch import Tensor, nn

from foundyou_cli.models.regions import DETR_SIDE, DINO_SIDE, SIGLIP_SIDE
from foundyou_cli.models.runtime import Network
from foundyou_cli.models.weights import Weights

SIDES = {"image": SIGLIP_SIDE, "dino": DINO_SIDE, "detr": DETR_SIDE}


class Probe(NamedTuple):
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]  # torch's


def probes(network: Network, stages: dict[str, nn.Module]) -> dict[str, Probe]:
    if network == "text":
        return run_stages(
            network, stages, torch.randn(1, 64, 768, generator=torch.Generator().manual_seed(0))
        )
    side = network.side if isinstance(network, Weights) else SIDES[network]
    return run_stages(network, stages, _discs(side))


def run_stages(network: Network, stages: dict[str, nn.Module], first: Tensor) -> dict[str, Probe]:
    """Each stage, run once. FoundYou looks for the middle of the picture `first` in that picture."""
    done: dict[str, Probe] = {}

    def run(name: str, *inputs: Tensor) -> tuple[Tensor, ...]:
        done[name] = Probe(tuple(x.contiguous() for x in inputs), stages[name](*inputs))
        return done[name].outputs

    if not isinstance(network, Weights):
        run(network, first)
        return done
    fine, medium, coarse = run("encode", first)
    box = torch.tensor([[[0.2, 0.2], [0.8, 0.8]]]) * network.side, torch.tensor([[2, 3]], dtype=torch.int32)
    masks, _, pointers = run("prompt", fine, medium, coarse, *box)
    if not network.prompts_only:
        (memory,) = run(
            "memorize", coarse, (nn.functional.interpolate(masks[:, :1], network.side) > 0).float()
        )
        (attended,) = run("attend", coarse, memory[:, None], pointers[:, :1])
        run("decode", fine, medium, attended)
    return done


def _discs(side: int) -> Tensor:
    """Overlapping discs of all sizes have a photo's statistics; noise would leave the int8 ranges."""
    random = np.random.default_rng(0)
    image = Image.new("RGB", (side, side), "grey")
    for radius in np.geomspace(side / 3, side / 100, 150):
        colour = random.integers(50, 200) + random.integers(-50, 50, 3)
        ImageDraw.Draw(image).circle(tuple(random.uniform(0, side, 2)), radius, tuple(colour))
    return torch.tensor(np.asarray(image.filter(ImageFilter.GaussianBlur(0.7))))[None]
