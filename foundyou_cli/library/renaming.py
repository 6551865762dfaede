"""Giving a thing another name, or making two things one."""

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.database import Database, Sql
from foundyou_cli.library.handover import drop_answer
from foundyou_cli.library.kept import hand_over, reclaim_name, retire_name
from foundyou_cli.library.thing_names import find_id, name_of, spellings, thing_id
from foundyou_cli.library.trash import discard


def rename(database: Database, name: str, new_name: str) -> None:
    with database.writing() as sql:
        thing = thing_id(sql, name)
        if find_id(sql, new_name) not in (None, thing):
            raise FoundYouError(
                f"there is a thing called {new_name!r} already: "
                "choose another name, or join the two with `foundyou things merge`"
            )
        retire_name(sql, name_of(sql, thing), thing)
        sql.execute("UPDATE things SET name = ?, folded = ? WHERE id = ?", (*spellings(new_name), thing))
        reclaim_name(sql, thing)


def merge(database: Database, name: str, into: str) -> int:
    """Returns on how many photos the two disagreed.

    The yes counts there: while they were two, a no to one was the way to say "this is the other".
    The first thing goes to the trash whole, so that even its overruled answers can be had back.
    """
    with database.writing() as sql:
        source, target = thing_id(sql, name), thing_id(sql, into)
        if source == target:
            raise FoundYouError(f"{name!r} and {into!r} are one thing already: name two")
        ours, theirs = _overruled(sql, target, source), _overruled(sql, source, target)
        for key in ours:
            drop_answer(sql, target, key)
        _copy(sql, source, target, theirs)
        discard(sql, source)
        hand_over(sql, source, target)
        return len(ours) + len(theirs)


def _overruled(sql: Sql, thing: int, other: int) -> set[str]:
    """The photos rejected for one thing that the user confirmed, or took as a reference, for the other."""
    rows = sql.execute(
        """SELECT photo_key FROM answers AS own WHERE thing_id = :thing AND NOT is_it AND coalesce(
               (SELECT is_it FROM answers WHERE thing_id = :other AND photo_key = own.photo_key),
               EXISTS (SELECT 1 FROM examples WHERE thing_id = :other AND photo_key = own.photo_key)
           )""",
        {"thing": thing, "other": other},
    )
    return {key for (key,) in rows}


def _copy(sql: Sql, source: int, target: int, but: set[str]) -> None:
    examples = """INSERT OR IGNORE INTO examples SELECT NULL, ?, digest, role, photo_key, box, mask, image
                  FROM examples WHERE thing_id = ? AND"""
    sql.execute(f"{examples} role = 'reference' ORDER BY id", (target, source))
    rows = sql.execute("SELECT * FROM answers WHERE thing_id = ? ORDER BY rowid", (source,)).fetchall()
    for _, key, *rest in rows:
        insert = "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?)"
        if key not in but and sql.execute(insert, (target, key, *rest)).rowcount:
            sql.execute(f"{examples} role != 'reference' AND photo_key = ?", (target, source, key))
