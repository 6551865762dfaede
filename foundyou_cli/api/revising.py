"""Answering the results of a search, and seeing what that changes without searching again."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from foundyou_cli.api.naming import Naming
from foundyou_cli.library.scope import Scope
from foundyou_cli.photos.prompts import SMALLEST_SIDE, Reference
from foundyou_cli.search.find import Find
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.query.things import NamedThing
from foundyou_cli.search.results import Search
from foundyou_cli.search.shortlist.candidates import Step
from foundyou_cli.search.shortlist.rounds import Progress, Rounds


class Answered(NamedTuple):
    match: Match  # as it now stands
    is_unplaced: bool = False  # a yes to a photo in which the thing's place is not known


def answer(
    library: Naming, name: str, match: Match, is_it: bool, marked: Reference | None = None
) -> Answered:
    """Say yes or no to a result. `marked` tells where the thing is, if the result has that wrong."""
    lesson = (library.confirm if is_it else library.reject)(name, marked or _as_shown(match))
    if marked and lesson.taken:
        (taken,) = lesson.taken
        photo = match.photo.at_moment(taken.at)
        match = replace(match, photo=photo, box=taken.box, drawing=taken.outline, is_marked=True)
    return Answered(replace(match, score=float(is_it), answer=is_it), bool(lesson.unplaced))


def take_back(library: Naming, name: str, match: Match) -> Answered:
    library.undo(name, match.photo)
    first = next(iter(revised(library, name, [match])), None)
    is_judged = first is not None and first.photo.key == match.photo.key  # unless its file has gone
    return Answered(first if first and is_judged else replace(match, score=0.0, answer=None))


def revised(library: Naming, name: str, results: Sequence[Match]) -> Search:
    """An earlier search's results under the present answers, and after them the pets that now count too.

    It goes by what that search saw, so no network runs on any photo.
    """
    store, models = library.store, library.models
    thing = NamedThing.load(store, models, name)
    extent = partial(_once_more, results)
    return Find(store, models, Scope(), library.calibrations, None, thing.query(), thing, extent)


def moved_from(before: Match | None, now: Match) -> Verdict | None:
    """The earlier verdict of a result that answers on other photos have changed. A new result was a `no`."""
    if now.answer is not None or (before and before.answer is not None):
        return None
    earlier = before.verdict if before else Verdict.NO
    return None if earlier is now.verdict else earlier


def _as_shown(match: Match) -> Reference:
    """Before the thing had a name its search saw other places, and the one that was shown is to be taught."""
    is_large = min(match.box.width, match.box.height) >= SMALLEST_SIDE
    is_own = match.thing is None and match.verdict is not Verdict.NO and is_large
    return Reference(match.photo.path, match.box.rounded() if is_own else None, at=match.at)


def _once_more(results: Sequence[Match], progress: Progress) -> Rounds:
    shortlist = progress.shortlist
    # Each result has been through the prefilter at least, so asking for that finds it in the cache.
    yield shortlist.take(progress.candidate(each.photo, step=Step.PREFILTER) for each in results)
    yield shortlist.take(map(progress.candidate, shortlist.among(progress.known)))
