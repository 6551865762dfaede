"""The Python API. Everything that the commands do goes through here.

Heavy modules are imported where they are used, so that `status` and an `index` with nothing to do stay quick.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from foundyou_cli.errors import FoundYouError, UnreadablePhoto
from foundyou_cli.library.forget import forget, forget_missing
from foundyou_cli.library.indexer import index
from foundyou_cli.library.reports import IndexSummary, Report
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.status import Status, status
from foundyou_cli.library.store import Store
from foundyou_cli.library.things import ThingSummary
from foundyou_cli.models.engine import Models
from foundyou_cli.models.weights import Weights
from foundyou_cli.photos.atomic import told_plainly
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.periods import When, period
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.match import Match

if TYPE_CHECKING:
    from foundyou_cli.cluster.client import Cluster
    from foundyou_cli.search.decide.calibration import Calibrations
    from foundyou_cli.search.pets import Pet
    from foundyou_cli.search.query.query import View
    from foundyou_cli.search.results import Search
    from foundyou_cli.search.teaching import Lesson, Teacher
    from foundyou_cli.views.xmp import Tagged

AnyPath = str | PathLike[str]


class Library:
    """A photo library's index and named things. The models load when they are first needed."""

    def __init__(
        self, folder: AnyPath | None = None, *, device: str = "auto", weights: AnyPath | None = None
    ) -> None:
        """`folder` defaults to FOUNDYOU_LIBRARY, else to one in the platform's data directory."""
        self.models = open_models(device, weights)
        self.store = Store(_optional_path(folder))
        self.folder = self.store.folder
        self._clusters: dict[str, Cluster] = {}  # by address: a search outlives the call that starts it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for cluster in self._clusters.values():
            cluster.close()
        self.store.close()

    def index(
        self,
        *folders: AnyPath,
        deep: bool | None = None,
        pets: bool = True,
        excludes: Sequence[str] | None = None,
        progress: Report | None = None,
        cluster: str | None = None,
    ) -> IndexSummary:
        """Bring these folders up to date, or all that were indexed before. `deep` is the default on CUDA.

        `cluster` is the address of a Dask scheduler, whose workers then do the reading and embedding.
        """
        tops = list(map(_path, folders))
        run = partial(index, self.store, self.models, tops, pets=pets, excludes=excludes, progress=progress)
        if cluster is None:
            return run(deep=self.models.device.startswith("cuda") if deep is None else deep)
        with closing(self._connect(cluster)) as workers:
            return run(deep=workers.on_cuda if deep is None else deep, workers=workers, passes=workers.passes)

    def status(self) -> Status:
        return status(self.store)

    def forget(self, folder: AnyPath) -> int:
        """Remove a folder's photos from the library. Returns how many went."""
        return forget(self.store, _path(folder))

    def forget_missing(self) -> int:
        return forget_missing(self.store)

    def find(
        self,
        *references: Reference | AnyPath,
        thing: str | Sequence[str] = (),
        any_of: bool = False,
        without: str | Sequence[str] = (),
        folder: AnyPath | None = None,
        since: When | None = None,
        until: When | None = None,
        top_k: int | None = None,
        exhaustive: bool = False,
        last_seen: bool = False,
        cluster: str | None = None,
    ) -> "Search":
        """Start a search for what the references show, or for a named thing, or for several.

        Of several things a photo must have all, or with `any_of` one; and none of those that it is `without`.
        `cluster` is the address of a Dask scheduler, whose workers then do the re-ranking.
        """
        from foundyou_cli.search.cache import Memo
        from foundyou_cli.search.encode import encode_query
        from foundyou_cli.search.find import Find, LastSeen
        from foundyou_cli.search.query.things import NamedThing
        from foundyou_cli.search.several import Several
        from foundyou_cli.search.shortlist import rounds

        store, models, wanted, unwanted = self.store, self.models, _names(thing), _names(without)
        if bool(references) == bool(wanted):
            raise FoundYouError("say what to find: either reference photos or --thing NAME")
        if references and (unwanted or any_of):
            raise FoundYouError("--any and --without go with --thing: name it with `foundyou remember` first")
        if (top_k is not None) + exhaustive + last_seen > 1:
            raise FoundYouError("give only one of --top-k, --exhaustive and --last-seen")
        if top_k is not None and top_k < 1:
            raise FoundYouError("--top-k must be 1 or more")
        things = [NamedThing.load(store, models, name) for name in (*wanted, *unwanted)]
        scope = self._scope(folder, since, until)
        extent: rounds.Extent = rounds.until_dry
        kind = Find
        if top_k or exhaustive:
            extent = partial(rounds.top, top_k or math.inf)
        elif last_seen and len(things) < 2:  # the newest photo of one thing need not have the other
            extent, kind = rounds.newest_first, LastSeen
        workers = None if cluster is None else self._kept_cluster(cluster)
        start = partial(kind, store, models, scope, self.calibrations, workers)
        if references:
            return start(
                encode_query(models, Memo(store.cache, models.fingerprint), _marked(references)), None, extent
            )
        starts = [partial(start, each.query(), each) for each in things]
        if len(starts) == 1:
            return starts[0](extent)
        return Several(starts[: len(wanted)], starts[len(wanted) :], extent, any_of)

    def pets(self) -> "list[Pet]":
        """The animals that recur, the most photographed first."""
        from foundyou_cli.search.pets import list_pets

        return list_pets(self.store, self.models, self._whole_library(), self.calibrations)

    def awaits_pets_pass(self) -> bool:
        from foundyou_cli.library.detections import awaits_pets_pass

        with self.store.database.reading() as sql:
            return bool(awaits_pets_pass(sql))

    def search(
        self,
        words: str,
        *,
        limit: int = 20,
        folder: AnyPath | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> list[Photo]:
        """The photos that best fit a description, best first: a way to a first reference."""
        from foundyou_cli.library.shortlist import shortlist

        scope = self._scope(folder, since, until)
        hits = shortlist(self.store, self.models.siglip.words(words), limit, scope, self.models.vector_space)
        return [hit.photo for hit in hits]

    def remember(
        self, name: str, *references: Reference | AnyPath, group: int | None = None
    ) -> "Lesson[View]":
        """Name a thing, or add references to it: these, or the best views of a group of `pets`."""
        from foundyou_cli.search.pets import references_of
        from foundyou_cli.search.teaching import remember

        if bool(references) == (group is not None):
            raise FoundYouError("say what to remember: either photos of it or --group ID")
        given = _marked(references) if group is None else references_of(self.store, self.pets(), group)
        return remember(self.store, self.models, name, given)

    def confirm(self, name: str, *photos: Reference | AnyPath) -> "Lesson[Match]":
        """Say that these photos show the thing."""
        return self._teacher(name).answer(_marked(photos), is_it=True)

    def reject(self, name: str, *photos: Reference | AnyPath) -> "Lesson[Match]":
        return self._teacher(name).answer(_marked(photos), is_it=False)

    def things_in(self, photo: AnyPath, *names: str) -> list[Match]:
        """One photo's result for each named thing, or for those given, best first. It need not be indexed."""
        from foundyou_cli.search.source import Source

        source = Source.open(_path(photo))
        matches = (
            self._teacher(name).check(source) for name in names or [each.name for each in self.things()]
        )
        return sorted(matches, key=lambda match: -match.score)

    def undo(self, name: str, *photos: AnyPath) -> int:
        """Take back the answers for these photos. Returns how many there were."""
        from foundyou_cli.search.teaching import result_key

        with told_plainly("read a photo", "check its path"):
            keys = [result_key(self.store, content_key(_path(photo))) for photo in photos]
        return sum(self.store.things.undo(name, key) for key in keys)

    def things(self) -> list[ThingSummary]:
        return self.store.things.summaries()

    def rename(self, name: str, new_name: str) -> None:
        self.store.things.rename(name, new_name)

    def delete(self, name: str) -> None:
        """Remove a named thing with its references and answers."""
        digests = [entry.digest for entry in self.store.things.entries(name)]
        self.store.things.delete(name)
        self.store.cache.remove(digests)

    def export_things(self, file: AnyPath) -> None:
        from foundyou_cli.library.exchange import export_things
        from foundyou_cli.photos.outputs import write_file

        write_file(_path(file), export_things(self.store))

    def import_things(self, file: AnyPath) -> list[str]:
        """Merge an export into this library. Returns the names in it."""
        from foundyou_cli.library.exchange import import_things

        with told_plainly(f"read {file}", "name a file that `foundyou things export` wrote"):
            data = _path(file).read_bytes()
        return import_things(self.store, data)

    def tag(
        self,
        name: str,
        matches: Iterable[Match] | None = None,
        *,
        folder: AnyPath | None = None,
        dry_run: bool = False,
    ) -> "list[Tagged | FoundYouError]":
        """Write the name and its region to the XMP sidecars of its matches, or of those given."""
        from foundyou_cli.views.tagging import tag_matches

        found = self.find(thing=name, folder=folder).run().matches if matches is None else matches
        return list(tag_matches(self.store, name, found, _optional_path(folder), dry_run))

    @cached_property
    def calibrations(self) -> "Calibrations":
        from foundyou_cli.search.decide.calibration import OWN_SCORE, shipped_calibrations

        return OWN_SCORE if self.models.weights.own_score else shipped_calibrations()

    def _teacher(self, name: str) -> "Teacher":
        from foundyou_cli.search.teaching import Teacher

        return Teacher(self.store, self.models, name, self._whole_library(), self.calibrations)

    def _whole_library(self) -> Scope:
        return Scope()

    def _connect(self, address: str) -> "Cluster":
        from foundyou_cli.cluster.client import Cluster

        return Cluster(address, self.models.weights)

    def _kept_cluster(self, address: str) -> "Cluster":
        if (kept := self._clusters.get(address)) and not kept.is_open:
            self._clusters.pop(address).close()
        if address not in self._clusters:
            self._clusters[address] = self._connect(address)
        return self._clusters[address]

    def _scope(self, folder: AnyPath | None, since: When | None, until: When | None) -> Scope:
        scope = Scope(
            _optional_path(folder), period(since)[0] if since else None, period(until)[1] if until else None
        )
        if scope.since and scope.until and scope.since >= scope.until:
            raise FoundYouError("--since is after --until: swap them")
        if not self.store.catalog.photos(Scope(scope.folder), limit=1):
            if folder:
                raise FoundYouError(f"no photo in {scope.folder} is indexed: check that it holds photos")
            raise FoundYouError("the library is empty: run `foundyou index FOLDER`, or add --in FOLDER")
        return scope


def segment(
    reference: Reference | AnyPath, *targets: AnyPath, device: str = "auto", weights: AnyPath | None = None
) -> Iterator[Match]:
    """Outline the reference's thing in each target, in order. No library is needed."""
    from foundyou_cli.search.segment import Segmentation

    for result in Segmentation(open_models(device, weights), _marked([reference])).of_all(
        list(map(_path, targets))
    ):
        if isinstance(result, UnreadablePhoto):
            raise result
        yield result


def open_models(device: str, weights: AnyPath | None) -> Models:
    return Models(device, Weights.open(_optional_path(weights)))


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _marked(references: Sequence[Reference | AnyPath]) -> list[Reference]:
    return [each if isinstance(each, Reference) else Reference(each) for each in references]


def _path(path: AnyPath) -> Path:
    return Path(path).expanduser().absolute()


def _optional_path(path: AnyPath | None) -> Path | None:
    return None if path is None else _path(path)
