-- Wallets, in double entry. A holder is 'user:' and a user's id, or one of the merchant's two accounts:
-- 'merchant:funding' gives what is topped up, and 'merchant:sales' takes what is spent.

-- +goose Up
-- A balance is the sum over its segments, which let several writers credit it at once.
CREATE TABLE wallet_balances (
    holder   text COLLATE "C",
    currency text COLLATE "C",
    segment  smallint,
    amount   bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (holder, currency, segment),
    CONSTRAINT wallet_is_not_negative CHECK (amount >= 0 OR holder IN ('merchant:funding', 'merchant:sales'))
) WITH (fillfactor = 50); -- room for a hot row's new versions on its own page
CREATE TRIGGER only_the_ledger_moves_balances BEFORE INSERT OR UPDATE ON wallet_balances
    WHEN (current_setting('reconctl.ledger', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION refuse();
CREATE TRIGGER wallet_balances_are_kept BEFORE DELETE OR TRUNCATE ON wallet_balances EXECUTE FUNCTION refuse();

-- A movement is two entries with one kind and cause: a negative one for the payer, a positive one for the payee.
CREATE TABLE wallet_entries (
    id           bigint GENERATED ALWAYS AS IDENTITY,
    kind         text COLLATE "C" NOT NULL
        CONSTRAINT movement_kind_is_known CHECK (kind IN ('top_up', 'deduction', 'transfer', 'payment', 'refund', 'reversal')),
    cause        text COLLATE "C" NOT NULL, -- the request's, order's or refund's id; for a reversal, the original's kind/cause
    holder       text COLLATE "C" NOT NULL,
    counterparty text COLLATE "C" NOT NULL,
    currency     text COLLATE "C" NOT NULL,
    amount       bigint NOT NULL CONSTRAINT entry_moves_money CHECK (amount <> 0),
    order_id     text COLLATE "C" NOT NULL, -- this and account are '' except for a payment or refund
    account      text NOT NULL,
    author       text NOT NULL,
    reason       text NOT NULL,
    at           timestamptz NOT NULL
);
CREATE UNIQUE INDEX money_moves_once_per_cause ON wallet_entries (cause, kind, (amount > 0));
CREATE INDEX wallet_entries_by_user ON wallet_entries (holder, id) WHERE holder LIKE 'user:%';
CREATE INDEX wallet_entries_by_time ON wallet_entries USING brin (id, at) WITH (autosummarize = on);
CREATE TRIGGER only_the_ledger_makes_entries BEFORE INSERT ON wallet_entries
    WHEN (current_setting('reconctl.ledger', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION refuse();
CREATE TRIGGER wallet_entries_are_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON wallet_entries EXECUTE FUNCTION refuse();

-- +goose StatementBegin
CREATE FUNCTION check_entries_balance() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM added GROUP BY cause, kind, currency HAVING sum(amount) <> 0) THEN
        RAISE check_violation USING CONSTRAINT = TG_NAME, TABLE = TG_TABLE_NAME,
            MESSAGE = format('a movement violates constraint "%s"', TG_NAME);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER entries_sum_to_zero AFTER INSERT ON wallet_entries REFERENCING NEW TABLE AS added EXECUTE FUNCTION check_entries_balance();
