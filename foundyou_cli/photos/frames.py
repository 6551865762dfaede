"""A clip's decoded frames, each with the time for which it is on show."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from math import inf
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from foundyou_cli.photos.containers import origin, packets_from, period

MAX_FRAME_PIXELS = 8192 * 8192  # twice 8K; the decoder holds a few dozen frames
SKIMMED_PERIOD = 1 / 20  # seconds: in a slower clip, such as a slide show, every frame may be news


@dataclass(frozen=True)
class Frame:
    """On show from `at` to `until`, in seconds from the clip's start, rounded to milliseconds."""

    at: float
    until: float  # infinite for the last frame
    stored: av.VideoFrame


def frames(path: Path, start: float = 0, skim: bool = False) -> Generator[Frame]:
    """The frames from the one on show at `start`. Damaged ones are left out.

    `skim` also leaves out those that no other frame is built on, often half of all. The rest stay exact.
    """
    early = 0.0
    while True:
        decoded = _decoded(path, start - early, skim)
        first = next(decoded, None)
        if start - early <= 0 or (first and first[0] <= start):
            break
        decoded.close()  # a key frame that is damaged, or shows later than its packet says
        early = max(4 * early, 1)
    if first:
        at, stored = first
        for until, following in chain(decoded, [(inf, stored)]):
            if until > at:
                if until > start:
                    yield Frame(at, until, stored)
                at, stored = until, following


def _decoded(path: Path, start: float, skim: bool) -> Generator[tuple[float, av.VideoFrame]]:
    with packets_from(path, start) as (stream, packets):
        assert isinstance(stream.container, InputContainer)
        zero, step = origin(stream.container), period(stream)
        # AVI only numbers its packets, so a frame's time depends on how many came out before it.
        counted = stream.container.format.name == "avi"
        decoder = stream.codec_context
        if decoder is None:
            return
        decoder.options = {"max_pixels": MAX_FRAME_PIXELS}
        decoder.thread_type = "AUTO"
        if skim and step <= SKIMMED_PERIOD and not counted:
            decoder.skip_frame = "NONREF"
        at = -step
        for stored in _intact(stream, packets):
            stamp = stored.dts if counted else stored.best_effort_timestamp
            at = at + step if stamp is None else float(stamp * stream.time_base) - zero
            yield round(max(at, 0), 3), stored


def _intact(stream: VideoStream, packets: Iterator[av.Packet[VideoStream]]) -> Iterator[av.VideoFrame]:
    for packet in chain(packets, [None]):  # None drains the decoder
        with suppress(av.InvalidDataError):
            yield from stream.decode(packet)
