-- `due` is null while a job is parked on the log that `awaits` names. While a worker is its `holder`, `due`
-- is the end of that worker's lease.
CREATE TABLE jobs (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    queue TEXT NOT NULL,
    key TEXT NOT NULL,
    payload TEXT NOT NULL,
    due INTEGER,
    awaits TEXT,
    holder INTEGER,
    attempts INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX jobs_by_due ON jobs (queue, due);
CREATE INDEX jobs_by_key ON jobs (queue, key, due);
CREATE INDEX jobs_parked ON jobs (awaits) WHERE due IS NULL;
CREATE UNIQUE INDEX jobs_held ON jobs (queue, key) WHERE holder IS NOT NULL;

-- Mail can arrive before its log begins, so it does not refer to `logs`.
CREATE TABLE mail (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    posted INTEGER NOT NULL,
    body TEXT NOT NULL
) STRICT;

CREATE INDEX mail_by_log ON mail (kind, id);
