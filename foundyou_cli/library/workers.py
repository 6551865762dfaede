"""Where the stages of indexing run: in threads here, or wherever another `Workers` sends them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from typing import TYPE_CHECKING, Protocol

from foundyou_cli.models.cores import usable_cores
from foundyou_cli.photos.isolation import Isolated

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from foundyou_cli.models.detector import Animal
    from foundyou_cli.photos.picture import Picture, Pixels


MAX_THREADS = 16  # each has a decoder process, and holds one batch


class Embedder(Protocol):
    """What indexing needs of the models."""

    @property
    def vector_space(self) -> str: ...
    @property
    def batch_size(self) -> int: ...
    def index_vectors(self, pixels: Pixels, /) -> NDArray[np.float32]: ...
    def animals(self, picture: Picture, /) -> list[Animal]: ...


class Workbench:
    """What the stages in one process share: the models, and a decoder process for each thread."""

    def __init__(self, models: Embedder | None) -> None:
        self._models = models
        self._decoders: dict[int, Isolated] = {}
        self._stopped = False

    def decoder(self) -> Isolated:
        decoder = self._decoders.setdefault(threading.get_ident(), Isolated())
        self.check()
        return decoder

    def embed(self, pixels: Pixels) -> Iterator[NDArray[np.float32]]:
        """Each image's window vectors. In steps, so that stopping is quick."""
        assert self._models
        step = self._models.batch_size
        for start in range(0, len(pixels), step):
            self.check()
            yield from self._models.index_vectors(pixels[start : start + step])

    def animals(self, picture: Picture) -> list[Animal]:
        assert self._models
        self.check()
        return self._models.animals(picture)

    def check(self) -> None:
        if self._stopped:
            raise CancelledError

    def stop(self) -> None:
        self._stopped = True
        for decoder in list(self._decoders.values()):
            decoder.close()


type Stage[Job, Result] = Callable[[Workbench, list[Job]], list[Result]]


class Workers(Protocol):
    @property
    def capacity(self) -> int:
        """How many batches may be in flight."""

    def submit[Job, Result](self, stage: Stage[Job, Result], batch: list[Job]) -> Future[list[Result]]:
        """Run `stage` with the workbench of whichever process takes the batch."""


class LocalWorkers:
    def __init__(self, models: Embedder | None = None) -> None:
        self._workbench = Workbench(models)
        self._pool: ThreadPoolExecutor | None = None

    @property
    def capacity(self) -> int:
        return self._threads + 1

    def submit[Job, Result](self, stage: Stage[Job, Result], batch: list[Job]) -> Future[list[Result]]:
        if self._pool:
            return self._pool.submit(stage, self._workbench, batch)
        # The first batch may have to fetch and load the model: so in this thread, where Ctrl-C reaches it.
        first: Future[list[Result]] = Future()
        first.set_result(stage(self._workbench, batch))
        self._pool = ThreadPoolExecutor(self._threads, "index")
        return first

    def close(self) -> None:
        """Returns at once. A thread ends with the file or the model call that it is at."""
        self._workbench.stop()
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)

    @property
    def _threads(self) -> int:
        return max(2, min(usable_cores(), MAX_THREADS))  # fewer decoders would starve a fast model


def run_batches[Job, Result](
    workers: Workers, stage: Stage[Job, Result], jobs: Iterable[Job], size: int
) -> Iterator[list[Result]]:
    """The batches' results as they finish. No more jobs are drawn than the workers have room for."""
    waiting = iter(jobs)
    finished: SimpleQueue[Future[list[Result]]] = SimpleQueue()
    in_flight = set()
    while True:
        while batch := list(islice(waiting, size)):
            in_flight.add(future := workers.submit(stage, batch))
            future.add_done_callback(finished.put)
            if len(in_flight) >= workers.capacity:
                break
        if not in_flight:
            return
        in_flight.remove(future := finished.get())
        yield future.result()
