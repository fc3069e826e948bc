-- Orders that a wallet pays in part, and orders that buy stored value.

-- +goose Up
ALTER TABLE orders
    ADD prepaid         bigint NOT NULL DEFAULT 0, -- the wallet's part, held until the order is paid or cancelled
    ADD prepaid_account text NOT NULL DEFAULT '',
    ADD top_up          boolean NOT NULL DEFAULT false,
    ADD CONSTRAINT wallet_pays_only_a_part CHECK (prepaid = 0 OR prepaid > 0 AND prepaid < amount AND NOT top_up);
CREATE TRIGGER order_is_prepaid_once BEFORE UPDATE OF prepaid, prepaid_account, top_up ON orders FOR EACH ROW
    WHEN (OLD.status <> 'INIT' OR OLD.prepaid <> 0 OR OLD.top_up <> NEW.top_up) EXECUTE FUNCTION refuse();

-- What goes back to the wallet's part once the channel has paid the refund's own amount.
ALTER TABLE refunds ADD to_wallet bigint NOT NULL DEFAULT 0 CONSTRAINT wallet_share_is_not_negative CHECK (to_wallet >= 0);
CREATE TRIGGER refund_keeps_its_wallet_share BEFORE UPDATE OF to_wallet ON refunds EXECUTE FUNCTION refuse();

-- +goose StatementBegin
CREATE FUNCTION check_wallet_cap() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    taken bigint;
BEGIN
    -- A write, not just a lock, so that two refunds conflict at every isolation level.
    UPDATE payments SET status = status WHERE order_id = NEW.order_id AND channel = 'wallet' RETURNING amount INTO taken;
    IF coalesce(taken, 0) < (SELECT sum(CASE channel WHEN 'wallet' THEN amount ELSE to_wallet END) FROM refunds
                             WHERE order_id = NEW.order_id AND status <> 'FAILED' AND ending <> 'recorded') THEN
        RAISE check_violation USING CONSTRAINT = TG_NAME, TABLE = TG_TABLE_NAME,
            MESSAGE = format('refund %s violates constraint "%s"', NEW.id, TG_NAME);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER refunds_stay_within_wallets_part AFTER INSERT ON refunds FOR EACH ROW
    WHEN (NEW.to_wallet > 0 OR NEW.channel = 'wallet') EXECUTE FUNCTION check_wallet_cap();

-- 'merchant:held' has the parts of unpaid orders. One segment may give what another took, so only their sum is never negative.
ALTER TABLE wallet_balances
    DROP CONSTRAINT wallet_is_not_negative,
    ADD CONSTRAINT wallet_is_not_negative CHECK (amount >= 0 OR holder IN ('merchant:funding', 'merchant:sales', 'merchant:held'));
ALTER TABLE wallet_entries
    DROP CONSTRAINT movement_kind_is_known,
    ADD CONSTRAINT movement_kind_is_known CHECK (kind IN
        ('top_up', 'deduction', 'transfer', 'payment', 'refund', 'reversal', 'hold', 'release', 'paid_top_up', 'top_up_refund'));
