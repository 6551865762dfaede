"""What is searched for: FoundYou's memories of the thing, and its references' vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from foundyou_cli.models.detector import is_one_person
from foundyou_cli.models.embedder import NO_VECTOR, Vectors, normalized
from foundyou_cli.models.engine import Models
from foundyou_cli.models.kinds import is_animal, suggests_person
from foundyou_cli.models.regions import CROP_GROWTH, SIGLIP_SIDE, WINDOWS
from foundyou_cli.models.segmenter import Memory
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.picture import Picture, Pixels

MOST_MEMORIES = 4  # every reference shapes the vector, but each memory slows every candidate

CONTEXT_GROWTH = 1.6
VIEW_WEIGHTS = (1, 1, 0.5, 0.5, 0.5)  # the crop, its context, and the crop's three turns

# A thing that is a few tokens wide gets another vector than its close crop, so the query holds such a view
# too. It lifts the shortlist's mAP on small by about 12.
DISTANT_SIDE = 40  # pixels of SigLIP's input
DISTANT_WEIGHT = 0.8
MIDDLE_WINDOW = WINDOWS.index(Box(0.25, 0.25, 0.75, 0.75))

RIDGE = 0.3  # of the fit that joins several references: cartons does as well from 0.1 to 1


@dataclass(frozen=True, eq=False)
class View:
    """A reference as it was understood."""

    path: Path | None  # None for a named thing's own copy
    photo_key: str | None
    digest: str  # of the picture and the prompt
    box: Box
    outline: Outline
    memory: Memory
    picture: Callable[[], Picture]
    at: float | None = None  # the moment, where `path` is a clip


@dataclass(frozen=True, eq=False)
class Description:
    """A reference's vectors."""

    vector: Vectors  # SigLIP's, of all its views
    identity: Vectors  # DINOv2's, of an animal; else empty
    is_person: bool
    surroundings: Vectors
    taken: datetime | None
    photo_key: str  # of the photo that it came from, or empty


@dataclass(frozen=True, eq=False)
class Query:
    views: tuple[View, ...]
    descriptions: tuple[Description, ...]
    left_out: tuple[Path, ...] = ()  # references without a prompt in which the thing was not found
    has_identity: bool = True  # whether an animal may be told by its identity vector

    @cached_property
    def vector(self) -> Vectors:
        return direction([each.vector for each in self.descriptions])

    @property
    def is_animal(self) -> bool:
        animals = sum(len(each.identity) > 0 for each in self.descriptions)
        return self.has_identity and 2 * animals >= len(self.descriptions)

    @cached_property
    def identities(self) -> Vectors:
        return np.array([each.identity for each in self.descriptions if len(each.identity)])

    @property
    def is_person(self) -> bool:
        return any(each.is_person for each in self.descriptions)

    @property
    def own_keys(self) -> frozenset[str]:
        """Of the photos that the references came from."""
        return frozenset(each.photo_key for each in self.descriptions if each.photo_key)

    @property
    def memories(self) -> list[Memory]:
        return [view.memory for view in self.views[:MOST_MEMORIES]]

    @property
    def signature(self) -> str:
        """Equal for queries that give the same detections. No answer changes it."""
        return "+".join([view.digest for view in self.views[:MOST_MEMORIES]] + ["animal"] * self.is_animal)


def describe(models: Models, picture: Picture, box: Box) -> tuple[Vectors, Vectors, bool]:
    """The first three fields of a `Description`. SigLIP sees the thing near, in context, turned and far."""
    near = box.grown(CROP_GROWTH, picture.frame)
    crop = picture.squashed(near, SIGLIP_SIDE)
    context = picture.squashed(box.grown(CONTEXT_GROWTH, picture.frame), SIGLIP_SIDE)
    turned = (np.rot90(crop, turns) for turns in (1, 2, 3))
    *close, distant = models.siglip.windows(np.stack([crop, context, *turned, _distant(picture, near)]))
    whole = normalized(np.average([windows[0] for windows in close], axis=0, weights=VIEW_WEIGHTS))
    identity = models.identity_vector(picture, box) if is_animal(whole) else NO_VECTOR
    close_up = Picture(Image.fromarray(crop), Size(SIGLIP_SIDE, SIGLIP_SIDE))
    is_person = suggests_person(whole) and not len(identity) and is_one_person(models.runtime, close_up)
    return normalized(whole + DISTANT_WEIGHT * distant[MIDDLE_WINDOW]), identity, is_person


def direction(vectors: Sequence[Vectors]) -> Vectors:
    """The unit vector that best scores each of these 1, so that two similar views count less than two."""
    known = np.array(vectors)
    return normalized(
        np.linalg.solve(known @ known.T + RIDGE * np.eye(len(known)), np.ones(len(known))) @ known
    )


def _distant(picture: Picture, box: Box) -> Pixels:
    scale = min(DISTANT_SIDE / box.area**0.5, SIGLIP_SIDE / 2 / max(box.width, box.height))
    small = picture.crop(box, Size(max(1, round(box.width * scale)), max(1, round(box.height * scale))))
    canvas = Image.new("RGB", (SIGLIP_SIDE, SIGLIP_SIDE), "grey")
    canvas.paste(small, ((SIGLIP_SIDE - small.width) // 2, (SIGLIP_SIDE - small.height) // 2))
    return np.asarray(canvas)
