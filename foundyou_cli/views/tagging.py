"""Keeping foundyou's tags in sidecars in step with what is known about each thing."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.findings import Findings
from foundyou_cli.library.kept import Tagging
from foundyou_cli.library.store import Store
from foundyou_cli.photos.fingerprint import bytes_key
from foundyou_cli.photos.names import in_apple_library, is_video
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.sidecars import xmp_sidecar_to_write
from foundyou_cli.search.match import MATCH_FROM
from foundyou_cli.views.outcomes import Tagged
from foundyou_cli.views.own_tags import Tag
from foundyou_cli.views.sidecar_survey import Sidecar, SidecarSurvey
from foundyou_cli.views.xmp import Edit, edit_sidecar

# For a name in sidecars, the thing that it stands for, or none any more.
type Owners = Mapping[str, str | None]


def owners(store: Store) -> dict[str, str | None]:
    """A name that is not here is another library's, and its tags are left alone."""
    names = [each.name for each in store.things.summaries()]
    tagged = {name: name for name in store.kept.taggings()}
    return {name: name for name in names} | store.kept.former_names() | tagged


class Tagger:
    """A tag goes only where the photo is known not to show the thing: not looking is no reason."""

    def __init__(self, store: Store, survey: SidecarSurvey, known: Callable[[str], Findings]) -> None:
        self._store, self._survey, self._known = store, survey, known
        self._wanted: defaultdict[Path, list[Tag]] = defaultdict(list)
        self._photos: dict[Path, Photo] = {}

    def want(self, name: str, tagging: Tagging, only: Collection[str] | None = None) -> None:
        """Tag the files of a thing's matches, or of those among these keys."""
        findings = self._known(name)
        keys = {key for key, each in findings.by_key.items() if each.score >= MATCH_FROM}
        has_regions = findings.is_animal if tagging.regions is None else tagging.regions
        for photo in self._store.catalog.among(keys if only is None else keys.intersection(only)):
            for path in filter(tagging.covers, (photo.path, *photo.other_paths)):
                area = findings.by_key[photo.key].area if has_regions and not is_video(path.name) else None
                self._wanted[path].append(Tag(name, tagging.under, area, findings.is_animal))
                self._photos[path] = photo

    def write(self, names: Owners, dry_run: bool, is_asked: bool = False) -> Iterator[Tagged | FoundYouError]:
        """Write what is wanted, and correct the tags of these `names`. A failure does not stop the others.

        An Apple Photos library is passed over in silence, unless this `is_asked` for by name.
        """
        edits, settled = {}, {}
        for sidecar in self._survey.sidecars:
            if renamed := self._corrections(sidecar, names):
                held = self._survey.held(sidecar.photo)
                edits[sidecar.path] = Edit(sidecar.photo, held and held.size, renamed=renamed)
            elif sidecar.settled:
                settled[sidecar.settled] = sidecar.path
        present, is_apples = cache(self._store.catalog.present_paths), cache(in_apple_library)
        for path, tags in sorted(self._wanted.items()):
            held = self._survey.held(path)
            edit = Edit(path, held and held.size, tags)
            if done := settled.get(_digest(edit)):
                yield Tagged(done, "unchanged")
            elif (is_asked or not is_apples(path.parent)) and path in present(self._photos[path]):
                target = xmp_sidecar_to_write(path)
                edit.renamed = edits[target].renamed if target in edits else {}
                edits[target] = edit
        for target, edit in edits.items():
            try:
                result = edit_sidecar(target, edit, dry_run)
            except FoundYouError as error:
                yield error
                continue
            if not dry_run:
                self._survey.settle(target, _digest(edit))
            if edit.tags or result.change != "unchanged":
                yield result
        self._survey.save()

    def _corrections(self, sidecar: Sidecar, names: Owners) -> dict[str, str | None]:
        held, corrections = self._survey.held(sidecar.photo), {}
        for name in names.keys() & sidecar.names:
            owner = names[name]
            finding = self._known(owner).by_key.get(held.key) if owner and held else None
            is_wrong = sidecar.photo is None or (finding is not None and finding.score < MATCH_FROM)
            if is_wrong or owner != name:
                corrections[name] = None if is_wrong else owner
        return corrections


def _digest(edit: Edit) -> str:
    return bytes_key(ascii((edit.photo, edit.size, sorted(edit.tags, key=lambda tag: tag.name))).encode())[
        :16
    ]
