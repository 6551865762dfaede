"""The networks cut into stages: modules from tensors to tensors, which any runtime can run."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from foundyou_cli.models.checkpoint import read_tensors, shapes
from foundyou_cli.models.layout import check_layout
from foundyou_cli.models.networks.foundyou import Features, FoundYou
from foundyou_cli.models.networks.sam import load_sam
from foundyou_cli.models.runtime import Network
from foundyou_cli.models.weights import Weights

type Tensors = tuple[Tensor, ...]


def load_stages(network: Network) -> dict[str, nn.Module]:
    if isinstance(network, Weights):
        model = load_foundyou(network)
        steps: list[Callable[..., Tensors]] = [encode, prompt]
        steps += [] if network.prompts_only else [memorize, attend, decode]
        return {step.__name__: Stage(model, step).eval() for step in steps}
    if network == "dino":
        from foundyou_cli.models.networks.dino import Dino

        return {network: Dino()}
    if network == "detr":
        from foundyou_cli.models.networks.detr import Detr

        return {network: Detr()}
    from foundyou_cli.models.networks.siglip import ImageTower, TextTower  # open_clip is slow to import

    return {network: (ImageTower() if network == "image" else TextTower()).eval()}


def load_foundyou(weights: Weights) -> FoundYou:
    trained, frozen = read_tensors(weights)
    sam = load_sam(weights.side, weights.backbone)
    if weights.path and frozen:  # before the blocks are rebuilt, which copies some
        own = sam.state_dict(prefix="sam.")
        check_layout(weights.path, shapes(own | frozen), shapes(own))
        sam.load_state_dict({key.removeprefix("sam."): tensor for key, tensor in (own | frozen).items()})
    model = FoundYou(sam, adapted=bool(trained), consecutive=weights.published)
    model.load_state_dict(model.state_dict() | trained)
    return model


class Stage(nn.Module):
    def __init__(self, model: FoundYou, step: Callable[..., Tensors]) -> None:
        super().__init__()
        self.model, self.step = model, step

    def forward(self, *inputs: Tensor) -> Tensors:
        return self.step(self.model, *inputs)


def encode(model: FoundYou, pixels: Tensor) -> Tensors:
    # Half precision, as in the cache, so that cached features give the very same result.
    return tuple(level.to(torch.float16) for level in model.encode(pixels))


def prompt(
    model: FoundYou, fine: Tensor, medium: Tensor, coarse: Tensor, points: Tensor, labels: Tensor
) -> Tensors:
    return tuple(model.prompt(Features(fine.float(), medium.float(), coarse.float()), points, labels))


def memorize(model: FoundYou, coarse: Tensor, mask: Tensor) -> Tensors:
    return (model.memorize(coarse.float(), mask),)


def attend(model: FoundYou, coarse: Tensor, memories: Tensor, pointers: Tensor) -> Tensors:
    return (model.attend(coarse.float(), memories, pointers),)


def decode(model: FoundYou, fine: Tensor, medium: Tensor, attended: Tensor) -> Tensors:
    masks, quality, _ = model.outline(Features(fine.float(), medium.float(), attended), attended)
    return model.score(attended), masks, quality
