"""What is searched for: FoundYou's memories of the thing, and one SigLIP vector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from foundyou_cli.models.embedder import NO_VECTOR, Vectors, is_animal, normalized
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import DINO_SIDE, SIGLIP_SIDE, WINDOWS
from foundyou_cli.models.segmenter import Memory
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.picture import Picture, Pixels

MOST_MEMORIES = 4  # every example shapes the vector, but each memory slows every candidate

CROP_GROWTH = 1.1
CONTEXT_GROWTH = 1.6
VIEW_WEIGHTS = (1, 1, 0.5, 0.5, 0.5)  # the crop, its context, and the crop's three turns

# A thing that is a few tokens wide gets another vector than its close crop, so the query holds such a view
# too. It lifts the shortlist's mAP on small by about 12.
DISTANT_SIDE = 40  # pixels of SigLIP's input
DISTANT_WEIGHT = 0.8
MIDDLE_WINDOW = WINDOWS.index(Box(0.25, 0.25, 0.75, 0.75))

RIDGE = 0.3  # of the fit to examples and counter-examples: cartons does as well from 0.1 to 1
TURN_SHARE = 0.5  # of the turn away from counter-examples: on cartons, half does better than none or all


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


@dataclass(frozen=True, eq=False)
class Query:
    views: tuple[View, ...]
    vector: Vectors
    likeness: Vectors  # `vector` before counter-examples turned it: how the thing itself looks
    breeds: tuple[Vectors, ...] = ()  # DINOv2's vector of each example, if the thing is an animal
    own_keys: frozenset[str] = frozenset()  # of the photos that the references came from
    left_out: tuple[Path, ...] = ()  # references without a prompt in which the thing was not found

    @property
    def memories(self) -> list[Memory]:
        return [view.memory for view in self.views[:MOST_MEMORIES]]

    @property
    def signature(self) -> str:
        """Equal for queries that give the same sightings."""
        digests = [view.digest for view in self.views[:MOST_MEMORIES]]
        return "+".join(digests + ["animal"] * bool(self.breeds))


class Description(NamedTuple):
    vector: Vectors  # SigLIP's, of all views
    crop: Vectors  # SigLIP's, of the crop alone: what a candidate gets
    breed: Vectors  # DINOv2's, of an animal; else empty


def make_query(
    views: Sequence[View], examples: Sequence[Description], counter_examples: Sequence[Description] = ()
) -> Query:
    breeds = tuple(example.breed for example in examples if len(example.breed))
    vector = likeness = direction([each.vector for each in examples])
    if counter_examples:
        crops = [each.crop for each in examples]
        turn = direction(crops, [each.crop for each in counter_examples]) - direction(crops)
        vector = normalized(likeness + TURN_SHARE * turn)
    return Query(tuple(views), vector, likeness, breeds if 2 * len(breeds) >= len(examples) else ())


def describe(models: Models, picture: Picture, box: Box) -> Description:
    """The thing in `box`: near, in context, turned, and far away."""
    near = box.grown(CROP_GROWTH, picture.frame)
    crop = picture.squashed(near, SIGLIP_SIDE)
    context = picture.squashed(box.grown(CONTEXT_GROWTH, picture.frame), SIGLIP_SIDE)
    turned = (np.rot90(crop, turns) for turns in (1, 2, 3))
    *close, distant = models.siglip.windows(np.stack([crop, context, *turned, _distant(picture, near)]))
    whole = normalized(np.average([windows[0] for windows in close], axis=0, weights=VIEW_WEIGHTS))
    breed = models.dino_vectors(picture.squashed(near, DINO_SIDE)[None])[0] if is_animal(whole) else NO_VECTOR
    return Description(normalized(whole + DISTANT_WEIGHT * distant[MIDDLE_WINDOW]), close[0][0], breed)


def direction(examples: Sequence[Vectors], counter_examples: Sequence[Vectors] = ()) -> Vectors:
    """The unit vector that best scores the examples 1 and the counter-examples 0, by ridge regression."""
    known = np.array([*examples, *counter_examples])
    wanted = np.arange(len(known)) < len(examples)
    return normalized(np.linalg.solve(known @ known.T + RIDGE * np.eye(len(known)), wanted) @ known)


def _distant(picture: Picture, box: Box) -> Pixels:
    scale = min(DISTANT_SIDE / box.area**0.5, SIGLIP_SIDE / 2 / max(box.width, box.height))
    small = picture.crop(box, Size(max(1, round(box.width * scale)), max(1, round(box.height * scale))))
    canvas = Image.new("RGB", (SIGLIP_SIDE, SIGLIP_SIDE), "grey")
    canvas.paste(small, ((SIGLIP_SIDE - small.width) // 2, (SIGLIP_SIDE - small.height) // 2))
    return np.asarray(canvas)
