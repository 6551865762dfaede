"""From a photo's detections to its result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from foundyou_cli.library.scope import Scope
from foundyou_cli.library.store import Store
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.cache import Memo
from foundyou_cli.search.context import Animals, Context, instances_of
from foundyou_cli.search.decide.calibration import Calibrations
from foundyou_cli.search.decide.classifier import Classifier, exclusive
from foundyou_cli.search.decide.instances import Floats, Instances
from foundyou_cli.search.match import UNSURE_FROM, Match
from foundyou_cli.search.outline import drawing
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.query.things import NamedThing
from foundyou_cli.search.shortlist.candidates import Shortlist
from foundyou_cli.search.verify.detection import Detection
from foundyou_cli.search.verify.verifier import Verifier

SAME_PICTURE = 0.95  # a cosine from which another name's reference is this very picture, and no rival
UNRELATED = 0.3  # a cosine between two objects' references, below which neither takes from the other
SAME_BOX = 0.999  # IoU: the answer is about the search's own detection, and not one that the user marked


class Judge:
    """The classifier of one query, beside those of the other named things that could claim its detections."""

    def __init__(self, models: Models, context: Context) -> None:
        self._models, self.context = models, context

    def chances(self, instances: Instances) -> Floats:
        return exclusive(
            self.context.classifier.odds(instances), [each.odds(instances) for each in self._rivals]
        )

    @cached_property
    def stored(self) -> dict[str, tuple[float, int]]:
        """The best detected animal's chance and row, for each photo as far as such animals are found."""
        best: dict[str, tuple[float, int]] = {}
        for rows, instances in self.context.likeliest_animals():
            chances = self.chances(instances).tolist()
            for key, chance, row in zip(instances.photos.tolist(), chances, rows, strict=True):
                best[key] = max((chance, row), best.get(key, (0.0, 0)))
            if max(chances) < UNSURE_FROM:
                break
        return best

    def placed(self, photo: Photo) -> Photo:
        """A clip at the moment that the user marked, else at that of its likeliest stored animal."""
        context, stored = self.context, self.stored.get(photo.key)
        answer = context.thing.answers.get(photo.key) if context.thing else None
        moments = (
            *(view.at for view in context.query.views if view.photo_key == photo.key),
            answer.at if answer else None,
            context.animals.moments[stored[1]] if context.animals and stored else None,
        )
        return photo.at_moment(next((at for at in moments if at is not None), None))

    def best(self, photo: Photo, verified: Sequence[Detection]) -> tuple[float, Detection] | None:
        """The likeliest of what is stored and what was just verified."""
        animals, stored = self.context.animals, self.stored.get(photo.key)
        if animals and stored and not verified and animals.moments[stored[1]] == photo.at:
            return stored[0], animals.detection(stored[1])
        if not (detections := [*self.context.stored(photo), *verified]):
            return None
        chances = self.chances(instances_of(photo, detections))
        return float(chances.max()), detections[chances.argmax()]

    def is_claimed(self, photo: Photo, detection: Detection) -> bool:
        """Whether it is more likely than not another named thing."""
        return any(rival.odds(instances_of(photo, [detection]))[0] >= 0 for rival in self._rivals)

    def match(self, photo: Photo, best: tuple[float, Detection] | None) -> Match | None:
        """None where nothing was seen. What the user has said comes before what the networks say."""
        query, thing = self.context.query, self.context.thing
        answer, is_reference = (
            thing.answers.get(photo.key) if thing else None,
            photo.key in self.context.own_keys,
        )
        outline = next(
            (view.outline for view in query.views if (view.photo_key, view.at) == (photo.key, photo.at)), None
        )
        if not (best or answer or outline):
            return None
        score, detection = best or (0.0, Detection(Box.whole(photo.size), np.empty(0, np.float32)))
        if outline:
            detection = replace(detection, box=outline.box())
        elif thing and answer and answer.box and answer.at == photo.at:
            own = [each for each in self.context.stored(photo) if each.box.iou(answer.box) > SAME_BOX]
            detection = own[0] if own else Detection(answer.box, detection.vector)
            outline = None if own else thing.outline(photo)
        return Match(
            photo,
            float(answer.is_it) if answer else 1.0 if is_reference else score,
            detection.box,
            outline or drawing(self._models, query, photo, detection),
            is_reference,
            answer.is_it if answer else None,
            is_marked=outline is not None,
            thing=thing.name if thing else None,
        )

    @cached_property
    def _rivals(self) -> list[Classifier]:
        context, rivals = self.context, []
        store, query, thing = context.store, context.query, context.thing
        for name in sorted({each.name for each in store.things.summaries()} - {thing.name} if thing else ()):
            other = NamedThing.load(store, self._models, name)
            theirs = other.query(with_views=False)
            if _can_compete(query, theirs):
                scope, calibrations = context.library.scope, context.calibrations
                judge = judge_of(store, self._models, theirs, scope, calibrations, other, context.animals)
                rivals.append(judge.context.classifier)
        return rivals


def judge_of(
    store: Store,
    models: Models,
    query: Query,
    scope: Scope,
    calibrations: Calibrations,
    thing: NamedThing,
    animals: Animals | None = None,
) -> Judge:
    """One that goes by what is stored and cached, and runs no network on any photo of the library."""
    library = Shortlist(store, models.vector_space, query.vector, scope)
    memo = Memo(store.cache, models.fingerprint)
    verifier = Verifier(models, memo, query, runs_networks=False)
    return Judge(models, Context(store, query, library, verifier, calibrations, thing, animals))


def _can_compete(ours: Query, theirs: Query) -> bool:
    if ours.is_animal != theirs.is_animal:
        return False
    if ours.is_animal:
        return bool((ours.identities @ theirs.identities.T).max() < SAME_PICTURE)
    cosines = [float(a.vector @ b.vector) for a in ours.descriptions for b in theirs.descriptions]
    return UNRELATED <= max(cosines) < SAME_PICTURE
