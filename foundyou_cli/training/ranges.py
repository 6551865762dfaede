"""Measures what the int8 layers need: the range of each input channel, on real pictures."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn

from foundyou_cli.models.cpu.export.int8 import Int8Linear
from foundyou_cli.models.cpu.export.probe import run_stages
from foundyou_cli.models.networks.stages import load_stages
from foundyou_cli.models.regions import SIGLIP_SIDE
from foundyou_cli.models.runtime import Network, network_name
from foundyou_cli.models.weights import Weights
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.picture import Picture

# The layers that hold nearly all of a stage's arithmetic, by a part of their name.
COSTLY_LAYERS = {"image": "trunk.blocks", "encode": "trunk.blocks", "attend": ".linear"}

# A layer with a larger relative error stays in floats. SigLIP has five: a few of their inputs are huge.
LARGEST_ERROR = 0.035

# These pass that test, but their errors grow in later layers: they made over half of SigLIP's.
SENSITIVE = {
    f"image/image/trunk.blocks.{each}" for each in ("0.attn.proj", "0.mlp.fc2", "6.mlp.fc2", "7.mlp.fc2")
}

ROWS_KEPT = 64  # of each layer's input for each picture, to measure that error on


@torch.no_grad()
def fit_ranges(network: Network, views: Iterable[tuple[Picture, Box]]) -> dict[str, Tensor]:
    """Lows, highs and means [3, C] for each layer that int8 suits, under the keys that export reads."""
    stages = load_stages(network)
    side = network.side if isinstance(network, Weights) else SIGLIP_SIDE
    layers = {
        f"{network_name(network)}/{name}/{layer_name}": layer
        for name, stage in stages.items()
        for layer_name, layer in stage.named_modules()
        if name in COSTLY_LAYERS and COSTLY_LAYERS[name] in layer_name and isinstance(layer, nn.Linear)
    }
    seen: dict[str, list[Tensor]] = defaultdict(list)
    kept: dict[str, list[Tensor]] = defaultdict(list)
    random = torch.Generator().manual_seed(0)

    def record(key: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = inputs[0].flatten(0, -2)
        seen[key].append(torch.stack([rows.amin(0), rows.amax(0), rows.mean(0)]))
        kept[key].append(rows[torch.randperm(len(rows), generator=random)[:ROWS_KEPT]])

    for key, layer in layers.items():
        layer.register_forward_pre_hook(partial(record, key))
    for picture, box in views:
        run_stages(network, stages, torch.tensor(picture.squashed(box, side))[None])

    fitted = {}
    for key, layer in layers.items():
        lows, highs, means = torch.stack(seen[key], dim=1)
        ranges = torch.stack([lows.amin(0), highs.amax(0), means.mean(0)]).half()
        rows = torch.cat(kept[key])
        exact = nn.functional.linear(rows, layer.weight, layer.bias)
        errors = (Int8Linear(layer, ranges)(rows) - exact).norm(dim=1) / (
            exact - exact.median(0).values
        ).norm(dim=1)
        if errors.square().mean().sqrt() < LARGEST_ERROR and key not in SENSITIVE:
            fitted[key] = ranges
    return fitted
