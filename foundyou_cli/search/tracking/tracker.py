"""From one frame that shows the thing to its neighbours, with SAM 2's memory.

FoundYou is given the references' memories and that of the last frame in which it saw the thing. The former
keep it on the right thing. The latter shows how it looks now, so that the logit says whether it is there.
"""

import math
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

from foundyou_cli.models.engine import Models
from foundyou_cli.models.segmenter import Encoded, Memory
from foundyou_cli.photos.frames import Frame, frames
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.video import Clip
from foundyou_cli.search.parallel import in_lanes
from foundyou_cli.search.query.marking import cut
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.tracking.track import Outlines

LOOKS_A_SECOND = 6
HIDDEN_SECONDS = 1.0  # for which a lost thing is still looked for
# Logits. In DAVIS's clips the thing gets 3 to 5, and other things under 0.5. Whatever passes is memorized and
# then gets 5 too, so a thing that was lost must be clearer than one that was just seen.
STAYS, RETURNS = 1.0, 2.0

# FoundYou sees a window around the thing, so that a small one has pixels enough.
WINDOW, LEAST_WINDOW = 3, 0.3  # times the thing's longer side, and of the frame's sides
ROOM = 1.5  # the window moves once the thing's box, grown by this much, leaves it
MOST_SLACK = 3  # or once it has this many times the area that it needs
FRAME_SIDE = 1080  # pixels

HELD_FRAMES = 12  # a clip decodes only forwards, so going backwards holds this many at a time


@dataclass(frozen=True)
class Seen:
    frame: Frame
    memory: Memory
    window: Box  # in which to look next


class Tracker:
    def __init__(
        self,
        models: Models,
        query: Query,
        path: Path,
        clip: Clip,
        every_frame: bool,
        looked: Callable[[], object],
    ) -> None:
        """`looked` is called after each frame."""
        self._sam, self._lanes, self._references = models.foundyou, models.runtime.lanes, query.memories
        self._path, self._clip, self._whole = path, clip, Box.whole(clip.size)
        self._every_frame, self._looked = every_frame, looked
        self.outlines = Outlines()

    def follow(self, at: float, outline: Outline) -> None:
        """Forwards and backwards from this moment, until the thing is lost or was followed before."""
        with closing(frames(self._path, at)) as decoded:
            frame = next(decoded)
        window = self._window(outline.box(), None)
        first = self._remember(frame, window, self._encode(frame, window), outline)
        self._walk(first, self._after(frame))
        self._walk(first, self._before(frame))

    def _walk(self, last: Seen, steps: Generator[Frame]) -> None:
        def encode(ahead: tuple[Frame, Box]) -> tuple[Frame, Box, Encoded]:
            return *ahead, self._encode(*ahead)

        is_lost = False
        with closing(steps):
            # The window seldom moves, so other lanes encode the coming frames in the present one.
            new = ((step, last.window) for step in takewhile(self._is_new, steps))
            for frame, window, encoded in in_lanes(encode, new, self._lanes):
                ready = encoded if window == last.window else None
                seen = self._look(frame, last, RETURNS if is_lost else STAYS, ready)
                if seen is None:
                    self.outlines.add(frame, None)
                    last = last if is_lost else self._last_seen(last, frame)
                    if abs(frame.at - last.frame.at) >= HIDDEN_SECONDS:
                        return
                last, is_lost = seen or last, seen is None

    def _is_new(self, frame: Frame) -> bool:
        return not self.outlines.has(frame)

    def _last_seen(self, last: Seen, lost: Frame) -> Seen:
        """Among the frames that were stepped over, by bisection."""
        while between := self._middle(last.frame, lost):
            seen = self._look(between, last, STAYS)
            last, lost = (seen, lost) if seen else (last, between)
        return last

    def _middle(self, *ends: Frame) -> Frame | None:
        start, stop = min(end.until for end in ends), max(end.at for end in ends)
        if start >= stop:
            return None
        with closing(frames(self._path, (start + stop) / 2)) as decoded:
            return next((frame for frame in islice(decoded, 1) if start <= frame.at < stop), None)

    def _look(self, frame: Frame, last: Seen, least: float, encoded: Encoded | None = None) -> Seen | None:
        """In the last window and, if the thing is not there, in one twice as wide."""
        self._looked()
        for window in dict.fromkeys([last.window, last.window.surroundings(self._whole, 2)]):
            encoded = encoded or self._encode(frame, window)
            logits, masks = self._sam.compare(encoded, [*self._references, last.memory])
            if logits[0] > least:
                return self._remember(frame, window, encoded, Outline(masks[0], window))
            encoded = None
        return None

    def _remember(self, frame: Frame, window: Box, encoded: Encoded, outline: Outline) -> Seen:
        self.outlines.add(frame, outline)
        mask = outline.mask(window, Size(self._sam.weights.side, self._sam.weights.side))
        memory = self._sam.memorize(encoded, mask, self._references[0].pointer)
        return Seen(frame, memory, self._window(outline.box(), window))

    def _window(self, thing: Box, present: Box | None) -> Box:
        fitting, room = thing.surroundings(self._whole, WINDOW, LEAST_WINDOW), thing.grown(ROOM, self._whole)
        if present and room.clipped(present) == room and present.area <= MOST_SLACK * fitting.area:
            return present
        return fitting

    def _encode(self, frame: Frame, window: Box) -> Encoded:
        return self._sam.encode(cut(self._sam, self._clip.picture(frame, FRAME_SIDE), window)[None])

    def _after(self, first: Frame) -> Generator[Frame]:
        with closing(frames(self._path, first.at)) as decoded:
            yield from (frame for frame in decoded if frame.at > first.at and self._is_step(frame))

    def _before(self, first: Frame) -> Generator[Frame]:
        while held := self._steps_before(first.at):
            first = held[0]
            yield from reversed(held)

    def _steps_before(self, stop: float) -> deque[Frame]:
        with closing(frames(self._path, stop - HELD_FRAMES / LOOKS_A_SECOND)) as decoded:
            earlier = enumerate(takewhile(lambda frame: frame.at < stop, decoded))
            # The clip's first frame counts even if it comes between two ticks.
            return deque(
                (frame for place, frame in earlier if not place or self._is_step(frame)), HELD_FRAMES
            )

    def _is_step(self, frame: Frame) -> bool:
        """Whether it is on show when a clock that ticks `LOOKS_A_SECOND` ticks."""
        return self._every_frame or math.ceil(frame.at * LOOKS_A_SECOND) < frame.until * LOOKS_A_SECOND
