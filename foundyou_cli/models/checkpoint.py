"""The tensors of a weights file: ours, or the authors' `foundyou.pth`."""

import pickle
import re
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.layout import OTHER_FILE, Shapes, check_layout, damaged, read_header
from foundyou_cli.models.weights import STARTER, Weights

type Tensors = dict[str, Tensor]

# The authors' retrieval decoder is a whole copy of the mask decoder. These parts never reach its score.
UNUSED = re.compile(
    r"sam\.retrieval_decoder\.(output_upscaling|output_hypernetworks_mlps|iou_prediction_head|conv_s[01])\."
)
FROZEN = re.compile(r"sam\.(?!retrieval_decoder\.|.*\.adapter\.)")


def read_tensors(weights: Weights) -> tuple[Tensors, Tensors]:
    """The trained tensors, and whatever copies of the backbone's the file holds besides."""
    if weights.path is None:
        return {}, {}
    trained, frozen = read_published(weights.path) if weights.published else (load_file(weights.path), {})
    for key, tensor in (trained | frozen).items():
        if not tensor.isfinite().all():
            raise FoundYouError(f"{weights.path} has values that are not numbers in {key!r}: {OTHER_FILE}")
    return trained, frozen


def read_published(path: Path) -> tuple[Tensors, Tensors]:
    named = {key.removeprefix("module."): tensor for key, tensor in read_pickled(path).items()}
    frozen = {key: tensor for key, tensor in named.items() if FROZEN.match(key)}
    trained = {key: tensor for key, tensor in named.items() if key not in frozen and not UNUSED.match(key)}
    check_layout(path, shapes(trained), read_header(STARTER)[0])
    return trained, frozen


def read_pickled(path: Path) -> Tensors:
    """The state in a file of `torch.save({"model": state})`, read without running any code in it."""
    try:
        saved = torch.load(path, "cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise FoundYouError(
            f"{path} holds more than tensors, and reading it could run code: {OTHER_FILE}"
        ) from error
    except Exception as error:  # the reader raises whatever the damage leads to
        raise damaged(path) from error
    state = saved.get("model") if isinstance(saved, dict) else None
    if not isinstance(state, dict) or not all(
        isinstance(key, str) and isinstance(value, Tensor) for key, value in state.items()
    ):
        raise damaged(path)
    return state


def shapes(tensors: Mapping[str, Tensor]) -> Shapes:
    return {key: tuple(tensor.shape) for key, tensor in tensors.items()}
