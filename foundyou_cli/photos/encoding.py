"""Writing an MP4 that browsers and phones play: H.264 and AAC, with the index in front."""

from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc
from PIL import Image

from foundyou_cli.photos.containers import open_clip, origin, period, picture_stream
from foundyou_cli.photos.geometry import Size

MILLISECOND = Fraction(1, 1000)
X264 = {"preset": "veryfast", "crf": "20"}
SAMPLE_RATE = 48_000


def write_mp4(
    path: Path, size: Size, images: Iterable[tuple[float, float, Image.Image]], source: Path
) -> None:
    """Each image shows from its first time until its second. The sound is that of the clip `source`."""
    with open_clip(source) as container:
        rate = Fraction(1 / period(picture_stream(container, source))).limit_denominator(1001)
    with (
        closing(_sound(source)) as sound,
        av.open(path.absolute(), "w", "mp4", container_options={"movflags": "faststart"}) as output,
    ):
        video = output.add_stream("libx264", rate, options=X264, time_base=MILLISECOND)
        encoder = video.codec_context
        encoder.width, encoder.height = (max(side - side % 2, 2) for side in size)  # 4:2:0 has no odd sides
        encoder.pix_fmt, encoder.thread_type = "yuv420p", "AUTO"
        encoder.colorspace, encoder.color_range = Colorspace.ITU709, ColorRange.MPEG
        encoder.color_primaries, encoder.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        due = next(sound, None)
        audio = output.add_stream("aac", SAMPLE_RATE, layout="stereo") if due else None
        for at, until, image in images:
            frame = av.VideoFrame.from_ndarray(np.asarray(image), "rgb24").reformat(
                encoder.width,
                encoder.height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            frame.time_base, frame.pts, frame.duration = (
                MILLISECOND,
                round(at * 1000),
                round((until - at) * 1000),
            )
            output.mux(video.encode(frame))
            while audio and due and (due.time or 0) < until:
                output.mux(audio.encode(due))
                due = next(sound, None)
        output.mux(video.encode())
        if audio:
            output.mux(audio.encode())


def _sound(path: Path) -> Generator[av.AudioFrame]:
    """As far as it decodes: a clip whose sound is damaged still has a picture."""
    with open_clip(path) as container, suppress(av.FFmpegError, ValueError):
        # An iPhone's second track, of spatial audio, has no decoder.
        for stream in [stream for stream in container.streams.audio if stream.codec_context][:1]:
            resampler, sample = av.AudioResampler("fltp", "stereo", SAMPLE_RATE), 0
            for decoded in container.decode(stream):
                sample = sample or max(round(((decoded.time or 0) - origin(container)) * SAMPLE_RATE), 0)
                for frame in resampler.resample(decoded):
                    frame.time_base, frame.pts = Fraction(1, SAMPLE_RATE), sample
                    sample += frame.samples
                    yield frame
