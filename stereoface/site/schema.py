"""The tables of a site's database. A change needs a new version, an upgrade and a test fixture.

SQLite zeroes what is deleted, but not the copies left in pages that a row was once moved from.
Only a row's first 4,000 bytes or less are ever moved: the rest lies in overflow pages of its own.
So whatever tells of a person follows `padding`, apart from the table `people`, which is small
enough to be written anew at each erasure, and `matches`, which need the secrets in `textures`.
"""

SCHEMA_VERSION = 2

_PADDING = "padding BLOB NOT NULL DEFAULT (zeroblob(4000))"

_TABLES = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE rigs (id TEXT PRIMARY KEY, yaml TEXT NOT NULL);
CREATE TABLE people (
    id TEXT PRIMARY KEY,  -- random, and all that the log knows of them
    name TEXT NOT NULL UNIQUE,
    suspended INTEGER NOT NULL DEFAULT 0,
    last_day TEXT,
    last_day_set TEXT,
    card INTEGER UNIQUE,
    consent TEXT,
    consent_utc TEXT
);
CREATE TABLE captures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person TEXT NOT NULL,
    rig TEXT NOT NULL REFERENCES rigs,
    model TEXT NOT NULL,
    {_PADDING},
    digest TEXT NOT NULL,  -- of both views' pixels
    enrolled_utc TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    burst TEXT,  -- the same for frames of one recording
    mask BLOB NOT NULL
);
CREATE INDEX captures_by_person ON captures (person);
CREATE INDEX captures_by_digest ON captures (substr(digest, -3));
CREATE TABLE views (
    capture INTEGER NOT NULL REFERENCES captures ON DELETE CASCADE,
    camera INTEGER NOT NULL,
    {_PADDING},
    points BLOB NOT NULL,
    left_px INTEGER NOT NULL,
    top_px INTEGER NOT NULL,
    png BLOB NOT NULL,
    PRIMARY KEY (capture, camera)
);
CREATE TABLE refits (  -- a capture's crops measured again, by another model
    capture INTEGER NOT NULL REFERENCES captures ON DELETE CASCADE,
    model TEXT NOT NULL,
    {_PADDING},
    mask BLOB,  -- NULL where that model found no face
    PRIMARY KEY (capture, model)
);
CREATE TABLE textures (  -- a person's features, worked out from their crops when first needed
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person TEXT NOT NULL,
    recipe TEXT NOT NULL,
    {_PADDING},
    secret BLOB NOT NULL DEFAULT (randomblob(16)),
    features BLOB NOT NULL,
    UNIQUE (person, recipe)
);
CREATE TABLE matches (  -- how two people's features match each other, under both their secrets
    first INTEGER NOT NULL REFERENCES textures ON DELETE CASCADE,
    second INTEGER NOT NULL REFERENCES textures ON DELETE CASCADE,
    matches BLOB NOT NULL,
    PRIMARY KEY (first, second)
);
CREATE INDEX matches_by_second ON matches (second);
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time_utc TEXT NOT NULL,
    kind TEXT NOT NULL,
    person TEXT,
    details TEXT NOT NULL,
    seal TEXT NOT NULL  -- a hash of this event and of the seal before it
);
CREATE INDEX events_by_time ON events (time_utc);
CREATE INDEX events_by_kind ON events (kind);
CREATE INDEX events_by_person ON events (person);
CREATE TABLE days (  -- the dates on which the site has been in use
    day_utc TEXT PRIMARY KEY,
    first_event INTEGER NOT NULL
);
CREATE INDEX days_in_order ON days (first_event);
CREATE TABLE state (  -- one row
    origin TEXT NOT NULL,  -- the same in a site's backups
    gallery INTEGER NOT NULL DEFAULT 0,  -- these three count changes
    people INTEGER NOT NULL DEFAULT 0,
    settings INTEGER NOT NULL DEFAULT 0,
    password TEXT
);
INSERT INTO state (origin) VALUES (hex(randomblob(16)));
CREATE TRIGGER person_erased AFTER DELETE ON people
    BEGIN DELETE FROM captures WHERE person = old.id; END;
CREATE TRIGGER capture_added AFTER INSERT ON captures
    BEGIN DELETE FROM textures WHERE person = new.person; END;
CREATE TRIGGER capture_erased AFTER DELETE ON captures
    BEGIN DELETE FROM textures WHERE person = old.person; END;
"""

_COUNTED = {
    "gallery": ("INSERT ON captures", "DELETE ON captures", "UPDATE OF name ON people"),
    "people": ("INSERT ON people", "DELETE ON people", "UPDATE ON people"),
    "settings": ("INSERT ON settings", "DELETE ON settings", "UPDATE ON settings"),
}

SCHEMA = (
    *_TABLES.strip().split(";\n"),
    *(
        f"CREATE TRIGGER count_{counter}_{number} AFTER {change}"
        f" BEGIN UPDATE state SET {counter} = {counter} + 1; END"
        for counter, changes in _COUNTED.items()
        for number, change in enumerate(changes)
    ),
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)

# What a copy carries, which every version so far has. The rest is worked out again.
CARRIED = {
    "settings": "name, value",
    "rigs": "id, yaml",
    "people": "id, name, suspended, last_day, last_day_set, card, consent, consent_utc",
    "captures": "id, person, rig, model, digest, enrolled_utc, burst, mask",
    "views": "capture, camera, points, left_px, top_px, png",
    "refits": "capture, model, mask",
    "textures": "person, recipe, features",
    "events": "id, time_utc, kind, person, details, seal",
}
