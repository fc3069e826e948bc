-- What a start compares: the configuration's accounts with the books', and the database with itself as it was.

-- +goose Up
-- Every account that a server has been started with.
CREATE TABLE accounts (
    name        text COLLATE "C" PRIMARY KEY,
    kind        text NOT NULL,
    merchant_id text NOT NULL DEFAULT '', -- '' for a wallet, and until a server has started with the account
    retired_at  timestamptz,
    retired_by  text NOT NULL DEFAULT '',
    reason      text NOT NULL DEFAULT ''
);
INSERT INTO accounts (name, kind) SELECT account, min(channel) FROM payments GROUP BY account;
INSERT INTO accounts (name, kind) SELECT DISTINCT account, '' FROM attempts WHERE due_at IS NOT NULL ON CONFLICT DO NOTHING;

-- One row. An era lasts from one restore to the next. Loading a dump writes the row again, in another transaction and
-- into a new table, so it no longer agrees with its own xmin and tableoid. Replicas, VACUUM and pg_upgrade keep both.
CREATE TABLE era (
    name       text NOT NULL, -- '' until the first restore
    written_by xid NOT NULL DEFAULT pg_current_xact_id()::xid,
    table_oid  oid NOT NULL
);
CREATE UNIQUE INDEX there_is_one_era ON era ((true));
INSERT INTO era (name, table_oid) VALUES ('', 'era'::regclass);
