"""What runs the networks: OpenVINO on the CPU, torch on a GPU."""

from typing import TYPE_CHECKING, Any, Literal, Protocol

from foundyou_cli.models import hub
from foundyou_cli.models.weights import EDGES, Weights

if TYPE_CHECKING:
    from numpy.typing import NDArray

type Network = Literal["image", "text", "dino", "detr"] | Weights

# For the CPU, the first use of any of these prepares them all.
STANDARD_NETWORKS: tuple[Network, ...] = ("image", Weights(), EDGES, "text", "dino", "detr")

Array = Any  # a NumPy array, or the runtime's own kind, which may lie on a device


class Runtime(Protocol):
    batch_size: int  # pictures in one call
    lanes: int  # calls at once that keep the hardware busy

    def run(self, network: Network, stage: str, *inputs: Array) -> tuple[Array, ...]:
        """Run a batch, from any thread. An input with one row serves all rows of the first."""

    def numpy(self, array: Array) -> NDArray[Any]: ...


def network_name(network: Network) -> str:
    return network.fingerprint if isinstance(network, Weights) else network


def fetch_files(network: Network) -> None:
    hub.fetch_all()
    if isinstance(network, Weights):
        network.backbone.file.fetch()


def open_runtime(device: str) -> Runtime:
    if device == "cpu":
        from foundyou_cli.models.cpu.runtime import RUNTIME

        return RUNTIME
    from foundyou_cli.models.torch_runtime import TorchRuntime

    return TorchRuntime("cpu" if device == "torch" else device)
