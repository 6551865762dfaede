"""Noting which contents show one picture: a photo with other metadata, or a resized or recompressed copy."""

from typing import NamedTuple

from foundyou_cli.library.database import Sql
from foundyou_cli.library.handover import claim_answers, hand_over
from foundyou_cli.library.records import EACH, listed
from foundyou_cli.library.settling import SAME_PIXELS
from foundyou_cli.library.vectors import restore
from foundyou_cli.models.regions import WINDOWS
from foundyou_cli.photos import thumbnails
from foundyou_cli.photos.geometry import SAME_SHAPE

MOST_COMPARED = 4000  # thumbnails: only blank pictures crowd a cell so
MOST_LINKS = 8  # to the nearest copies; the rest are reached through those
SAME_LENGTH = 0.2  # seconds, between two clips
RETOUCHED = 0.97  # a cosine that all windows reach where a file was only brightened or sharpened


class _Picture(NamedTuple):
    id: int
    key: str
    thumbnail: bytes
    width: int
    height: int
    taken: str | None


_PICTURES = """SELECT id, pictures.key, thumbnail, width, height, taken
               FROM pictures CROSS JOIN photos ON id = photo_id"""


def add_picture(sql: Sql, photo: int, key: str, thumbnail: bytes) -> None:
    """Link the photo, whose size and date are stored, with its copies. It is then to be settled."""
    row = photo, key, *thumbnails.cells(thumbnail, slack=0), thumbnail
    sql.execute("INSERT OR REPLACE INTO pictures VALUES (?, ?, ?, ?)", row)
    sql.execute("UPDATE photos SET lacks_picture = 0 WHERE id = ?", (photo,))
    claim_answers(sql, photo, key)
    ours = _Picture(*sql.execute(f"{_PICTURES} WHERE id = ?", (photo,)).fetchone())
    rows = sql.execute(
        f"""{_PICTURES} WHERE cell IN {EACH} AND id != ? AND abs(width / (height * ?) - 1) <= ?
            AND abs(coalesce(length, -1) - (SELECT coalesce(length, -1) FROM photos WHERE id = ?)) <= ?
            LIMIT ?""",
        (
            *(listed(thumbnails.cells(thumbnail)), photo),
            *(ours.width / ours.height, SAME_SHAPE),
            *(photo, SAME_LENGTH, MOST_COMPARED),
        ),
    )
    others = [_Picture(*row) for row in rows]
    differences = thumbnails.differences(thumbnail, [other.thumbnail for other in others])
    links = sorted(
        (SAME_PIXELS if other.key == key else difference, other.id)
        for other, difference in zip(others, differences, strict=True)
        if other.key == key or _is_copy(ours, other, difference)
    )
    sql.executemany(
        "INSERT OR REPLACE INTO likenesses VALUES (:one, :other, :difference), (:other, :one, :difference)",
        [{"one": photo, "other": other, "difference": each} for each, other in links[:MOST_LINKS]],
    )


def follow_rewrite(sql: Sql, photo: int) -> None:
    """A file that was turned or retouched in its place is no copy of what it was, but keeps its answers."""
    for (old,) in sql.execute(
        """SELECT id FROM photos WHERE id = (SELECT rewrite_of FROM photos WHERE id = ?) AND depth > 0
           AND part_of IS NULL AND NOT EXISTS (SELECT 1 FROM files WHERE photo_id = id)""",
        (photo,),
    ).fetchall():
        rows = sql.execute(
            """SELECT data, thumbnail FROM vectors LEFT JOIN pictures USING (photo_id)
               WHERE photo_id IN (?, ?)""",
            (old, photo),
        ).fetchall()
        first, second = (restore(data)[: len(WINDOWS)] for data, _ in rows)
        pair = [thumbnail for _, thumbnail in rows if thumbnail]
        is_retouched = (first * second).sum(axis=1).min() >= RETOUCHED
        if is_retouched or (len(pair) == 2 and thumbnails.is_turned(*pair)):
            hand_over(sql, old, photo, keeps_places=is_retouched)
    sql.execute("UPDATE photos SET rewrite_of = NULL WHERE id = ?", (photo,))


def _is_copy(ours: _Picture, other: _Picture, difference: int) -> bool:
    if ours.taken and other.taken and ours.taken != other.taken:
        return False
    same_size = (ours.width, ours.height) == (other.width, other.height)
    return difference <= (thumbnails.RECOMPRESSED if same_size else thumbnails.RESIZED)
