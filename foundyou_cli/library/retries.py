"""Another try for the photos that gave no picture, once the decoders have changed."""

from functools import cache

from foundyou_cli.library.database import Database, Sql

DECODERS = ("foundyou-cli", "brotli", "imagecodecs", "numpy", "pillow", "pillow-heif", "rawpy")


def record_failure(sql: Sql, photo: int, reason: str) -> None:
    reason = reason.encode(errors="backslashreplace").decode()  # it may quote an odd name
    sql.execute("UPDATE photos SET error = ? WHERE id = ?", (reason, photo))
    sql.execute("INSERT OR REPLACE INTO settings VALUES ('decoders', ?)", (decoder_versions(),))


def retry_after_upgrade(database: Database) -> None:
    """Make the photos that other decoders failed on wait for their vectors again."""
    with database.reading() as sql:
        failed = sql.execute("SELECT 1 FROM photos WHERE error IS NOT NULL").fetchone()
        versions = sql.execute("SELECT value FROM settings WHERE name = 'decoders'").fetchone()
    if failed and versions != (decoder_versions(),):
        with database.writing() as sql:
            sql.execute("UPDATE photos SET error = NULL WHERE error IS NOT NULL")


@cache
def decoder_versions() -> str:
    from importlib.metadata import distributions

    return " ".join(f"{name}=={found.version}" for name in DECODERS for found in distributions(name=name))
