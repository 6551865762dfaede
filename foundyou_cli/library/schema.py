"""The tables, as the list of migrations that makes them. A released migration never changes: add another."""

from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING

from foundyou_cli.library import schema_keeping

if TYPE_CHECKING:
    import sqlite3

    from sqlite_utils import Database

APPLICATION_ID = 0x46595531  # "FYU1"
PAGE_BYTES = 8192  # holds three photos' quick vectors; the usual 4096 would hold one
BLOCK_PHOTOS = 2048  # ids to a row of `blocks`, as its triggers have it


class Depth(IntEnum):
    """Which vectors a photo has."""

    NONE = 0
    QUICK = 1  # the windows of the whole photo
    DEEP = 2  # those, then the windows of each tile


def _first_tables(database: Database) -> None:
    database.executescript("""
        CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

        -- Paths and names are the file system's bytes. A folder's path ends with a separator.
        CREATE TABLE roots (
            path BLOB PRIMARY KEY,
            excludes TEXT NOT NULL,  -- a JSON list
            forgotten INTEGER NOT NULL DEFAULT 0  -- a folder that the root around it leaves out
        );
        CREATE TABLE folders (
            id INTEGER PRIMARY KEY,
            path BLOB NOT NULL UNIQUE,
            drive BLOB NOT NULL,  -- the mount point that it was found under
            offline INTEGER NOT NULL DEFAULT 0,
            listing BLOB  -- a digest of its files' names, sizes and times, while `files` agrees with it
        );
        CREATE TABLE files (
            folder_id INTEGER NOT NULL REFERENCES folders,
            name BLOB NOT NULL,
            size INTEGER NOT NULL,
            mtime_ns INTEGER NOT NULL,
            sidecar_taken TEXT,
            photo_id INTEGER REFERENCES photos,
            error TEXT,  -- why it could not be opened, in which case it has no photo
            PRIMARY KEY (folder_id, name)
        ) WITHOUT ROWID;
        CREATE INDEX files_by_photo ON files (photo_id);

        -- One row for each content. It outlives its files.
        CREATE TABLE photos (
            id INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            depth INTEGER NOT NULL DEFAULT 0,
            width INTEGER,
            height INTEGER,
            taken TEXT,
            error TEXT,  -- why it could not be decoded
            left_folder_id INTEGER REFERENCES folders,  -- where a file of it last went missing
            raw_of INTEGER,  -- the photo that stands for this RAW file in results
            date TEXT  -- what it is sorted and filtered by; NULL unless it can be a result
        );
        CREATE INDEX photos_by_date ON photos (date) WHERE date IS NOT NULL;
        CREATE INDEX photos_hidden ON photos (id) WHERE date IS NULL;
        CREATE INDEX photos_deep ON photos (key) WHERE depth = 2;
        CREATE INDEX photos_failed ON photos (id) WHERE error IS NOT NULL;
        CREATE INDEX photos_raw ON photos (raw_of) WHERE raw_of IS NOT NULL;
        CREATE INDEX photos_left ON photos (left_folder_id) WHERE left_folder_id IS NOT NULL;
        CREATE TABLE vectors (
            photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
            data BLOB NOT NULL
        );

        -- A block's stamp changes with its vectors, which tells a stale FAISS file from a current one.
        CREATE TABLE blocks (
            depth INTEGER NOT NULL,
            number INTEGER NOT NULL,
            photos INTEGER NOT NULL,
            stamp BLOB NOT NULL,
            PRIMARY KEY (depth, number)
        ) WITHOUT ROWID;
        CREATE TRIGGER blocks_on_embed AFTER UPDATE OF depth ON photos BEGIN
            UPDATE blocks SET photos = photos - 1, stamp = randomblob(8)
                WHERE depth = old.depth AND number = old.id / 2048;
            INSERT INTO blocks SELECT new.depth, new.id / 2048, 1, randomblob(8) WHERE new.depth > 0
                ON CONFLICT DO UPDATE SET photos = photos + 1, stamp = randomblob(8);
        END;
        CREATE TRIGGER blocks_on_forget AFTER DELETE ON photos BEGIN
            UPDATE blocks SET photos = photos - 1, stamp = randomblob(8)
                WHERE depth = old.depth AND number = old.id / 2048;
        END;

        -- These name photos by key, which holds on another machine too.
        CREATE TABLE things (id INTEGER PRIMARY KEY, name TEXT NOT NULL, folded TEXT NOT NULL UNIQUE);
        CREATE TABLE examples (
            id INTEGER PRIMARY KEY,
            thing_id INTEGER NOT NULL REFERENCES things ON DELETE CASCADE,
            digest TEXT NOT NULL,
            role TEXT NOT NULL,
            photo_key TEXT,
            box TEXT NOT NULL,  -- a JSON list
            mask BLOB,
            image BLOB NOT NULL,
            UNIQUE (thing_id, digest)
        );
        CREATE TABLE answers (
            thing_id INTEGER NOT NULL REFERENCES things ON DELETE CASCADE,
            photo_key TEXT NOT NULL,
            is_it INTEGER NOT NULL,
            box TEXT,
            PRIMARY KEY (thing_id, photo_key)
        );
        CREATE TABLE results (
            thing_id INTEGER NOT NULL REFERENCES things ON DELETE CASCADE,
            signature TEXT NOT NULL,
            photo_key TEXT NOT NULL,
            data BLOB NOT NULL,
            PRIMARY KEY (thing_id, signature, photo_key)
        );
    """)


def _detections_pictures_and_moments(database: Database) -> None:
    database.executescript("""
        DROP TABLE results;  -- what searches saw is derived, and now in the cache

        -- The animals that `index` found. Boxes are in the photo's upright pixels.
        CREATE TABLE detections (
            id INTEGER PRIMARY KEY AUTOINCREMENT,  -- users name a group by one, so none is used twice
            photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
            x0 INTEGER NOT NULL, y0 INTEGER NOT NULL, x1 INTEGER NOT NULL, y1 INTEGER NOT NULL,
            confidence REAL NOT NULL,
            vector BLOB NOT NULL,  -- the identity vector, in int8
            surroundings BLOB NOT NULL,  -- the colours around it, in uint8
            seconds REAL  -- the moment, in a clip
        );
        CREATE INDEX detections_by_photo ON detections (photo_id);
        -- The depth up to which the pets pass has nothing left to do for the photo.
        ALTER TABLE photos ADD COLUMN pets_depth INTEGER NOT NULL DEFAULT 0;
        CREATE INDEX photos_awaiting_pets ON photos (id) WHERE pets_depth < depth;

        -- What is known of a file from beside it. `sidecar_taken` counts where the photo has no date itself.
        ALTER TABLE files ADD COLUMN corrected_taken TEXT;  -- this one counts before the photo's own
        ALTER TABLE files ADD COLUMN sidecars BLOB;  -- a digest of their names, sizes and times

        -- Which of the drives that take turns at a place the file was on, and the photo's last file.
        ALTER TABLE files ADD COLUMN volume INTEGER;
        ALTER TABLE photos ADD COLUMN left_volume INTEGER;
        CREATE TRIGGER photos_on_leaving AFTER DELETE ON files BEGIN
            UPDATE photos SET left_volume = old.volume WHERE id = old.photo_id;
        END;

        ALTER TABLE photos ADD COLUMN is_dated INTEGER NOT NULL DEFAULT 1;  -- else `date` is a file's time
        UPDATE photos SET is_dated = 0 WHERE taken IS NULL
            AND NOT EXISTS (SELECT 1 FROM files WHERE photo_id = photos.id AND sidecar_taken IS NOT NULL);

        -- The result that this is part of: as a RAW file, a Live Photo's clip, a copy or an earlier state.
        ALTER TABLE photos RENAME COLUMN raw_of TO part_of;
        CREATE TABLE pictures (
            photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
            key TEXT NOT NULL,  -- a hash of the pixels that its vectors were made from
            cell INTEGER NOT NULL,  -- where to look for its copies
            thumbnail BLOB NOT NULL
        );
        CREATE INDEX pictures_by_cell ON pictures (cell);
        CREATE TABLE likenesses (  -- each pair both ways round
            photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
            other_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
            difference INTEGER NOT NULL,  -- of their thumbnails; -1 for the very same pixels
            PRIMARY KEY (photo_id, other_id)
        ) WITHOUT ROWID;
        CREATE INDEX likenesses_by_other ON likenesses (other_id);
        ALTER TABLE photos ADD COLUMN lacks_picture INTEGER NOT NULL DEFAULT 0;
        UPDATE photos SET lacks_picture = 1 WHERE depth > 0;
        CREATE INDEX photos_lacking_picture ON photos (id) WHERE lacks_picture;

        -- A clip's row has the vectors of its first moment. Each later one is a row without files or date.
        ALTER TABLE photos ADD COLUMN length REAL;  -- in seconds; NULL but for a clip
        ALTER TABLE photos ADD COLUMN seconds REAL;  -- the moment that the vectors are of
        ALTER TABLE photos ADD COLUMN clip_id INTEGER REFERENCES photos ON DELETE CASCADE;
        ALTER TABLE photos ADD COLUMN live_id TEXT;  -- which Apple gives both files of a Live Photo
        CREATE INDEX photos_clips ON photos (id) WHERE length IS NOT NULL;
        CREATE INDEX photos_moments ON photos (clip_id) WHERE clip_id IS NOT NULL;
        CREATE INDEX photos_live ON photos (live_id) WHERE live_id IS NOT NULL;

        ALTER TABLE photos ADD COLUMN rewrite_of INTEGER;  -- what its file held before, until it is embedded
        ALTER TABLE answers ADD COLUMN seconds REAL;  -- the moment of a clip that the box belongs to
        -- Of an answer on a content that is not indexed yet, whose metadata may change before it is.
        ALTER TABLE answers ADD COLUMN picture_key TEXT;
        CREATE INDEX answers_by_picture ON answers (picture_key) WHERE picture_key IS NOT NULL;
    """)
    database.executescript(schema_keeping.TABLES)


# A library's version is the number of these that it has been through.
MIGRATIONS: list[Callable[[Database], None]] = [_first_tables, _detections_pictures_and_moments]


def migrate(sql: sqlite3.Connection) -> None:
    """Apply the missing migrations, inside the caller's transaction."""
    from sqlite_utils import Database  # imports NumPy

    database = Database(sql, execute_plugins=False)
    for migration in MIGRATIONS[sql.execute("PRAGMA user_version").fetchone()[0] :]:
        migration(database)
    sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    sql.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
