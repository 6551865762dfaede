"""Keeping the cache free of photos that the library does not hold."""

from foundyou_cli.library.database import Sql
from foundyou_cli.library.records import listed
from foundyou_cli.library.store import Store

WHOLE_LIBRARY = ""  # the key of what is derived from all photos together, such as the pets' grouping


def sweep_cache(store: Store, photos_went: bool, keep_references: bool = False) -> None:
    """Remove the entries of photos that have no file, and of references from outside the library.

    What is derived from a thing's examples stays, because the library holds their pictures.
    """
    keys = store.cache.keys()
    if not keys:
        return
    with store.database.reading() as sql:
        digests = {digest for (digest,) in sql.execute("SELECT digest FROM examples")}
        stale = _without_files(sql, keys - digests - {WHOLE_LIBRARY}, keep_references)
    if photos_went and WHOLE_LIBRARY in keys:
        stale.append(WHOLE_LIBRARY)
    if stale:
        store.cache.remove(stale, sparing=digests)


def _without_files(sql: Sql, keys: set[str], only_known: bool) -> list[str]:
    rows = sql.execute(
        """SELECT value FROM json_each(?) LEFT JOIN photos ON photos.key = value
           WHERE NOT EXISTS (SELECT 1 FROM files WHERE photo_id = photos.id) AND (photos.id OR NOT ?)""",
        (listed(keys), only_known),
    )
    return [key for (key,) in rows]
