"""Telling a folder that was deleted from one whose drive is unplugged."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path


class Drives:
    """Remembers its answers: make one for each job."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._roots = sorted(roots, key=lambda root: len(root.parts))
        self._device = cache(_device)
        self._is_blank = cache(is_blank)

    def mount_point(self, folder: Path) -> Path:
        """Where the drive that holds `folder` starts. A link onto another drive counts as one."""
        return next(path for path in (folder, *folder.parents) if self._starts_drive(path))

    def is_offline(self, folder: Path, mount_point: Path) -> bool:
        """Whether the drive is gone that `folder` was seen on, or its outermost root is missing or empty."""
        if self._device(mount_point) is None or not self._starts_drive(mount_point):
            return True
        root = self._outermost_root(folder)
        return root is not None and self._is_blank(root)

    def place(self, folder: Path, mount_point: Path) -> Path:
        """The top of all that is indexed around `folder` on its drive."""
        root = self._outermost_root(folder)
        return root if root and root.is_relative_to(mount_point) else mount_point

    def to_plug_in(self, folder: Path, mount_point: Path) -> Path:
        """For a folder that is out of reach: its root if all of that is gone, else its place."""
        place = self.place(folder, mount_point)
        root = self._outermost_root(folder)
        return root if root and self._is_blank(root) else place

    def _outermost_root(self, folder: Path) -> Path | None:
        return next((root for root in self._roots if folder.is_relative_to(root)), None)

    def _starts_drive(self, path: Path) -> bool:
        return path == path.parent or self._device(path) != self._device(path.parent)


def is_blank(folder: Path) -> bool:
    """Missing, or empty but for the hidden files that desktops leave in a bare mount point."""
    try:
        with os.scandir(folder) as entries:
            return all(entry.name.startswith(".") for entry in entries)
    except PermissionError:
        return False
    except OSError:
        return True


def _device(path: Path) -> int | None:
    try:
        return path.stat().st_dev
    except OSError:
        return None
