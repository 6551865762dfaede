"""FoundYou's steps on NumPy arrays. Coordinates are pixels of the network's square input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.models.runtime import Array, Runtime
from foundyou_cli.models.weights import Weights
from foundyou_cli.photos.geometry import Box, Point
from foundyou_cli.photos.picture import Pixels

type Floats = NDArray[np.float32]

OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(4)  # SAM 2's labels for points


class Encoded(NamedTuple):
    """The encoder's features of a batch, which may lie on a device."""

    fine: Array
    medium: Array
    coarse: Array


@dataclass(frozen=True, eq=False)
class Proposal:
    logits: Floats  # [S / 4, S / 4]
    quality: float  # the network's guess at the mask's IoU
    pointer: Floats


@dataclass(frozen=True, eq=False)
class Memory:
    """What FoundYou keeps of one reference."""

    features: Floats
    pointer: Floats


class Segmenter:
    def __init__(self, runtime: Runtime, weights: Weights) -> None:
        self._runtime, self.weights = runtime, weights
        self.frame = Box.square(weights.side)

    def encode(self, pixels: Pixels) -> Encoded:
        return Encoded(*self._runtime.run(self.weights, "encode", pixels))

    def prompt(
        self, encoded: Encoded, box: Box | None, inside: Sequence[Point] = (), outside: Sequence[Point] = ()
    ) -> list[Proposal]:
        """Four masks for one picture: one for a clear prompt, then three readings of an ambiguous one."""
        marks = [(box[:2], TOP_LEFT), (box[2:], BOTTOM_RIGHT)] if box else []
        marks += [(point, INSIDE) for point in inside] + [(point, OUTSIDE) for point in outside]
        points, labels = zip(*marks, strict=True)
        outputs = self._run("prompt", *encoded, np.array([points], np.float32), np.array([labels], np.int32))
        return [Proposal(*parts) for parts in zip(*(output[0] for output in outputs), strict=True)]

    def memorize(self, encoded: Encoded, mask: NDArray[np.generic], pointer: Floats) -> Memory:
        (features,) = self._run("memorize", encoded.coarse, mask[None, None].astype(np.float32))
        return Memory(features[0], pointer)

    def compare(self, encoded: Encoded, memories: Sequence[Memory]) -> tuple[Floats, Floats]:
        """For each picture, the logit that it shows the references' thing, and its mask's logits."""
        memories = memories[: self.weights.most_references]
        features = np.array([[memory.features for memory in memories]])
        pointers = np.array([[memory.pointer for memory in memories]])
        (attended,) = self._runtime.run(self.weights, "attend", encoded.coarse, features, pointers)
        logits, masks, quality = self._run("decode", encoded.fine, encoded.medium, attended)
        return logits, masks[np.arange(len(masks)), 1 + quality[:, 1:].argmax(axis=1)]

    def _run(self, stage: str, *inputs: Array) -> list[Floats]:
        return [self._runtime.numpy(output) for output in self._runtime.run(self.weights, stage, *inputs)]
