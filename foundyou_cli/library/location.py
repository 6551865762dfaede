"""Where the library lives."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs
import psutil

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.paths import real

# File system types as Linux and macOS name them, with any "fuse." in front taken off.
NETWORK_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "9p", "afs"),
    *("sshfs", "rclone", "s3fs", "gcsfuse", "gvfsd-fuse", "ceph", "glusterfs", "lustre"),
}


def prepare(folder: Path | None) -> Path:
    """The library's folder, made if it is new."""
    chosen = folder or os.environ.get("FOUNDYOU_LIBRARY") or platformdirs.user_data_dir("foundyou", False)
    path = real(chosen)
    if _is_on_network(path):
        raise FoundYouError(
            f"the library cannot be on a network share, where SQLite may lose data ({path}): "
            "name a local folder with --library; the photos may stay where they are"
        )
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise FoundYouError(
            f"cannot keep a library in {path} ({error.strerror}): name another folder with --library"
        ) from error
    return path


def create_private(path: Path) -> None:
    """An empty file for its owner alone, unless there is one. SQLite gives its journals the same mode."""
    # Not `touch`: closing any descriptor of an existing database would drop this process's locks on it.
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)


def _is_on_network(path: Path) -> bool:
    if path.drive.startswith("\\\\"):
        return True
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    # Of two mounts at one point, the later hides the earlier.
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is not None and (
        nearest.fstype.removeprefix("fuse.") in NETWORK_SYSTEMS or "remote" in nearest.opts.split(",")
    )
