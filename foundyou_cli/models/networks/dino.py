"""DINOv2's base vision transformer, whose class token tells one animal from another."""

from typing import Any

import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from foundyou_cli.models import hub
from foundyou_cli.models.regions import DINO_SIDE


class Dino(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        with torch.device("meta"):
            model: Any = timm.create_model("vit_base_patch14_dinov2", num_classes=0)
        model.load_state_dict(load_file(hub.DINO.fetch()), assign=True)
        model.set_input_size(DINO_SIDE)
        self.model = model
        self.register_buffer("mean", 255 * torch.tensor(timm.data.IMAGENET_DEFAULT_MEAN))
        self.register_buffer("deviation", 255 * torch.tensor(timm.data.IMAGENET_DEFAULT_STD))
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        """[B, 224, 224, 3] from 0 to 255 gives the class token, [B, 768]."""
        return (self.model(((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)).float(),)
