"""The stage that reads files without decoding them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from foundyou_cli.library.survey import Due
from foundyou_cli.library.workers import Workbench
from foundyou_cli.photos.dates import Outside, read_outside
from foundyou_cli.photos.fingerprint import content_key


class HashJob(NamedTuple):
    folder_id: int
    path: Path
    file: Due
    volume: int | None


@dataclass(frozen=True)
class Hashed:
    job: HashJob
    outside: Outside
    stamp: bytes | None  # None: a sidecar could not be read
    key: str | None = None  # None too where the content is known, or hidden
    error: str | None = None
    vanished: bool = False

    @property
    def is_final(self) -> bool:
        """If not, the next run tries again."""
        return self.stamp is not None and not (self.error or self.vanished)


def hash_files(workbench: Workbench, jobs: list[HashJob]) -> list[Hashed]:
    results = []
    for job in jobs:
        workbench.check()
        results.append(_hash(job))
    return results


def _hash(job: HashJob) -> Hashed:
    outside, stamp = _read_sidecars(job)
    if outside.hidden or job.file.is_hashed:
        return Hashed(job, outside, stamp)
    try:
        return Hashed(job, outside, stamp, content_key(job.path))
    except FileNotFoundError:
        return Hashed(job, outside, stamp, vanished=True)
    except OSError as error:
        return Hashed(job, outside, stamp, error=(error.strerror or "cannot be opened").lower())


def _read_sidecars(job: HashJob) -> tuple[Outside, bytes | None]:
    with suppress(OSError):
        return read_outside(job.path, job.file.sidecars), job.file.stamp
    return read_outside(job.path, ())._replace(hidden=job.file.was_hidden), None
