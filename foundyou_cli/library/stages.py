"""The work on batches of files. A stage touches no database, so it can run on any machine that sees them."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.library.workers import Workbench
from foundyou_cli.models.regions import SIGLIP_SIDE
from foundyou_cli.photos.dates import sidecar_date
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.geometry import UNIT, Box, Size
from foundyou_cli.photos.isolation import WorkerDied
from foundyou_cli.photos.scan import in_cloud

if TYPE_CHECKING:
    from foundyou_cli.photos.picture import Pixels

DECODE_SECONDS = 120.0  # past this a decoder has hung: the largest photo allowed takes a fraction of it


class HashJob(NamedTuple):
    folder_id: int
    path: Path
    size: int
    mtime_ns: int


@dataclass(frozen=True)
class Hashed:
    job: HashJob
    key: str | None = None
    sidecar_taken: datetime | None = None
    error: str | None = None  # with neither key nor error, the file has vanished


class EmbedJob(NamedTuple):
    photo_id: int
    key: str
    path: Path
    regions: tuple[Box, ...]  # in the unit square: a pass of the model each


@dataclass(frozen=True)
class Embedded:
    job: EmbedJob
    vectors: bytes | None = None
    size: Size | None = None
    taken: datetime | None = None
    error: str | None = None  # with neither vectors nor error, the file no longer holds the job's content
    transient: bool = False  # the error's cause is not in the file


class _Cut(NamedTuple):
    pixels: "Pixels"
    size: Size
    taken: datetime | None


def hash_files(workbench: Workbench, jobs: list[HashJob]) -> list[Hashed]:
    results = []
    for job in jobs:
        workbench.check()
        try:
            results.append(Hashed(job, content_key(job.path), sidecar_date(job.path)))
        except FileNotFoundError:
            results.append(Hashed(job))
        except OSError as error:
            results.append(Hashed(job, error=(error.strerror or "cannot be opened").lower()))
    return results


def embed_files(workbench: Workbench, jobs: list[EmbedJob]) -> list[Embedded]:
    import numpy as np

    from foundyou_cli.library.vectors import quantize

    results, cuts = [], []
    for job in jobs:
        outcome = _decode_apart(workbench, job)
        if isinstance(outcome, _Cut):
            cuts.append((job, outcome))
        else:
            results.append(outcome)
    if cuts:
        passes = workbench.embed(np.concatenate([cut.pixels for _, cut in cuts]))
        for job, cut in cuts:
            vectors = np.concatenate([next(passes) for _ in job.regions])
            results.append(Embedded(job, quantize(vectors), cut.size, cut.taken))
    return results


def cut_regions(path: Path, regions: tuple[Box, ...]) -> _Cut:
    """Runs in the decoder's process, so that only the network's inputs come back."""
    import numpy as np

    from foundyou_cli.photos.decode import decode

    narrowest = min(min(region.width, region.height) for region in regions)
    picture = decode(path, round(SIGLIP_SIDE / narrowest))
    pixels = np.stack(
        [picture.squashed(region.mapped(UNIT, picture.frame), SIGLIP_SIDE) for region in regions]
    )
    return _Cut(pixels, picture.size, picture.taken)


def _decode_apart(workbench: Workbench, job: EmbedJob) -> _Cut | Embedded:
    outcome: _Cut | Embedded
    try:
        if in_cloud(job.path.stat()):
            return Embedded(job)
        try:
            outcome = workbench.decoder().call(cut_regions, job.path, job.regions, timeout=DECODE_SECONDS)
        except (UnreadablePhoto, WorkerDied) as error:
            workbench.check()  # a decoder that was stopped says nothing about the file
            transient = isinstance(error, UnreadablePhoto) and error.transient
            outcome = Embedded(job, error=error.reason, transient=transient)
        # Hours may have passed since the hash: neither vectors nor blame may go to other content.
        return outcome if content_key(job.path) == job.key else Embedded(job)
    except OSError:
        return Embedded(job)
