"""A library of an evaluation's own, in which each search sees only the photos that it is meant to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from foundyou_cli.api import Library
from foundyou_cli.api.arguments import AnyPath
from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.benchmark import Appearance, Benchmark, References
from foundyou_cli.library.cache import Cache
from foundyou_cli.library.records import EACH, listed
from foundyou_cli.library.reports import Report
from foundyou_cli.library.scope import Scope
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.atomic import told_plainly
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.periods import When

KEPT_CACHE_BYTES = 20 * 10**9  # the encoder's features of about 9,000 photos

type Truths = dict[str, list[Appearance]]  # by photo key


@dataclass(frozen=True)
class _Without(Scope):
    keys: frozenset[str] = frozenset()

    def condition(self) -> tuple[str, list[object]]:
        clause, values = super().condition()
        return f"{clause} AND key NOT IN {EACH}", [*values, listed(self.keys)]


class Gallery(Library):
    """Several sets may share its index and cache: a search is blind to all but the one that is shown."""

    def __init__(self, folder: Path, models: Models, deep: bool) -> None:
        # Below `folder`, which may be someone's real library; and apart, since a deep index stays deep.
        super().__init__(folder / "evaluation" / ("deep" if deep else "quick"))
        self.models, self._deep = models, deep
        self._truths: dict[str, Truths] = {}
        self._strangers = self._hidden = frozenset[str]()
        self.shown: set[str] = set()  # photo keys
        self.ignored: dict[str, set[str]] = {}  # photo keys, by thing

    def show(
        self, benchmark: Benchmark, distractors: Sequence[Path] = (), progress: Report | None = None
    ) -> int:
        """Index a set and make it all that searches see. Returns how many different photos that is."""
        self.index(*benchmark.folders, *distractors, deep=self._deep, keep_references=True, progress=progress)
        keys = {path: self._indexed_key(path) for path in benchmark.gallery}
        shown = set(keys.values())
        for folder in distractors:
            if not (photos := self.store.catalog.photos(Scope(folder))):
                raise FoundYouError(f"{folder} holds no photos: name another folder for --distractors")
            shown.update(photo.key for photo in photos)
        self._strangers = self._hidden = frozenset(photo.key for photo in self.store.catalog.photos()) - shown
        self._truths = defaultdict(lambda: defaultdict(list))
        for truth in benchmark.truths:
            self._truths[truth.thing][keys[truth.photo]].append(truth)
        self.shown, self.ignored = shown, defaultdict(set)
        for each in benchmark.ignored:
            self.ignored[each.thing].add(keys[each.photo])
        return len(shown)

    def prepare(self, references: References, absent: bool = False, without: Iterable[str] = ()) -> Truths:
        """Hide the references, if `absent` the thing's photos, and more. Returns what is left to find."""
        truths = self._truths[references[0].thing]
        hidden = {key for each in references if (key := self._key(each.photo))}
        self._hidden = self._strangers.union(hidden, truths if absent else (), without)
        return {key: appearances for key, appearances in truths.items() if key not in self._hidden}

    def _scope(self, folder: AnyPath | None, since: When | None, until: When | None) -> Scope:
        scope = super()._scope(folder, since, until)
        return _Without(scope.folder, scope.since, scope.until, self._hidden) if self._hidden else scope

    def _whole_library(self) -> Scope:
        return self._scope(None, None, None)

    def _key(self, path: Path) -> str | None:
        """Copies of a file share it, and so count as one photo."""
        with told_plainly(f"read {path}", "make it readable"):
            photo = self.store.catalog.photo(content_key(path))
        return photo.key if photo else None

    def _indexed_key(self, path: Path) -> str:
        if not (key := self._key(path)):
            raise FoundYouError(f"cannot index {path} as a photo: replace it, or take it out of the set")
        return key


@contextmanager
def open_gallery(folder: Path | None, models: Models, deep: bool = False) -> Iterator[Gallery]:
    """Kept in `folder`, with a cache large enough to encode each photo once; or else temporary."""
    if folder is None:
        with TemporaryDirectory(prefix="foundyou-") as made, Gallery(Path(made), models, deep) as gallery:
            yield gallery
    else:
        with Gallery(folder, models, deep) as gallery:
            gallery.store.cache = Cache(gallery.folder.parent / "cache.db", KEPT_CACHE_BYTES)
            yield gallery
