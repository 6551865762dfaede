"""Points and boxes, in upright pixels of the original photo unless a name says otherwise."""

from typing import NamedTuple

SAME_SHAPE = 0.02  # the share by which rounding may change a resized picture's proportions


class Size(NamedTuple):
    width: int
    height: int


class Point(NamedTuple):
    x: float
    y: float


class Box(NamedTuple):
    """Edges, not pixel indices: a whole 640 x 480 photo is (0, 0, 640, 480)."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def whole(cls, size: Size) -> Box:
        return cls(0, 0, *size)

    @classmethod
    def square(cls, side: float) -> Box:
        return cls(0, 0, side, side)

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def centre(self) -> Point:
        return Point((self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2)

    def holds(self, point: Point) -> bool:
        return self.x0 <= point.x <= self.x1 and self.y0 <= point.y <= self.y1

    def clipped(self, frame: Box) -> Box:
        return Box(
            max(self.x0, frame.x0), max(self.y0, frame.y0), min(self.x1, frame.x1), min(self.y1, frame.y1)
        )

    def grown(self, factor: float, frame: Box) -> Box:
        """Scale about the centre, then clip to `frame`."""
        (x, y), dx, dy = self.centre, self.width * factor / 2, self.height * factor / 2
        return Box(x - dx, y - dy, x + dx, y + dy).clipped(frame)

    def surroundings(self, frame: Box, factor: float = 1.6, least: float = 0.06) -> Box:
        """A square of `factor` times the longer side, shifted to lie inside `frame`.

        Each side stays between `least` and all of the frame's. The defaults are what FoundYou was trained on.
        """
        side = factor * max(self.width, self.height)
        width = min(max(side, least * frame.width), frame.width)
        height = min(max(side, least * frame.height), frame.height)
        x = min(max(self.centre.x - width / 2, frame.x0), frame.x1 - width)
        y = min(max(self.centre.y - height / 2, frame.y0), frame.y1 - height)
        return Box(x, y, x + width, y + height).clipped(frame)

    def resized(self, source: Size, target: Size) -> Box | None:
        """This box in a copy of another size. None if that is of another shape, and so cropped or turned."""
        if abs(source.width * target.height / (source.height * target.width) - 1) > SAME_SHAPE:
            return None
        return self.mapped(Box.whole(source), Box.whole(target))

    def mapped(self, source: Box, target: Box) -> Box:
        """This box after the stretch that takes `source` onto `target`."""
        corners = Point(self.x0, self.y0), Point(self.x1, self.y1)
        first, last = (map_point(corner, source, target) for corner in corners)
        return Box(*first, *last)

    def iou(self, other: Box) -> float:
        shared = self.clipped(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0

    def rounded(self) -> tuple[int, int, int, int]:
        """Whole pixels, at least one wide and one high."""
        x1, y1 = max(round(self.x1), 1), max(round(self.y1), 1)
        return min(round(self.x0), x1 - 1), min(round(self.y0), y1 - 1), x1, y1


UNIT = Box.square(1)


def map_point(point: Point, source: Box, target: Box) -> Point:
    """`point` after the stretch that takes `source` onto `target`."""
    return Point(
        target.x0 + (point.x - source.x0) / source.width * target.width,
        target.y0 + (point.y - source.y0) / source.height * target.height,
    )


def grid(count: int, side: float) -> list[Box]:
    """`count` x `count` squares spread evenly over the unit square, row by row."""
    starts = [(1 - side) * step / (count - 1) for step in range(count)]
    return [Box(x, y, x + side, y + side) for y in starts for x in starts]
