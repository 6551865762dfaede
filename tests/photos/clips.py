"""Clips for tests, written with PyAV."""

from fractions import Fraction

import av
import numpy as np

QUIET = {"libx265": {"x265-params": "log-level=none"}}


def write_clip(
    path,
    pictures,
    rate=25,
    codec="libx264",
    start=0,
    tags=None,
    sound=False,
    turn=None,
    options=None,
    container_options=None,
    **settings,
):
    """`pictures` are RGB arrays or frames, `settings` the encoder's, and `turn` is (degrees, mirrored)."""
    frames = [
        av.VideoFrame.from_ndarray(picture, "rgb24") if isinstance(picture, np.ndarray) else picture
        for picture in pictures
    ]
    with av.open(path, "w", container_options=container_options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate, options=QUIET.get(codec, {}) | (options or {}))
        size = {"width": frames[0].width, "height": frames[0].height}
        for name, value in {**size, "pix_fmt": "yuv420p", **settings}.items():
            setattr(stream.codec_context, name, value)
        if turn:
            stream.set_display_rotation(turn[0], hflip=turn[1])
        if sound:
            add_sound(container, len(frames) / rate, "aac" if sound is True else sound)
        for number, frame in enumerate(frames, round(start * rate)):
            frame.pts, frame.time_base = number, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def add_sound(container, seconds, codec="aac"):
    stream = container.add_stream(codec, 48000, layout="mono")
    tone = np.sin(np.arange(round(48000 * seconds), dtype=np.float32) / 20)[None] / 4
    frame = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
    frame.sample_rate, frame.pts = 48000, 0
    container.mux([*stream.encode(frame), *stream.encode()])


def numbered(count):
    """Pictures that spell their number in stripes."""
    bits = np.arange(count)[:, None] >> np.arange(8) & 1
    return [np.tile((row * 255).astype(np.uint8).repeat(16)[None, :, None], (96, 1, 3)) for row in bits]


def number_of(picture):
    bits = np.asarray(picture.image.convert("L").resize((8, 1)))[0] > 127
    return int(bits @ (1 << np.arange(8)))
