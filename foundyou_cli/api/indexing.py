"""Which photos the library holds."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from foundyou_cli.api.arguments import AnyPath, as_path
from foundyou_cli.api.base import LibraryBase
from foundyou_cli.library.forget import forget, forget_missing
from foundyou_cli.library.indexer import index
from foundyou_cli.library.reports import IndexSummary, Report
from foundyou_cli.library.status import Status, status


class Indexing(LibraryBase):
    def index(
        self,
        *folders: AnyPath,
        deep: bool | None = None,
        pets: bool = True,
        videos: bool | None = None,
        excludes: Sequence[str] | None = None,
        unexcludes: Sequence[str] = (),
        keep_references: bool = False,
        progress: Report | None = None,
        cluster: str | None = None,
    ) -> IndexSummary:
        """Bring these folders up to date, or all that were indexed before. `deep` is the default on CUDA.

        Whether to take `videos` is remembered. At first they are taken.
        `excludes` are added to the folders' globs, and `unexcludes` taken from them.
        `keep_references` spares what the cache holds of references from outside the library.
        `cluster` is the address of a Dask scheduler, whose workers then do the reading and embedding.
        """
        tops = list(map(as_path, folders))
        run = partial(
            index,
            self.store,
            self.models,
            tops,
            pets=pets,
            videos=videos,
            excludes=excludes,
            unexcludes=unexcludes,
            keep_references=keep_references,
            progress=progress,
        )
        if cluster is None:
            return run(deep=self.models.device.startswith("cuda") if deep is None else deep)
        with closing(self._connect(cluster)) as workers:
            return run(deep=workers.on_cuda if deep is None else deep, workers=workers, passes=workers.passes)

    def status(self) -> Status:
        return status(self.store)

    def forget(self, folder: AnyPath) -> int:
        """Remove a folder's photos from the library. Returns how many went."""
        return forget(self.store, as_path(folder))

    def forget_missing(self, *, force: bool = False) -> int:
        """Remove the photos whose files are gone. `force` also takes those that a swapped drive may hold."""
        return forget_missing(self.store, force)
