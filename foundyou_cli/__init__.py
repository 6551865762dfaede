"""Find every photo of one particular object.

>>> from foundyou_cli import Library, Reference
>>> with Library() as library:
...     library.index("~/Pictures")
...     for match in library.find(Reference("bag.jpg", box=(410, 220, 980, 900))).run().matches:
...         print(match.photo.path, match.score, match.box)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foundyou_cli.api import Library as Library
    from foundyou_cli.api import segment as segment
    from foundyou_cli.api.segmenting import write_outlined_clip as write_outlined_clip
    from foundyou_cli.errors import FoundYouError as FoundYouError
    from foundyou_cli.evaluation.evaluate import evaluate as evaluate
    from foundyou_cli.photos.geometry import Box as Box
    from foundyou_cli.photos.photo import Photo as Photo
    from foundyou_cli.photos.prompts import Reference as Reference
    from foundyou_cli.search.match import Match as Match
    from foundyou_cli.search.match import Verdict as Verdict
    from foundyou_cli.search.tracking.track import Track as Track
    from foundyou_cli.views.exports import Exporter as Exporter
    from foundyou_cli.views.report import write_report as write_report

# Imported on first use, since every command and decoder process imports this package.
_HOMES = {
    "Box": "photos.geometry",
    "Exporter": "views.exports",
    "FoundYouError": "errors",
    "Library": "api",
    "Match": "search.match",
    "Photo": "photos.photo",
    "Reference": "photos.prompts",
    "Track": "search.tracking.track",
    "Verdict": "search.match",
    "evaluate": "evaluation.evaluate",
    "segment": "api",
    "write_outlined_clip": "api.segmenting",
    "write_report": "views.report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
