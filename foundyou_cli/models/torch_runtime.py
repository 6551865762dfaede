"""The stages as plain torch modules, for CUDA and MPS.

torch is imported when a stage first runs, which a search that is answered from the cache never asks for.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.runtime import Array, Network, fetch_files

if TYPE_CHECKING:
    from torch import Tensor, nn

BATCH_SIZES = {"cuda": 32, "mps": 8, "cpu": 1}


class TorchRuntime:
    lanes = 2  # one batch is cut and sent while the other runs

    def __init__(self, device: str) -> None:
        self.device, self._kind = device, device.partition(":")[0]
        self.batch_size = BATCH_SIZES[self._kind]
        self._stages: dict[Network, dict[str, nn.Module]] = {}
        self._lock = threading.Lock()

    def run(self, network: Network, stage: str, *inputs: Array) -> tuple[Tensor, ...]:
        with self._turn():
            import torch

            from foundyou_cli.models.networks.stages import load_stages

            if network not in self._stages:
                fetch_files(network)
                self._stages[network] = {name: s.to(self.device) for name, s in load_stages(network).items()}
            half = self._kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
            with torch.inference_mode(), torch.autocast(self._kind, torch.bfloat16, half):
                return self._in_batches(self._stages[network][stage], inputs)

    def numpy(self, array: Tensor) -> NDArray[Any]:
        import torch

        with self._turn():
            return (array.float() if array.dtype == torch.bfloat16 else array).cpu().numpy()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """One thread at a time uses the device."""
        try:
            with self._lock:
                yield
        except RuntimeError as error:
            if _is_out_of_memory(error):
                raise FoundYouError("the GPU is out of memory: free some, or use --device cpu") from error
            raise

    def _in_batches(self, stage: nn.Module, inputs: tuple[Array, ...]) -> tuple[Tensor, ...]:
        """A batch that does not fit the device is halved, for this call and all later ones."""
        import torch

        done: list[tuple[Tensor, ...]] = []
        start, count = 0, len(inputs[0])
        while start < count:
            size = min(self.batch_size, count - start)
            try:
                done.append(
                    stage(*(self._sent(x if len(x) == 1 else x[start : start + size]) for x in inputs))
                )
                start += size
            except RuntimeError as error:
                if size == 1 or not _is_out_of_memory(error):
                    raise
                self.batch_size = size // 2
        return tuple(torch.cat(parts) for parts in zip(*done, strict=True))

    def _sent(self, array: Array) -> Tensor:
        import torch

        return torch.tensor(array, device=self.device) if isinstance(array, np.ndarray) else array


def _is_out_of_memory(error: RuntimeError) -> bool:
    return "out of memory" in str(error)  # MPS has no error class for it
