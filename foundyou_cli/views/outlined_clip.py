"""A followed clip as files. As for photos, none replaces a file that foundyou did not write."""

from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.encoding import write_mp4
from foundyou_cli.photos.fingerprint import holds
from foundyou_cli.photos.outputs import OutputFolder
from foundyou_cli.photos.video import read_clip
from foundyou_cli.search.tracking.track import Track
from foundyou_cli.views.drawing import COLOURS, overlay, png

SHORTER_SIDE = 1080  # pixels at most, which every phone plays


def write_clip(track: Track, folder: Path, drawn: Callable[[], object] = lambda: None) -> Path:
    """The upright clip with the thing outlined. `drawn` is called after each frame."""
    source = track.photo.path
    clip = read_clip(source)
    if not holds(source, track.photo.key):
        raise UnreadablePhoto(source, "it has just changed: run this again")

    def images() -> Iterator[tuple[float, float, Image.Image]]:
        for frame, outline in track.frames():
            outlines = [(outline, COLOURS[track.verdict])] if outline else []
            yield (
                frame.at,
                min(frame.until, clip.seconds),
                overlay(clip.picture(frame, SHORTER_SIDE), outlines),
            )
            drawn()

    return OutputFolder(folder).build(
        f"{source.stem}.overlay.mp4",
        lambda path: write_mp4(path, clip.reduced(SHORTER_SIDE), images(), source),
        source,
    )


def write_masks(track: Track, folder: Path, drawn: Callable[[], object] = lambda: None) -> Path:
    """White on black, named by the frame's number from 0. Returns the folder."""
    output = OutputFolder(folder)
    for number, (_, mask) in enumerate(track.masks()):
        output.write(f"{number:06}.png", png(Image.fromarray(mask).convert("L")), track.photo.path)
        drawn()
    return output.folder
