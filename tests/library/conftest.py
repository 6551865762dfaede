import errno
import os

import pytest

from foundyou_cli.library.store import Store
from tests.library.cheap import write_photo


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "library") as store:
        yield store


@pytest.fixture
def root(tmp_path):
    """Six photos: 0.jpg and 1.jpg, then two each in a/ and in a/b/."""
    for seed in range(6):
        write_photo(tmp_path / "photos" / ("", "a", "a/b")[seed // 2] / f"{seed}.jpg", seed)
    return tmp_path / "photos"


@pytest.fixture
def drive(root, monkeypatch):
    """Makes a/ the mount point of a drive, by giving it another device number while it holds anything."""
    from foundyou_cli.library import drives

    mount_point, device = root / "a", drives._device

    def with_drive(path):
        mounted = path.is_relative_to(mount_point) and (mount_point / "b").exists()
        return device(path) and device(path) + mounted

    monkeypatch.setattr(drives, "_device", with_drive)
    return mount_point


@pytest.fixture
def failing(monkeypatch):
    """Makes a path, and all below it, answer as a failing drive does."""

    def fail(top):
        def instead(function):
            def call(path, **options):
                if f"{path}/".startswith(f"{top}/"):
                    raise OSError(errno.EIO, os.strerror(errno.EIO), str(path))
                return function(path, **options)

            return call

        for name in ("stat", "scandir"):
            monkeypatch.setattr(os, name, instead(getattr(os, name)))

    return fail
