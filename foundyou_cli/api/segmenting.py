"""Outlining a thing in given files, with no library."""

from collections.abc import Iterator

from foundyou_cli.api.arguments import AnyPath, as_path, as_references
from foundyou_cli.api.base import open_models
from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.match import Match


def segment(
    reference: Reference | AnyPath, *targets: AnyPath, device: str = "auto", weights: AnyPath | None = None
) -> Iterator[Match]:
    """Outline the reference's thing in each target, in order. No library is needed."""
    from foundyou_cli.search.segment import Segmentation

    for result in Segmentation(open_models(device, weights), as_references([reference])).of_all(
        list(map(as_path, targets))
    ):
        if isinstance(result, UnreadablePhoto):
            raise result
        yield result
