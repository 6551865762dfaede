"""Outlining a thing in given files, with no library."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from foundyou_cli.api.arguments import AnyPath, as_path, as_references
from foundyou_cli.api.base import open_models
from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.match import Match

if TYPE_CHECKING:
    from foundyou_cli.search.tracking.track import Track


def segment(
    reference: Reference | AnyPath,
    *targets: AnyPath,
    every_frame: bool = False,
    device: str = "auto",
    weights: AnyPath | None = None,
) -> Iterator[Match]:
    """Outline the reference's thing in each target, in order. No library is needed.

    The result for a clip is a `Track`. The network sees a few of its frames a second, or `every_frame`.
    """
    from foundyou_cli.search.segment import Segmentation

    models, references = open_models(device, weights), as_references([reference])
    for result in Segmentation(models, references, every_frame=every_frame).of_all(
        list(map(as_path, targets))
    ):
        if isinstance(result, UnreadablePhoto):
            raise result
        yield result


def write_outlined_clip(track: Track, folder: AnyPath) -> Path:
    """Save the clip with its thing outlined, as an MP4 in `folder`."""
    from foundyou_cli.views.outlined_clip import write_clip

    return write_clip(track, as_path(folder))
