"""Named things: their examples, and the user's answers about them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.handover import drop_answer, gather_answers
from foundyou_cli.library.thing_names import find_id, name_of, spellings, thing_id
from foundyou_cli.photos.geometry import Box


class Role(Enum):
    REFERENCE = "reference"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Example:
    image: bytes  # an encoded picture, the thing's own copy
    box: Box  # in that picture's pixels
    mask: bytes | None = None
    photo_key: str | None = None  # the photo that it came from
    role: Role = Role.REFERENCE

    @property
    def digest(self) -> str:
        """Equal for equal examples. An answer's example is also told apart by its photo."""
        photo = None if self.role is Role.REFERENCE else self.photo_key
        facts = json.dumps([self.role.value, photo, _pack_box(self.box), len(self.image)])
        return hashlib.sha256(facts.encode() + self.image + (self.mask or b"")).hexdigest()


@dataclass(frozen=True)
class Entry:
    """An example without its picture, which is large and seldom needed."""

    thing: str
    digest: str
    role: Role
    photo_key: str | None
    box: Box
    mask: bytes | None


@dataclass(frozen=True)
class Answer:
    photo_key: str
    is_it: bool
    box: Box | None = None  # in the photo's pixels
    at: float | None = None  # the moment of a clip that the box belongs to

    @property
    def role(self) -> Role:
        return Role.CONFIRMED if self.is_it else Role.REJECTED


@dataclass(frozen=True)
class Thing:
    name: str
    examples: tuple[Example, ...]  # oldest first
    answers: tuple[Answer, ...] = ()


@dataclass(frozen=True)
class ThingSummary:
    name: str
    references: int
    confirmed: int
    rejected: int


class Things:
    """Names match whatever their case. An unknown one raises `FoundYouError`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def __contains__(self, name: str) -> bool:
        with self._database.reading() as sql:
            return find_id(sql, name) is not None

    def add(self, name: str, references: Sequence[Example]) -> None:
        """Make the thing if it is new, and give it the references that it lacks."""
        if not references or any(example.role is not Role.REFERENCE for example in references):
            raise FoundYouError("a thing needs a reference: name a photo of it")
        self.merge([Thing(name, tuple(references))])

    def get(self, name: str) -> Thing:
        with self._database.reading() as sql:
            return _read(sql, thing_id(sql, name))

    def all(self) -> list[Thing]:
        with self._database.reading() as sql:
            rows = sql.execute("SELECT id FROM things WHERE deleted IS NULL ORDER BY folded")
            return [_read(sql, thing) for (thing,) in rows]

    def spelling(self, name: str) -> str:
        """The name as it was given first."""
        with self._database.reading() as sql:
            return name_of(sql, thing_id(sql, name))

    def answers(self, name: str) -> tuple[Answer, ...]:
        with self._database.reading() as sql:
            return _answers(sql, thing_id(sql, name))

    def entries(self, name: str) -> list[Entry]:
        """A thing's examples, oldest first."""
        with self._database.reading() as sql:
            thing = thing_id(sql, name)
            spelling = name_of(sql, thing)
            query = "SELECT digest, role, photo_key, box, mask FROM examples WHERE thing_id = ? ORDER BY id"
            return [
                Entry(spelling, digest, Role(role), key, Box(*json.loads(box)), mask)
                for digest, role, key, box, mask in sql.execute(query, (thing,))
            ]

    def image(self, entry: Entry) -> bytes:
        with self._database.reading() as sql:
            query = "SELECT image FROM examples WHERE thing_id = ? AND digest = ?"
            if not (row := sql.execute(query, (thing_id(sql, entry.thing), entry.digest)).fetchone()):
                raise FoundYouError(f"{entry.thing} has just changed: run this again")
            return bytes(row[0])

    def summaries(self) -> list[ThingSummary]:
        with self._database.reading() as sql:
            rows = sql.execute(
                """SELECT name,
                       (SELECT count(*) FROM examples WHERE thing_id = things.id AND role = 'reference'),
                       (SELECT count(*) FROM answers WHERE thing_id = things.id AND is_it),
                       (SELECT count(*) FROM answers WHERE thing_id = things.id AND NOT is_it)
                   FROM things WHERE deleted IS NULL ORDER BY folded"""
            )
            return [ThingSummary(*row) for row in rows]

    def remove_reference(self, name: str, digest: str) -> None:
        with self._database.writing() as sql:
            thing, references = thing_id(sql, name), "FROM examples WHERE thing_id = ? AND role = 'reference'"
            if not sql.execute(f"DELETE {references} AND digest = ?", (thing, digest)).rowcount:
                raise FoundYouError(f"{name} has no such reference: `foundyou things show` lists them")
            if not sql.execute(f"SELECT 1 {references}", (thing,)).fetchone():
                raise FoundYouError(f"that is the only reference of {name}: add another, or delete the thing")

    def delete(self, name: str) -> None:
        """For good. `Trash` deletes in a way that can be undone."""
        with self._database.writing() as sql:
            sql.execute("DELETE FROM things WHERE id = ?", (thing_id(sql, name),))

    def answer(
        self, name: str, answer: Answer, example: Example | None = None, picture_key: str | None = None
    ) -> None:
        """Replaces an earlier answer on that photo. `example` takes the answer's photo and role.

        With a `picture_key`, the answer goes to the next photo that is indexed with that picture.
        """
        with self._database.writing() as sql:
            thing = thing_id(sql, name)
            drop_answer(sql, thing, answer.photo_key)
            _add_answer(sql, thing, answer, picture_key)
            if example:
                _add_example(sql, thing, replace(example, photo_key=answer.photo_key, role=answer.role))

    def undo(self, name: str, photo_key: str) -> bool:
        """Take back an answer and its example. Returns whether there was one."""
        with self._database.writing() as sql:
            return drop_answer(sql, thing_id(sql, name), photo_key)

    def merge(self, things: Sequence[Thing]) -> None:
        """Add all that is new, or nothing. Where both have an answer on a photo, this library's stands."""
        with self._database.writing() as sql:
            for other in things:
                sql.execute(
                    "INSERT OR IGNORE INTO things (name, folded) VALUES (?, ?)", spellings(other.name)
                )
                thing = thing_id(sql, other.name)
                new = [each for each in other.answers if not _has_answer_on_original(sql, thing, each)]
                taken = {answer.photo_key for answer in new if _add_answer(sql, thing, answer)}
                for example in other.examples:
                    if example.role is Role.REFERENCE or example.photo_key in taken:
                        _add_example(sql, thing, example)
            gather_answers(sql)


def _has_answer_on_original(sql: Sql, thing: int, answer: Answer) -> bool:
    query = """SELECT 1 FROM photos AS copy JOIN photos AS original ON original.id = copy.part_of
               JOIN answers ON photo_key = original.key WHERE thing_id = ? AND copy.key = ?"""
    return bool(sql.execute(query, (thing, answer.photo_key)).fetchone())


def _read(sql: Sql, thing: int) -> Thing:
    examples = sql.execute(
        "SELECT image, box, mask, photo_key, role FROM examples WHERE thing_id = ? ORDER BY id", (thing,)
    )
    return Thing(
        name_of(sql, thing),
        tuple(
            Example(image, Box(*json.loads(box)), mask, key, Role(role))
            for image, box, mask, key, role in examples
        ),
        _answers(sql, thing),
    )


def _answers(sql: Sql, thing: int) -> tuple[Answer, ...]:
    rows = sql.execute(
        "SELECT photo_key, is_it, box, seconds FROM answers WHERE thing_id = ? ORDER BY rowid", (thing,)
    )
    return tuple(Answer(key, bool(is_it), box and Box(*json.loads(box)), at) for key, is_it, box, at in rows)


def _add_example(sql: Sql, thing: int, example: Example) -> None:
    sql.execute(
        "INSERT OR IGNORE INTO examples VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (
            thing,
            example.digest,
            example.role.value,
            example.photo_key,
            _pack_box(example.box),
            example.mask,
            example.image,
        ),
    )


def _add_answer(sql: Sql, thing: int, answer: Answer, picture_key: str | None = None) -> bool:
    row = thing, answer.photo_key, bool(answer.is_it), answer.box and _pack_box(answer.box), answer.at
    insert = "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?)"
    return sql.execute(insert, (*row, picture_key)).rowcount > 0


def _pack_box(box: Box) -> str:
    return json.dumps([float(edge) for edge in box])
