"""Times the indexing of a minute of video beside that of 100 photos of 12 MP, and beside decoding alone.

    python -m benchmarks.videos DATASETS WORK

WORK keeps the photos and the two clips between runs; the first takes some minutes to make them. The models
are loaded before the clock starts, and there is no pets pass.
"""

import argparse
import io
import math
import tempfile
import time
from itertools import islice
from pathlib import Path

import av
import numpy as np

from benchmarks.speed_photos import Folders
from foundyou_cli import Library
from foundyou_cli.photos.frames import frames
from foundyou_cli.photos.moments import moments
from foundyou_cli.photos.video import read_clip

SECONDS, RATE, PHOTOS = 60, 30, 100
PIECE_SECONDS = 10  # are encoded, and repeated
# The encoder, the size and the bits a second, about as a phone records.
CLIPS = {
    "1080p H.264": ("libx264", 1920, 1080, 15_000_000),
    "4K HEVC": ("libx265", 3840, 2160, 25_000_000),
}
SHAKE, GRAIN = 8, 4  # pixels and grey levels: no two frames are the same, as in a hand-held clip


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    work = options.work.resolve()
    photos = Folders(options.datasets, work / f"{PHOTOS}-1", PHOTOS, 1).jpeg
    clips = {name: work / name / "minute.mp4" for name in CLIPS}
    for name, path in clips.items():
        if not path.exists():
            write_clip(path, pictures(options.datasets), *CLIPS[name])

    with tempfile.TemporaryDirectory() as folder, Library(folder, device="cpu") as first:
        models = first.models
        models.index_vectors(np.zeros((1, 256, 256, 3), np.uint8))
    baseline = indexing(models, photos)
    print(f"{PHOTOS} photos of 12 MP index in {baseline:.1f} s.\n")
    print("| A minute of | Moments | Indexing | In photos of 12 MP | Decoding every frame alone |")
    print("| --- | --- | --- | --- | --- |")
    for name, path in clips.items():
        seconds, count = indexing(models, path.parent), sum(1 for _ in moments(path, 0, SECONDS, 256))
        in_photos = PHOTOS * seconds / baseline
        print(
            f"| {name} | {count} | {seconds:.1f} s | {in_photos:.0f} | {decoding(path):.1f} s |", flush=True
        )


def indexing(models, folder):
    files = list(folder.iterdir())
    for path in files:
        path.read_bytes()  # into the system's file cache
    with tempfile.TemporaryDirectory() as fresh, Library(fresh, device="cpu") as library:
        library.models = models
        start = time.perf_counter()
        summary = library.index(folder, deep=False, pets=False)
        seconds = time.perf_counter() - start
    if summary.added != len(files) or summary.failed:
        raise SystemExit(f"not all of {folder} was indexed: {summary}")
    return seconds


def decoding(path):
    start = time.perf_counter()
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass
    return time.perf_counter() - start


def pictures(datasets):
    """The videos set's clips one after another, at `RATE` frames a second."""
    for path in sorted((datasets / "data/videos/library").iterdir()):
        clip = read_clip(path)
        for frame in frames(path):
            repeats = round(min(frame.until, clip.seconds) * RATE) - round(frame.at * RATE)
            yield from [np.asarray(clip.picture(frame).image)] * repeats


def write_clip(path, sources, codec, width, height, bit_rate):
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished, random = path.parent.with_name("unfinished.mp4"), np.random.default_rng(0)
    options = {"preset": "superfast"} | ({"x265-params": "log-level=error"} if codec == "libx265" else {})
    with av.open(piece := io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream(codec, RATE, options=options, width=width, height=height)
        encoder = stream.codec_context
        encoder.bit_rate, encoder.gop_size, encoder.thread_type = bit_rate, RATE, "AUTO"
        for number, pixels in enumerate(islice(sources, PIECE_SECONDS * RATE)):
            x, y = (round(SHAKE / 2 * (1 + wave(number / 5))) for wave in (math.sin, math.cos))
            shaken = pixels[y : y - SHAKE - 1, x : x - SHAKE - 1]
            grainy = (shaken + random.normal(0, GRAIN, (*shaken.shape[:2], 1))).clip(0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grainy, "rgb24")))
        container.mux(stream.encode())
    with av.open(unfinished, "w") as container:
        for start in range(0, SECONDS, PIECE_SECONDS):
            with av.open(io.BytesIO(piece.getvalue())) as source:
                if not start:
                    stream = container.add_stream_from_template(source.streams.video[0])
                for packet in (each for each in source.demux() if each.size):
                    shift = int(start / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    container.mux(packet)
    unfinished.rename(path)


if __name__ == "__main__":
    main()
