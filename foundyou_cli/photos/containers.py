"""From a clip's file to the packets of its picture, from any time on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, dropwhile
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.decode import first_bytes, reading
from foundyou_cli.photos.formats import identify

# FFmpeg goes by content, and would follow a playlist named .mp4 to other files or to the network.
ONLY_THIS_FILE = {"format_whitelist": "mov,matroska,avi,mpegts", "protocol_whitelist": "none"}
STILLS = Disposition.attached_pic | Disposition.timed_thumbnails
MAX_HOURS = 6


@contextmanager
def open_clip(path: Path) -> Iterator[InputContainer]:
    """Whatever goes wrong while it is open becomes `UnreadablePhoto`."""
    with reading(path):
        if identify(first_bytes(path)):
            raise UnreadablePhoto(path, "it is a photo, not a clip: give it the ending of its format")
        try:
            # Given a name in place of a file, FFmpeg would take "a:b.mp4" for an address.
            with path.open("rb") as file, av.open(file, "r", container_options=ONLY_THIS_FILE) as container:
                yield container
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            raise damaged(path) from error


def damaged(path: Path) -> UnreadablePhoto:
    return UnreadablePhoto(
        path, "it is damaged, or no clip in a known format: restore it from a backup, or convert it to MP4"
    )


def picture_stream(container: InputContainer, path: Path) -> VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & STILLS]
    if not container.streams:
        raise damaged(path)
    if not streams:
        raise UnreadablePhoto(path, "it has no picture: exclude it if it is only sound")
    return max(streams, key=lambda stream: bool(stream.disposition & Disposition.default))


def origin(container: InputContainer) -> float:
    """The time stamp that players show as 0:00, in seconds."""
    return (container.start_time or 0) / av.time_base


@contextmanager
def packets_from(path: Path, start: float) -> Iterator[tuple[VideoStream, Iterator[av.Packet[VideoStream]]]]:
    """The picture's packets, from a key frame that shows no later than `start` seconds."""
    early = 0.0
    while start - early > 0:  # a file without an index seeks late, or between key frames
        with open_clip(path) as container:
            stream = picture_stream(container, path)
            try:
                container.seek(int((origin(container) + start - early) / stream.time_base), stream=stream)
            except av.FFmpegError:
                break
            packets = dropwhile(lambda packet: not packet.is_keyframe, _packets(container, stream))
            if (first := next(packets, None)) and _shown_at(first) - origin(container) <= start:
                yield stream, chain([first], packets)
                return
        early = max(4 * early, 1)
    with open_clip(path) as container:
        stream = picture_stream(container, path)
        yield stream, _packets(container, stream)


def length(path: Path, stated: float) -> float:
    """When the last frame ends. What the header has `stated` is wrong for a cut-off file, or is missing."""
    end = 0.0
    with packets_from(path, stated) as (stream, packets):
        assert isinstance(stream.container, InputContainer)
        zero = origin(stream.container)
        for packet in packets:
            if not packet.is_discard:
                lasts = float(packet.duration * stream.time_base) if packet.duration else period(stream)
                end = max(end, _shown_at(packet) + lasts - zero)
            if end > MAX_HOURS * 3600:
                raise UnreadablePhoto(path, f"it is longer than {MAX_HOURS} hours: cut it into parts")
    return round(end, 3)


def period(stream: VideoStream) -> float:
    """The usual seconds from one frame to the next."""
    return 1 / float(stream.guessed_rate or 25)


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet[VideoStream]]:
    with suppress(av.InvalidDataError, av.EOFError):  # what comes before the damage is still a clip
        yield from (packet for packet in container.demux(stream) if packet.size)


def _shown_at(packet: av.Packet[VideoStream]) -> float:
    stamp = packet.dts if packet.pts is None else packet.pts
    return float((stamp or 0) * packet.time_base)
