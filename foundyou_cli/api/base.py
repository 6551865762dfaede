"""What all parts of `Library` share."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

from foundyou_cli.api.arguments import AnyPath, optional_path, scope_of
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.store import Store
from foundyou_cli.models.engine import Models
from foundyou_cli.models.weights import Weights
from foundyou_cli.photos.periods import When

if TYPE_CHECKING:
    from foundyou_cli.cluster.client import Cluster
    from foundyou_cli.search.decide.calibration import Calibrations
    from foundyou_cli.search.teaching import Teacher


class LibraryBase:
    def __init__(
        self, folder: AnyPath | None = None, *, device: str = "auto", weights: AnyPath | None = None
    ) -> None:
        """`folder` defaults to FOUNDYOU_LIBRARY, else to one in the platform's data directory."""
        self.models = open_models(device, weights)
        self.store = Store(optional_path(folder))
        self.folder = self.store.folder
        self._clusters: dict[str, Cluster] = {}  # by address: a search outlives the call that starts it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for cluster in self._clusters.values():
            cluster.close()
        self.store.close()

    @cached_property
    def calibrations(self) -> Calibrations:
        from foundyou_cli.search.decide.calibration import OWN_SCORE, shipped_calibrations

        return OWN_SCORE if self.models.weights.own_score else shipped_calibrations()

    def _teacher(self, name: str) -> Teacher:
        from foundyou_cli.search.teaching import Teacher

        return Teacher(self.store, self.models, name, self._whole_library(), self.calibrations)

    def _whole_library(self) -> Scope:
        return Scope()

    def _connect(self, address: str) -> Cluster:
        from foundyou_cli.cluster.client import Cluster

        return Cluster(address, self.models.weights)

    def _kept_cluster(self, address: str) -> Cluster:
        if (kept := self._clusters.get(address)) and not kept.is_open:
            self._clusters.pop(address).close()
        if address not in self._clusters:
            self._clusters[address] = self._connect(address)
        return self._clusters[address]

    def _scope(self, folder: AnyPath | None, since: When | None, until: When | None) -> Scope:
        scope = scope_of(folder, since, until)
        if not self.store.catalog.photos(Scope(scope.folder), limit=1):
            if folder:
                raise FoundYouError(f"no photo in {scope.folder} is indexed: check that it holds photos")
            raise FoundYouError("the library is empty: run `foundyou index FOLDER`, or add --in FOLDER")
        return scope


def open_models(device: str, weights: AnyPath | None) -> Models:
    return Models(device, Weights.open(optional_path(weights)))
