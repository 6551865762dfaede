"""DETR with a ResNet-50, which boxes the objects of COCO's classes. Layers have the hub file's names."""

import re

import timm
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from sam2.modeling.sam2_utils import MLP
from torch import Tensor, nn

from foundyou_cli.models import hub
from foundyou_cli.models.networks.foundyou import IMAGENET_DEVIATION, IMAGENET_MEAN
from foundyou_cli.models.regions import DETR_SIDE

WIDTH, HEADS, LAYERS, SLOTS, CLASSES = 256, 8, 6, 100, 92
GRID = DETR_SIDE // 32
NESTING = re.compile(r"^model\.|conv_encoder\.model\.|(?<=coder\.)layers\.|decoder\.(?=layernorm)")


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        projected = self.q_proj(queries), self.k_proj(keys), self.v_proj(values)
        mixed = F.scaled_dot_product_attention(
            *(x.unflatten(2, (HEADS, -1)).transpose(1, 2) for x in projected)
        )
        result: Tensor = self.out_proj(mixed.transpose(1, 2).flatten(2))
        return result


class Layer(nn.Module):
    """Positions are added to the queries and keys of every layer, and never to the values."""

    def __init__(self, decodes: bool) -> None:
        super().__init__()
        self.self_attn, self.self_attn_layer_norm = Attention(), nn.LayerNorm(WIDTH)
        if decodes:
            self.encoder_attn, self.encoder_attn_layer_norm = Attention(), nn.LayerNorm(WIDTH)
        self.fc1, self.fc2 = nn.Linear(WIDTH, 8 * WIDTH), nn.Linear(8 * WIDTH, WIDTH)
        self.final_layer_norm = nn.LayerNorm(WIDTH)

    def forward(self, x: Tensor, position: Tensor, *keys_and_values: Tensor) -> Tensor:
        x = self.self_attn_layer_norm(x + self.self_attn(x + position, x + position, x))
        if keys_and_values:
            x = self.encoder_attn_layer_norm(x + self.encoder_attn(x + position, *keys_and_values))
        result: Tensor = self.final_layer_norm(x + self.fc2(F.relu(self.fc1(x))))
        return result


class Detr(nn.Module):
    mean: Tensor
    deviation: Tensor
    position: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.backbone = timm.create_model("resnet50", num_classes=0, global_pool="")
        self.input_projection = nn.Conv2d(2048, WIDTH, 1)
        self.encoder = nn.ModuleList(Layer(decodes=False) for _ in range(LAYERS))
        self.decoder = nn.ModuleList(Layer(decodes=True) for _ in range(LAYERS))
        self.query_position_embeddings = nn.Embedding(SLOTS, WIDTH)
        self.layernorm = nn.LayerNorm(WIDTH)
        self.class_labels_classifier = nn.Linear(WIDTH, CLASSES)
        self.bbox_predictor = MLP(WIDTH, WIDTH, 4, num_layers=3, sigmoid_output=True)
        self.load_state_dict({NESTING.sub("", key): x for key, x in load_file(hub.DETR.fetch()).items()})
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN))
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEVIATION))
        self.register_buffer("position", _positions())
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """[B, S, S, 3] from 0 to 255 gives each slot's class logits and its box's centre and size."""
        features = self.backbone(((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2))
        tokens = self.input_projection(features).flatten(2).transpose(1, 2)
        for layer in self.encoder:
            tokens = layer(tokens, self.position)
        slots = tokens.new_zeros(tokens.shape[0], SLOTS, WIDTH)
        for layer in self.decoder:
            slots = layer(slots, self.query_position_embeddings.weight, tokens + self.position, tokens)
        slots = self.layernorm(slots)
        return self.class_labels_classifier(slots).float(), self.bbox_predictor(slots).float()


def _positions() -> Tensor:
    """Sines and cosines of each token's row, then of its column: [GRID * GRID, WIDTH]."""
    turns = torch.arange(1, GRID + 1) / GRID * 2 * torch.pi
    angles = turns[:, None] / 10_000 ** (torch.arange(WIDTH // 4) / (WIDTH // 4))
    axis = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
    return torch.cat([axis[:, None].expand(-1, GRID, -1), axis.expand(GRID, -1, -1)], dim=-1).flatten(0, 1)
