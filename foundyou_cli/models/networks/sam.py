"""SAM 2, built from the `sam2` package and loaded from the hub's file."""

import re
from importlib.resources import files

from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf
from safetensors.torch import load_file
from sam2.modeling.sam2_base import SAM2Base
from torch import Tensor

from foundyou_cli.models.checkpoint import read_pickled
from foundyou_cli.models.weights import SAM_2_1, Backbone

# SAM 2.1's file uses the key names of `transformers`. Applied in order, these give the names of `sam2`.
THREE_LAYER_HEAD = r"(hypernetworks_mlps\.\d|iou_prediction_head|pred_obj_score_head|obj_ptr_proj)"
RENAMINGS = [
    (r"^vision_encoder\.backbone", "image_encoder.trunk"),
    (r"patch_embed\.projection", "patch_embed.proj"),
    (r"^vision_encoder\.neck\.convs\.(\d)", r"image_encoder.neck.convs.\1.conv"),
    (r"^(mask_decoder|prompt_encoder)", r"sam_\1"),
    (r"^object_pointer_proj", "obj_ptr_proj"),
    (THREE_LAYER_HEAD + r"\.layers\.0", r"\1.layers.1"),
    (THREE_LAYER_HEAD + r"\.proj_out", r"\1.layers.2"),
    (r"\.proj_in\.", ".layers.0."),
    (r"\.proj_out\.", ".layers.1."),
    (r"\.o_proj\.", ".out_proj."),
    (r"upscale_conv1", "output_upscaling.0"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"upscale_conv2", "output_upscaling.3"),
    *((rf"mask_embed\.conv{n + 1}", f"mask_downscaling.{3 * n}") for n in range(3)),
    *((rf"mask_embed\.layer_norm{n + 1}", f"mask_downscaling.{3 * n + 1}") for n in range(2)),
    *((rf"downsampler\.layers\.{n}\.conv", f"downsampler.encoder.{3 * n}") for n in range(4)),
    *((rf"downsampler\.layers\.{n}\.layer_norm", f"downsampler.encoder.{3 * n + 1}") for n in range(4)),
    (r"downsampler\.final_conv", "downsampler.encoder.12"),
    (r"layer_norm", "norm"),
    (r"shared_embedding\.positional_embedding", "pe_layer.positional_encoding_gaussian_matrix"),
    (r"memory_fuser", "fuser"),
    (r"depthwise_conv", "dwconv"),
    (r"pointwise_conv", "pwconv"),
    (r"\.scale$", ".gamma"),
    (r"memory_encoder\.feature_projection", "memory_encoder.pix_feat_proj"),
    (r"memory_encoder\.projection", "memory_encoder.out_proj"),
    (r"^temporal_positional_encoding_projection_layer", "obj_ptr_tpos_proj"),
    (r"^memory_temporal_positional_encoding", "maskmem_tpos_enc"),
    (r"^no_memory_embedding", "no_mem_embed"),
    (r"^no_memory_positional_encoding", "no_mem_pos_enc"),
    (r"^no_object_pointer", "no_obj_ptr"),
    (r"^occlusion_spatial_embedding_parameter", "no_obj_embed_spatial"),
]


def load_sam(side: int, backbone: Backbone = SAM_2_1) -> SAM2Base:
    """SAM 2 small for pictures of `side` pixels, frozen and in eval mode."""
    config = OmegaConf.create((files("sam2") / backbone.config).read_text())
    config.model.image_size = side
    _keep_off_the_gpu(config.model)
    sam = instantiate(config.model)
    path = backbone.file.fetch()
    sam.load_state_dict(read_pickled(path) if path.suffix == ".pt" else _with_sam2_names(load_file(path)))
    return sam.requires_grad_(False).eval()


def _keep_off_the_gpu(model: DictConfig) -> None:
    """`sam2` puts its position encodings on CUDA whenever there is a card, even for a model on the CPU."""
    for owner in (model.image_encoder.neck, model.memory_encoder):
        owner.position_encoding.warmup_cache = False
    # `FoundYou.attend` rotates queries and keys itself, so plain attention has all the layers that it needs.
    for attention in (
        model.memory_attention.layer.self_attention,
        model.memory_attention.layer.cross_attention,
    ):
        attention["_target_"] = "sam2.modeling.sam.transformer.Attention"
        for key in ("rope_theta", "rope_k_repeat", "feat_sizes"):
            attention.pop(key, None)


def _with_sam2_names(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    del tensors["shared_image_embedding.positional_embedding"]  # a second copy of the prompt encoder's
    for label, row in enumerate(tensors.pop("prompt_encoder.point_embed.weight")):
        tensors[f"prompt_encoder.point_embeddings.{label}.weight"] = row[None]
    for pattern, replacement in RENAMINGS:
        tensors = {re.sub(pattern, replacement, key): tensor for key, tensor in tensors.items()}
    return tensors
