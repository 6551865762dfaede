"""Named things on the page: their covers, what they were taught, and renaming, merging and deleting them."""

from collections.abc import Callable
from urllib.parse import urlencode

from flask import Flask, Response
from pydantic import BaseModel
from werkzeug.exceptions import NotFound

from foundyou_cli.api import Library
from foundyou_cli.library.details import KeptAnswer, ThingDetails
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.pets import Pet
from foundyou_cli.views.text import counted, printable
from foundyou_cli.views.tiles import day, kept_tile
from foundyou_cli.web.searches import Named, Searches
from foundyou_cli.web.server import Json, body, query
from foundyou_cli.web.shelf import photo_record


class Lesson(BaseModel):
    id: str  # of a reference, or the key of an answer's photo


class Kept(Named):
    id: str | None = None  # without one, the first reference


class Pair(Named):
    other: str


class Group(Named):
    group: int


class Things:
    def __init__(self, library: Library, searches: Searches) -> None:
        self._library, self._searches = library, searches

    def serve(self, app: Flask) -> None:
        app.get("/things")(self._things)
        app.get("/things/picture")(self._picture)
        app.get("/things/deleted")(self._deleted)
        app.get("/pets")(self._pets)
        app.post("/things/name-group")(self._name_group)
        app.post("/things/rename")(self._rename)
        app.post("/things/merge")(self._merge)
        app.post("/things/delete")(self._delete)
        app.post("/things/restore")(self._restore)
        app.get("/searches/<int:number>/taught")(self._taught)
        app.post("/searches/<int:number>/remove-reference")(self._remove_reference)
        app.post("/searches/<int:number>/remove-answer")(self._remove_answer)

    def _things(self) -> list[Json]:
        return [
            {"name": each.name, "image": _address(each.name), "answers": each.confirmed + each.rejected}
            for each in self._library.things()
        ]

    def _picture(self) -> Response:
        asked = query(Kept)
        thing = self._library.thing(asked.name)
        pictures: dict[str, Callable[[], bytes] | None] = {each.id: each.picture for each in thing.references}
        pictures |= {each.photo_key: each.picture for each in thing.answers}
        if not (picture := pictures.get(asked.id or thing.references[0].id)):
            raise NotFound("The thing has no such picture.")
        return Response(kept_tile(picture()), mimetype="image/webp")

    def _pets(self) -> Json:
        pets = self._library.pets()
        return {
            "named": {pet.name: _facts(pet) for pet in pets if pet.name},
            "groups": [
                {
                    "id": pet.id,
                    "facts": _facts(pet),
                    "portraits": [photo_record(photo, thing=box) for photo, box in pet.portraits],
                }
                for pet in pets
                if not pet.name
            ],
        }

    def _name_group(self) -> Json:
        asked = body(Group)
        self._library.remember(asked.name, group=asked.group)
        return self._changed(asked.name)

    def _rename(self) -> Json:
        asked = body(Pair)
        self._library.rename(asked.name, asked.other)
        self._searches.forget(asked.name)
        return self._changed(asked.other)

    def _merge(self) -> Json:
        asked = body(Pair)
        self._library.merge(asked.name, asked.other)
        self._searches.forget(asked.name)
        return self._changed(asked.other)

    def _delete(self) -> Json:
        name = body(Named).name
        self._searches.forget(name)
        self._library.delete(name)
        return {}

    def _deleted(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self._library.deleted()))

    def _restore(self) -> Json:
        name = body(Named).name
        self._library.restore(name)
        return {"name": name}

    def _taught(self, number: int) -> list[Json]:
        """The newest first."""
        thing = self._thing(number)
        references = [
            _lesson(each.id, "reference", each.photo) | {"image": _address(thing.name, each.id)}
            for each in thing.references
        ]
        return [*references, *(_answer(thing, each) for each in thing.answers)][::-1]

    def _remove_reference(self, number: int) -> Json:
        name = self._thing(number).name
        self._library.remove_reference(name, body(Lesson).id)
        return self._changed(name)

    def _remove_answer(self, number: int) -> Json:
        run, key = self._searches[number], body(Lesson).id
        if entry := run.board.get(key):
            run.answer(entry.match, None)
        else:  # its photo is unplugged, or has left the library
            self._library.undo_key(self._thing(number).name, key)
            run.search_again()
        return {}

    def _thing(self, number: int) -> ThingDetails:
        return self._library.thing(self._searches[number].name or "")

    def _changed(self, name: str) -> Json:
        name = self._library.thing(name).name
        for run in self._searches.of(name).values():
            run.search_again()
        return {"name": name}


def _address(name: str, picture_id: str | None = None) -> str:
    return "things/picture?" + urlencode({"name": name, "id": picture_id or ""})


def _facts(pet: Pet) -> str:
    years = dict.fromkeys(str(each.year) for each in (pet.first, pet.last))
    return f"{counted(len(pet.photos), 'photo')}, {' to '.join(years)}"


def _lesson(lesson_id: str, label: str, photo: Photo | None) -> Json:
    name, when = (printable(photo.path.name), day(photo)) if photo else ("Not in the library", "")
    return {"id": lesson_id, "label": label, "name": name, "day": when}


def _answer(thing: ThingDetails, answer: KeptAnswer) -> Json:
    """With the picture that was kept of it, or else its photo's."""
    record = _lesson(answer.photo_key, "confirmed" if answer.is_it else "rejected", answer.photo)
    if answer.picture or not answer.photo:
        return record | {"image": _address(thing.name, answer.photo_key)}
    return photo_record(answer.photo) | record
