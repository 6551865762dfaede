"""What a user marks in a reference photo, as typed and as checked pixels."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.geometry import Box, Point, Size
from foundyou_cli.photos.names import is_video

if TYPE_CHECKING:
    from foundyou_cli.photos.masks import Mask

type Coordinates = str | Sequence[float]  # pixels, or text such as "410,220" or "40%, 25%"

OVERHANG = 1  # pixels by which a box may pass the edge: other tools round outwards
SMALLEST_SIDE = 2  # pixels
MOST_POINTS = 100

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"


@dataclass(frozen=True)
class Reference:
    """A photo of the thing, and where it is. With no prompt, the thing is the photo's main subject."""

    photo: str | PathLike[str]
    box: Coordinates | None = None
    points: Sequence[Coordinates] = ()
    not_points: Sequence[Coordinates] = ()
    mask: str | PathLike[str] | None = None
    what: str | None = None  # words for the thing, which count where nothing else marks it
    at: float | None = None  # the moment of a clip, in seconds

    def __post_init__(self) -> None:
        """A moment may be typed after the clip's name: clip.mov@12.5, or clip.mov@1:02.5."""
        name, _, time = os.fspath(self.photo).rpartition("@")
        if self.at is None and is_video(name) and not os.path.lexists(self.path):
            object.__setattr__(self, "photo", name)
            object.__setattr__(self, "at", _seconds(time))
        if self.at is not None and not (is_video(self.path.name) and 0 <= self.at < math.inf):
            raise FoundYouError(
                f"{self.path.name} has no moment at {self.at}: name a video, and seconds from its start"
            )

    @property
    def typed(self) -> str:
        """The photo or the moment, as the command line takes it."""
        return str(self.path) if self.at is None else f"{self.path}@{round(self.at, 3)}"

    @property
    def path(self) -> Path:
        return Path(self.photo).expanduser().absolute()

    def prompt(self, size: Size) -> Prompt:
        """The prompt in pixels of a photo of `size`."""
        if self.what is not None and not any(character.isalnum() for character in self.what):
            raise FoundYouError('--what needs some words, as in --what "red piggy bank"')
        if self.mask is not None:
            if self.box is not None or len(self.points) or len(self.not_points):
                raise FoundYouError(
                    f"{self.path.name} has a mask, which says it all: drop its box and points"
                )
            from foundyou_cli.photos.masks import read_mask

            return Prompt(mask=read_mask(Path(self.mask).expanduser(), size))
        if len(self.points) + len(self.not_points) > MOST_POINTS:
            raise FoundYouError(f"{self.path.name} has over {MOST_POINTS} points: use fewer, or a mask")
        return Prompt(
            None if self.box is None else self._box(self.box, size),
            tuple(self._point(point, size) for point in self.points),
            tuple(self._point(point, size) for point in self.not_points),
        )

    def _box(self, given: Coordinates, size: Size) -> Box:
        box, frame = Box(*_pixels(given, size, "x0,y0,x1,y1")), Box.whole(size)
        if box.width <= 0 or box.height <= 0:
            raise FoundYouError(
                f"the box {given} is inside out or empty: give left,top,right,bottom, not width and height"
            )
        if max(abs(a - b) for a, b in zip(box, box.clipped(frame), strict=True)) > OVERHANG:
            raise self._outside(f"box {given}", size)
        box = box.clipped(frame)
        if min(box.width, box.height) < SMALLEST_SIDE:
            raise FoundYouError(
                f"the box {given} is under {SMALLEST_SIDE} pixels: for shares, write 25%, not 0.25"
            )
        return box

    def _point(self, given: Coordinates, size: Size) -> Point:
        point = Point(*_pixels(given, size, "x,y"))
        if not (0 <= point.x <= size.width and 0 <= point.y <= size.height):
            raise self._outside(f"point {given}", size)
        if 0 < point.x < 1 and 0 < point.y < 1:
            raise FoundYouError(f"the point {given} is in the first pixel: for shares, write 25%, not 0.25")
        return point

    def _outside(self, what: str, size: Size) -> FoundYouError:
        return FoundYouError(
            f"the {what} is outside {self.path.name}, which is {size.width} x {size.height} when upright: "
            "correct it, or use --pick"
        )


@dataclass(frozen=True, eq=False)
class Prompt:
    box: Box | None = None
    inside: tuple[Point, ...] = ()
    outside: tuple[Point, ...] = ()
    mask: Mask | None = None  # over the whole photo, at any resolution

    def __bool__(self) -> bool:
        return bool(self.box or self.inside or self.outside) or self.mask is not None


def _seconds(time: str) -> float:
    if not re.fullmatch(r"(\d{1,6}:){0,2}\d{1,6}([.,]\d*)?s?", time, re.ASCII):
        raise FoundYouError(f"cannot read {time!r} as a moment: write clip.mov@12.5, or clip.mov@1:02")
    parts = time.removesuffix("s").replace(",", ".").split(":")
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(parts)))


def _pixels(given: Coordinates, size: Size, form: str) -> list[float]:
    text = given if isinstance(given, str) else ",".join(map(str, given))
    parts = re.split(r"[\s,;()\[\]{}]+", re.sub(r"\s+(%|px)", r"\1", text.lower()))
    numbers = [re.fullmatch(rf"({_NUMBER})(%|px)?", part) for part in parts if part]
    values = [
        float(number[1]) * (size[place % 2] / 100 if number[2] == "%" else 1) if number else math.nan
        for place, number in enumerate(numbers)
    ]
    if len(values) != len(form.split(",")) or not all(map(math.isfinite, values)):
        raise FoundYouError(
            f"cannot read {text!r} as {form}: give pixels or percentages, with . for decimals"
        )
    return values
