"""Deleted things. They stay in the tables of the others, so that `forget` takes a photo from them too."""

import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.kept import reclaim_name, retire_name
from foundyou_cli.library.thing_names import find_id, name_of, spellings, thing_id

KEPT_FOR = timedelta(days=30)


@dataclass(frozen=True)
class Deleted:
    name: str
    references: int
    confirmed: int
    rejected: int
    albums: int
    was_tagged: bool
    expires: datetime | None  # until when it can be restored


class Trash:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, name: str) -> Deleted:
        with self._database.writing() as sql:
            discard(sql, thing := thing_id(sql, name))
            return _read(sql, thing)

    def erase(self, name: str) -> Deleted:
        """For good: the thing of this name, and all that had the name before."""
        with self._database.writing() as sql:
            if find_id(sql, name) or not _last_deleted(sql, name):
                discard(sql, thing_id(sql, name))
            deleted = _read(sql, _last_deleted(sql, name))
            _erase(sql, "folded = ?", spellings(name)[1])
        self._database.scrub()
        return replace(deleted, expires=None)

    def all(self) -> list[Deleted]:
        with self._database.reading() as sql:
            rows = sql.execute("SELECT id FROM things WHERE deleted NOT NULL ORDER BY deleted DESC")
            return [_read(sql, thing) for (thing,) in rows]

    def restore(self, name: str) -> None:
        with self._database.writing() as sql:
            if not (thing := _last_deleted(sql, name)):
                raise FoundYouError(f"no deleted thing is called {name!r}: `foundyou things` lists them")
            if find_id(sql, name):
                raise FoundYouError(f"another thing is called {name!r} now: rename that one first")
            sql.execute("UPDATE things SET deleted = NULL WHERE id = ?", (thing,))
            reclaim_name(sql, thing)

    def expire(self) -> None:
        oldest = time.time() - KEPT_FOR.total_seconds()
        with self._database.reading() as sql:
            is_due = sql.execute("SELECT 1 FROM things WHERE deleted < ?", (oldest,)).fetchone()
        if is_due:
            with self._database.writing() as sql:
                _erase(sql, "deleted < ?", oldest)


def discard(sql: Sql, thing: int) -> None:
    retire_name(sql, name_of(sql, thing), thing)
    sql.execute("UPDATE things SET deleted = ? WHERE id = ?", (time.time(), thing))


def _erase(sql: Sql, condition: str, value: object) -> None:
    sql.execute(f"DELETE FROM things WHERE {condition}", (value,))
    sql.execute(
        "DELETE FROM albums WHERE id NOT IN (SELECT album_id FROM album_things WHERE is_wanted AND thing_id)"
    )


def _last_deleted(sql: Sql, name: str) -> int | None:
    query = "SELECT id FROM things WHERE folded = ? AND deleted NOT NULL ORDER BY deleted DESC, id DESC"
    row = sql.execute(query, (spellings(name)[1],)).fetchone()
    return row[0] if row else None


def _read(sql: Sql, thing: int | None) -> Deleted:
    name, references, confirmed, rejected, albums, was_tagged, deleted = sql.execute(
        """SELECT name,
               (SELECT count(*) FROM examples WHERE thing_id = things.id AND role = 'reference'),
               (SELECT count(*) FROM answers WHERE thing_id = things.id AND is_it),
               (SELECT count(*) FROM answers WHERE thing_id = things.id AND NOT is_it),
               (SELECT count(*) FROM album_things WHERE thing_id = things.id AND is_wanted),
               EXISTS (SELECT 1 FROM taggings WHERE thing_id = things.id),
               deleted
           FROM things WHERE id = ?""",
        (thing,),
    ).fetchone()
    expires = datetime.fromtimestamp(deleted) + KEPT_FOR
    return Deleted(name, references, confirmed, rejected, albums, bool(was_tagged), expires)
