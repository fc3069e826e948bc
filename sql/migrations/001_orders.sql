-- Orders, stock, payments and refunds. The tables that every sale writes have no foreign keys: a check for
-- each row would cost more than the row. Nothing in them can be deleted, and `reconctl verify` checks the links.

-- +goose Up
-- +goose StatementBegin
-- refuse turns the trigger that calls it into a named constraint. The trigger's WHEN clause states the violation.
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE check_violation USING CONSTRAINT = TG_NAME, TABLE = TG_TABLE_NAME,
        MESSAGE = format('%s on "%s" violates constraint "%s"', TG_OP, TG_TABLE_NAME, TG_NAME);
END $$;
-- +goose StatementEnd

CREATE TABLE orders (
    id             text COLLATE "C" PRIMARY KEY,
    user_id        text NOT NULL,
    status         text NOT NULL DEFAULT 'INIT',
    version        integer NOT NULL DEFAULT 1,
    amount         bigint NOT NULL CONSTRAINT order_amount_is_positive CHECK (amount > 0),
    currency       text NOT NULL,
    -- The items, as parallel arrays. An item bought in no sale has the sale ''.
    skus           text[] NOT NULL,
    quantities     bigint[] NOT NULL,
    sales          text[] NOT NULL,
    segment        smallint NOT NULL DEFAULT 0, -- the stock segment that holds its goods
    created_at     timestamptz NOT NULL,
    expires_at     timestamptz NOT NULL,
    -- The payment that it kept.
    paid_at        timestamptz,
    channel        text,
    account        text,
    transaction_id text,
    CONSTRAINT order_is_paid_by_a_transaction CHECK ((status IN ('PAID', 'REFUNDED')) = (transaction_id IS NOT NULL))
);
CREATE INDEX orders_to_close ON orders (expires_at) WHERE status = 'INIT';
CREATE TRIGGER order_starts_unpaid AFTER INSERT ON orders FOR EACH ROW WHEN (NEW.status <> 'INIT') EXECUTE FUNCTION refuse();
CREATE TRIGGER order_transition_is_legal AFTER UPDATE OF status ON orders FOR EACH ROW
    WHEN (OLD.status <> NEW.status AND OLD.status || '>' || NEW.status NOT IN ('INIT>PAID', 'INIT>CANCELLED', 'PAID>REFUNDED'))
    EXECUTE FUNCTION refuse();
CREATE TRIGGER order_keeps_its_payment AFTER UPDATE OF transaction_id ON orders FOR EACH ROW
    WHEN (OLD.transaction_id <> NEW.transaction_id) EXECUTE FUNCTION refuse();
CREATE TRIGGER order_terms_are_fixed BEFORE UPDATE OF id, user_id, amount, currency, skus, quantities, sales, created_at
    OR DELETE OR TRUNCATE ON orders EXECUTE FUNCTION refuse();

-- One row for each state that an order has had.
CREATE TABLE order_history (
    order_id    text COLLATE "C",
    version     integer,
    at          timestamptz NOT NULL,
    from_status text NOT NULL,
    to_status   text NOT NULL,
    cause       text NOT NULL,
    author      text NOT NULL,
    PRIMARY KEY (order_id, version)
);
CREATE INDEX order_history_by_time ON order_history USING brin (at) WITH (autosummarize = on);
CREATE TRIGGER order_history_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON order_history EXECUTE FUNCTION refuse();

-- A SKU's balances are the sums over its segments, which let several writers sell it at once.
CREATE TABLE stock (
    sku       text COLLATE "C",
    segment   smallint,
    available bigint NOT NULL DEFAULT 0,
    locked    bigint NOT NULL DEFAULT 0,
    sold      bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (sku, segment),
    CONSTRAINT stock_is_not_negative CHECK (available >= 0 AND locked >= 0 AND sold >= 0)
) WITH (fillfactor = 30); -- room for a hot row's new versions on its own page

CREATE TABLE stock_flow (
    id       bigint GENERATED ALWAYS AS IDENTITY,
    order_id text COLLATE "C" NOT NULL, -- '' for ADJUST
    sku      text COLLATE "C" NOT NULL,
    kind     text COLLATE "C" NOT NULL,
    cause    text COLLATE "C" NOT NULL DEFAULT '', -- the adjustment, refund or ticket; '' for the order's own transition
    quantity bigint NOT NULL,
    at       timestamptz NOT NULL,
    author   text NOT NULL DEFAULT '',
    reason   text NOT NULL DEFAULT '',
    CONSTRAINT stock_moves_once_per_cause PRIMARY KEY (order_id, sku, kind, cause),
    CONSTRAINT stock_flow_is_well_formed CHECK (kind = 'ADJUST' OR kind IN ('RESERVE', 'CONFIRM', 'RELEASE', 'RETURN') AND quantity > 0)
);
CREATE INDEX stock_flow_by_time ON stock_flow USING brin (id, at) WITH (autosummarize = on);
CREATE TRIGGER stock_flow_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON stock_flow EXECUTE FUNCTION refuse();

-- A payment that was started at a channel. It is followed until the channel can no longer capture it.
CREATE TABLE attempts (
    order_id   text COLLATE "C",
    account    text COLLATE "C",
    status     text NOT NULL CONSTRAINT attempt_status_is_known CHECK (status IN ('OPEN', 'PAID', 'CLOSED')),
    started_at timestamptz NOT NULL,
    checks     integer NOT NULL DEFAULT 0,
    silences   integer NOT NULL DEFAULT 0, -- tries to close it that got no answer
    due_at     timestamptz,
    PRIMARY KEY (order_id, account),
    CONSTRAINT open_attempt_is_followed CHECK ((status = 'OPEN') = (due_at IS NOT NULL))
);
CREATE INDEX attempts_due ON attempts (due_at) WHERE due_at IS NOT NULL;

-- Every capture that a channel reported, whether or not an order could keep it.
CREATE TABLE payments (
    transaction_id text COLLATE "C",
    channel        text COLLATE "C",
    account        text NOT NULL,
    order_id       text COLLATE "C" NOT NULL,
    amount         bigint NOT NULL CONSTRAINT payment_amount_is_positive CHECK (amount > 0),
    currency       text NOT NULL,
    status         text NOT NULL
        CONSTRAINT payment_status_is_known CHECK (status IN ('KEPT', 'HELD', 'RETURNING', 'RETURNED', 'WRITTEN_OFF')),
    paid_at        timestamptz NOT NULL, -- by the channel's clock
    recorded_at    timestamptz NOT NULL,
    CONSTRAINT transaction_is_recorded_once PRIMARY KEY (transaction_id, channel)
);
CREATE INDEX payments_by_order ON payments (order_id);
CREATE INDEX payments_not_kept ON payments (recorded_at) WHERE status <> 'KEPT';
CREATE TRIGGER payment_outcome_is_final AFTER UPDATE OF status ON payments FOR EACH ROW
    WHEN (OLD.status <> NEW.status AND OLD.status IN ('KEPT', 'RETURNED')) EXECUTE FUNCTION refuse();
CREATE TRIGGER payment_facts_are_fixed BEFORE UPDATE OF transaction_id, channel, account, order_id, amount, currency, paid_at
    OR DELETE OR TRUNCATE ON payments EXECUTE FUNCTION refuse();

CREATE TABLE refunds (
    id             text COLLATE "C" PRIMARY KEY,
    order_id       text COLLATE "C" NOT NULL,
    transaction_id text COLLATE "C" NOT NULL,
    channel        text COLLATE "C" NOT NULL,
    account        text NOT NULL,
    amount         bigint NOT NULL CONSTRAINT refund_amount_is_positive CHECK (amount > 0),
    currency       text NOT NULL,
    skus           text[] NOT NULL DEFAULT '{}',
    quantities     bigint[] NOT NULL DEFAULT '{}',
    automatic      boolean NOT NULL DEFAULT false, -- it returns a payment that no order kept
    status         text NOT NULL CONSTRAINT refund_status_is_known CHECK (status IN ('PENDING', 'SUCCEEDED', 'FAILED')),
    cause          text NOT NULL DEFAULT '',
    author         text NOT NULL DEFAULT '',
    detail         text NOT NULL DEFAULT '', -- the channel's last word on it
    checks         integer NOT NULL DEFAULT 0,
    troubles       integer NOT NULL DEFAULT 0,
    created_at     timestamptz NOT NULL,
    sent_at        timestamptz,
    finished_at    timestamptz,
    due_at         timestamptz,
    CONSTRAINT refund_has_a_payment FOREIGN KEY (transaction_id, channel) REFERENCES payments,
    CONSTRAINT pending_refund_is_followed CHECK ((status = 'PENDING') = (due_at IS NOT NULL)),
    CONSTRAINT finished_refund_has_a_time CHECK ((status = 'PENDING') = (finished_at IS NULL))
);
CREATE INDEX refunds_by_order ON refunds (order_id);
CREATE INDEX refunds_by_payment ON refunds (transaction_id);
CREATE INDEX refunds_by_finish ON refunds (finished_at);
CREATE INDEX refunds_due ON refunds (due_at) WHERE due_at IS NOT NULL;
CREATE TRIGGER refund_outcome_is_final AFTER UPDATE OF status ON refunds FOR EACH ROW
    WHEN (OLD.status <> NEW.status AND OLD.status <> 'PENDING') EXECUTE FUNCTION refuse();
CREATE TRIGGER refund_terms_are_fixed BEFORE UPDATE OF id, order_id, transaction_id, channel, account, amount, currency, skus, quantities, automatic
    OR DELETE OR TRUNCATE ON refunds EXECUTE FUNCTION refuse();

-- +goose StatementBegin
CREATE FUNCTION check_refund_cap() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    captured bigint;
BEGIN
    -- A write, not just a lock, so that two refunds conflict at every isolation level.
    UPDATE payments SET status = status WHERE (transaction_id, channel) = (NEW.transaction_id, NEW.channel) RETURNING amount INTO captured;
    IF captured < (SELECT sum(amount) FROM refunds
                   WHERE (transaction_id, channel) = (NEW.transaction_id, NEW.channel) AND status <> 'FAILED') THEN
        RAISE check_violation USING CONSTRAINT = TG_NAME, TABLE = TG_TABLE_NAME,
            MESSAGE = format('refund %s violates constraint "%s"', NEW.id, TG_NAME);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER refunds_stay_within_payment AFTER INSERT ON refunds FOR EACH ROW EXECUTE FUNCTION check_refund_cap();

-- What the shop is told. A row commits with its cause, and is due until it has been delivered.
CREATE TABLE events (
    position       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    type           text NOT NULL,
    at             timestamptz NOT NULL,
    order_id       text NOT NULL,
    user_id        text NOT NULL,
    amount         bigint NOT NULL,
    currency       text NOT NULL,
    account        text NOT NULL DEFAULT '',
    transaction_id text NOT NULL DEFAULT '',
    refund_id      text NOT NULL DEFAULT '',
    reason         text NOT NULL DEFAULT '',
    tries          integer NOT NULL DEFAULT 0,
    due_at         timestamptz,
    delivered_at   timestamptz,
    CONSTRAINT undelivered_event_is_due CHECK ((due_at IS NULL) <> (delivered_at IS NULL))
);
CREATE INDEX events_due ON events (due_at) WHERE due_at IS NOT NULL;

-- While a SKU has a sale, it can be ordered only in the sale's window and up to its limit.
CREATE TABLE sales (
    id         text COLLATE "C" PRIMARY KEY,
    sku        text COLLATE "C" NOT NULL,
    starts_at  timestamptz NOT NULL,
    ends_at    timestamptz NOT NULL CONSTRAINT sale_ends_after_it_starts CHECK (ends_at > starts_at),
    user_limit bigint NOT NULL CONSTRAINT sale_limit_is_positive CHECK (user_limit > 0),
    removed_at timestamptz,
    UNIQUE (id, user_limit)
);
CREATE UNIQUE INDEX sku_has_one_sale ON sales (sku) WHERE removed_at IS NULL;

-- The units that a user holds in a sale, in orders that are not cancelled.
CREATE TABLE sale_allowances (
    sale_id    text COLLATE "C",
    user_id    text COLLATE "C",
    taken      bigint NOT NULL,
    user_limit bigint NOT NULL,
    PRIMARY KEY (sale_id, user_id),
    CONSTRAINT allowance_has_its_sales_limit FOREIGN KEY (sale_id, user_limit) REFERENCES sales (id, user_limit),
    CONSTRAINT user_stays_within_sale_limit CHECK (taken BETWEEN 0 AND user_limit)
);
