"""The pictures that the network sees: real photos, and things pasted into other scenes."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageChops

from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.picture import Picture
from foundyou_cli.training.augment import CAMERA, posed, recoloured
from foundyou_cli.training.outlines import Outlines, box_of
from foundyou_cli.training.photo_set import PhotoSet, View

BILINEAR = Image.Resampling.BILINEAR

# A pasted thing's longer side, as a share of the frame's, and its company: as in the starter's run.
SIZES = (0.07, 0.75)
MOST_DISTRACTORS = 3
SHARED_SIZES = (0.12, 0.45)  # two things of these sizes fit side by side
REFERENCE_SIZE = 1 / 1.6  # as `Box.surroundings` frames it
OCCLUDED_SHARE = 0.25  # of scenes
OCCLUDER_SIZE = 0.45  # of the thing's
LEAST_VISIBLE = 0.4  # of a thing's pixels, or it counts as neither there nor absent
TRIES = 12  # at a free place or at an unrelated photo


class Identity(NamedTuple):
    """A thing. In another colour it is another thing."""

    thing: str
    hue_turn: float = 0


@dataclass(frozen=True, eq=False)
class Scene:
    image: Image.Image
    shows: dict[Identity, Image.Image | None]  # with the mask, where that is known
    doubtful: frozenset[Identity] = frozenset()


@dataclass(frozen=True, eq=False)
class ReferenceScene:
    identity: Identity
    image: Image.Image
    mask: Image.Image
    box: Box


@dataclass(frozen=True)
class Studio:
    photos: PhotoSet
    outlines: Outlines
    side: int

    @cached_property
    def located(self) -> dict[str, list[View]]:
        return {thing: [v for v in views if v.located] for thing, views in self.photos.things.items()}

    def open(self, view: View, hue_turn: float = 0) -> tuple[Picture, Picture]:
        """The photo and the mask of a view that is located."""
        picture = decode(view.photo, 2 * self.side)
        mask = self.outlines.mask(view, picture)
        return Picture(recoloured(picture.image, mask, hue_turn), picture.size), Picture(mask, picture.size)

    def reference(self, view: View, hue_turn: float = 0) -> ReferenceScene:
        """The crop that a search would make of this view."""
        picture, mask = self.open(view, hue_turn)
        box = box_of(view, picture)
        frame = box.surroundings(picture.frame)
        image, cropped = (part.crop(frame, Size(self.side, self.side), BILINEAR) for part in (picture, mask))
        return ReferenceScene(
            Identity(view.thing, hue_turn), image, cropped, box.mapped(frame, Box.square(self.side))
        )

    def pasted_reference(
        self, random: Generator, identity: Identity, avoid: Collection[str]
    ) -> ReferenceScene:
        image = self._background(random, avoid)
        cutout = self._cutout(random, identity, REFERENCE_SIZE)
        x, y = ((self.side - length) // 2 for length in cutout.size)
        mask = self._paste(image, cutout, x, y)
        return ReferenceScene(identity, image, mask, Box(x, y, x + cutout.width, y + cutout.height))

    def photo(self, view: View, hue_turn: float = 0, masked: bool = True) -> Scene:
        """The whole real photo, as a search would see it."""
        size, shown = Size(self.side, self.side), None
        if masked and view.located:
            picture, mask = self.open(view, hue_turn)
            shown = mask.crop(mask.frame, size, BILINEAR)
        else:
            picture = decode(view.photo, self.side)
        shows: dict[Identity, Image.Image | None] = dict.fromkeys(map(Identity, view.beside))
        return Scene(
            picture.crop(picture.frame, size, BILINEAR), shows | {Identity(view.thing, hue_turn): shown}
        )

    def pasted(self, random: Generator, identities: Sequence[Identity], avoid: Collection[str]) -> Scene:
        """One or two things among distractors. Nothing else in the scene is one of `avoid`."""
        image = self._background(random, avoid)
        for _ in range(random.integers(MOST_DISTRACTORS + 1)):
            if distractor := self._stranger(random, avoid, _size(random, SHARED_SIZES)):
                self._paste(image, distractor, *self._place(random, distractor).rounded()[:2])

        place, areas = Box.square(0), {}
        masks: dict[Identity, Image.Image] = {}
        for identity in reversed(identities):
            size = _size(random, SIZES if len(identities) == 1 else SHARED_SIZES)
            cutout = self._cutout(random, identity, size)
            place = min((self._place(random, cutout) for _ in range(TRIES)), key=place.iou)
            mask = self._paste(image, cutout, *place.rounded()[:2])
            masks = {other: ImageChops.subtract(under, mask) for other, under in masks.items()} | {
                identity: mask
            }
            areas[identity] = _area(mask)

        if random.random() < OCCLUDED_SHARE and (
            occluder := self._stranger(random, avoid, OCCLUDER_SIZE * size)
        ):
            x, y = random.uniform(place[:2], place[2:]) - np.divide(occluder.size, 2)
            cover = self._paste(image, occluder, round(x), round(y))
            masks = {identity: ImageChops.subtract(mask, cover) for identity, mask in masks.items()}
        hidden = frozenset(key for key, mask in masks.items() if _area(mask) <= LEAST_VISIBLE * areas[key])
        return Scene(CAMERA(image), dict(masks), hidden)

    def _cutout(self, random: Generator, identity: Identity, size: float) -> Image.Image:
        picture, mask = self.open(pick(random, self.located[identity.thing]), identity.hue_turn)
        image, length = picture.image.convert("RGBA"), size * self.side
        image.putalpha(mask.image)
        return _fitted(posed(_fitted(image.crop(image.getbbox()), max(length, 32))), length)

    def _stranger(self, random: Generator, avoid: Collection[str], size: float) -> Image.Image | None:
        view = self._unrelated(random, avoid)
        return self._cutout(random, Identity(view.thing), size) if view else None

    def _unrelated(self, random: Generator, avoid: Collection[str]) -> View | None:
        views = (pick(random, self.photos.views) for _ in range(TRIES))
        return next((view for view in views if view.shows.isdisjoint(avoid)), None)

    def _background(self, random: Generator, avoid: Collection[str]) -> Image.Image:
        if self.photos.backgrounds:
            picture = decode(pick(random, self.photos.backgrounds), self.side)
        elif view := self._unrelated(random, avoid):
            picture = decode(view.photo, self.side)
        else:
            return Image.new("RGB", (self.side, self.side), tuple(random.integers(256, size=3)))
        x0, y0, x1, y1 = random.uniform(0, 0.25, 4) * np.tile(picture.size, 2)
        part = Box(x0, y0, picture.size.width - x1, picture.size.height - y1)
        return picture.crop(part, Size(self.side, self.side), BILINEAR)

    def _place(self, random: Generator, cutout: Image.Image) -> Box:
        x, y = (int(random.integers(self.side - length + 1)) for length in cutout.size)
        return Box(x, y, x + cutout.width, y + cutout.height)

    def _paste(self, image: Image.Image, cutout: Image.Image, x: int, y: int) -> Image.Image:
        """Paste, and give the mask of what was pasted."""
        image.paste(cutout, (x, y), cutout)
        mask = Image.new("L", image.size)
        mask.paste(cutout.getchannel("A"), (x, y))
        return mask


def pick[Item](random: Generator, items: Sequence[Item]) -> Item:
    return items[int(random.integers(len(items)))]


def _size(random: Generator, sizes: tuple[float, float]) -> float:
    return math.exp(random.uniform(*np.log(sizes)))


def _fitted(image: Image.Image, length: float) -> Image.Image:
    width, height = (max(round(side * length / max(image.size)), 1) for side in image.size)
    return image.resize((width, height), BILINEAR)


def _area(mask: Image.Image) -> int:
    return int(np.asarray(mask).sum())
