-- Closed months.

-- +goose Up
-- The pass that stands for a closed day, whatever is run later, and the carry that it started from.
CREATE TABLE closed_days (
    day      date PRIMARY KEY,
    run_id   bigint REFERENCES runs, -- null if the day had none
    carry_in bytea
);

-- A month is closed if its newest row is not a reopening.
CREATE TABLE period_history (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    month       text NOT NULL,
    action      text NOT NULL CONSTRAINT period_action_is_known CHECK (action IN ('closed', 'reopening_asked', 'reopened')),
    at          timestamptz NOT NULL,
    author      text NOT NULL,
    reason      text NOT NULL,
    outstanding json, -- what was unchecked or open
    vouchers    json, -- the entries and the chart
    corrections bigint[], -- the passes over earlier closed days that those entries hold
    CONSTRAINT closing_keeps_its_vouchers CHECK ((action = 'closed') = (vouchers IS NOT NULL))
);
CREATE INDEX period_history_by_month ON period_history (month, id);
CREATE TRIGGER period_history_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON period_history EXECUTE FUNCTION refuse();
