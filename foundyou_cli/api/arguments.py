"""Arguments as callers give them, in the one form that the layers below take."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from foundyou_cli.photos.prompts import Reference

AnyPath = str | PathLike[str]


def as_names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def as_references(references: Sequence[Reference | AnyPath]) -> list[Reference]:
    return [each if isinstance(each, Reference) else Reference(each) for each in references]


def as_path(path: AnyPath) -> Path:
    return Path(path).expanduser().absolute()


def optional_path(path: AnyPath | None) -> Path | None:
    return None if path is None else as_path(path)
