"""Which sidecars belong to a photo."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from foundyou_cli.photos import takeout
from foundyou_cli.photos.names import PHOTO_SUFFIXES, RAW_SUFFIXES, is_raw

MAX_SIDECAR_BYTES = 64 << 20  # Lightroom's, with many brush masks, reach a few megabytes


class Sidecars:
    """Those of one folder, told by name alone."""

    def __init__(self, names: Iterable[str]) -> None:
        self._xmp: dict[str, str] = {}
        self._takeout: dict[takeout.Link, list[str]] = defaultdict(list)
        for name in sorted(names):
            if name.lower().endswith(".xmp"):
                self._xmp[name[: -len(".xmp")]] = name
            elif name.lower().endswith(".json"):
                self._takeout[takeout.sidecar_link(name)].append(name)

    def of(self, photo: str) -> tuple[str, ...]:
        """Best first."""
        names = [self._xmp[base] for base in (photo, photo.rpartition(".")[0]) if base in self._xmp]
        if self._takeout:
            names += next(filter(None, map(self._takeout.get, takeout.photo_links(photo))), [])
        return tuple(names)


def existing_xmp_sidecars(photo: Path) -> list[Path]:
    """`photo.jpg.xmp` as digiKam, darktable and Immich name it, then `photo.xmp` as Lightroom does."""
    found = []
    for base in (photo.name, photo.stem):
        spellings = (photo.parent / (base + suffix) for suffix in (".xmp", ".XMP"))
        found += [path for path in spellings if os.path.lexists(path)][:1]
    return found


def xmp_sidecar_to_write(photo: Path) -> Path:
    """The photo's own sidecar, which need not exist yet.

    `photo.xmp` is not its own when another photo has a claim to it: a RAW beats the JPEG of the same shot.
    A new one gets that name only for a RAW, the one kind of file whose sidecar Lightroom reads.
    """
    existing = existing_xmp_sidecars(photo)
    if existing and existing[0].stem == photo.name:
        return existing[0]
    has_own_format = is_raw(photo.name) and photo.suffix.lower() != ".dng"
    if (existing or has_own_format) and not _has_namesake(photo):
        return existing[0] if existing else photo.with_suffix(".xmp")
    return photo.parent / f"{photo.name}.xmp"


def _has_namesake(photo: Path) -> bool:
    rivals = set(RAW_SUFFIXES if is_raw(photo.name) else PHOTO_SUFFIXES) - {photo.suffix.lower()}
    return any(
        os.path.lexists(photo.with_suffix(spelling))
        for suffix in rivals
        for spelling in (suffix, suffix.upper())
    )
