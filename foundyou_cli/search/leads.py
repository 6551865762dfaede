"""Photos to look at, and looking at a batch of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.library.catalog import State
from foundyou_cli.photos.geometry import UNIT, Box
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.examiner import Examiner, Part
from foundyou_cli.search.memo import Memo
from foundyou_cli.search.sighting import Sighting
from foundyou_cli.search.source import Source
from foundyou_cli.search.verdicts import Judge

MOST_UNAVAILABLE = 1000  # in a row, after which the rest of the shortlist is taken to be unplugged too


@dataclass(frozen=True)
class Lead:
    """A photo to look at."""

    photo: Photo
    region: Box = UNIT  # where the shortlist saw something
    screened: bool = False  # only a glance at the region is owed
    box: Box | None = None  # where the user said that the thing is


Outcome = Sighting | State | None  # None: a glance showed nothing


def follow(examiner: Examiner, leads: Sequence[Lead]) -> list[Outcome]:
    """Look at a batch of leads. It touches no database, so it can run on any machine that sees the files."""
    outcomes: dict[int, Outcome] = {}
    sources = [Source(lead.photo) for lead in leads]
    placed = {
        i: Part(sources[i], lead.box.surroundings(sources[i].frame))
        for i, lead in enumerate(leads)
        if lead.box
    }
    try:
        outcomes.update(zip(placed, examiner.sight(list(placed.values())), strict=True))
        for screened, look in ((False, examiner.examine), (True, examiner.screen)):
            places = [i for i, lead in enumerate(leads) if lead.screened == screened and i not in placed]
            seen = look([sources[i] for i in places], [leads[i].region for i in places])
            outcomes.update(zip(places, seen, strict=True))
    except UnreadablePhoto:  # it was there a moment ago
        return [State.CHANGED] if len(leads) == 1 else [follow(examiner, [lead])[0] for lead in leads]
    return [outcomes[place] for place in range(len(leads))]


class Scouts(Protocol):
    """Other machines, which run `follow` in place of this one."""

    @property
    def batch_size(self) -> int: ...
    @property
    def lanes(self) -> int: ...
    def follow(self, memo: Memo, judge: Judge, leads: Sequence[Lead]) -> list[Outcome]: ...
