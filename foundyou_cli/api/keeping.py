"""Albums and tags, which follow what is known about each thing."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from foundyou_cli.api.arguments import AnyPath, as_names, as_path
from foundyou_cli.api.finding import Finding
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.findings import Findings, Found, read_findings, write_findings
from foundyou_cli.library.kept import Album, AlbumOptions, Tagging
from foundyou_cli.library.scope import Scope
from foundyou_cli.photos.geometry import UNIT, Box
from foundyou_cli.photos.paths import real
from foundyou_cli.search.match import MATCH_FROM, Match
from foundyou_cli.views.outcomes import Filled, Tagged

if TYPE_CHECKING:
    from foundyou_cli.search.results import Search


class Keeping(Finding):
    def album(
        self,
        name: str | Sequence[str],
        folder: AnyPath,
        matches: Iterable[Match] | None = None,
        copy: bool = False,
        *,
        without: str | Sequence[str] = (),
        options: AlbumOptions | None = None,
        judged: Iterable[Match] = (),
    ) -> Filled:
        """Fill a folder with links to a thing's matches, or to those given. `sync` then keeps it current.

        `judged` are the search's other results, by which links that are now wrong go at once.
        """
        from foundyou_cli.photos.album_folder import AlbumFolder
        from foundyou_cli.views.selection import arranged, least_score
        from foundyou_cli.views.upkeep import TURN, Upkeep

        wanted, unwanted = (
            tuple(map(self.store.things.spelling, as_names(each))) for each in (name, without)
        )
        shape = options or AlbumOptions()
        shape = replace(shape, copy=copy or shape.copy, within=shape.within and str(real(shape.within)))
        place = AlbumFolder(real(as_path(folder)))
        if matches is None:
            judged = self.find(
                thing=wanted, without=unwanted, any_of=shape.any_of, top_k=shape.top_k,
                exhaustive=shape.exhaustive, folder=shape.within, since=shape.since, until=shape.until,
            ).run().results  # fmt: skip
            ordered = arranged(judged, shape.by_date, shape.last_seen)
            matches = [each for each in ordered if each.score >= least_score(shape.unsure)][: shape.limit]
        given, album = list(matches), Album(place.folder, wanted, unwanted, shape)
        with self.store.turn(TURN):
            place.make()
            self.store.kept.keep_album(album)
            if len(wanted) == 1 and not unwanted:  # a score for several things is no one thing's
                write_findings(self.store, wanted[0], self._with(wanted[0], [*judged, *given]))
            upkeep = Upkeep(self.store)
            return upkeep.filler(place.folder).fill(upkeep.known, only=[match.photo for match in given])

    def albums(self) -> list[Album]:
        """Those that `sync` keeps."""
        return [album for album in self.store.kept.albums() if album.things]

    def stop_album(self, folder: AnyPath) -> None:
        """Leave this album as it is from now on."""
        if not self.store.kept.stop_albums(real(as_path(folder))):
            raise FoundYouError(f"no album is kept in {folder}: `foundyou things show NAME` lists them")

    def find_to_tag(self, name: str, folder: AnyPath | None = None) -> Search:
        """As `find`, and it also judges each photo that has the thing's tag, wherever that ranks."""
        from foundyou_cli.views.upkeep import Upkeep

        name, upkeep = self.store.things.spelling(name), Upkeep(self.store)
        scope = self._scope(folder, None, None)
        return self._search_again(name, upkeep.survey.keys([name, *upkeep.names_of(name)]), scope)

    def tag(
        self,
        name: str,
        matches: Iterable[Match] | None = None,
        *,
        folder: AnyPath | None = None,
        under: str | None = None,
        regions: bool | None = None,
        dry_run: bool = False,
    ) -> list[Tagged | FoundYouError]:
        """Write the name to the XMP sidecars of its matches, or of those given. `sync` keeps them so.

        `under` files the keyword, as in "Pets" or "Home/Art". By default only an animal gets `regions`.
        Both stay as they were last given. A result that is no match loses foundyou's tag.
        """
        from foundyou_cli.views.tagging import Tagger
        from foundyou_cli.views.upkeep import TURN, Upkeep
        from foundyou_cli.views.xmp import check_keyword

        name = self.store.things.spelling(name)
        before = self.store.kept.taggings().get(name)
        tagging = (before or Tagging()).changed(real(as_path(folder)) if folder else None, under, regions)
        check_keyword((*tagging.under, name))
        results = list(self.find_to_tag(name, folder).run().results if matches is None else matches)
        with self.store.turn(TURN):
            findings = replace(self._with(name, results), is_animal=self._is_animal(name))
            if not dry_run:
                write_findings(self.store, name, findings)
                self.store.kept.keep_tags(name, tagging.widened(before or tagging))
            upkeep = Upkeep(self.store, {name: findings})
            tagger = Tagger(self.store, upkeep.survey, upkeep.known)
            tagger.want(name, tagging, {match.photo.key for match in results})
            return list(tagger.write(upkeep.names_of(name) | {name: name}, dry_run, is_asked=True))

    def untag(self, name: str, *, dry_run: bool = False) -> list[Tagged | FoundYouError]:
        """Take all of foundyou's tags of this name out of the sidecars. The thing may be gone already."""
        from foundyou_cli.views.tagging import Tagger
        from foundyou_cli.views.upkeep import TURN, Upkeep

        with self.store.turn(TURN):
            upkeep = Upkeep(self.store)
            if name in self.store.things or not any(name in each.names for each in upkeep.survey.sidecars):
                name = self.store.things.spelling(name)
            names = dict.fromkeys([name, *upkeep.names_of(name)])
            if not dry_run:
                self.store.kept.stop_tags(name)
            return list(Tagger(self.store, upkeep.survey, upkeep.known).write(names, dry_run))

    def _with(self, name: str, results: Iterable[Match]) -> Findings:
        """The thing's findings, and these."""
        earlier = read_findings(self.store, name)
        return Findings({**earlier.by_key, **self._found(name, results)}, earlier.is_animal)

    def _found(self, name: str, results: Iterable[Match]) -> dict[str, Found]:
        answers, found = {each.photo_key: each for each in self.store.things.answers(name)}, {}
        for match in results:
            answer = answers.get(match.photo.key)
            score = float(answer.is_it if answer else match.score)  # an answer may be newer than the search
            area = match.box.mapped(Box.whole(match.photo.size), UNIT).clipped(UNIT)
            is_placed = score >= MATCH_FROM and area.area > 0 and not (answer and answer.box is None)
            found[match.photo.key] = Found(score, Box(*map(float, area)) if is_placed else None)
        return found

    def _is_animal(self, name: str) -> bool:
        from foundyou_cli.search.query.things import NamedThing

        return bool(NamedThing.load(self.store, self.models, name).query(with_views=False).is_animal)

    def _search_again(self, name: str, keys: Collection[str], scope: Scope, top: float = 0) -> Search:
        """The usual search, or one of the `top` photos, that also judges the photos with these keys."""
        from foundyou_cli.search.find import Find
        from foundyou_cli.search.query.things import NamedThing
        from foundyou_cli.search.shortlist import rounds

        thing = NamedThing.load(self.store, self.models, name)
        extent = partial(rounds.and_again, partial(rounds.top, top) if top else rounds.until_dry, keys)
        return Find(self.store, self.models, scope, self.calibrations, None, thing.query(), thing, extent)
