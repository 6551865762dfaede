"""Named things as one file, to take to another machine: a zip of `things.json` and the pictures it names."""

import hashlib
import io
import zipfile
import zlib
from functools import cache
from typing import Annotated
from warnings import catch_warnings

from PIL import Image
from pydantic import BaseModel, Field, FiniteFloat

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.store import Store
from foundyou_cli.library.things import Answer, Example, Role, Thing
from foundyou_cli.photos.geometry import Box, Size

VERSION = 1
MANIFEST = "things.json"
MAX_BYTES = 2 * 10**9  # unpacked
MAX_MANIFEST_BYTES = 100 * 10**6
MAX_SIDE = 4096  # pixels: four times what a thing keeps

_Edges = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
_Key = Annotated[str, Field(min_length=1, max_length=128)]


class _Example(BaseModel, strict=True):
    image: str
    box: _Edges
    mask: str | None
    photo_key: _Key | None
    role: Role


class _Answer(BaseModel, strict=True):
    photo_key: _Key
    is_it: bool
    box: _Edges | None
    at: Annotated[FiniteFloat, Field(ge=0)] | None = None  # format 1 had no clips


class _Thing(BaseModel, strict=True):
    name: str
    examples: list[_Example]
    answers: list[_Answer]


class _Header(BaseModel, strict=True):
    version: int


class _Manifest(_Header):
    things: list[_Thing]


def export_things(store: Store) -> bytes:
    """Names, examples and answers. Equal things give equal bytes."""
    members: dict[str, bytes] = {}

    def member(data: bytes) -> str:
        members[name := f"pictures/{hashlib.sha256(data).hexdigest()}"] = data
        return name

    def example(each: Example) -> _Example:
        mask = None if each.mask is None else member(each.mask)
        return _Example(
            image=member(each.image),
            box=_edges(each.box),
            mask=mask,
            photo_key=each.photo_key,
            role=each.role,
        )

    def answer(each: Answer) -> _Answer:
        box = each.box and _edges(each.box)
        return _Answer(photo_key=each.photo_key, is_it=each.is_it, box=box, at=each.at)

    things = [
        _Thing(
            name=thing.name, examples=[*map(example, thing.examples)], answers=[*map(answer, thing.answers)]
        )
        for thing in store.things.all()
    ]
    manifest = _Manifest(version=VERSION, things=things).model_dump_json().encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in {MANIFEST: manifest, **members}.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def import_things(store: Store, data: bytes) -> list[str]:
    """Merge all of an export into the library, or nothing. Returns the names in it."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            things = _read(archive)
    except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, RuntimeError, OSError) as error:
        raise FoundYouError(
            "this is no intact export of things: make one with `foundyou things export`"
        ) from error
    for thing in things:
        if not all(map(_has_whole_pictures, thing.examples)):
            raise FoundYouError(f"a picture of {thing.name!r} in this export is damaged: export it again")
    store.things.merge(things)
    return [thing.name for thing in things]


def _read(archive: zipfile.ZipFile) -> list[Thing]:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_BYTES or archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise FoundYouError(
            f"this export unpacks to more than foundyou takes ({MAX_BYTES // 10**9} GB): delete some things"
        )

    @cache
    def read(name: str) -> bytes:
        member = archive.getinfo(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others inflate unbounded
            raise ValueError(name)
        with archive.open(member) as file:
            return file.read(member.file_size)

    if _Header.model_validate_json(read(MANIFEST)).version > VERSION:
        raise FoundYouError("this export was written by a newer foundyou: upgrade foundyou to import it")
    things = [
        Thing(
            thing.name,
            tuple(
                Example(
                    read(each.image),
                    Box(*each.box),
                    read(each.mask) if each.mask else None,
                    each.photo_key,
                    each.role,
                )
                for each in thing.examples
            ),
            tuple(
                Answer(each.photo_key, each.is_it, each.box and Box(*each.box), each.at)
                for each in thing.answers
            ),
        )
        for thing in _Manifest.model_validate_json(read(MANIFEST)).things
    ]
    examples = [example for thing in things for example in thing.examples]
    # One picture named many times is stored as many times.
    if sum(len(each.image) + len(each.mask or b"") for each in examples) > MAX_BYTES:
        raise ValueError("too many examples")
    if not all(map(_is_sound, things)):
        raise ValueError("a thing is not sound")
    return things


def _is_sound(thing: Thing) -> bool:
    """It has a reference, every other example has its answer, and no example is empty."""
    answered = {(answer.photo_key, answer.role) for answer in thing.answers}
    return any(example.role is Role.REFERENCE for example in thing.examples) and all(
        example.image
        and example.box.area > 0
        and (example.role is Role.REFERENCE or (example.photo_key, example.role) in answered)
        for example in thing.examples
    )


def _has_whole_pictures(example: Example) -> bool:
    """They decode to their last row, the mask has the picture's size, and the box is on the picture."""
    sizes = set()
    for data in (example.image, *([] if example.mask is None else [example.mask])):
        try:
            with (
                catch_warnings(action="ignore"),
                Image.open(io.BytesIO(data), formats=["JPEG", "PNG"]) as image,
            ):
                if max(image.size) > MAX_SIDE:
                    return False
                image.load()
                sizes.add(Size(*image.size))
        except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
            return False
    return len(sizes) == 1 and example.box.clipped(Box.whole(*sizes)).area > 0


def _edges(box: Box) -> tuple[float, float, float, float]:
    return box.x0, box.y0, box.x1, box.y1
