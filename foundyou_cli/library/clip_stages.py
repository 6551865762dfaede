"""The work on clips, a stretch at a time: so memory is flat, and one long film keeps every worker busy."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from foundyou_cli.library.stages import Failed, decode_apart, identify
from foundyou_cli.library.workers import Workbench
from foundyou_cli.models.regions import SIGLIP_SIDE
from foundyou_cli.photos.fingerprint import holds
from foundyou_cli.photos.geometry import Size

if TYPE_CHECKING:
    from foundyou_cli.photos.picture import Pixels
    from foundyou_cli.photos.video import Clip

STRETCH_SECONDS = 30

# A file's size and time: hashing a film again for each stretch would take too long.
type Stamp = tuple[int, int]


class ClipJob(NamedTuple):
    photo_id: int
    key: str
    path: Path


class Opened(NamedTuple):
    clip: Clip
    stamp: Stamp


class StretchJob(NamedTuple):
    photo_id: int
    path: Path
    stamp: Stamp
    size: Size
    start: int  # seconds


class Moment(NamedTuple):
    at: float
    vectors: bytes
    picture_key: str
    thumbnail: bytes


def open_clips(workbench: Workbench, jobs: list[ClipJob]) -> list[tuple[ClipJob, Opened | Failed]]:
    return [
        (job, decode_apart(workbench, job.path, partial(holds, job.path, job.key), read_header))
        for job in jobs
    ]


def embed_stretches(
    workbench: Workbench, jobs: list[StretchJob]
) -> list[tuple[StretchJob, list[Moment] | Failed]]:
    return [(job, _embed_stretch(workbench, job)) for job in jobs]


def read_header(path: Path) -> Opened:
    from foundyou_cli.photos.video import read_clip

    return Opened(read_clip(path), _stamp(path))


def cut_moments(path: Path, start: int) -> dict[float, Pixels]:
    from foundyou_cli.photos.moments import moments

    sampled = moments(path, start, start + STRETCH_SECONDS, SIGLIP_SIDE)
    return {at: picture.squashed(picture.frame, SIGLIP_SIDE) for at, picture in sampled}


def _embed_stretch(workbench: Workbench, job: StretchJob) -> list[Moment] | Failed:
    import numpy as np

    from foundyou_cli.library.vectors import quantize

    cuts = decode_apart(workbench, job.path, lambda: _stamp(job.path) == job.stamp, cut_moments, job.start)
    if isinstance(cuts, Failed):
        return cuts
    embedded = workbench.embed(np.array(list(cuts.values())))
    return [
        Moment(at, quantize(vectors), *identify(job.size, pixels))
        for (at, pixels), vectors in zip(cuts.items(), embedded, strict=True)
    ]


def _stamp(path: Path) -> Stamp:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns
