"""The stage that reads files without decoding them."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from foundyou_cli.library.workers import Workbench
from foundyou_cli.photos.dates import sidecar_date
from foundyou_cli.photos.fingerprint import content_key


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
