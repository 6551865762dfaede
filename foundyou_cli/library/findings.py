"""What searches last said of each photo. Albums and tags are made from this, with no network."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import xxhash

from foundyou_cli.library.store import Store
from foundyou_cli.library.thing_names import thing_id
from foundyou_cli.photos.geometry import Box


class Found(NamedTuple):
    score: float
    area: Box | None = None  # in shares of the upright photo, which hold for its resized copies too


@dataclass(frozen=True)
class Findings:
    by_key: Mapping[str, Found]  # a photo that is not here was not looked at: it is neither a yes nor a no
    is_animal: bool = False
    basis: str | None = None  # of the `sync` that made them, if nothing has been added since


def read_findings(store: Store, name: str) -> Findings:
    """By the key of each photo's result as it is now, and with every rejection, however new."""
    with store.database.reading() as sql:
        thing = thing_id(sql, name)
        is_animal, basis = sql.execute(
            "SELECT is_animal, searched FROM things WHERE id = ?", (thing,)
        ).fetchone()
        rows = sql.execute(
            """SELECT coalesce(result.key, photo_key), score, box FROM findings
               JOIN photos ON photos.key = photo_key LEFT JOIN photos AS result ON result.id = photos.part_of
               WHERE thing_id = ? ORDER BY result.key IS NULL""",  # a result's own comes last, and counts
            (thing,),
        )
        by_key = {key: Found(score, box and Box(*json.loads(box))) for key, score, box in rows}
        rejected = sql.execute("SELECT photo_key FROM answers WHERE thing_id = ? AND NOT is_it", (thing,))
        return Findings(by_key | {key: Found(0.0) for (key,) in rejected}, bool(is_animal), basis)


def write_findings(store: Store, name: str, findings: Findings) -> None:
    """In place of all that there were."""
    with store.database.writing() as sql:
        thing = thing_id(sql, name)
        sql.execute("DELETE FROM findings WHERE thing_id = ?", (thing,))
        sql.executemany(
            "INSERT INTO findings SELECT ?, key, ?, ? FROM photos WHERE key = ?",
            [
                (thing, score, area and json.dumps([*map(float, area)]), key)
                for key, (score, area) in findings.by_key.items()
            ],
        )
        update = "UPDATE things SET is_animal = ?, searched = ? WHERE id = ?"
        sql.execute(update, (findings.is_animal, findings.basis, thing))


def search_basis(store: Store, networks: str) -> str:
    """Changes with all that a search goes by. Other things count too, since they compete for a photo."""
    digest, live = (
        xxhash.xxh3_128(networks.encode()),
        "thing_id IN (SELECT id FROM things WHERE deleted IS NULL)",
    )
    with store.database.reading() as sql:
        for query in (
            "SELECT key, date, is_dated, depth, pets_depth FROM photos WHERE date IS NOT NULL ORDER BY id",
            "SELECT id FROM folders WHERE offline ORDER BY id",
            f"SELECT thing_id, digest FROM examples WHERE {live} ORDER BY 1, 2",
            f"SELECT * FROM answers WHERE {live} ORDER BY 1, 2",
        ):
            rows = sql.execute(query)
            while chunk := rows.fetchmany(1024):
                digest.update(repr(chunk).encode())
    return digest.hexdigest()
