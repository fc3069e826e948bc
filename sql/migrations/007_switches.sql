-- Shedding load, and queued orders.

-- +goose Up
-- A switch is as its newest row says, and on if it has none.
CREATE TABLE switch_history (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name   text NOT NULL,
    is_on  boolean NOT NULL,
    at     timestamptz NOT NULL,
    author text NOT NULL,
    reason text NOT NULL
);
CREATE TRIGGER switch_history_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON switch_history EXECUTE FUNCTION refuse();

-- A queued order may be decided twice, by a server that dies and by the one that takes over.
CREATE UNIQUE INDEX queued_order_is_announced_once ON events (order_id, type) WHERE type IN ('order.placed', 'order.refused');
