"""FoundYou: frozen SAM 2, adapters in its encoder, and a retrieval decoder.

Shapes: B pictures of side S, a feature grid of side G = S / 16, R references, N prompt points.
"""

import copy
from typing import NamedTuple

import torch
import torch.nn.functional as F
from sam2.modeling.position_encoding import compute_axial_cis
from sam2.modeling.sam.mask_decoder import MaskDecoder
from sam2.modeling.sam.transformer import RoPEAttention
from sam2.modeling.sam2_base import SAM2Base
from sam2.modeling.sam2_utils import get_1d_sine_pe
from torch import Tensor, nn

from foundyou_cli.models.networks.encoder import rebuild_blocks

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_DEVIATION = (58.395, 57.12, 57.375)
POINTER_TIME = 1 / 15  # a reference is a conditioning frame one step back in a video of 16 frames


class Features(NamedTuple):
    fine: Tensor  # [B, 32, 4G, 4G]
    medium: Tensor  # [B, 64, 2G, 2G]
    coarse: Tensor  # [B, 256, G, G]


class Proposals(NamedTuple):
    """The mask decoder's four answers: one for an unambiguous prompt, then three for an ambiguous one."""

    masks: Tensor  # logits, [B, 4, 4G, 4G]
    quality: Tensor  # predicted IoU, [B, 4]
    pointers: Tensor  # [B, 4, 256]


class RetrievalDecoder(nn.Module):
    """The parts of the mask decoder that lead to its object score, copied to be trained."""

    def __init__(self, decoder: MaskDecoder) -> None:
        super().__init__()
        self.transformer = copy.deepcopy(decoder.transformer)
        self.obj_score_token = copy.deepcopy(decoder.obj_score_token)
        self.iou_token = copy.deepcopy(decoder.iou_token)
        self.mask_tokens = copy.deepcopy(decoder.mask_tokens)
        self.pred_obj_score_head = copy.deepcopy(decoder.pred_obj_score_head)
        self.requires_grad_(True)

    def forward(self, features: Tensor, position: Tensor, prompt: Tensor) -> Tensor:
        learned = torch.cat([self.obj_score_token.weight, self.iou_token.weight, self.mask_tokens.weight])
        tokens = torch.cat([learned.expand(prompt.shape[0], -1, -1), prompt], dim=1)
        decoded, _ = self.transformer(features, position.expand_as(features), tokens)
        logits: Tensor = self.pred_obj_score_head(decoded[:, 0])
        return logits[:, 0]


class FoundYou(nn.Module):
    """Exactly the trained parameters require a gradient. With `adapted` off, the encoder is SAM 2's own.

    References are all conditioning frames, or with `consecutive` a video's frames before the candidate.
    """

    mean: Tensor
    deviation: Tensor
    rotation: Tensor
    quarter_turn: Tensor

    def __init__(self, sam: SAM2Base, adapted: bool = True, consecutive: bool = False) -> None:
        super().__init__()
        self.sam, self.consecutive = sam, consecutive
        self.side: int = sam.image_size
        self.grid = self.side // sam.backbone_stride
        rebuild_blocks(sam.image_encoder.trunk, self.side, adapted)
        sam.retrieval_decoder = RetrievalDecoder(sam.sam_mask_decoder)
        turns = torch.view_as_real(compute_axial_cis(sam.hidden_dim, self.grid, self.grid))
        self.register_buffer("rotation", turns.permute(2, 0, 1).repeat_interleave(2, -1), persistent=False)
        quarter_turn = torch.kron(torch.eye(sam.hidden_dim // 2), torch.tensor([[0.0, 1.0], [-1.0, 0.0]]))
        self.register_buffer("quarter_turn", quarter_turn, persistent=False)
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN), persistent=False)
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEVIATION), persistent=False)
        self.eval()

    def encode(self, pixels: Tensor) -> Features:
        """`pixels`: [B, S, S, 3], from 0 to 255."""
        pictures = ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        return Features(*self.sam.forward_image(pictures)["backbone_fpn"])

    def prompt(self, features: Features, points: Tensor, labels: Tensor) -> Proposals:
        """Segment by `points` [B, N, 2], `labels` [B, N]: 0 outside, 1 inside, 2 and 3 a box's corners."""
        prompt, _ = self.sam.sam_prompt_encoder(points=(points, labels), boxes=None, masks=None)
        return self._decode(features, features.coarse + self.sam.no_mem_embed.view(1, -1, 1, 1), prompt)

    def memorize(self, coarse: Tensor, mask: Tensor) -> Tensor:
        """A reference's memory [B, G * G, 64], from its `mask` [B, 1, S, S] of values from 0 to 1."""
        encoded = self.sam.memory_encoder(coarse, mask * 20 - 10, skip_mask_sigmoid=True)
        return _tokens(encoded["vision_features"])

    def attend(self, coarse: Tensor, memories: Tensor, pointers: Tensor) -> Tensor:
        """Condition `coarse` on `memories` [B or 1, R, G * G, 64] and `pointers` [B or 1, R, 256].

        This is `sam.memory_attention` with real numbers for its complex ones, which other runtimes lack.
        """
        sam, width = self.sam, self.sam.mem_dim
        pointers = pointers.reshape(pointers.shape[0], -1, width)
        placed_pointers = pointers
        if sam.add_tpos_enc_to_obj_ptrs:  # since SAM 2.1
            time = get_1d_sine_pe(torch.tensor([POINTER_TIME], device=coarse.device), sam.hidden_dim)
            placed_pointers = pointers + sam.obj_ptr_tpos_proj(time)
        placed_memories = memories + self._position(sam.memory_encoder) + self._times(memories)
        values = torch.cat([memories.flatten(1, 2), pointers], dim=1)

        x = _tokens(coarse) + 0.1 * self._position(sam.image_encoder.neck)
        for layer in sam.memory_attention.layers:
            normed, own, cross = layer.norm1(x), layer.self_attn, layer.cross_attn_image
            x = x + self._attention(own, normed, self._rotated(own.k_proj(normed)), normed)
            keys = self._rotated(cross.k_proj(placed_memories)).flatten(1, 2)
            keys = torch.cat([keys, cross.k_proj(placed_pointers)], dim=1)
            x = x + self._attention(cross, layer.norm2(x), keys, values)
            x = x + layer.linear2(layer.activation(layer.linear1(layer.norm3(x))))
        attended: Tensor = sam.memory_attention.norm(x)
        return torch.unflatten(attended.transpose(1, 2), 2, (self.grid, self.grid))

    def score(self, attended: Tensor) -> Tensor:
        """The logit [B] that a candidate shows the references' thing."""
        encoder = self.sam.sam_prompt_encoder
        features = attended + encoder.no_mask_embed.weight.view(1, -1, 1, 1)
        logits: Tensor = self.sam.retrieval_decoder(features, encoder.get_dense_pe(), self._padding(attended))
        return logits

    def outline(self, features: Features, attended: Tensor) -> Proposals:
        """Where a candidate shows the references' thing."""
        return self._decode(features, attended, self._padding(attended))

    def _decode(self, features: Features, embedding: Tensor, prompt: Tensor) -> Proposals:
        encoder = self.sam.sam_prompt_encoder
        masks, quality, tokens, _ = self.sam.sam_mask_decoder.predict_masks(
            image_embeddings=embedding,
            image_pe=encoder.get_dense_pe(),
            sparse_prompt_embeddings=prompt,
            dense_prompt_embeddings=encoder.no_mask_embed.weight.view(1, -1, 1, 1),
            repeat_image=False,
            high_res_features=[features.fine, features.medium],
        )
        return Proposals(masks, quality, self.sam.obj_ptr_proj(tokens))

    def _padding(self, batch: Tensor) -> Tensor:
        padding: Tensor = self.sam.sam_prompt_encoder.not_a_point_embed.weight
        return padding.expand(batch.shape[0], 2, -1)

    def _position(self, owner: SAM2Base) -> Tensor:
        return _tokens(owner.position_encoding(self.mean.new_empty(1, 1, self.grid, self.grid)))

    def _times(self, memories: Tensor) -> Tensor:
        """Each reference's temporal slot: the last for a conditioning frame, n for n + 1 frames back."""
        slots: Tensor = self.sam.maskmem_tpos_enc[:, 0]
        if not self.consecutive:
            return slots[-1]
        # Counted with tensors, so that an exported graph takes any number of references.
        frame = torch.ones_like(memories[0, :, 0, 0], dtype=torch.long).cumsum(0)
        return slots[torch.where(frame == 1, self.sam.num_maskmem - 1, frame[-1] - frame)]

    def _rotated(self, x: Tensor) -> Tensor:
        """Rotary position encoding of [..., G * G, 256]: neighbouring channels turn as one plane."""
        cos, sin = self.rotation[0], self.rotation[1]
        return (x * cos + (x @ self.quarter_turn) * sin).to(x.dtype)

    def _attention(self, layer: RoPEAttention, x: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        queries = self._rotated(layer.q_proj(x))
        q, k, v = (t[:, None].expand(x.shape[0], -1, -1, -1) for t in (queries, keys, layer.v_proj(values)))
        mixed: Tensor = layer.out_proj(F.scaled_dot_product_attention(q, k, v)[:, 0])  # one head
        return mixed


def _tokens(grid: Tensor) -> Tensor:
    return grid.flatten(2).transpose(1, 2)
