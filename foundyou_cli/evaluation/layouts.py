"""Reading a set in each of the layouts that `docs/internals/evaluation.md` describes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.benchmark import Appearance, Benchmark, References, size_of
from foundyou_cli.evaluation.choices import Layout
from foundyou_cli.evaluation.labels import (
    LABELS,
    QUERIES,
    Label,
    photo_folders,
    read_ignored,
    read_labels,
    read_queries,
)
from foundyou_cli.evaluation.pickled_masks import read_frame_mask
from foundyou_cli.photos.atomic import told_plainly
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.masks import Mask, read_mask
from foundyou_cli.search.query.references import MOST_REFERENCES

PERMIRS_MASKS = "masks.npz.npy"
ABSENT = "absent"  # starts the id of a query that nothing should match
ILIAS_CORE = "ilias_core"

# A thing's photos that are queries, and those that are to be found.
type Group = tuple[Sequence[Appearance], Sequence[Appearance]]


def read_benchmark(root: Path, layout: Layout | None = None) -> Benchmark:
    if not root.is_dir():
        raise FoundYouError(f"there is no folder {root}: name the folder that holds the set")
    layout = layout or _detect(root)
    benchmark = (_grouped if layout in _GROUPS else _labelled)(root, layout)
    if not (benchmark.queries and benchmark.truths):
        raise FoundYouError(
            f"{root} holds no queries with photos to find in the {layout} layout: "
            "check the folder, or name another --layout"
        )
    return benchmark


def _detect(root: Path) -> Layout:
    if (root / LABELS).exists() or (root / QUERIES).exists():
        masks = [label.mask for labels in read_labels(root).values() for label in labels]
        return Layout.MASKS if masks and all(masks) else Layout.LABELS
    if (root / "Images").is_dir() and (root / "Annotations").is_dir():
        return Layout.PERSEG
    if any(_ilias_core(root).glob("*/query")):
        return Layout.ILIAS
    if any(root.glob(f"*/{PERMIRS_MASKS}")):
        raise FoundYouError(f"{root} holds two benchmarks: add --layout permis or --layout permir")
    raise FoundYouError(
        f"{root} has no {LABELS}, nor a layout that is known: for a folder per class, add --layout classes"
    )


def _labelled(root: Path, layout: Layout) -> Benchmark:
    by_photo, queries = read_labels(root), read_queries(root)
    truths = [label for labels in by_photo.values() for label in labels]
    every = [*truths, *(label for references in queries for label in references)]
    for path in (*by_photo, *(path for label in every for path in (label.photo, label.mask) if path)):
        with told_plainly(f"find {path}, which the set names", f"give paths from {root}"):
            if "\0" in str(path) or not path.is_file():
                raise FoundYouError(f"there is no file {path}, which the set names: give paths from {root}")
    unknown = {references[0].thing for references in queries} - {label.thing for label in truths}
    if unknown := {thing for thing in unknown if not thing.startswith(ABSENT)}:
        raise FoundYouError(
            f"no line of {root / LABELS} has the id {min(unknown)!r}: spell it as {QUERIES} does"
        )
    if layout is Layout.MASKS and (bare := [label for label in truths if not label.mask]):
        raise FoundYouError(f"{bare[0].photo} has no mask in {LABELS}: add one, or give --layout labels")
    return Benchmark(
        root.name,
        layout,
        tuple(tuple(map(_appearance, references)) for references in queries),
        tuple(map(_appearance, truths)),
        tuple(by_photo),
        tuple({photo.parent for photo in by_photo}),
        tuple(Appearance(*each) for each in read_ignored(root)),
    )


def _appearance(label: Label) -> Appearance:
    mask = partial(_painted_mask, label.mask, label.photo) if label.mask else None
    return Appearance(label.thing, label.photo, label.box, mask)


def _painted_mask(mask: Path, photo: Path) -> Mask:
    return read_mask(mask, size_of(photo))


def _grouped(root: Path, layout: Layout) -> Benchmark:
    """A query's further references are the thing's other photos, in order."""
    queries: list[References] = []
    truths: list[Appearance] = []
    for asked, wanted in _GROUPS[layout](root):
        truths += wanted
        for first in asked:
            if others := [each for each in wanted[:MOST_REFERENCES] if each is not first]:
                queries.append((first, *others[:-1]))  # one photo must stay to be found
    folder = _ilias_core(root) if layout is Layout.ILIAS else root
    gallery = tuple(truth.photo for truth in truths)
    return Benchmark(root.name, layout, tuple(queries), tuple(truths), gallery, (folder,))


def _perseg(root: Path) -> Iterator[Group]:
    for thing, photos in _things(root / "Images"):
        frames = [
            Appearance(
                thing, photo, mask=partial(_non_zero, root / "Annotations" / thing / f"{photo.stem}.png")
            )
            for photo in photos
        ]
        yield _from_first(frames, "00")


def _non_zero(path: Path) -> Mask:
    mask: Mask = np.asarray(decode(path).image).max(axis=2) > 0
    return mask


def _permirs(root: Path) -> Iterator[Group]:
    for thing, photos in _things(root):
        masks = root / thing / PERMIRS_MASKS
        frames = [
            Appearance(thing, photo, mask=partial(read_frame_mask, masks, int(photo.stem)))
            for photo in photos
            if photo.stem in ("0", "1", "2")
        ]
        if frames:
            yield _from_first(frames, "0")


def _from_first(frames: list[Appearance], stem: str) -> Group:
    first = frames[0].photo
    if first.stem != stem:
        raise FoundYouError(f"{first.parent} lacks its reference, {stem}.jpg: unpack the set again")
    return frames[:1], frames[1:]


def _ilias(root: Path) -> Iterator[Group]:
    folders = dict(_things(_ilias_core(root)))
    for thing in dict.fromkeys(folder.partition("/")[0] for folder in folders):
        asked, wanted = (
            [Appearance(thing, photo, _ilias_box(photo)) for photo in folders.get(f"{thing}/{part}", ())]
            for part in ("query", "pos")
        )
        yield asked, wanted


def _ilias_core(root: Path) -> Path:
    return root / ILIAS_CORE if (root / ILIAS_CORE).is_dir() else root


def _ilias_box(photo: Path) -> Box:
    """The first of the file's boxes, where the thing is in the photo several times."""
    path = photo.with_name(f"{photo.stem}_bbox.txt")
    with told_plainly(f"read {path}", "unpack the set again"):
        words = path.read_bytes().split()
    try:
        x, y, width, height = map(float, words[:4])
    except ValueError as error:
        raise FoundYouError(f"cannot read {path}: write x y width height") from error
    return Box(x, y, x + width, y + height)


def _classes(root: Path) -> Iterator[Group]:
    for name, photos in _things(root):
        members = [Appearance(name, photo) for photo in photos]
        yield members, members


def _things(root: Path) -> Iterator[tuple[str, list[Path]]]:
    return ((folder, photos) for folder, photos in photo_folders(root) if folder and photos)


_GROUPS: dict[Layout, Callable[[Path], Iterator[Group]]] = {
    Layout.PERSEG: _perseg,
    Layout.PERMIS: _permirs,
    Layout.PERMIR: _permirs,
    Layout.ILIAS: _ilias,
    Layout.CLASSES: _classes,
}
