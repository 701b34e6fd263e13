-- Each distinct playbook text, under its SHA-256.
CREATE TABLE sources (
    digest BLOB NOT NULL PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

-- `serial` rises with each new log. Times are microseconds since 1970.
CREATE TABLE logs (
    serial INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    source BLOB NOT NULL REFERENCES sources DEFERRABLE INITIALLY DEFERRED,
    started INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,
    position TEXT NOT NULL,
    outcome TEXT,
    UNIQUE (kind, id)
) STRICT;

-- Every index ends in `serial` implicitly, so each of these is in the order of a list.
CREATE INDEX logs_by_kind ON logs (kind);
CREATE INDEX logs_by_name ON logs (kind, name);
CREATE INDEX logs_by_status ON logs (kind, status);
CREATE INDEX logs_by_name_and_status ON logs (kind, name, status);
CREATE INDEX logs_by_source ON logs (source);

-- Rows lie in order of arrival, so a commit for many logs writes few pages.
CREATE TABLE events (
    log INTEGER NOT NULL REFERENCES logs ON DELETE CASCADE,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (log, version)
) STRICT;

-- When SQLite moves a row between pages it can leave a stale copy that `secure_delete` never clears.
-- At most 1,002 bytes of a WITHOUT ROWID row lie on such a 4 KiB page, so `padding` pushes all of `body`
-- onto overflow pages, which never move and are zeroed when freed.
CREATE TABLE vaults (
    log INTEGER PRIMARY KEY REFERENCES logs ON DELETE CASCADE,
    padding BLOB NOT NULL DEFAULT (zeroblob(1024)),
    body TEXT NOT NULL
) STRICT, WITHOUT ROWID;
