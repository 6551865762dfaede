"""All that the library holds about one thing, for the user to look through."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from foundyou_cli.library.kept import Album, Tagging
from foundyou_cli.library.store import Store
from foundyou_cli.library.things import Role
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.photo import Photo


@dataclass(frozen=True)
class KeptReference:
    id: str
    photo: Photo | None  # the one that it came from, if that is in the library
    picture: Callable[[], bytes] = field(compare=False, repr=False)  # reads the thing's own JPEG of it


@dataclass(frozen=True)
class KeptAnswer:
    photo_key: str
    is_it: bool
    photo: Photo | None  # if it is in the library
    box: Box | None  # in the photo's pixels
    at: float | None  # the moment of a clip that the box belongs to
    picture: Callable[[], bytes] | None = field(compare=False, repr=False)  # none if its place is not known


@dataclass(frozen=True)
class ThingDetails:
    name: str
    references: tuple[KeptReference, ...]  # oldest first, like the answers
    answers: tuple[KeptAnswer, ...]
    albums: tuple[Album, ...]
    tagging: Tagging | None

    @property
    def is_tagged(self) -> bool:
        return self.tagging is not None


def thing_details(store: Store, name: str) -> ThingDetails:
    things = store.things
    name, entries, answers = things.spelling(name), things.entries(name), things.answers(name)
    pictures = {
        each.photo_key: partial(things.image, each) for each in entries if each.role is not Role.REFERENCE
    }
    photos = {photo.key: photo for photo in store.catalog.among(each.photo_key for each in answers)}
    return ThingDetails(
        name,
        tuple(
            KeptReference(each.digest, store.catalog.photo(each.photo_key or ""), partial(things.image, each))
            for each in entries
            if each.role is Role.REFERENCE
        ),
        tuple(
            KeptAnswer(
                each.photo_key,
                each.is_it,
                photos.get(each.photo_key),
                each.box,
                each.at,
                pictures.get(each.photo_key),
            )
            for each in answers
        ),
        tuple(album for album in store.kept.albums() if name in album.things),
        store.kept.taggings().get(name),
    )
