"""The work on batches of files. A stage touches no database, so it can run on any machine that sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.library.workers import Workbench
from foundyou_cli.models.regions import SIGLIP_SIDE
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.geometry import UNIT, Box, Size
from foundyou_cli.photos.isolation import WorkerDied
from foundyou_cli.photos.scan import in_cloud

if TYPE_CHECKING:
    from foundyou_cli.models.detector import Animal
    from foundyou_cli.photos.picture import Pixels

Decoded = TypeVar("Decoded")

DECODE_SECONDS = 120.0  # past this a decoder has hung: the largest photo allowed takes a fraction of it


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


class DetectJob(NamedTuple):
    photo_id: int
    key: str
    path: Path


class Detected(NamedTuple):
    job: DetectJob
    animals: "list[Animal] | None"  # None: try again in the next run


class _Failed(NamedTuple):
    error: str | None = None  # None: the file no longer holds the job's content
    transient: bool = False


class _Cut(NamedTuple):
    pixels: "Pixels"
    size: Size
    taken: datetime | None


def embed_files(workbench: Workbench, jobs: list[EmbedJob]) -> list[Embedded]:
    import numpy as np

    from foundyou_cli.library.vectors import quantize

    results, cuts = [], []
    for job in jobs:
        outcome = _decode_apart(workbench, job, cut_regions, job.regions)
        if isinstance(outcome, _Failed):
            results.append(Embedded(job, error=outcome.error, transient=outcome.transient))
        else:
            cuts.append((job, outcome))
    if cuts:
        passes = workbench.embed(np.concatenate([cut.pixels for _, cut in cuts]))
        for job, cut in cuts:
            vectors = np.concatenate([next(passes) for _ in job.regions])
            results.append(Embedded(job, quantize(vectors), cut.size, cut.taken))
    return results


def detect_in_files(workbench: Workbench, jobs: list[DetectJob]) -> list[Detected]:
    from foundyou_cli.models.detector import DECODED_SIDE
    from foundyou_cli.photos.decode import decode

    results = []
    for job in jobs:
        outcome = _decode_apart(workbench, job, decode, DECODED_SIDE)
        if isinstance(outcome, _Failed):  # a photo that gives no larger picture has nothing more to show
            results.append(Detected(job, [] if outcome.error and not outcome.transient else None))
        else:
            results.append(Detected(job, workbench.animals(outcome)))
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


def _decode_apart(
    workbench: Workbench, job: EmbedJob | DetectJob, read: Callable[..., Decoded], *arguments: object
) -> Decoded | _Failed:
    """`read(job.path, *arguments)` in the decoder's process."""
    outcome: Decoded | _Failed
    try:
        if in_cloud(job.path.stat()):
            return _Failed()
        try:
            outcome = workbench.decoder().call(read, job.path, *arguments, timeout=DECODE_SECONDS)
        except (UnreadablePhoto, WorkerDied) as error:
            workbench.check()  # a decoder that was stopped says nothing about the file
            outcome = _Failed(error.reason, isinstance(error, UnreadablePhoto) and error.transient)
        # Hours may have passed since the hash: neither vectors nor blame may go to other content.
        return outcome if content_key(job.path) == job.key else _Failed()
    except OSError:
        return _Failed()
