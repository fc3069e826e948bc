-- Orders that are free, that carry the shop's prices and metadata, or that are repriced before they are paid.

-- +goose Up
ALTER TABLE orders
    ADD priced_items jsonb, -- the items as the shop gave them, if any has a price
    ADD metadata     jsonb,
    ADD repricings   jsonb, -- each change of its amount, oldest first
    DROP CONSTRAINT order_amount_is_positive,
    ADD CONSTRAINT order_amount_is_not_negative CHECK (amount >= 0),
    DROP CONSTRAINT order_is_paid_by_a_transaction,
    ADD CONSTRAINT order_is_paid_by_a_transaction CHECK ((status IN ('PAID', 'REFUNDED') AND amount > 0) = (transaction_id IS NOT NULL));

DROP TRIGGER order_terms_are_fixed ON orders;
CREATE TRIGGER order_terms_are_fixed BEFORE UPDATE OF id, user_id, currency, skus, quantities, sales, created_at, priced_items, metadata
    OR DELETE OR TRUNCATE ON orders EXECUTE FUNCTION refuse();
CREATE TRIGGER amount_changes_only_by_a_repricing BEFORE UPDATE OF amount, repricings ON orders FOR EACH ROW
    WHEN ((OLD.status = 'INIT' AND NEW.amount > 0 AND NEW.repricings - -1 = coalesce(OLD.repricings, '[]')
           AND NEW.repricings -> -1 @> jsonb_build_object('was', OLD.amount, 'amount', NEW.amount)) IS NOT TRUE)
    EXECUTE FUNCTION refuse();

ALTER TABLE attempts ADD old_price bigint NOT NULL DEFAULT 0; -- what it asks for, if its order has been repriced since it began
ALTER TABLE events ADD metadata jsonb; -- its order's
