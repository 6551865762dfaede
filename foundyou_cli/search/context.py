"""What the library and the user's answers say about a query: all that deciding needs, gathered once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.library.detections import awaits_pets_pass, read_detections
from foundyou_cli.library.store import Store
from foundyou_cli.library.vectors import restore
from foundyou_cli.models.embedder import normalized
from foundyou_cli.models.kinds import suggests_animal
from foundyou_cli.models.regions import INDEX_DIMENSIONS, WINDOWS
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.decide import objects
from foundyou_cli.search.decide.animals import AnimalCohort
from foundyou_cli.search.decide.calibration import Calibrations
from foundyou_cli.search.decide.classifier import Classifier, Cohort
from foundyou_cli.search.decide.instances import Instances, joined
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.query.things import NamedThing
from foundyou_cli.search.shortlist.candidates import Candidate, Shortlist, Step
from foundyou_cli.search.verify.detection import SAME_PLACE, Detection
from foundyou_cli.search.verify.verifier import Verifier

DETECTED_AT_ONCE = 256  # photos of the shortlist, where `index` has left the pets pass out
JUDGED_AT_ONCE = 4096  # stored animals: judging 100,000 would take half a minute
MOST_COMPARED = 64  # confirmed views by which they are put in order
CONFIDENT = 0.5  # a detection from which a photo's animal counts as found


class Animals:
    """The library's animals: those that `index` stored, and others that this search has had detected."""

    def __init__(self, store: Store, library: Shortlist, verifier: Verifier) -> None:
        with store.database.reading() as sql:
            stored, is_behind = read_detections(sql, library.scope), bool(awaits_pets_pass(sql))
        asked = _detect_ahead(store, library, verifier) if is_behind else []
        self.instances = joined(
            Instances.of(stored.vectors, stored.photos, stored.taken, stored.surroundings),
            *(instances_of(photo, detections) for photo, detections in asked),
        )
        self.stored = len(stored.ids)  # the first so many rows
        self.moments = stored.moments + [photo.at for photo, detections in asked for _ in detections]
        self._boxes = stored.boxes + [each.box for _, detections in asked for each in detections]
        confident = zip(stored.photos, stored.confidences >= CONFIDENT, strict=True)
        self.found_in = {key for key, is_sure in confident if is_sure} | {photo.key for photo, _ in asked}
        self.rows: dict[str, list[int]] = defaultdict(list)
        for row, key in enumerate(self.instances.photos.tolist()):
            self.rows[key].append(row)

    @property
    def in_photos(self) -> Instances:
        """The witnesses. A clip is none: its moments would count many times, and change photos' verdicts."""
        return self.instances[np.array([at is None for at in self.moments], bool)]

    def detection(self, row: int) -> Detection:
        instances = self.instances
        return Detection(self._boxes[row], instances.vectors[row], surroundings=instances.surroundings[row])


class Context:
    def __init__(
        self,
        store: Store,
        query: Query,
        library: Shortlist,
        verifier: Verifier,
        calibrations: Calibrations,
        thing: NamedThing | None = None,
        animals: Animals | None = None,
    ) -> None:
        """`library` is the query's shortlist without any filter."""
        self.query, self.thing = query, thing
        self.store, self.library, self.calibrations, self._verifier = store, library, calibrations, verifier
        self._calibration = calibrations.animals if query.is_animal else calibrations.objects
        self.animals = (animals or Animals(store, library, verifier)) if query.is_animal else None

    @cached_property
    def own_keys(self) -> list[str]:
        """For each reference, the key of the result that its photo is part of: a RAW file's JPEG."""
        photos = (self.store.catalog.photo(each.photo_key) for each in self.query.descriptions)
        return [photo.key if photo else "" for photo in photos]

    def stored(self, photo: Photo) -> list[Detection]:
        """What is known to be in a photo before any network runs on it."""
        animals, answered = self.animals, self._answered_photos.get(photo.key)
        rows = animals.rows.get(photo.key, ()) if animals else ()
        return [
            *(animals.detection(row) for row in rows if animals and animals.moments[row] == photo.at),
            *(self._answered.get(photo.key, ()) if answered and answered.at == photo.at else ()),
        ]

    def likeliest_animals(self) -> Iterator[tuple[list[int], Instances]]:
        """Rounds of the library's animals and their rows: answered photos' first, then by likeness."""
        if not (self.animals and len(instances := self.animals.instances)):
            return
        answered, is_it = self.answers
        known = np.array([*self.query.identities, *answered.vectors[is_it][:MOST_COMPARED]])
        likeness = (instances.vectors @ known.T).max(axis=1)
        likeness[np.isin(instances.photos, list(self._answered_photos))] = np.inf
        ranked = np.argsort(-likeness, kind="stable")
        for start in range(0, len(ranked), JUDGED_AT_ONCE):
            rows = ranked[start : start + JUDGED_AT_ONCE]
            yield rows.tolist(), instances[rows]

    @cached_property
    def classifier(self) -> Classifier:
        described = zip(self.query.descriptions, self.own_keys, strict=True)
        kept = {each: key for each, key in described if len(each.identity) or not self.animals}
        references = Instances.of(
            [each.identity if self.animals else each.vector for each in kept],
            list(kept.values()),
            [each.taken for each in kept],
            [each.surroundings for each in kept],
        )
        answered, is_it = self.answers
        if self.animals:
            cohort: Cohort = AnimalCohort(references, self.animals.in_photos, answered[is_it])
        else:
            cohort = objects.ObjectCohort(self.query.vector, references, _first_hits(self.library))
        return Classifier(self._calibration, cohort, answered, is_it)

    @cached_property
    def answers(self) -> tuple[Instances, NDArray[np.bool_]]:
        """The detections that the user answered for, and whether each is the thing."""
        parts, is_it = [Instances.of([], [])], []
        for key, answer in sorted(self.thing.answers.items()) if self.thing else ():
            if not (self.thing and (entry := self.thing.examples.get(key))):
                continue  # its place is not known
            photo = self._answered_photos.get(key)
            there = [
                each
                for each in (self.stored(photo) if photo else ())
                if answer.box and each.box.iou(answer.box) >= SAME_PLACE
            ]
            # Where the user marked another place, or the photo is gone, the thing's own copy stands in.
            there = there or [Detection(entry.box, self.thing.vector(entry, self.query.is_animal))]
            nearest = max(there, key=lambda each: each.box.iou(answer.box or entry.box))
            parts.append(instances_of(photo or key, [nearest]))
            is_it.append(answer.is_it)
        return joined(*parts), np.array(is_it, bool)

    @cached_property
    def _answered_photos(self) -> dict[str, Photo]:
        answers = self.thing.answers if self.thing else {}
        return {photo.key: photo.at_moment(answers[photo.key].at) for photo in self.library.among(answers)}

    @cached_property
    def _answered(self) -> dict[str, list[Detection]]:
        """FoundYou's detections in the answered photos. An object's logits are part of the lesson."""
        seen = {key: self._verifier.cached(photo) for key, photo in self._answered_photos.items()}
        unseen = [photo for key, photo in self._answered_photos.items() if not (seen[key] or self.animals)]
        verified = self._verifier.verify(self.library.take(map(Candidate, unseen)))
        return seen | {candidate.photo.key: detections or [] for candidate, detections in verified}


def instances_of(photo: Photo | str, detections: Sequence[Detection]) -> Instances:
    key, taken = (photo, None) if isinstance(photo, str) else (photo.key, photo.taken)
    return Instances.of(
        [each.vector for each in detections],
        [key] * len(detections),
        [taken] * len(detections),
        [each.surroundings for each in detections],
        [each.logit for each in detections],
    )


def _first_hits(library: Shortlist) -> Instances:
    hits = list(islice(library.ranking(clips=False), objects.SIZE))
    return Instances.of(
        np.reshape([hit.vector for hit in hits], (-1, INDEX_DIMENSIONS)),
        [hit.photo.key for hit in hits],
        [hit.photo.taken for hit in hits],
        normalized(np.reshape([restore(hit.windows) for hit in hits], (-1, len(WINDOWS) * INDEX_DIMENSIONS))),
    )


def _detect_ahead(
    store: Store, library: Shortlist, verifier: Verifier
) -> list[tuple[Photo, list[Detection]]]:
    hits = list(islice(library.ranking(), DETECTED_AT_ONCE))
    with store.database.reading() as sql:
        waiting = awaits_pets_pass(sql, (hit.photo.key for hit in hits))
    due = [hit.photo for hit in hits if hit.photo.key in waiting and suggests_animal(restore(hit.windows))]
    verified = verifier.verify(library.take(Candidate(photo, step=Step.DETECT) for photo in due))
    return [(candidate.photo, detections) for candidate, detections in verified if detections]
