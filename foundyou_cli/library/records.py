"""The writes that keep `files`, `photos` and `vectors` in step. Each runs in its caller's transaction."""

import json
from collections.abc import Iterable

from foundyou_cli.library.database import Sql
from foundyou_cli.library.settling import settle as settle

# `WHERE id IN {EACH}` takes any number of values as one parameter, made by `listed`.
EACH = "(SELECT value FROM json_each(?))"


def listed(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))


def photo_id(sql: Sql, key: str) -> int:
    """The row of this content, made if it is new."""
    sql.execute("INSERT OR IGNORE INTO photos (key) VALUES (?)", (key,))
    return int(sql.execute("SELECT id FROM photos WHERE key = ?", (key,)).fetchall()[0][0])


def remove_file(sql: Sql, folder_id: int, name: bytes) -> int | None:
    """Returns the id of the photo that it held, which is then to be settled."""
    rows = sql.execute(
        "DELETE FROM files WHERE folder_id = ? AND name = ? RETURNING photo_id", (folder_id, name)
    ).fetchall()
    held = rows[0][0] if rows else None
    sql.execute("UPDATE photos SET left_folder_id = ? WHERE id = ?", (folder_id, held))
    sql.execute("UPDATE folders SET listing = NULL WHERE id = ?", (folder_id,))
    return held


def note_rewrite(sql: Sql, before: int | None, after: int | None) -> None:
    """A file has other content than it had, which may be the same picture with other metadata."""
    sql.execute(  # of two edits between runs that embed, the first one's source counts
        """UPDATE photos SET rewrite_of = (SELECT iif(depth, id, rewrite_of) FROM photos WHERE id = ?)
           WHERE id = ? AND depth = 0""",
        (before, after),
    )
