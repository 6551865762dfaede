"""Outlining the thing in given photos and clips, with no library."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.names import is_video
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.cache import NO_MEMO
from foundyou_cli.search.encode import encode_query
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.outline import refined
from foundyou_cli.search.pairwise import match_in
from foundyou_cli.search.parallel import in_lanes
from foundyou_cli.search.source import Source


class Segmentation:
    """One thing, ready to be outlined in any number of photos and clips."""

    def __init__(
        self,
        models: Models,
        references: Sequence[Reference],
        force: bool = False,
        every_frame: bool = False,
        looked: Callable[[], object] = lambda: None,
    ) -> None:
        """With `force`, even a photo without the thing gets the fine outline.

        In a clip, the network sees `every_frame` or only a few a second, and `looked` is called after each.
        """
        self._models, self._force, self._every_frame, self._looked = models, force, every_frame, looked
        self.query = encode_query(models, NO_MEMO, references)

    def of(self, target: Path) -> Match:
        """For a clip, the result is a `Track`."""
        if is_video(target.name):
            from foundyou_cli.search.tracking.finding import ClipSearch  # it loads FFmpeg

            return ClipSearch(self._models, self.query, self._force, self._every_frame, self._looked).track(
                target
            )
        source = Source.open(target)
        match = match_in(self._models, self.query, source)
        if match.verdict is Verdict.NO and not self._force:
            return match
        return refined(self._models, self.query, match, source)

    def of_all(self, targets: Sequence[Path]) -> Iterator[Match | UnreadablePhoto]:
        """In order. A target that cannot be read does not stop the others."""
        for are_clips, run in groupby(targets, lambda target: is_video(target.name)):
            # A clip fills the lanes by itself, and only in this thread does Ctrl-C stop it.
            each = map if are_clips else partial(in_lanes, lanes=self._models.runtime.lanes)
            yield from each(self._tried, run)

    def _tried(self, target: Path) -> Match | UnreadablePhoto:
        try:
            return self.of(target)
        except UnreadablePhoto as error:
            return error
