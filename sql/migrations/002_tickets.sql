-- What goes to a person.

-- +goose Up
CREATE TABLE tickets (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    cause          text NOT NULL CONSTRAINT cause_has_one_ticket UNIQUE,
    kind           text NOT NULL,
    severity       text NOT NULL CONSTRAINT ticket_severity_is_known CHECK (severity IN ('low', 'medium', 'high')),
    state          text NOT NULL DEFAULT 'open' CONSTRAINT ticket_state_is_known CHECK (state IN ('open', 'proposed', 'closed')),
    account        text NOT NULL DEFAULT '',
    order_id       text COLLATE "C" NOT NULL DEFAULT '',
    transaction_id text NOT NULL DEFAULT '',
    refund_id      text NOT NULL DEFAULT '',
    sku            text NOT NULL DEFAULT '',
    amount         bigint NOT NULL DEFAULT 0,
    currency       text NOT NULL DEFAULT '',
    evidence       text NOT NULL,
    owner          text NOT NULL DEFAULT '',
    resolution     text NOT NULL DEFAULT '',
    opened_at      timestamptz NOT NULL,
    closed_at      timestamptz,
    CONSTRAINT closed_ticket_has_a_time CHECK ((state = 'closed') = (closed_at IS NOT NULL))
);
CREATE INDEX tickets_by_order ON tickets (order_id);
CREATE INDEX tickets_not_closed ON tickets (id) WHERE state <> 'closed';
CREATE TRIGGER tickets_are_kept BEFORE DELETE OR TRUNCATE ON tickets EXECUTE FUNCTION refuse();

CREATE TABLE ticket_history (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    ticket_id bigint NOT NULL REFERENCES tickets,
    at        timestamptz NOT NULL,
    author    text NOT NULL,
    action    text NOT NULL,
    note      text NOT NULL
);
CREATE INDEX ticket_history_by_ticket ON ticket_history (ticket_id);
CREATE TRIGGER ticket_history_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ticket_history EXECUTE FUNCTION refuse();

-- An account's brake is as its newest row says.
CREATE TABLE brake_history (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account text NOT NULL,
    engaged boolean NOT NULL,
    at      timestamptz NOT NULL,
    author  text NOT NULL,
    reason  text NOT NULL
);
CREATE INDEX brake_history_by_account ON brake_history (account, id);
CREATE TRIGGER brake_history_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON brake_history EXECUTE FUNCTION refuse();
