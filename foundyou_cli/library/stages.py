"""The work on batches of files. A stage touches no database, so it can run on any machine that sees them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.library.workers import Workbench
from foundyou_cli.models.regions import SIGLIP_SIDE
from foundyou_cli.photos.fingerprint import bytes_key, holds
from foundyou_cli.photos.geometry import UNIT, Box, Size
from foundyou_cli.photos.isolation import WorkerDied
from foundyou_cli.photos.scan import in_cloud

if TYPE_CHECKING:
    from foundyou_cli.models.detector import Animal
    from foundyou_cli.photos.picture import Picture, Pixels


DECODE_SECONDS = 120.0  # past this a decoder has hung: the largest photo allowed takes a fraction of it


class EmbedJob(NamedTuple):
    photo_id: int
    key: str
    path: Path
    regions: tuple[Box, ...]  # in the unit square: a pass of the model each
    known: str | None = None  # the key of a picture whose vectors the library has


class Facts(NamedTuple):
    size: Size
    taken: datetime | None
    live_id: str | None
    picture_key: str
    thumbnail: bytes


class Embedded(NamedTuple):
    facts: Facts
    vectors: bytes | None = None  # None where the picture is the known one, or no region was asked for


class DetectJob(NamedTuple):
    photo_id: int
    key: str
    path: Path
    moments: tuple[float, ...] = ()  # of a clip


class Detected(NamedTuple):
    job: DetectJob
    animals: dict[float | None, list[Animal]] | None  # by moment; None: try again in the next run


class Failed(NamedTuple):
    error: str | None = None  # None: the file no longer holds the job's content
    transient: bool = False  # the error's cause is not in the file


class _Cut(NamedTuple):
    pixels: Pixels
    facts: Facts


def embed_files(workbench: Workbench, jobs: list[EmbedJob]) -> list[tuple[EmbedJob, Embedded | Failed]]:
    import numpy as np

    from foundyou_cli.library.vectors import quantize

    results: list[tuple[EmbedJob, Embedded | Failed]] = []
    cuts = []
    for job in jobs:
        outcome = decode_apart(
            workbench, job.path, partial(holds, job.path, job.key), cut_regions, job.regions
        )
        if isinstance(outcome, Failed):
            results.append((job, outcome))
        elif not job.regions or outcome.facts.picture_key == job.known:
            results.append((job, Embedded(outcome.facts)))
        else:
            cuts.append((job, outcome))
    if cuts:
        passes = workbench.embed(np.concatenate([cut.pixels for _, cut in cuts]))
        for job, cut in cuts:
            vectors = np.concatenate([next(passes) for _ in job.regions])
            results.append((job, Embedded(cut.facts, quantize(vectors))))
    return results


def detect_in_files(workbench: Workbench, jobs: list[DetectJob]) -> list[Detected]:
    from foundyou_cli.models.detector import DECODED_SIDE

    results = []
    for job in jobs:
        outcome = decode_apart(
            workbench,
            job.path,
            partial(holds, job.path, job.key),
            decode_each,
            job.moments or [None],
            DECODED_SIDE,
        )
        if isinstance(outcome, Failed):  # a photo that gives no larger picture has nothing more to show
            results.append(Detected(job, {} if outcome.error and not outcome.transient else None))
        else:
            results.append(Detected(job, {at: workbench.animals(each) for at, each in outcome.items()}))
    return results


def decode_each(path: Path, moments: Sequence[float | None], side: int) -> dict[float | None, Picture]:
    from foundyou_cli.photos.media import picture_of

    return {at: picture_of(path, at, side) for at in moments}


def cut_regions(path: Path, regions: tuple[Box, ...]) -> _Cut:
    """Runs in the decoder's process, so that only the network's inputs come back."""
    import numpy as np

    from foundyou_cli.photos.decode import decode
    from foundyou_cli.photos.live import live_id

    regions = regions or (UNIT,)
    narrowest = min(min(region.width, region.height) for region in regions)
    picture = decode(path, round(SIGLIP_SIDE / narrowest))
    pixels = np.stack(
        [picture.squashed(region.mapped(UNIT, picture.frame), SIGLIP_SIDE) for region in regions]
    )
    return _Cut(pixels, Facts(picture.size, picture.taken, live_id(path), *identify(picture.size, pixels[0])))


def identify(size: Size, pixels: Pixels) -> tuple[str, bytes]:
    """A picture's key and its thumbnail."""
    from foundyou_cli.photos.thumbnails import thumbnail

    return bytes_key(repr(tuple(size)).encode() + pixels.tobytes()), thumbnail(pixels)


def decode_apart[Decoded](
    workbench: Workbench,
    path: Path,
    is_unchanged: Callable[[], bool],
    read: Callable[..., Decoded],
    *arguments: object,
) -> Decoded | Failed:
    """`read(path, *arguments)` in the decoder's process."""
    outcome: Decoded | Failed
    try:
        if in_cloud(path.stat()):
            return Failed()
        try:
            outcome = workbench.decoder().call(read, path, *arguments, timeout=DECODE_SECONDS)
        except (UnreadablePhoto, WorkerDied) as error:
            workbench.check()  # a decoder that was stopped says nothing about the file
            outcome = Failed(error.reason, error.transient)
        # Hours may have passed since the hash: neither vectors nor blame may go to other content.
        return outcome if is_unchanged() else Failed()
    except OSError:
        return Failed()
