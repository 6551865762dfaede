"""The part of format 2 that lets a thing be restored, and its albums and tags be kept up to date."""

TABLES = """
    -- A deleted thing keeps its rows for a while, and its name is free meanwhile.
    CREATE TABLE new_things (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        folded TEXT NOT NULL,
        deleted REAL,  -- when, in seconds since 1970
        searched TEXT,  -- a digest of what the last `sync` went by
        is_animal INTEGER NOT NULL DEFAULT 0  -- as the last search had it
    );
    INSERT INTO new_things (id, name, folded) SELECT id, name, folded FROM things;
    DROP TABLE things;
    ALTER TABLE new_things RENAME TO things;
    CREATE UNIQUE INDEX things_by_name ON things (folded) WHERE deleted IS NULL;

    -- What searches last said of a photo. One that has no row was not looked at.
    CREATE TABLE findings (
        thing_id INTEGER NOT NULL REFERENCES things ON DELETE CASCADE,
        photo_key TEXT NOT NULL REFERENCES photos (key) ON DELETE CASCADE ON UPDATE CASCADE,
        score REAL NOT NULL,
        box TEXT,  -- a JSON list
        PRIMARY KEY (thing_id, photo_key)
    ) WITHOUT ROWID;
    CREATE INDEX findings_by_photo ON findings (photo_key);

    -- Several albums may share a folder, which then holds the photos of them all.
    CREATE TABLE albums (id INTEGER PRIMARY KEY, folder BLOB NOT NULL, options TEXT NOT NULL);
    CREATE TABLE album_things (
        album_id INTEGER NOT NULL REFERENCES albums ON DELETE CASCADE,
        thing_id INTEGER REFERENCES things ON DELETE SET NULL,
        is_wanted INTEGER NOT NULL  -- else its photos are left out
    );

    CREATE TABLE taggings (
        thing_id INTEGER PRIMARY KEY REFERENCES things ON DELETE CASCADE,
        options TEXT NOT NULL
    );
    -- Names that sidecars may still hold, until all have been seen: on an unplugged drive, for one.
    CREATE TABLE former_names (
        name TEXT PRIMARY KEY,
        thing_id INTEGER REFERENCES things ON DELETE SET NULL  -- whose its tags are; with none, they go
    );
"""
