"""Which contents are results, which are part of another's, and their dates.

All follows from the files and pictures as they are now, and not from the order in which they came.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from foundyou_cli.library.columns import local_time, pack_date
from foundyou_cli.library.database import Sql
from foundyou_cli.library.handover import gather_answers
from foundyou_cli.photos.names import is_raw, shot_name

SAME_SHOT = timedelta(seconds=2)  # a camera may stamp the two files of one shot a moment apart
LIVE_SECONDS = 7.0  # a Live Photo lasts three, and up to twice that where the camera joined two
SAME_PIXELS = -1  # in place of a difference between thumbnails


@dataclass(frozen=True)
class _Content:
    id: int
    key: str
    size: tuple[int, int]
    is_embedded: bool
    own_taken: str | None
    length: float | None
    live_id: str | None
    places: tuple[tuple[int, str], ...]  # its files' folders and names
    is_online: bool
    taken: str | None  # after the sidecars
    modified: str | None

    @property
    def is_shown(self) -> bool:
        return self.is_embedded and bool(self.places)

    @property
    def is_raw(self) -> bool:
        return bool(self.places) and all(is_raw(name) for _, name in self.places)

    @property
    def merit(self) -> tuple[object, ...]:
        """Of a picture's copies the best stands for all."""
        area = self.size[0] * self.size[1]
        dated = bool(self.own_taken), bool(self.taken)
        return self.is_shown, self.is_online, not self.is_raw, area, dated, self.key


def settle(sql: Sql, photo_ids: Iterable[int | None]) -> None:
    """After the files, dates or pictures of these photos have changed. In the caller's transaction."""
    settling, has_parts = _Settling(sql), False
    changed = {photo for photo in photo_ids if photo and settling.is_known(photo)}
    due, done = set(changed), set()
    while due:
        done.add(photo := due.pop())
        result, content = settling.result_of(photo), settling.content(photo)
        part_of = None if result == photo else result
        date = content.taken or content.modified if content.is_shown and not part_of else None
        (before,) = sql.execute("SELECT part_of FROM photos WHERE id = ?", (photo,)).fetchone()
        sql.execute(
            "UPDATE photos SET part_of = ?, date = ?, is_dated = ? WHERE id = ?",
            (part_of, date, bool(content.taken), photo),
        )
        has_parts |= bool(part_of)
        if photo in changed or part_of != before:
            due |= settling.relatives(photo) - done
    if has_parts:
        gather_answers(sql)


class _Settling:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self._contents: dict[int, _Content] = {}

    def is_known(self, photo: int) -> bool:
        """Whether it has been decoded. A file that has only been hashed changes nothing yet."""
        return bool(self._sql.execute("SELECT 1 FROM photos WHERE id = ? AND width", (photo,)).fetchone())

    def content(self, photo: int) -> _Content:
        if photo not in self._contents:
            self._contents[photo] = _read(self._sql, photo)
        return self._contents[photo]

    def result_of(self, photo: int) -> int:
        """Each step leads to a better copy, from a RAW file or from a clip, so the way ends."""
        content = self.content(photo)
        while whole := self._still_of(content) or self._developed(content) or self._better_copy(content):
            content = whole
        return content.id

    def relatives(self, photo: int) -> set[int]:
        """Those whose result may depend on this one."""
        content = self.content(photo)
        rows = self._sql.execute(
            """SELECT id FROM photos WHERE part_of = ?
               UNION SELECT other_id FROM likenesses WHERE photo_id = ?""",
            (photo, photo),
        )
        return {other for (other,) in rows} | {
            each.id for each in (*self._namesakes(content), *self._marked(content))
        }

    def _still_of(self, clip: _Content) -> _Content | None:
        """The photo of a Live Photo's clip: by Apple's mark or, where either has lost that, by name."""
        if clip.length is None or clip.length > LIVE_SECONDS or not clip.places:
            return None
        named = (each for each in self._namesakes(clip) if not (clip.live_id and each.live_id))
        stills = [each for each in (*self._marked(clip), *named) if each.is_shown and each.length is None]
        return max(stills, key=lambda each: each.merit, default=None)

    def _developed(self, raw: _Content) -> _Content | None:
        """The JPEG or HEIC of a RAW file's shot: beside it, of the same name, and not of another time."""
        developed = [
            each
            for each in (self._namesakes(raw) if raw.is_raw else ())
            if each.is_shown
            and each.length is None
            and not (each.is_raw or _are_apart(raw.own_taken, each.own_taken))
        ]
        return min(developed, key=lambda each: each.key, default=None)

    def _better_copy(self, content: _Content) -> _Content | None:
        """The most alike. Of one size but of two times they are shots of a burst, however alike."""
        rows = self._sql.execute(
            """SELECT other_id, difference FROM likenesses JOIN photos ON id = other_id
               WHERE photo_id = ? ORDER BY difference, key DESC""",
            (content.id,),
        )
        for photo, difference in rows.fetchall():
            other = self.content(photo)
            is_earlier_state = difference == SAME_PIXELS and not content.places
            is_burst = other.size == content.size and len({other.taken, content.taken} - {None}) == 2
            if other.is_shown and other.merit > content.merit and (is_earlier_state or not is_burst):
                return other
        return None

    def _marked(self, content: _Content) -> list[_Content]:
        rows = self._sql.execute("SELECT id FROM photos WHERE live_id = ?", (content.live_id,))
        return [self.content(photo) for (photo,) in rows.fetchall()]

    def _namesakes(self, content: _Content) -> Iterator[_Content]:
        """The decoded files of the same shot in its folders."""
        for folder_id, name in content.places:
            shot = os.fsencode(shot_name(name))
            for photo, other_name in self._sql.execute(
                """SELECT id, name FROM files JOIN photos ON id = photo_id
                   WHERE folder_id = ? AND name > ? AND name < ? AND id != ? AND width""",
                (folder_id, shot, shot + b"\xff", content.id),
            ).fetchall():
                if shot_name(os.fsdecode(other_name)) == shot_name(name):
                    yield self.content(photo)


def _read(sql: Sql, photo: int) -> _Content:
    key, width, height, depth, own_taken, length, live_id = sql.execute(
        "SELECT key, width, height, depth, taken, length, live_id FROM photos WHERE id = ?", (photo,)
    ).fetchone()
    files = sql.execute(
        """SELECT folder_id, name, offline, mtime_ns, corrected_taken, sidecar_taken
           FROM files JOIN folders ON id = folder_id WHERE photo_id = ?""",
        (photo,),
    ).fetchall()
    corrected, beside = (min(filter(None, (file[at] for file in files)), default=None) for at in (4, 5))
    return _Content(
        photo,
        key,
        (width or 0, height or 0),
        depth > 0,
        own_taken,
        length,
        live_id,
        places=tuple((file[0], os.fsdecode(file[1])) for file in files),
        is_online=not all(file[2] for file in files),
        taken=corrected or own_taken or beside,
        modified=pack_date(local_time(min(file[3] for file in files))) if files else None,
    )


def _are_apart(first: str | None, second: str | None) -> bool:
    if not (first and second):
        return False
    return abs(datetime.fromisoformat(first) - datetime.fromisoformat(second)) > SAME_SHOT
