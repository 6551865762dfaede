"""The animals that recur in a library, whether or not they have a name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.catalog import State
from foundyou_cli.library.detections import StoredAnimals, read_detections
from foundyou_cli.library.neighbours import nearest_rows, representatives
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.shards import run_faiss
from foundyou_cli.library.store import Store
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.fingerprint import bytes_key
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.prompts import SMALLEST_SIDE, Reference
from foundyou_cli.search.cache import Memo
from foundyou_cli.search.context import CONFIDENT
from foundyou_cli.search.decide.calibration import Calibrations
from foundyou_cli.search.decide.grouping import NEIGHBOURS, group
from foundyou_cli.search.judging import judge_of
from foundyou_cli.search.match import MATCH_FROM
from foundyou_cli.search.query.query import MOST_MEMORIES
from foundyou_cli.search.query.things import NamedThing

FEWEST_PHOTOS = 3
ONE_MEETING = timedelta(hours=1)  # an animal whose photos span no more is a stranger's
PORTRAITS = 8


@dataclass(frozen=True)
class Pet:
    id: int  # of its most typical detection
    name: str | None
    photos: tuple[Photo, ...]  # oldest first
    portraits: tuple[tuple[Photo, Box], ...]  # a few that show it from all sides, the most typical first
    detections: frozenset[int]

    @property
    def first(self) -> datetime:
        return self.photos[0].date

    @property
    def last(self) -> datetime:
        return self.photos[-1].date


def list_pets(store: Store, models: Models, scope: Scope, calibrations: Calibrations) -> list[Pet]:
    """Most photographed first. A named pet has its matches, and takes in the groups that are mostly those."""
    with store.database.reading() as sql:
        animals = read_detections(sql, scope)
    named = dict(_named(store, models, scope, calibrations)) if animals.ids else {}
    claimed = {row for rows in named.values() for row in rows}
    pets = [_pet(store, animals, rows, name) for name, rows in named.items() if rows]
    for rows in _groups(store, animals):
        free = [row for row in rows if row not in claimed]
        if 2 * len(free) > len(rows) and _recurs(animals, free):
            pets.append(_pet(store, animals, free, None))
    return sorted(pets, key=lambda pet: (-len(pet.photos), pet.id))


def references_of(store: Store, pets: Sequence[Pet], group_id: int) -> list[Reference]:
    """The views by which a group is remembered. Its number holds even if the groups have changed since."""
    if not (pet := next((each for each in pets if group_id in each.detections), None)):
        raise FoundYouError(f"there is no group {group_id}: `foundyou pets` lists them")
    located = [(store.catalog.locate(photo), box) for photo, box in pet.portraits]
    references = [
        Reference(each.photo.path, box, at=each.photo.at)
        for each, box in located
        if each.state is State.PRESENT and min(box.width, box.height) >= SMALLEST_SIDE
    ]
    if not references:
        raise FoundYouError(
            f"the photos of group {group_id} are not there: plug their drive in, or run index"
        )
    return references[:MOST_MEMORIES]


def _named(
    store: Store, models: Models, scope: Scope, calibrations: Calibrations
) -> Iterator[tuple[str, list[int]]]:
    """Each named animal, and its rows among the stored ones."""
    animals = None
    for summary in store.things.summaries():
        thing = NamedThing.load(store, models, summary.name)
        if not (query := thing.query(with_views=False)).is_animal:
            continue
        judge = judge_of(store, models, query, scope, calibrations, thing, animals)
        animals, answers = judge.context.animals, thing.answers
        yield (
            thing.name,
            [
                row
                for key, (chance, row) in judge.stored.items()
                if animals
                and row < animals.stored
                and (answers[key].is_it if key in answers else chance >= MATCH_FROM)
            ],
        )


def _groups(store: Store, animals: StoredAnimals) -> list[list[int]]:
    rows = np.flatnonzero(animals.confidences >= CONFIDENT)
    if len(rows) < FEWEST_PHOTOS:
        return []

    def compute() -> bytes:
        vectors = animals.vectors[rows]
        return group(vectors, run_faiss(nearest_rows, vectors, NEIGHBOURS)).astype("<i4").tobytes()

    labels = Memo(store.cache, "").one(
        "", f"groups/{bytes_key(repr((animals.ids, animals.photos)).encode())}", compute
    )
    groups = defaultdict(list)
    for row, label in zip(rows.tolist(), np.frombuffer(labels, "<i4").tolist(), strict=True):
        groups[label].append(row)
    return list(groups.values())


def _recurs(animals: StoredAnimals, rows: list[int]) -> bool:
    dates = [taken for row in rows if (taken := animals.taken[row])]
    is_one_meeting = len(dates) == len(rows) and max(dates) - min(dates) <= ONE_MEETING
    return len({animals.photos[row] for row in rows}) >= FEWEST_PHOTOS and not is_one_meeting


def _pet(store: Store, animals: StoredAnimals, rows: list[int], name: str | None) -> Pet:
    photos = {photo.key: photo for photo in store.catalog.among(animals.photos[row] for row in rows)}
    typical = [rows[place] for place in representatives(animals.vectors[rows], PORTRAITS)]
    return Pet(
        animals.ids[typical[0]],
        name,
        tuple(sorted(photos.values(), key=lambda photo: photo.date)),
        tuple(
            (replace(photos[animals.photos[row]], at=animals.moments[row]), animals.boxes[row])
            for row in typical
        ),
        frozenset(animals.ids[row] for row in rows),
    )
