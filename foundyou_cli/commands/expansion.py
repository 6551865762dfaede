"""`~` and wildcards in paths, which no Windows shell expands.

Typer would expand every argument there, also `--exclude *.png` and a search for "a cat?".
"""

import glob
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path

from foundyou_cli.errors import FoundYouError

EXPANDS_WILDCARDS = sys.platform == "win32"  # elsewhere the shell has, and a name may hold * or ?


def expanding(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, given its paths as a Unix shell would have expanded them."""

    @wraps(command)
    def run(**arguments: object) -> None:
        command(**{name: _expanded(value) for name, value in arguments.items()})

    return run


def _expanded(value: object) -> object:
    if isinstance(value, list) and all(isinstance(each, Path) for each in value):
        return [match for path in value for match in _matches(_from_home(path))]
    return _from_home(value) if isinstance(value, Path) else value


def _from_home(path: Path) -> Path:
    if path.parts[:1] == ("~",):
        return path.expanduser()
    return path.absolute() if str(path).startswith("~") else path  # "~draft.jpg" is a file, not a user


def _matches(path: Path) -> list[Path]:
    pattern = str(path.relative_to(path.anchor))
    if not (EXPANDS_WILDCARDS and {"*", "?"} & set(pattern)):
        return [path]
    # As in cmd, brackets are part of a name. Path.glob would match hidden files.
    names = glob.glob(pattern.replace("[", "[[]"), root_dir=path.anchor or None)  # noqa: PTH207
    if not names:
        raise FoundYouError(f"nothing matches {path}: check the path")
    return sorted(Path(path.anchor, name) for name in names)
