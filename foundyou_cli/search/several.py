"""A search for several named things: the photos with all of them or with any, and without some others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from foundyou_cli.library.catalog import Located
from foundyou_cli.search.find import Find
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.results import Search
from foundyou_cli.search.shortlist.rounds import Extent, among

type Start = Callable[[Extent], Find]  # one thing's search, still without its extent


class Several(Search):
    """A photo is as good as its weakest thing or, if any will do, as its best."""

    def __init__(
        self, wanted: Sequence[Start], unwanted: Sequence[Start], extent: Extent, any_: bool
    ) -> None:
        self._found: dict[str, list[Match]] = {}  # each photo's results so far, by key
        self._absences: dict[str, float] = {}  # the chance that a photo lacks the unwanted things
        within = partial(among, self._shown)
        self._wanted = [start(extent if any_ or place == 0 else within) for place, start in enumerate(wanted)]
        self._unwanted, self._any = [start(within) for start in unwanted], any_
        first, views = self._wanted[0], tuple(view for each in self._wanted for view in each.query.views)
        super().__init__(first.models, replace(first.query, views=views))

    def _flow(self) -> Iterator[Match]:
        """A photo's result is final once the last of the searches has come to it."""
        first, last = self._wanted[0], [*self._wanted, *self._unwanted][-1]
        for search in self._wanted:
            for match in search:
                self._found.setdefault(match.photo.key, []).append(match)
                if search is last:
                    yield self._combined(match.photo.key)
            if not (self._any or search is first):  # the rest were not looked for it
                judged = {match.photo.key for match in search.results}
                self._found = {key: found for key, found in self._found.items() if key in judged}
        for search in self._unwanted:
            for match in search:
                self._absences[match.photo.key] = min(self._absences.get(match.photo.key, 1), 1 - match.score)
                if search is last:
                    yield self._combined(match.photo.key)
        if not self._stopped:
            yield from map(self._combined, sorted(self._found.keys() - self._matches.keys()))

    def _combined(self, key: str) -> Match:
        decisive, *others = sorted(self._found[key], key=lambda match: match.score, reverse=self._any)
        score = min(decisive.score, self._absences.get(key, 1))
        shown = tuple(each for each in others if each.verdict is not Verdict.NO)
        return replace(
            decisive, score=score, answer=decisive.answer if score == decisive.score else None, others=shown
        )

    def stop(self) -> None:
        super().stop()
        for search in (*self._wanted, *self._unwanted):
            search.stop()

    def refine(self, match: Match, finest: bool) -> Match:
        search = next(each for each in self._wanted if each.thing and each.thing.name == match.thing)
        others = tuple(self.refine(each, finest) for each in match.others)
        return replace(search.refine(match, finest), others=others)

    @property
    def looked_at(self) -> int:
        return max(search.looked_at for search in self._wanted)

    @property
    def unavailable(self) -> list[Located]:
        searches = (*self._wanted, *self._unwanted)
        return list({each.photo.key: each for search in searches for each in search.unavailable}.values())

    def _shown(self) -> list[Match]:
        combine = any if self._any else all
        return [
            found[0]
            for found in self._found.values()
            if combine(each.verdict is not Verdict.NO for each in found)
        ]
