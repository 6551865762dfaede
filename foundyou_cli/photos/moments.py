"""The moments that stand for a clip: many where the picture changes, few where it does not."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import takewhile
from math import inf
from pathlib import Path

import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from foundyou_cli.photos.frames import Frame, frames
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.video import read_clip

type Thumbnail = NDArray[np.int16]

# Seconds. One moment a second places the start and the end of a thing within a second.
LOOK_EVERY = 0.2
AFTER_CUT, WHILE_CHANGING, WHILE_STILL = 0.5, 1.0, 10.0  # the least time since the moment before
LONGEST_FADE = 1.0

# Levels of 255, in a thumbnail whose cells average the noise away.
THUMBNAIL_SIDE = 32
CHANGED_CELL = 16  # one cell is enough: a thing may be small
CUT_LEVELS, CUT_RATIO = 20, 2  # the mean change at a cut, and how many times that of the look before
BLANK_RANGE = 16
FADING_GAIN = 1.05


def moments(path: Path, start: float, stop: float, min_side: int | None) -> Iterator[tuple[float, Picture]]:
    """The samples from `start` up to `stop`, with their times. Each stands for the clip until the next.

    Raises `UnreadablePhoto`.
    """
    clip = read_clip(path)
    if start < clip.seconds:
        with closing(frames(path, start, skim=True)) as decoded:
            stretch = takewhile(lambda frame: frame.at < stop, decoded)
            for frame in _chosen(_looks(frame for frame in stretch if frame.at >= start)):
                yield frame.at, clip.picture(frame, min_side)


def _looks(stretch: Iterable[Frame]) -> Iterator[tuple[Frame, Thumbnail]]:
    scaler, due = VideoReformatter(), 0.0
    for frame in stretch:
        if frame.until > due:
            small = scaler.reformat(
                frame.stored, THUMBNAIL_SIDE, THUMBNAIL_SIDE, "rgb24", interpolation="AREA", threads=1
            )
            yield frame, small.to_ndarray().astype(np.int16)
            due = round(max(due, frame.at) + LOOK_EVERY, 3)


def _chosen(looks: Iterable[tuple[Frame, Thumbnail]]) -> Iterator[Frame]:
    chosen_at, chosen = -inf, None
    before, motion, was_cut = None, 0.0, False
    put_off: Frame | None = None  # the blank frame at which a moment fell due
    for frame, thumbnail in looks:
        step = 0.0 if before is None else float(np.abs(thumbnail - before).mean())
        was_cut |= step > max(CUT_LEVELS, CUT_RATIO * motion)
        is_fading = put_off and before is not None and thumbnail.mean() > FADING_GAIN * before.mean()
        before, motion = thumbnail, step

        has_changed = chosen is None or np.abs(thumbnail - chosen).max() > CHANGED_CELL
        wait = WHILE_STILL if not has_changed else AFTER_CUT if was_cut else WHILE_CHANGING
        if frame.at - chosen_at < wait - LOOK_EVERY / 2:
            continue
        if is_fading or np.ptp(thumbnail, axis=(0, 1)).max() < BLANK_RANGE:
            put_off = put_off or frame
            if frame.until - put_off.at <= LONGEST_FADE:
                continue
        yield frame
        chosen_at, chosen, was_cut, put_off = frame.at, thumbnail, False, None
    if put_off and chosen is None:
        yield put_off
