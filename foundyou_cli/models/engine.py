"""All the networks behind one object, which loads each when it is first needed."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from foundyou_cli.models.devices import choose_device
from foundyou_cli.models.regions import CROP_GROWTH, DINO_SIDE, INDEX_DIMENSIONS
from foundyou_cli.models.runtime import Runtime, open_runtime
from foundyou_cli.models.weights import EDGES, Weights
from foundyou_cli.photos.geometry import Box

if TYPE_CHECKING:
    from foundyou_cli.models.detector import Animal
    from foundyou_cli.models.embedder import Embedder, Vectors
    from foundyou_cli.models.segmenter import Segmenter
    from foundyou_cli.photos.picture import Picture, Pixels


class Models:
    # Names the tower, the windows and the whitening: libraries are embedded again when it changes.
    vector_space = "siglip2-b16-256/1"

    def __init__(self, device: str = "auto", weights: Weights | None = None) -> None:
        self._wanted_device = device
        self.weights = weights or Weights()
        self._runtime: Runtime | None = None
        self._opening = threading.Lock()

    @cached_property
    def device(self) -> str:
        return choose_device(self._wanted_device)

    @property
    def runtime(self) -> Runtime:
        with self._opening:  # threads must share one
            self._runtime = self._runtime or open_runtime(self.device)
            return self._runtime

    @property
    def fingerprint(self) -> str:
        """Equal where results are, so that they may be kept."""
        return f"{self.vector_space}/{self.weights.fingerprint}/{self.device}"

    @property
    def batch_size(self) -> int:
        """Pictures that keep the hardware busy."""
        return self.runtime.batch_size * self.runtime.lanes

    @cached_property
    def siglip(self) -> Embedder:
        from foundyou_cli.models.embedder import Embedder

        return Embedder(self.runtime)

    @cached_property
    def foundyou(self) -> Segmenter:
        from foundyou_cli.models.segmenter import Segmenter

        return Segmenter(self.runtime, self.weights)

    @cached_property
    def edges(self) -> Segmenter:
        from foundyou_cli.models.segmenter import Segmenter

        return Segmenter(self.runtime, EDGES)

    def identity_vector(self, picture: Picture, box: Box) -> Vectors:
        """DINOv2's unit vector of a box, which tells one animal from another."""
        from foundyou_cli.models.embedder import normalized

        pixels = picture.squashed(box.grown(CROP_GROWTH, picture.frame), DINO_SIDE)
        return normalized(self.runtime.numpy(self.runtime.run("dino", "dino", pixels[None])[0])[0])

    def animals(self, picture: Picture) -> list[Animal]:
        """Each animal in the picture, the clearest first."""
        from foundyou_cli.models.detector import Animal, animal_boxes
        from foundyou_cli.photos.surroundings import surroundings

        return [
            Animal(box, confidence, self.identity_vector(picture, box), surroundings(picture, box))
            for box, confidence in animal_boxes(self.runtime, picture)
        ]

    def index_vectors(self, pixels: Pixels) -> Vectors:
        """[N, 256, 256, 3] gives unit vectors [N, windows, index dimensions]."""
        return self.siglip.windows(pixels, INDEX_DIMENSIONS)
