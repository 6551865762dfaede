"""Finding the thing in a clip: SigLIP ranks the moments, and the best are verified and followed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import SIGLIP_SIDE
from foundyou_cli.photos.moments import moments
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.video import read_clip
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.outline import refined
from foundyou_cli.search.pairwise import match_in
from foundyou_cli.search.parallel import in_lanes
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.source import Source
from foundyou_cli.search.tracking.track import Track
from foundyou_cli.search.tracking.tracker import Tracker

CONTENDERS = 3  # the moments among which the best is chosen
# The search for other showings ends after this many moments without the thing, and one more for each minute.
MISSES = 3


@dataclass(frozen=True)
class ClipSearch:
    models: Models
    query: Query
    force: bool  # follow the likeliest place even where the verdict is no
    every_frame: bool
    looked: Callable[[], object]  # called after each frame that a network has seen

    def track(self, path: Path) -> Track:
        clip, photo = read_clip(path), Source.open(path).photo
        ranked = iter(self._ranked(path, clip.seconds) or [0.0])
        found = list(self._marked(photo)) or [self._verified(photo, at) for at in islice(ranked, CONTENDERS)]
        best, *others = sorted(found, key=_merit, reverse=True)
        tracker = Tracker(self.models, self.query, path, clip, self.every_frame, self.looked)
        if self.force or best.verdict is not Verdict.NO:
            best = refined(self.models, self.query, best)
            tracker.follow(best.at or 0.0, best.outline)
        if best.verdict is Verdict.MATCH:
            self._follow_others(tracker, photo, others, ranked, MISSES + int(clip.seconds / 60))
        timing = tracker.outlines.stretches(clip.seconds)
        return Track(
            best.photo,
            best.score,
            best.box,
            best.drawing,
            best.is_reference,
            timing=timing,
            outlines=tracker.outlines,
        )

    def _follow_others(
        self, tracker: Tracker, photo: Photo, verified: list[Match], ranked: Iterator[float], patience: int
    ) -> None:
        """The thing may leave and come back."""
        known = {match.at or 0.0: match for match in verified}
        for at in (*known, *ranked):
            if tracker.outlines.at(at):
                continue
            match = known.get(at) or self._verified(photo, at)
            if match.verdict is Verdict.MATCH:
                tracker.follow(at, match.outline)
            elif not (patience := patience - 1):
                return

    def _ranked(self, path: Path, length: float) -> list[float]:
        def scored(moment: tuple[float, Picture]) -> tuple[float, float]:
            at, picture = moment
            (windows,) = self.models.siglip.windows(picture.squashed(picture.frame, SIGLIP_SIDE)[None])
            return -float((windows @ self.query.vector).max()), at

        scores = []
        for score in in_lanes(scored, moments(path, 0, length, SIGLIP_SIDE), self.models.runtime.lanes):
            scores.append(score)
            self.looked()
        return [at for _, at in sorted(scores)]

    def _marked(self, photo: Photo) -> Iterator[Match]:
        """The references that are moments of this very clip."""
        for view in self.query.views:
            if view.photo_key == photo.key:
                yield Match(photo.at_moment(view.at), 1.0, view.box, view.outline, True, is_marked=True)

    def _verified(self, photo: Photo, at: float) -> Match:
        self.looked()
        return match_in(self.models, self.query, Source(photo.at_moment(at)))


def _merit(match: Match) -> tuple[bool, float]:
    """A match that FoundYou outlined comes first: one that only SigLIP saw may be the thing's scenery."""
    return match.verdict is Verdict.MATCH and not callable(match.drawing), match.score
