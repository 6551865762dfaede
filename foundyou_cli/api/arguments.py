"""Arguments as callers give them, in the one form that the layers below take."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.scope import Scope
from foundyou_cli.photos.periods import When
from foundyou_cli.photos.prompts import Reference

type AnyPath = str | PathLike[str]


def as_names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def as_references(references: Sequence[Reference | AnyPath]) -> list[Reference]:
    return [each if isinstance(each, Reference) else Reference(each) for each in references]


def as_path(path: AnyPath) -> Path:
    return Path(path).expanduser().absolute()


def optional_path(path: AnyPath | None) -> Path | None:
    return None if path is None else as_path(path)


def scope_of(folder: AnyPath | None, since: When | None, until: When | None) -> Scope:
    scope = Scope.of(optional_path(folder), since, until)
    if scope.since and scope.until and scope.since >= scope.until:
        raise FoundYouError("--since is after --until: swap them")
    return scope


def check_extent(top_k: int | None, exhaustive: bool, last_seen: bool) -> None:
    if (top_k is not None) + exhaustive + last_seen > 1:
        raise FoundYouError("give only one of --top-k, --exhaustive and --last-seen")
    if top_k is not None and top_k < 1:
        raise FoundYouError("--top-k must be 1 or more")
