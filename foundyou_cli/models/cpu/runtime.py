"""Runs compiled stages with OpenVINO."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.cores import usable_cores
from foundyou_cli.models.cpu.compiled import compiled_folder
from foundyou_cli.models.cpu.stage_files import LoadedStage, load_stage
from foundyou_cli.models.runtime import Network, network_name
from foundyou_cli.models.weights import EDGES, Weights

type Arrays = tuple[NDArray[Any], ...]

# A picture for each share of the cores beats all cores on one picture; more shares delay the first result.
USUAL_LANES = 4
MOST_CORES_A_LANE = 4  # one picture's matrices are too small to keep more busy


class OpenVinoRuntime:
    batch_size = 1

    def __init__(self) -> None:
        self.lanes = max(min(usable_cores(), USUAL_LANES), usable_cores() // MOST_CORES_A_LANE)
        self._core = ov.Core()
        self._pool = ThreadPoolExecutor(self.lanes)
        self._stages: dict[tuple[str, str], _Stage] = {}

    def run(self, network: Network, stage: str, *inputs: NDArray[Any]) -> Arrays:
        new = _Stage(self._core, network, stage, self._lanes_of(network))
        compiled = self._stages.setdefault((network_name(network), stage), new)
        if len(inputs[0]) == 1:
            return compiled.run(inputs)
        rows = ([x if len(x) == 1 else x[row, None] for x in inputs] for row in range(len(inputs[0])))
        return tuple(np.concatenate(parts) for parts in zip(*self._pool.map(compiled.run, rows), strict=True))

    def numpy(self, array: NDArray[Any]) -> NDArray[Any]:
        return array

    def _lanes_of(self, network: Network) -> int:
        if network == EDGES:  # one picture at 1024 px is work enough for all cores
            return 1
        if isinstance(network, Weights):  # a click, a reference and a followed frame each come alone
            return max(self.lanes // 2, usable_cores() // MOST_CORES_A_LANE, 1)
        return self.lanes


class _Stage:
    """Loaded by the first thread that runs it, while other threads load other stages."""

    def __init__(self, core: ov.Core, network: Network, name: str, lanes: int) -> None:
        self._core, self._network, self._name, self._lanes = core, network, name, lanes
        self._idle: SimpleQueue[ov.InferRequest] = SimpleQueue()
        self._loading = threading.Lock()
        self._loaded: LoadedStage | None = None

    def run(self, row: Sequence[NDArray[Any]]) -> Arrays:
        with self._loading:
            if self._loaded is None:
                self._load()
        request = self._idle.get()
        try:
            outputs: Arrays = request.infer(list(row)).to_tuple()
            return outputs
        finally:
            self._idle.put(request)

    def _load(self) -> None:
        path = compiled_folder(self._network, self._core) / self._name
        try:
            loaded = load_stage(self._core, path, self._lanes)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise FoundYouError(
                f"a prepared model is damaged: delete {path.parent} and run this again"
            ) from error
        for _ in range(self._lanes):
            self._idle.put(loaded.model.create_infer_request())
        self._loaded = loaded


# One for the process: libraries share the loaded networks, and none is torn down beside running threads.
RUNTIME = OpenVinoRuntime()
