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
    movement_id    text NOT NULL DEFAULT '', -- the wallet movement to reverse
    amount         bigint NOT NULL DEFAULT 0,
    currency       text NOT NULL DEFAULT '',
    evidence       text NOT NULL,
    owner          text NOT NULL DEFAULT '',
    resolution     text NOT NULL DEFAULT '',
    opened_at      timestamptz NOT NULL,
    closed_at      timestamptz,
    -- The resolution that waits for a second person.
    proposal       text NOT NULL DEFAULT '',
    proposer       text NOT NULL DEFAULT '',
    -- When the service will next try to repair it.
    repair_due_at  timestamptz,
    repair_tries   integer NOT NULL DEFAULT 0, -- that the channel did not answer
    brake          text GENERATED ALWAYS AS (CASE WHEN sku = '' THEN account ELSE '@stock' END) STORED, -- the one that stops its repair
    CONSTRAINT closed_ticket_has_a_time CHECK ((state = 'closed') = (closed_at IS NOT NULL)),
    CONSTRAINT proposed_ticket_has_a_proposal CHECK ((state = 'proposed') = (proposal <> '' AND proposer <> '')),
    CONSTRAINT only_an_open_ticket_is_repaired CHECK (repair_due_at IS NULL OR state = 'open')
);
CREATE INDEX tickets_by_order ON tickets (order_id);
CREATE INDEX tickets_not_closed ON tickets (id) WHERE state <> 'closed';
CREATE INDEX tickets_to_repair ON tickets (repair_due_at) WHERE repair_due_at IS NOT NULL;
CREATE TRIGGER tickets_are_kept BEFORE DELETE OR TRUNCATE ON tickets EXECUTE FUNCTION refuse();

-- +goose StatementBegin
CREATE FUNCTION check_payment_decided() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM payments WHERE transaction_id = NEW.transaction_id COLLATE "C" AND account = NEW.account AND status = 'HELD') THEN
        RAISE check_violation USING CONSTRAINT = TG_NAME, TABLE = TG_TABLE_NAME,
            MESSAGE = format('closing ticket %s violates constraint "%s"', NEW.id, TG_NAME);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER held_payment_keeps_its_ticket AFTER UPDATE OF state ON tickets FOR EACH ROW
    WHEN (NEW.state = 'closed' AND NEW.cause LIKE 'payment/%') EXECUTE FUNCTION check_payment_decided();

-- What the runs found, by the engine's key. Findings of one cause share a ticket.
CREATE TABLE ticket_findings (
    key       text COLLATE "C" PRIMARY KEY,
    ticket_id bigint NOT NULL, -- no foreign key: a run may file a hundred thousand, and tickets are never deleted
    scope     text NOT NULL,   -- the leg and account whose check raises it
    first_day date NOT NULL,
    day       date NOT NULL,   -- when it took its present kind
    ended_on  date,            -- the day whose run cleared it, or no longer found it
    kind      text NOT NULL,
    amount    bigint NOT NULL,
    finding   json NOT NULL
);
CREATE INDEX ticket_findings_by_ticket ON ticket_findings (ticket_id);
CREATE INDEX ticket_findings_by_day ON ticket_findings (first_day);

-- What the service put right by itself. A day's rows count against that day's cap.
CREATE TABLE repairs (
    ticket_id bigint NOT NULL REFERENCES tickets,
    at        timestamptz NOT NULL,
    amount    bigint NOT NULL
);
CREATE INDEX repairs_by_time ON repairs (at);
CREATE TRIGGER repairs_are_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON repairs EXECUTE FUNCTION refuse();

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

-- An account's brake is as its newest row says.
CREATE VIEW brakes AS SELECT DISTINCT ON (account) account, engaged, at, author, reason FROM brake_history ORDER BY account, id DESC;
