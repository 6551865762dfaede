"""Naming a thing, and answering whether a photo shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.stages import cut_regions
from foundyou_cli.library.store import Store
from foundyou_cli.library.things import Answer
from foundyou_cli.library.vectors import cosines
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.names import is_video
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.cache import NO_MEMO, Memo
from foundyou_cli.search.decide.calibration import Calibrations
from foundyou_cli.search.encode import encode_references
from foundyou_cli.search.judging import Judge, judge_of
from foundyou_cli.search.match import UNSURE_FROM, Match
from foundyou_cli.search.query.query import View
from foundyou_cli.search.query.references import open_references, prompted, source_view
from foundyou_cli.search.query.things import KEPT_SIDE, NamedThing, make_example
from foundyou_cli.search.shortlist.candidates import Candidate, Step
from foundyou_cli.search.source import Source
from foundyou_cli.search.verify.detection import Detection
from foundyou_cli.search.verify.rerank import SURE_OF_PLACE
from foundyou_cli.search.verify.verifier import Verifier

SAME_SPECIES = 0.25  # a cosine of identity vectors: another kind of animal, or no animal, is below


@dataclass(frozen=True)
class Lesson[Taken: (View, Match)]:
    taken: list[Taken]  # what was taken as the thing in each photo
    unplaced: list[Path]  # the photos in which its place is not known
    is_person: bool = False


def remember(store: Store, models: Models, name: str, references: Sequence[Reference]) -> Lesson[View]:
    known = NamedThing.load(store, models, name).query() if name in store.things else None
    encoded, left_out = encode_references(models, Memo(store.cache, models.fingerprint), references, known)
    if encoded:
        examples = [
            make_example(view.picture(), view.box, view.outline, description.photo_key, description.taken)
            for view, description in encoded
        ]
        store.things.add(name, examples)
    return Lesson([view for view, _ in encoded], left_out, any(each.is_person for _, each in encoded))


class Teacher:
    """Judges and answers single photos of a named thing. No network runs on any other photo."""

    def __init__(
        self, store: Store, models: Models, name: str, scope: Scope, calibrations: Calibrations
    ) -> None:
        self._store, self._models, self._scope, self._calibrations = store, models, scope, calibrations
        self._thing, self._memo = NamedThing.load(store, models, name), Memo(store.cache, models.fingerprint)

    def check(self, photo: Reference) -> Match:
        ((source, _),) = open_references([self._with_moment(photo)])
        return self._examine(source)[0]

    def answer(self, photos: Sequence[Reference], is_it: bool) -> Lesson[Match]:
        photos = list(map(self._with_moment, photos))
        for each in photos:  # all are checked first, so that a typo leaves no answer half given
            open_references([each])
        lesson, things, name = Lesson[Match]([], []), self._store.things, self._thing.name
        for each in photos:
            ((source, prompt),) = prompted(self._models, self._memo, [each])
            photo, indexed = source.photo, self._store.catalog.photo(source.photo.key)
            result = indexed or photo
            key = result.key
            picture_key = None if indexed or photo.is_clip else cut_regions(photo.path, ()).facts.picture_key
            if prompt:
                view = source_view(self._models, self._memo, source, prompt)
                match = Match(photo, 0, view.box, view.outline, is_marked=True, thing=name)
            else:
                match, is_placed = self._examine(source)
                # A yes to a photo where the search saw nothing would teach it whatever else it saw there.
                if is_it and not is_placed:
                    things.answer(name, Answer(key, is_it), picture_key=picture_key)
                    lesson.unplaced.append(photo.path)
                    continue
            picture = source.picture(match.box.surroundings(source.frame), KEPT_SIDE)
            # The file may be a copy, a RAW file or a Live Photo's clip, for which another stands in results.
            box = match.box.resized(photo.size, result.size) if photo.is_clip == result.is_clip else None
            answer = Answer(key, is_it, box, photo.at if box else None)
            example = make_example(picture, match.box, match.outline, key, photo.taken)
            things.answer(name, answer, example, picture_key)
            lesson.taken.append(replace(match, score=float(is_it), answer=is_it))
        return lesson

    @cached_property
    def _judge(self) -> Judge:
        query = self._thing.query()
        return judge_of(self._store, self._models, query, self._scope, self._calibrations, self._thing)

    def _with_moment(self, given: Reference) -> Reference:
        """An indexed clip that is named without a moment means the one that a search shows."""
        if given.at is not None or not is_video(given.path.name):
            return given
        if not (photo := self._store.catalog.photo(Source.open(given.path).photo.key)):
            return given
        if not photo.is_clip:
            return replace(given, at=0.0)
        judge, (moments, _) = self._judge, self._store.catalog.moments(photo)
        scores = cosines(list(moments.values()), judge.context.library.vector).max(axis=1)
        return replace(given, at=judge.placed(photo.at_moment(list(moments)[scores.argmax()])).at)

    def _examine(self, source: Source) -> tuple[Match, bool]:
        """The photo's result, and whether its box is likely to be on the thing if the thing is there."""
        judge, photo, query = self._judge, source.photo, self._judge.context.query
        best = judge.best(photo, self._detect(source))
        match = judge.match(photo, best)
        assert best and match, "FoundYou always finds a likeliest place"
        chance, detection = best
        if match.is_marked or chance >= UNSURE_FROM:
            return match, True
        if not query.is_animal:
            return match, detection.logit >= SURE_OF_PLACE
        is_alike = float((query.identities @ detection.vector).max()) >= SAME_SPECIES
        return match, is_alike and not judge.is_claimed(photo, detection)

    def _detect(self, source: Source) -> list[Detection]:
        """What searches saw in the photo, or else what one would."""
        photo, context = source.photo, self._judge.context
        # Only a library photo is cached, since `foundyou forget` could never remove any other.
        memo = self._memo if self._store.catalog.among([photo.key]) else NO_MEMO
        verifier = Verifier(self._models, memo, context.query)
        seen = verifier.cached(photo)
        for step in (Step.DETECT, Step.RERANK) if context.animals else (Step.RERANK,):
            if not (seen or context.stored(photo)):
                ((_, found),) = verifier.verify([Candidate(photo, step=step)])
                if found is None:
                    raise UnreadablePhoto(photo.path, "it has just changed: run this again")
                seen = found
        return seen


def result_key(store: Store, key: str) -> str:
    photo = store.catalog.photo(key)
    return photo.key if photo else key
