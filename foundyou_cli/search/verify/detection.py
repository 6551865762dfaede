"""What the networks saw at one place in a photo."""

import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from foundyou_cli.models.embedder import Vectors
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.surroundings import BINS, UNKNOWN

LOGIT_STEP = 0.25  # of a stored mask: finer steps move no edge visibly
SAME_PLACE = 0.5  # box IoU

# The box, the logit, whether the box is a window, the outline's frame and grid, and the vector's length.
_HEADER = struct.Struct("<5d?4d3H")


@dataclass(frozen=True, eq=False)
class Detection:
    box: Box
    vector: Vectors  # of the box: the identity vector in a search for an animal, else SigLIP's
    logit: float = 0.0  # FoundYou's; 0 where it was not asked
    outline: Outline | None = None  # FoundYou's, if that is what found the place
    is_window: bool = False  # SigLIP saw the thing somewhere in the box, and FoundYou did not
    surroundings: Vectors = field(default_factory=lambda: UNKNOWN)


def pack(detections: Iterable[Detection]) -> bytes:
    parts = []
    for each in detections:
        outline = each.outline.compact() if each.outline else Outline(np.empty((0, 0), np.float32), each.box)
        steps = np.clip(np.ceil(outline.logits / LOGIT_STEP), -127, 127).astype(np.int8)
        facts = *each.box, each.logit, each.is_window, *outline.frame, *steps.shape, len(each.vector)
        vectors = np.concatenate([each.vector, each.surroundings]).astype("<f2")
        parts += [_HEADER.pack(*facts), steps.tobytes(), vectors.tobytes()]
    return zlib.compress(b"".join(parts), 1)


def unpack(packed: bytes) -> list[Detection]:
    data, start, detections = zlib.decompress(packed), 0, []
    while start < len(data):
        facts = _HEADER.unpack_from(data, start)
        box, logit, is_window, frame = Box(*facts[:4]), facts[4], facts[5], Box(*facts[6:10])
        rows, columns, length = facts[10:]
        steps = np.frombuffer(data, np.int8, rows * columns, start + _HEADER.size).reshape(rows, columns)
        vectors = np.frombuffer(data, "<f2", length + BINS, start + _HEADER.size + steps.size)
        outline = Outline((steps - np.float32(0.5)) * np.float32(LOGIT_STEP), frame) if steps.size else None
        vector, around = np.split(vectors.astype(np.float32), [length])
        detections.append(Detection(box, vector, logit, outline, is_window, around))
        start += _HEADER.size + steps.size + vectors.nbytes
    return detections
