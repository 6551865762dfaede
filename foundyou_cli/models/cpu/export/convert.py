"""Compiles each stage in the fastest precision that agrees with torch on this processor."""

import gc
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import openvino as ov
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.cpu.export.int8 import Int8Linear, PairedInt8Linear
from foundyou_cli.models.cpu.export.probe import Probe, probes
from foundyou_cli.models.cpu.stage_files import Precision, load_stage, save_stage
from foundyou_cli.models.networks.stages import load_stages
from foundyou_cli.models.runtime import Network, network_name
from foundyou_cli.models.weights import RANGES

# Which input's second axis varies: prompt points and their labels; references' memories and pointers.
VARIABLE_INPUTS = {"prompt": (3, 4), "attend": (1, 2)}

# OpenVINO 2026.5 gets SAM 2's mask decoder 25% wrong in bf16, where torch is 0.5% off.
FULL_PRECISION = {"prompt", "decode"}

# Relative error on the probe. Sound int8 stays under 0.12; faulty kernels are far above.
TOLERANCE = 0.2


@torch.no_grad()
def compile_network(network: Network, folder: Path) -> None:
    """Write the files of each stage. `folder` appears whole or not at all."""
    draft = folder.with_name("compiling.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    stages, all_ranges = load_stages(network), load_file(RANGES)
    for name, probe in probes(network, stages).items():
        prefix = f"{network_name(network)}/{name}/"
        ranges = {key.removeprefix(prefix): r for key, r in all_ranges.items() if key.startswith(prefix)}
        compile_stage(stages[name], probe, ranges, draft / name)
    draft.rename(folder)


def precisions(stage: str, has_ranges: bool, processor: Mapping[str, object]) -> list[Precision]:
    """Fastest first. Without instructions of its own, bf16 is no faster than f32."""
    floats = "bf16" if processor.get("avx512_bf16") and stage not in FULL_PRECISION else "f32"
    int8 = has_ranges and bool(processor.get("avx2"))
    return list(dict.fromkeys([Precision(int8, floats), Precision(False, floats), Precision(False, "f32")]))


def compile_stage(stage: nn.Module, probe: Probe, ranges: dict[str, Tensor], path: Path) -> None:
    core, processor = ov.Core(), torch.cpu.get_capabilities()
    kind = Int8Linear if processor.get("avx512_vnni") or processor.get("avx_vnni") else PairedInt8Linear
    for precision in precisions(path.name, bool(ranges), processor):
        with quantized(stage, ranges if precision.int8 else {}, kind):
            model = converted(stage, probe.inputs, VARIABLE_INPUTS.get(path.name, ()))
        compiled = core.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": precision.floats})
        save_stage(path, compiled, precision)
        del model, compiled
        gc.collect()  # torch's graphs are cycles, and they hold copies of the weights
        if _error_as_loaded(core, path, probe) < TOLERANCE:
            return
    raise FoundYouError(f"OpenVINO {ov.get_version()} gives wrong results here: use --device torch")


def converted(stage: nn.Module, inputs: tuple[Tensor, ...], variable: tuple[int, ...]) -> ov.Model:
    """`stage` for the shapes of `inputs`, but for any length of the second axis of the `variable` ones."""
    examples, shapes, axes = list(inputs), [list(x.shape) for x in inputs], torch.export.ShapesCollection()
    for index in variable:
        examples[index] = inputs[index].repeat_interleave(2, dim=1)  # torch.export takes a 1 for fixed
        axes[examples[index]] = {1: torch.export.Dim.DYNAMIC}
        shapes[index][1] = -1
    return ov.convert_model(torch.export.export(stage, tuple(examples), dynamic_shapes=axes), input=shapes)


@contextmanager
def quantized(stage: nn.Module, ranges: dict[str, Tensor], kind: type[Int8Linear]) -> Iterator[None]:
    exact = {name: stage.get_submodule(name) for name in ranges}
    for name, layer in exact.items():
        if isinstance(layer, nn.Linear):
            stage.set_submodule(name, kind(layer, ranges[name]))
    yield
    for name, layer in exact.items():
        stage.set_submodule(name, layer)


def _error_as_loaded(core: ov.Core, path: Path, probe: Probe) -> float:
    loaded = load_stage(core, path)
    outputs = loaded.model([x.numpy() for x in probe.inputs]).to_tuple()
    return float(np.max([_relative_error(*pair) for pair in zip(outputs, probe.outputs, strict=True)]))


def _relative_error(actual: np.ndarray, expected: Tensor) -> float:
    # The 1 keeps a lone logit near zero from counting as a large error.
    return float((torch.tensor(actual).float() - expected.float()).norm() / (expected.float().norm() + 1))
