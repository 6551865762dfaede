"""The photos to learn from, in either layout: a `labels.jsonl`, or a folder for each thing."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.labels import LABELS, Label, photo_folders, read_labels

type Kind = Literal["photos", "single", "cutouts"]


@dataclass(frozen=True)
class View(Label):
    """A cut-out is its own mask."""

    beside: frozenset[str] = frozenset()  # the photo's other things

    @property
    def shows(self) -> frozenset[str]:
        return self.beside | {self.thing}

    @property
    def located(self) -> bool:
        return self.box is not None or self.mask is not None

    @property
    def is_cutout(self) -> bool:
        return self.mask == self.photo


@dataclass(frozen=True)
class PhotoSet:
    views: tuple[View, ...]
    backgrounds: tuple[Path, ...]  # photos of none of the things

    @cached_property
    def things(self) -> dict[str, list[View]]:
        things = defaultdict(list)
        for view in self.views:
            things[view.thing].append(view)
        return dict(things)

    def kind(self, thing: str) -> Kind:
        views = self.things[thing]
        return "cutouts" if views[0].is_cutout else "photos" if len(views) > 1 else "single"

    def where(self, keep: Callable[[View], bool]) -> PhotoSet:
        return replace(self, views=tuple(filter(keep, self.views)))

    def split(self, count: int, seed: int) -> tuple[PhotoSet, PhotoSet]:
        """A set to train on, and `count` things that none of its photos shows."""
        order = [str(thing) for thing in np.random.default_rng(seed).permutation(list(self.things))]
        # Things with several real photos go first: finding them again is the job itself.
        held = set(sorted(order, key=lambda thing: self.kind(thing) != "photos")[:count])
        return self.where(lambda view: not view.shows & held), self.where(lambda view: view.thing in held)


def read_photo_set(root: Path) -> PhotoSet:
    """In both layouts, `backgrounds/` holds empty scenes and `cutouts/THING/` a thing on transparency."""
    labelled = (root / LABELS).is_file()
    views, backgrounds = _labelled(root) if labelled else ([], [])
    listed = {view.photo for view in views} | set(backgrounds)
    for folder, files in photo_folders(root):
        photos = [photo for photo in files if photo not in listed]
        if f"{folder}/".startswith("backgrounds/"):
            backgrounds += photos
        elif folder.startswith("cutouts/"):
            views += [View(folder, photo, mask=photo) for photo in photos]
        elif folder and not labelled:
            views += [View(folder, photo) for photo in photos]
    if not views:
        raise FoundYouError(
            f"{root} holds no things: give it a {LABELS}, or a folder of photos for each thing"
        )
    return PhotoSet(tuple(views), tuple(backgrounds))


def _labelled(root: Path) -> tuple[list[View], list[Path]]:
    by_photo = read_labels(root)
    views = [
        View(
            each.thing, photo, each.box, each.mask, frozenset(other.thing for other in labels) - {each.thing}
        )
        for photo, labels in by_photo.items()
        for each in labels
    ]
    return views, [photo for photo, labels in by_photo.items() if not labels]
