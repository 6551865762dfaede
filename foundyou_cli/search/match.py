"""What a search says about one photo."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.photo import Photo

if TYPE_CHECKING:
    from foundyou_cli.photos.masks import Mask, Outline

MATCH_FROM = 0.5
UNSURE_FROM = 0.02
SETTLED = 0.05  # a chance of being wrong, below which an answer would change little

type Stretches = tuple[tuple[float, float], ...]


class Verdict(StrEnum):
    MATCH = "match"
    UNSURE = "unsure"
    NO = "no"

    @classmethod
    def of(cls, score: float) -> Verdict:
        return cls.MATCH if score >= MATCH_FROM else cls.UNSURE if score >= UNSURE_FROM else cls.NO


@dataclass(frozen=True, eq=False)
class Match:
    photo: Photo
    score: float  # the probability that the photo shows the thing
    box: Box  # the likeliest place, whatever the verdict
    drawing: Outline | Callable[[], Outline]  # a detector gives only a box, whose outline takes a network
    is_reference: bool = False
    answer: bool | None = None  # the user's own yes or no, which is final
    is_marked: bool = False  # the outline is the user's own, and is never drawn again
    thing: str | None = None  # its name
    others: tuple[Match, ...] = ()  # in a search for several things, the results for the rest of them
    timing: Stretches | Callable[[], Stretches] = ()  # a clip's `seconds`, or the way to them

    @property
    def at(self) -> float | None:
        """A clip's best moment, to which the box and the outline belong."""
        return self.photo.at

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(self.score)

    @cached_property
    def seconds(self) -> Stretches:
        """In a clip, each start and end of the thing's showing. The first use may check a few moments."""
        return self.timing() if callable(self.timing) else self.timing

    @cached_property
    def outline(self) -> Outline:
        return self.drawing() if callable(self.drawing) else self.drawing

    def mask(self) -> Mask:
        """True on the thing, at the photo's upright size."""
        return self.outline.full_mask(self.photo.size)
