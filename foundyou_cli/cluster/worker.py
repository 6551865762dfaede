"""What runs on a worker. It keeps the models between tasks, and nothing about any photo."""

import os
import pickle
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from foundyou_cli.cluster.terms import WantedWeights, build, readable_sizes
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.workers import Stage, Workbench
from foundyou_cli.models.engine import Models
from foundyou_cli.models.weights import Weights
from foundyou_cli.search.cache import NO_MEMO
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.shortlist.candidates import Candidate
from foundyou_cli.search.verify.verifier import detect


class Station(NamedTuple):
    models: Models
    workbench: Workbench


@dataclass(frozen=True)
class Task:
    weights: WantedWeights
    work: Callable[..., Any]  # takes the station, then the arguments
    arguments: tuple[object, ...]
    sizes: dict[Path, int]  # of the files that it reads, as the command sees them


@dataclass(frozen=True)
class Answer:
    value: Any
    host: str
    unseen: list[Path]  # files that this worker lacks, or has at another size


class Hardware(NamedTuple):
    device: str
    batch_size: int
    lanes: int


_stations: dict[WantedWeights, Station] = {}
_opening = threading.Lock()


def serve(wanted_build: str, task_bytes: bytes) -> bytes:
    """Every version must keep this name and signature: through it, each refuses the others' tasks unread."""
    host = socket.gethostname()
    if build() != wanted_build:
        raise FoundYouError(
            f"the worker on {host} has other code or weights, foundyou {build()} and not {wanted_build}: "
            "install the same there, and restart it"
        )
    task: Task = pickle.loads(task_bytes)
    before = readable_sizes(task.sizes)
    try:
        value = task.work(_station(task.weights), *task.arguments)
    except FoundYouError as error:
        raise FoundYouError(f"the worker on {host}: {error}") from None
    after = readable_sizes(task.sizes)  # a share may drop at any moment
    unseen = [path for path, size in task.sizes.items() if not before.get(path) == after.get(path) == size]
    return pickle.dumps(Answer(value, host, unseen))


def hardware(station: Station) -> Hardware:
    models = station.models
    return Hardware(models.device, models.runtime.batch_size, models.runtime.lanes)


def run_stage[Job, Result](station: Station, stage: Stage[Job, Result], batch: list[Job]) -> list[Result]:
    return stage(station.workbench, batch)


def run_detect(station: Station, query: Query, candidates: list[Candidate]) -> list[bytes | None]:
    return detect(station.models, NO_MEMO, query, candidates)


def _station(wanted: WantedWeights) -> Station:
    with _opening:
        if wanted not in _stations:
            weights = Weights.open(wanted.path)
            if weights.fingerprint != wanted.fingerprint:
                raise FoundYouError(f"it has other weights at {weights.path}: copy this machine's file there")
            models = Models(os.environ.get("FOUNDYOU_DEVICE", "auto"), weights)
            _ = models.runtime  # under the lock, or two threads would each load the networks
            _stations[wanted] = Station(models, Workbench(models))
        return _stations[wanted]
