"""What `sync` keeps up to date for each thing: its albums and its tags."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from foundyou_cli.library.columns import unpack
from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.thing_names import name_of, thing_id
from foundyou_cli.photos.periods import period


@dataclass(frozen=True)
class AlbumOptions:
    """Those of `find` that shape an album."""

    copy: bool = False
    unsure: bool = False
    any_of: bool = False
    within: str | None = None  # a folder
    since: str | None = None
    until: str | None = None
    limit: int | None = None
    by_date: bool = False  # the limit then keeps the newest
    last_seen: bool = False
    top_k: int | None = None
    exhaustive: bool = False

    def __post_init__(self) -> None:
        for when in filter(None, (self.since, self.until)):
            period(when)  # a bad date is refused before it is stored

    @property
    def scope(self) -> Scope:
        return Scope.of(Path(self.within) if self.within else None, self.since, self.until)


@dataclass(frozen=True)
class Album:
    folder: Path
    things: tuple[str, ...]  # none once it has lost a thing that it needs, and is to be emptied
    without: tuple[str, ...] = ()
    options: AlbumOptions = field(default_factory=AlbumOptions)

    @property
    def subject(self) -> tuple[object, ...]:
        return self.folder, set(self.things), self.options.within, self.options.since, self.options.until


@dataclass(frozen=True)
class Tagging:
    folders: tuple[str, ...] = ()  # none means everywhere
    under: tuple[str, ...] = ()  # the keyword's parents, outermost first
    regions: bool | None = None  # by default only for an animal

    def covers(self, path: Path) -> bool:
        return not self.folders or any(path.is_relative_to(folder) for folder in self.folders)

    def changed(self, folder: Path | None, under: str | None, regions: bool | None) -> Tagging:
        """For this folder, and with what else is given. Slashes or bars part the levels of `under`."""
        levels = self.under if under is None else filter(None, map(str.strip, re.split(r"[/|]", under)))
        return Tagging(
            (str(folder),) if folder else (), tuple(levels), self.regions if regions is None else regions
        )

    def widened(self, other: Tagging) -> Tagging:
        """With the folders of both."""
        both = sorted({*self.folders, *other.folders}) if self.folders and other.folders else ()
        return replace(self, folders=tuple(both))


class Kept:
    def __init__(self, database: Database) -> None:
        self._database = database

    def albums(self) -> list[Album]:
        with self._database.reading() as sql:
            return list(_albums(sql).values())

    def folders_of(self, name: str) -> list[Path]:
        """Of the albums that depend on this thing, whose name is spelled as it is stored."""
        return sorted({album.folder for album in self.albums() if name in (*album.things, *album.without)})

    def keep_album(self, album: Album) -> None:
        """In place of one for the same things, folder and dates. Those for others add to it."""
        with self._database.writing() as sql:
            wanted, unwanted = (
                [thing_id(sql, name) for name in each] for each in (album.things, album.without)
            )
            members = [(thing, thing in wanted) for thing in (*wanted, *unwanted)]
            spelled = replace(album, things=tuple(name_of(sql, thing) for thing in wanted))
            for number, old in _albums(sql).items():
                if old.subject == spelled.subject:
                    sql.execute("DELETE FROM albums WHERE id = ?", (number,))
            sql.executemany("UPDATE things SET searched = NULL WHERE id = ?", [each[:1] for each in members])
            row = os.fsencode(album.folder), json.dumps(asdict(album.options))
            added = sql.execute("INSERT INTO albums VALUES (NULL, ?, ?)", row).lastrowid
            sql.executemany("INSERT INTO album_things VALUES (?, ?, ?)", [(added, *each) for each in members])

    def stop_albums(self, folder: Path) -> bool:
        """Returns whether any was kept there."""
        with self._database.writing() as sql:
            return sql.execute("DELETE FROM albums WHERE folder = ?", (os.fsencode(folder),)).rowcount > 0

    def taggings(self) -> dict[str, Tagging]:
        with self._database.reading() as sql:
            rows = sql.execute(
                "SELECT name, options FROM taggings JOIN things ON id = thing_id WHERE deleted IS NULL"
            )
            return {name: _tagging(options) for name, options in rows}

    def keep_tags(self, name: str, tagging: Tagging) -> None:
        with self._database.writing() as sql:
            _write_tagging(sql, thing := thing_id(sql, name), tagging)
            reclaim_name(sql, thing)

    def stop_tags(self, name: str) -> None:
        """`name` is spelled as in sidecars, and need not be a thing's."""
        with self._database.writing() as sql:
            its = "thing_id IN (SELECT id FROM things WHERE name = ? AND deleted IS NULL)"
            sql.execute(f"DELETE FROM taggings WHERE {its}", (name,))
            sql.execute(f"UPDATE former_names SET thing_id = NULL WHERE {its}", (name,))
            retire_name(sql, name, None)

    def former_names(self) -> dict[str, str | None]:
        """For each, the name that its tags are to have, or None if they are to go."""
        with self._database.reading() as sql:
            query = """SELECT former_names.name, things.name
                       FROM former_names LEFT JOIN things ON id = thing_id AND deleted IS NULL"""
            return dict(sql.execute(query))

    def drop_former_names(self, names: Iterable[str]) -> None:
        """No sidecar holds these any more."""
        with self._database.writing() as sql:
            sql.executemany("DELETE FROM former_names WHERE name = ?", [(name,) for name in names])

    def last_survey(self) -> str:
        """What was last seen in sidecars, as a JSON object. It holds digests in place of their paths."""
        with self._database.reading() as sql:
            row = sql.execute("SELECT value FROM settings WHERE name = 'sidecars'").fetchone()
            return row[0] if row else "{}"

    def save_survey(self, survey: str) -> None:
        with self._database.writing() as sql:
            sql.execute("INSERT OR REPLACE INTO settings VALUES ('sidecars', ?)", (survey,))


def retire_name(sql: Sql, name: str, thing: int | None) -> None:
    sql.execute("INSERT OR REPLACE INTO former_names VALUES (?, ?)", (name, thing))


def reclaim_name(sql: Sql, thing: int) -> None:
    """Tags of its name are this thing's from now on, whoever had the name before."""
    sql.execute("DELETE FROM former_names WHERE name = ?", (name_of(sql, thing),))


def hand_over(sql: Sql, source: int, target: int) -> None:
    """One thing's albums and tags become another's, and stay as they are until the next search."""
    for table in ("album_things", "former_names"):
        sql.execute(f"UPDATE {table} SET thing_id = ? WHERE thing_id = ?", (target, source))
    sql.execute(
        """INSERT INTO findings SELECT ?, photo_key, score, box FROM findings WHERE thing_id = ?
           ON CONFLICT DO UPDATE SET score = excluded.score, box = excluded.box
               WHERE excluded.score > score""",
        (target, source),
    )
    query = "DELETE FROM taggings WHERE thing_id = ? RETURNING options"
    found = [
        _tagging(row[0]) for thing in (target, source) for row in sql.execute(query, (thing,)).fetchall()
    ]
    if found:
        _write_tagging(sql, target, found[0].widened(found[-1]))


def _albums(sql: Sql) -> dict[int, Album]:
    members: defaultdict[tuple[int, bool], dict[str | None, None]] = defaultdict(dict)
    for album, is_wanted, name in sql.execute(
        """SELECT album_id, is_wanted, name FROM album_things
           LEFT JOIN things ON id = thing_id AND deleted IS NULL ORDER BY album_things.rowid"""
    ):
        members[album, is_wanted][name] = None
    albums = {}
    for number, folder, packed in sql.execute("SELECT id, folder, options FROM albums ORDER BY folder, id"):
        options, wanted = AlbumOptions(**json.loads(packed)), members[number, True]
        things = () if None in wanted and not options.any_of else tuple(filter(None, wanted))
        without = tuple(name for name in members[number, False] if name and name not in wanted)
        albums[number] = Album(unpack(folder), things, without, options)
    return albums


def _tagging(packed: str) -> Tagging:
    options = json.loads(packed)
    return Tagging(tuple(options["folders"]), tuple(options["under"]), options["regions"])


def _write_tagging(sql: Sql, thing: int, tagging: Tagging) -> None:
    sql.execute("INSERT OR REPLACE INTO taggings VALUES (?, ?)", (thing, json.dumps(asdict(tagging))))
