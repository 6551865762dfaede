"""A network's folder: one file for each compiled stage, and the precision that each must be loaded with."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openvino as ov

from foundyou_cli.models.cores import usable_cores


class Precision(NamedTuple):
    int8: bool  # in the linear layers that have ranges
    floats: str  # OpenVINO's name for the type of everything else


class LoadedStage(NamedTuple):
    model: ov.CompiledModel
    file: ov.Tensor  # the model reads its weights from this, but holds no reference to it


def save_stage(path: Path, model: ov.CompiledModel, precision: Precision) -> None:
    _write(path, model.export_model().getbuffer())
    _write(path.with_suffix(".json"), json.dumps(precision._asdict()).encode())


def stored_precision(path: Path) -> Precision:
    return Precision(**json.loads(path.with_suffix(".json").read_bytes()))


def load_stage(core: ov.Core, path: Path, streams: int = 1) -> LoadedStage:
    # The file does not keep its hint. Without one it would run in bf16 or f16 wherever the processor can.
    floats = stored_precision(path).floats
    threads = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": usable_cores(), "ENABLE_CPU_PINNING": False}
    settings = {"INFERENCE_PRECISION_HINT": floats, **threads}
    file = ov.Tensor(np.memmap(path, mode="c"), shared_memory=True)
    return LoadedStage(core.import_model(file, "CPU", settings), file)


def _write(path: Path, content: bytes | memoryview) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
