"""The names and shapes that a weights file must hold."""

from collections.abc import Mapping
from pathlib import Path

from foundyou_cli.errors import FoundYouError

type Shapes = Mapping[str, tuple[int, ...]]

KEYS_NAMED = 3  # of each kind of misfit, so that the error stays one line
OTHER_FILE = "give a file from `foundyou train`, or the authors' foundyou.pth"


def read_header(path: Path) -> tuple[Shapes, dict[str, str]]:
    """The shapes and the metadata of a safetensors file."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            names = file.keys()
            return {key: tuple(file.get_slice(key).get_shape()) for key in names}, file.metadata() or {}
    except SafetensorError as error:
        raise damaged(path) from error


def check_layout(path: Path, found: Shapes, wanted: Shapes) -> None:
    misfits = {
        "missing": [repr(key) for key in wanted if key not in found],
        "unexpected": [repr(key) for key in found if key not in wanted],
        "misshapen": [
            f"{key!r} ({list(found[key])}, not {list(shape)})"
            for key, shape in wanted.items()
            if found.get(key, shape) != shape
        ],
    }
    told = [f"{kind} {_listed(keys)}" for kind, keys in misfits.items() if keys]
    if told:
        raise FoundYouError(f"{path} does not fit FoundYou ({'; '.join(told)}): {OTHER_FILE}")


def damaged(path: Path) -> FoundYouError:
    return FoundYouError(f"{path} is damaged or holds no weights: copy it again, or {OTHER_FILE}")


def _listed(keys: list[str]) -> str:
    more = f" and {len(keys) - KEYS_NAMED} more" if len(keys) > KEYS_NAMED else ""
    return ", ".join(keys[:KEYS_NAMED]) + more
