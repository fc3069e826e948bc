-- A refund's reason and its approval, and goods that come back with no money.

-- +goose Up
ALTER TABLE refunds
    ADD reason   text NOT NULL DEFAULT '',
    ADD approval text NOT NULL DEFAULT '' CONSTRAINT refund_approval_is_known CHECK (approval IN ('', 'waiting', 'approved', 'rejected')),
    ADD approver text NOT NULL DEFAULT '', -- who approved or rejected it
    ADD CONSTRAINT refund_is_not_sent_unapproved CHECK (approval IN ('', 'approved') OR sent_at IS NULL),
    ADD CONSTRAINT refund_decision_has_an_approver CHECK ((approval IN ('approved', 'rejected')) = (approver <> ''));
CREATE TRIGGER refund_approval_is_final AFTER UPDATE OF approval, approver ON refunds FOR EACH ROW
    WHEN ((OLD.approval, OLD.approver) <> (NEW.approval, NEW.approver) AND (OLD.approval <> 'waiting' OR NEW.approval = '')) EXECUTE FUNCTION refuse();

ALTER TABLE orders ADD returns jsonb; -- each return of goods with no refund, oldest first
CREATE TRIGGER returns_are_append_only BEFORE UPDATE OF returns ON orders FOR EACH ROW
    WHEN (NEW.returns - -1 IS DISTINCT FROM coalesce(OLD.returns, '[]')) EXECUTE FUNCTION refuse();
