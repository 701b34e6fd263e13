-- These are the tables of the SQLite migrations, which explain them, and two more at the end.

CREATE TABLE sources (
    digest BYTEA PRIMARY KEY,
    body TEXT NOT NULL
);

-- Spare room on each page, and no index on a column that every append sets, let a row be updated in place.
CREATE TABLE logs (
    serial BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    source BYTEA NOT NULL REFERENCES sources DEFERRABLE INITIALLY DEFERRED,
    started BIGINT NOT NULL,
    updated BIGINT NOT NULL,
    version BIGINT NOT NULL,
    status TEXT NOT NULL,
    position TEXT NOT NULL,
    outcome TEXT,
    UNIQUE (kind, id)
) WITH (fillfactor = 80);

-- `kind` leads only the index above, so that no plan made while the table was empty seeks an id by scanning
-- a whole kind.
CREATE INDEX logs_by_name ON logs (name, serial);
CREATE INDEX logs_by_status ON logs (status, serial);
CREATE INDEX logs_by_source ON logs (source);

CREATE TABLE events (
    log BIGINT NOT NULL REFERENCES logs ON DELETE CASCADE,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (log, version)
);

CREATE TABLE vaults (
    log BIGINT PRIMARY KEY REFERENCES logs ON DELETE CASCADE,
    body TEXT NOT NULL
);

CREATE TABLE jobs (
    serial BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue TEXT NOT NULL,
    key TEXT NOT NULL,
    payload TEXT NOT NULL,
    due BIGINT,
    awaits TEXT,
    holder BIGINT,
    attempts BIGINT NOT NULL DEFAULT 0
);

CREATE INDEX jobs_by_due ON jobs (queue, due, serial);
CREATE INDEX jobs_by_key ON jobs (key, queue, due, serial);
CREATE INDEX jobs_parked ON jobs (awaits) WHERE due IS NULL;
CREATE UNIQUE INDEX jobs_held ON jobs (queue, key) WHERE holder IS NOT NULL;

CREATE TABLE mail (
    serial BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    posted BIGINT NOT NULL,
    body TEXT NOT NULL
);

CREATE INDEX mail_by_log ON mail (kind, id);

-- The number of each node's last transaction, which tells it whether a commit that was cut off landed.
CREATE TABLE receipts (
    node BIGINT PRIMARY KEY,
    number BIGINT NOT NULL,
    written TIMESTAMPTZ NOT NULL DEFAULT now()
);

CREATE TABLE migrations (applied BIGINT NOT NULL);
INSERT INTO migrations VALUES (0);
