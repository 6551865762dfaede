"""A cluster as the indexer and a search see it. Only this process writes to the library."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from foundyou_cli.cluster import worker
from foundyou_cli.cluster.link import Link
from foundyou_cli.cluster.terms import WantedWeights, build, readable_sizes
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.workers import Stage
from foundyou_cli.models.weights import Weights
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.shortlist.candidates import Candidate

BATCHES_PER_THREAD = 2  # one runs while the next travels
MOST_IN_FLIGHT = 512  # batches, each with a thread here that waits for it
FEWEST_PASSES = 8  # in a batch of indexing, so that the work outweighs Dask's round trip and the commit


class Cluster:
    """Serves as the `Workers` of the indexer and of a search."""

    def __init__(self, address: str, weights: Weights) -> None:
        self._weights, self._link = WantedWeights.of(weights), Link(address)
        self._waiters = ThreadPoolExecutor(MOST_IN_FLIGHT, "cluster")
        try:
            answers = self._link.call_all(worker.serve, build(), self._task(worker.hardware, (), {}))
        except BaseException:
            self.close()
            raise
        hardware: list[worker.Hardware] = [pickle.loads(answer).value for answer in answers]
        self.on_cuda = all(each.device.startswith("cuda") for each in hardware)
        # Any worker may get any batch, so the weakest sets the size.
        self.batch_size = min(each.batch_size for each in hardware)
        self.passes = max(FEWEST_PASSES, min(each.batch_size * each.lanes for each in hardware))

    @property
    def is_open(self) -> bool:
        return self._link.is_open

    @property
    def capacity(self) -> int:
        return max(1, min(BATCHES_PER_THREAD * self._link.threads(), MOST_IN_FLIGHT))

    @property
    def lanes(self) -> int:
        return self.capacity - 1

    def submit(self, stage: Stage[Any, Any], batch: list[Any]) -> Future[list[Any]]:
        return self._waiters.submit(self._call, worker.run_stage, (stage, batch), [job.path for job in batch])

    def detect(self, query: Query, candidates: Sequence[Candidate]) -> list[bytes | None]:
        sent = replace(query, views=tuple(replace(view, picture=_withheld) for view in query.views))
        return self._call(
            worker.run_detect, (sent, list(candidates)), [each.photo.path for each in candidates]
        )

    def close(self) -> None:
        self._waiters.shutdown(wait=False, cancel_futures=True)
        self._link.close()

    def _call(self, work: Callable[..., Any], arguments: tuple[object, ...], files: list[Path]) -> list[Any]:
        sizes = readable_sizes(files)
        answer: worker.Answer = pickle.loads(
            self._link.call(worker.serve, build(), self._task(work, arguments, sizes))
        )
        # A file that has changed here too is the stage's business. Else the worker's word on it is worthless.
        for path, size in readable_sizes(answer.unseen).items():
            if size == sizes[path]:
                raise FoundYouError(
                    f"the worker on {answer.host} does not see {path} as this machine does: "
                    "mount the folder there, readable and at the same path"
                )
        return list(answer.value)

    def _task(self, work: Callable[..., Any], arguments: tuple[object, ...], sizes: dict[Path, int]) -> bytes:
        return pickle.dumps(worker.Task(self._weights, work, arguments, sizes))


def _withheld() -> NoReturn:
    raise AssertionError("a reference's pixels are not sent to workers")
