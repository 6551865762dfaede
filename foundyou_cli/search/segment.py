"""Outlining the thing in given photos, with no library."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.cache import NO_MEMO
from foundyou_cli.search.encode import encode_query
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.outline import refined
from foundyou_cli.search.pairwise import match_in
from foundyou_cli.search.parallel import in_lanes
from foundyou_cli.search.source import Source


class Segmentation:
    """One thing, ready to be outlined in any number of photos."""

    def __init__(self, models: Models, references: Sequence[Reference], force: bool = False) -> None:
        """With `force`, even a photo without the thing gets the fine outline."""
        self._models, self._force = models, force
        self.query = encode_query(models, NO_MEMO, references)

    def of(self, target: Path) -> Match:
        source = Source.open(target)
        match = match_in(self._models, self.query, source)
        if match.verdict is Verdict.NO and not self._force:
            return match
        return refined(self._models, self.query, match, source)

    def of_all(self, targets: Sequence[Path]) -> Iterator[Match | UnreadablePhoto]:
        """In order. A target that cannot be read does not stop the others."""
        return in_lanes(self._tried, targets, self._models.runtime.lanes)

    def _tried(self, target: Path) -> Match | UnreadablePhoto:
        try:
            return self.of(target)
        except UnreadablePhoto as error:
            return error
