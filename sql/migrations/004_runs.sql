-- The nightly run: its bills, its results and the work that it still has to do.

-- +goose Up
-- Every statement that was accepted. For an account, kind and day the newest counts.
CREATE TABLE bills (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account     text NOT NULL,
    kind        text NOT NULL CONSTRAINT bill_kind_is_known CHECK (kind IN ('trade', 'funds', 'bank')),
    first_day   date NOT NULL,
    last_day    date NOT NULL CONSTRAINT bill_days_are_in_order CHECK (last_day >= first_day),
    origin      text NOT NULL CONSTRAINT bill_origin_is_known CHECK (origin IN ('fetched', 'presumed', 'imported')),
    author      text NOT NULL,
    received_at timestamptz NOT NULL,
    -- The file. A day without trades has none.
    name        text NOT NULL,
    format      text NOT NULL,
    holders     text[] NOT NULL, -- the merchant ids or bank accounts that it names
    row_count   bigint NOT NULL,
    size        bigint NOT NULL,
    sha256      text NOT NULL,
    gzipped     boolean NOT NULL, -- by us: size and sha256 are those of the original
    content     bytea NOT NULL
);
ALTER TABLE bills ALTER content SET STORAGE EXTERNAL;
CREATE INDEX bills_by_day ON bills (last_day);
CREATE TRIGGER bills_are_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bills EXECUTE FUNCTION refuse();

CREATE TABLE run_days (
    day       date PRIMARY KEY,
    scheduled boolean NOT NULL DEFAULT false, -- the schedule has reached it
    last_bill bigint NOT NULL DEFAULT 0,      -- the newest bill for which a pass was asked
    problems  json NOT NULL DEFAULT '[]'      -- why bills did not come when they were last asked for
);

-- One pass over a day. A version has several if its bills come one after another, and the last of them stands.
CREATE TABLE runs (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    day         date NOT NULL REFERENCES run_days,
    started_at  timestamptz NOT NULL,
    -- What it read.
    bills       bigint[] NOT NULL,
    carry_in    text NOT NULL,              -- the carry_hash of the day before
    boundaries  text[] NOT NULL DEFAULT '{}', -- the first order id of each partition after the first
    inputs      json,
    fingerprint text NOT NULL DEFAULT '',
    -- What it found.
    finished_at timestamptz,
    version     integer,
    checked     text[],                     -- the accounts whose payments it checked
    awaited     json,                       -- the bills that it lacked
    findings    bigint,
    still_open  bigint,
    result      bytea,                      -- gzipped JSON
    carry       bytea,                      -- a gzipped carry file
    carry_hash  text,
    CONSTRAINT finished_run_has_a_result CHECK (num_nulls(finished_at, version, checked, awaited, findings, still_open, result, carry, carry_hash) IN (0, 9))
);
CREATE INDEX runs_by_day ON runs (day, id);
CREATE TRIGGER finished_run_is_kept BEFORE UPDATE OR DELETE ON runs FOR EACH ROW WHEN (OLD.finished_at IS NOT NULL) EXECUTE FUNCTION refuse();

-- A pass's input as compressed Arrow batches. The books of each day's last pass are kept.
CREATE TABLE run_batches (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id  bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    part    integer NOT NULL,
    role    text NOT NULL,
    account text NOT NULL, -- of a statement's lines
    content bytea NOT NULL
);
ALTER TABLE run_batches ALTER content SET STORAGE EXTERNAL;
CREATE INDEX run_batches_by_part ON run_batches (run_id, part);

-- What each partition found, until the pass has merged them.
CREATE TABLE run_parts (
    run_id bigint REFERENCES runs ON DELETE CASCADE,
    part   integer,
    result bytea NOT NULL,
    carry  bytea NOT NULL,
    PRIMARY KEY (run_id, part)
);

CREATE SEQUENCE run_claims;

-- A task that has a stage waits for those of earlier days, and for its own day's earlier stages.
CREATE TABLE run_tasks (
    day     date REFERENCES run_days,
    step    text CONSTRAINT run_step_is_known CHECK (step IN ('fetch', 'read', 'match', 'finish', 'await', 'deadline', 'verify')),
    part    integer DEFAULT 0,
    stage   integer GENERATED ALWAYS AS (array_position(ARRAY['fetch', 'read', 'match', 'finish'], step)) STORED,
    due_at  timestamptz NOT NULL,
    claim   bigint, -- only the job that bears it may finish the task
    tries   integer NOT NULL DEFAULT 0,
    problem text NOT NULL DEFAULT '',
    PRIMARY KEY (day, step, part)
);
