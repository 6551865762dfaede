"""The folders that the user has asked for. Where they nest, a folder belongs to the nearest one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library import records
from foundyou_cli.library.columns import pack, span, unpack
from foundyou_cli.library.database import Sql
from foundyou_cli.photos.excludes import Excludes
from foundyou_cli.photos.names import is_junk_folder
from foundyou_cli.photos.paths import folded


@dataclass(frozen=True)
class Root:
    path: Path
    excludes: tuple[str, ...] = ()
    forgotten: bool = False  # not a root but a hole in one


def read_roots(sql: Sql) -> list[Root]:
    """Outer ones first."""
    rows = sql.execute("SELECT path, excludes, forgotten FROM roots ORDER BY path")
    return [Root(unpack(path), tuple(json.loads(globs)), bool(forgotten)) for path, globs, forgotten in rows]


def takes_videos(sql: Sql) -> bool:
    return not sql.execute("SELECT 1 FROM settings WHERE name = 'videos' AND value = 'no'").fetchone()


def take_videos(sql: Sql, wanted: bool) -> None:
    sql.execute("INSERT OR REPLACE INTO settings VALUES ('videos', ?)", ("yes" if wanted else "no",))


def write_root(sql: Sql, root: Root) -> None:
    row = pack(root.path), json.dumps(root.excludes), root.forgotten
    sql.execute("INSERT OR REPLACE INTO roots VALUES (?, ?, ?)", row)


def remove_roots(sql: Sql, folder: Path) -> None:
    sql.execute("DELETE FROM roots WHERE path >= ? AND path < ?", span(folder))


def respell_root(sql: Sql, root: Root, path: Path) -> None:
    """Move a root and its folders to `path`, the same place as the disk now spells it."""
    sql.execute("UPDATE OR IGNORE roots SET path = ? WHERE path = ?", (pack(path), pack(root.path)))
    sql.execute("DELETE FROM roots WHERE path = ?", (pack(root.path),))
    sql.execute(
        """UPDATE OR IGNORE folders SET path = CAST(? || substr(path, ?) AS BLOB)
           WHERE path >= ? AND path < ?""",
        (pack(path), len(pack(root.path)) + 1, *span(root.path)),
    )
    # What is left was indexed under both spellings.
    twice = "SELECT id FROM folders WHERE path >= ? AND path < ?"
    rows = sql.execute(f"DELETE FROM files WHERE folder_id IN ({twice}) RETURNING photo_id", span(root.path))
    records.settle(sql, [photo for (photo,) in rows.fetchall()])


def root_for(folder: Path, excludes: Sequence[str], roots: Sequence[Root]) -> Root | None:
    """What to write so that `folder` is indexed with these excludes too, or None if the roots see to that."""
    same = next((root for root in roots if root.path == folder and not root.forgotten), None)
    wanted = Root(folder, tuple(dict.fromkeys((*(same.excludes if same else ()), *excludes))))
    if same:
        return None if same == wanted else wanted
    return None if not excludes and is_covered(folder, roots) else wanted


def drop_excludes(sql: Sql, folders: Sequence[Path], globs: Sequence[str]) -> None:
    """From the roots that are `folders` or lie in them; with no folders, from every root."""
    roots = [root for root in read_roots(sql) if not folders or any(map(root.path.is_relative_to, folders))]
    held = {folded(glob) for root in roots for glob in root.excludes}
    for glob in globs:
        if folded(glob) not in held:
            raise FoundYouError(
                f"{glob!r} is not excluded there: `foundyou status` lists each folder's globs"
            )
    dropped = set(map(folded, globs))
    for root in roots:
        write_root(sql, replace(root, excludes=tuple(g for g in root.excludes if folded(g) not in dropped)))


def is_covered(folder: Path, roots: Sequence[Root]) -> bool:
    """Whether the scan of a root comes to `folder`."""
    around = [root for root in roots if folder.is_relative_to(root.path)]
    return bool(around) and not around[-1].forgotten and _reaches(around[-1], folder)


class OuterExcludes:
    """The excludes of the roots around a folder hold inside it too, unless they leave out all of it."""

    def __init__(self, folder: Path, roots: Sequence[Root]) -> None:
        self._rules = [
            (folder.relative_to(root.path).parts, Excludes(root.excludes, root.path))
            for root in roots
            if root.excludes and root.path in folder.parents and _reaches(root, folder)
        ]

    def __bool__(self) -> bool:
        return bool(self._rules)

    def match(self, relative: Path, is_folder: bool) -> bool:
        return any(rule.match("/".join((*way, *relative.parts)), is_folder) for way, rule in self._rules)

    def match_folder(self, relative: Path) -> bool:
        return any(self.match(step, True) for step in (relative, *relative.parents) if step.parts)


def _reaches(root: Root, folder: Path) -> bool:
    excludes, way = Excludes(root.excludes, root.path), folder.relative_to(root.path).parts
    return not any(
        is_junk_folder(name) or excludes.match("/".join(way[:depth]), True)
        for depth, name in enumerate(way, 1)
    )
