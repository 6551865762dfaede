"""Keeping what the user said about a picture with the content that stands for it in results."""

import json
from collections.abc import Callable

from foundyou_cli.library.database import Sql
from foundyou_cli.photos.geometry import Box, Size


def gather_answers(sql: Sql) -> None:
    """From every content that is part of another result."""
    for old, new in sql.execute(
        """SELECT id, part_of FROM photos WHERE +part_of IS NOT NULL
           AND key IN (SELECT photo_key FROM answers UNION SELECT photo_key FROM examples)"""
    ).fetchall():
        hand_over(sql, old, new)


def claim_answers(sql: Sql, photo: int, picture_key: str) -> None:
    """Those that were given on this photo's picture before it was indexed."""
    ((key,),) = sql.execute("SELECT key FROM photos WHERE id = ?", (photo,))
    given = "UPDATE answers SET picture_key = NULL WHERE picture_key = ? RETURNING photo_key"
    for (old_key,) in set(sql.execute(given, (picture_key,))) - {(key,)}:
        _move(sql, old_key, key, lambda box: box, is_still=True)


def hand_over(sql: Sql, old: int, new: int, keeps_places: bool = True) -> None:
    facts = "SELECT key, width, height, length IS NULL FROM photos WHERE id = ?"
    (old_key, *old_size, was_still), (new_key, *new_size, is_still) = (
        sql.execute(facts, (photo,)).fetchone() for photo in (old, new)
    )

    def place(box: Box) -> Box | None:
        is_placed = keeps_places and was_still == is_still
        return box.resized(Size(*old_size), Size(*new_size)) if is_placed else None

    _move(sql, old_key, new_key, place, is_still)


def _move(sql: Sql, old_key: str, new_key: str, place: Callable[[Box], Box | None], is_still: bool) -> None:
    """Where both have an answer about a thing, the later one stands."""
    for (thing,) in sql.execute("SELECT thing_id FROM answers WHERE photo_key = ?", (old_key,)).fetchall():
        *earlier, (key, box) = sql.execute(
            "SELECT photo_key, box FROM answers WHERE thing_id = ? AND photo_key IN (?, ?) ORDER BY rowid",
            (thing, old_key, new_key),
        )
        for superseded, _ in earlier:
            drop_answer(sql, thing, superseded)
        if key == old_key:
            moved = box and place(Box(*json.loads(box)))
            sql.execute(
                """UPDATE answers SET photo_key = ?, box = ?, seconds = iif(?, NULL, seconds)
                   WHERE thing_id = ? AND photo_key = ?""",
                (new_key, moved and json.dumps(moved), is_still, thing, old_key),
            )
    sql.execute("UPDATE examples SET photo_key = ? WHERE photo_key = ?", (new_key, old_key))


def drop_answer(sql: Sql, thing: int, photo_key: str) -> bool:
    """With its example. Returns whether there was one."""
    where = "WHERE thing_id = ? AND photo_key = ?"
    sql.execute(f"DELETE FROM examples {where} AND role != 'reference'", (thing, photo_key))
    return sql.execute(f"DELETE FROM answers {where}", (thing, photo_key)).rowcount > 0
