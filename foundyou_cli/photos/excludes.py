"""Exclude globs, read as a `.gitignore` reads them but without regard to case or Unicode form."""

import os
import re
from collections.abc import Sequence
from fnmatch import translate
from pathlib import Path, PurePath

from foundyou_cli.photos.paths import folded, real, respelled


class Excludes:
    """A glob without a slash matches a name at any depth; one with a slash matches a path from the root."""

    def __init__(self, globs: Sequence[str], root: Path) -> None:
        self._globs = [_Glob(glob, root) for glob in globs if glob.strip("/")]

    def __bool__(self) -> bool:
        return bool(self._globs)

    def match(self, relative_path: str, is_folder: bool) -> bool:
        names = folded(relative_path).split("/")
        return any(glob.match(names) for glob in self._globs if is_folder or not glob.folders_only)


class _Glob:
    def __init__(self, glob: str, root: Path) -> None:
        glob = os.path.expanduser(glob).replace(os.sep, "/")  # noqa: PTH111 (keeps a final slash)
        self.folders_only = glob.endswith("/")
        anchored = "/" in glob.rstrip("/")
        parts = [part for part in folded(_from_root(glob, root)).split("/") if part not in ("", ".")]
        # In `find` and most photo tools "*/tmp/*" means any depth, the top included.
        if len(parts) > 1 and parts[0] == "*":
            parts[0] = "**"
        self._parts = [_name_pattern(part) for part in (parts if anchored else ["**", *parts])]

    def match(self, names: list[str]) -> bool:
        if len(self._parts) == 2 and self._parts[0] is None and self._parts[1]:  # the usual case, quickly
            return bool(self._parts[1].match(names[-1]))
        ends = {0}  # how many names the parts so far can have taken
        for part in self._parts:
            if part is None:
                ends = set(range(min(ends), len(names) + 1))
            elif not (ends := {end + 1 for end in ends if end < len(names) and part.match(names[end])}):
                return False
        return len(names) in ends


def _from_root(glob: str, root: Path) -> str:
    """A full path, as the shell completes it, made relative to the root that it lies in."""
    if PurePath(glob).is_absolute():
        for path in (respelled(Path(glob)), real(glob)):
            for base in (root.absolute(), real(root)):
                if path.is_relative_to(base):
                    return path.relative_to(base).as_posix()
    return glob


def _name_pattern(part: str) -> re.Pattern[str] | None:
    """None for `**`. A name also matches itself, so that "[2019] Rome" needs no escaping."""
    return None if part == "**" else re.compile(rf"{re.escape(part)}\Z|{translate(part)}")
