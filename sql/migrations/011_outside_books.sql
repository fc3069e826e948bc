-- Books that the service does not own, imports that are withdrawn, and days that are skipped.

-- +goose Up
-- One row, from the first start: whether the books are another system's, and the first day that the schedule runs if so.
CREATE TABLE books (
    only_row boolean PRIMARY KEY DEFAULT true CONSTRAINT books_are_of_one_kind CHECK (only_row),
    outside  boolean NOT NULL,
    since    date NOT NULL
);

-- The files of outside books. Those that came together share a delivery.
CREATE SEQUENCE deliveries;
CREATE TABLE exports (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    delivery    bigint NOT NULL,
    role        text NOT NULL CONSTRAINT export_role_is_known CHECK (role IN ('orders', 'top_ups', 'items', 'refunds', 'stock')),
    first_day   date NOT NULL,
    last_day    date NOT NULL CONSTRAINT export_days_are_in_order CHECK (last_day >= first_day),
    origin      text NOT NULL CONSTRAINT export_origin_is_known CHECK (origin IN ('imported', 'inbox', 'queried')),
    author      text NOT NULL,
    received_at timestamptz NOT NULL,
    name        text NOT NULL,
    row_count   bigint NOT NULL,
    size        bigint NOT NULL,
    sha256      text NOT NULL,
    digest      text NOT NULL,    -- of a query's rows in any order; for a file, its sha256
    gzipped     boolean NOT NULL, -- by us: size and sha256 are those of the original
    content     bytea NOT NULL
);
ALTER TABLE exports ALTER content SET STORAGE EXTERNAL;
CREATE INDEX exports_by_day ON exports (last_day);
CREATE TRIGGER given_exports_are_kept BEFORE UPDATE OR DELETE ON exports FOR EACH ROW WHEN (OLD.origin <> 'queried') EXECUTE FUNCTION refuse();

-- Why the last export for a day was refused, until one is accepted.
CREATE TABLE refused_exports (
    day     date PRIMARY KEY,
    problem text NOT NULL
);

ALTER TABLE bills
    ADD made_at timestamptz,                -- it holds all that happened before this; null means when it was received
    ADD gaps    text[] NOT NULL DEFAULT '{}'; -- what its reader could not read

CREATE TABLE bill_withdrawals (
    bill_id bigint PRIMARY KEY REFERENCES bills,
    at      timestamptz NOT NULL,
    author  text NOT NULL,
    reason  text NOT NULL
);
CREATE TRIGGER bill_withdrawals_are_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bill_withdrawals EXECUTE FUNCTION refuse();

ALTER TABLE run_days
    ADD skipped       json,                         -- who skipped it and why, until it is started again
    ADD books_problem text NOT NULL DEFAULT '',     -- why its outside books could not be used
    ADD traded        text[] NOT NULL DEFAULT '{}'; -- the accounts on which its outside books have payments

ALTER TABLE runs
    ADD exports    bigint[] NOT NULL DEFAULT '{}',
    ADD incomplete boolean NOT NULL DEFAULT false;

ALTER TABLE run_tasks
    DROP CONSTRAINT run_step_is_known,
    ADD CONSTRAINT run_step_is_known CHECK (step IN ('fetch', 'read', 'match', 'finish', 'await', 'reread', 'deadline', 'verify'));

-- A pass that is under way starts again, since its parts have not counted their rows.
WITH abandoned AS (DELETE FROM run_tasks WHERE step IN ('match', 'finish') RETURNING day, due_at)
INSERT INTO run_tasks (day, step, due_at) SELECT day, 'read', min(due_at) FROM abandoned GROUP BY day ON CONFLICT DO NOTHING;

-- What an event about a run, a ticket or a brake says. Events about orders have none.
ALTER TABLE events ADD about jsonb;
