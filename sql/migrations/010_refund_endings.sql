-- Refunds that a person ends or records, the pace of refund calls, and alerts for tickets.

-- +goose Up
ALTER TABLE refunds
    ADD ending text NOT NULL DEFAULT '' -- how a person ended it; '' if its channel did
        CONSTRAINT refund_ending_fits_status
        CHECK (ending = '' OR (ending, status) IN (('abandoned', 'FAILED'), ('repaid', 'SUCCEEDED'), ('recorded', 'SUCCEEDED'))),
    ADD accepted    boolean NOT NULL DEFAULT false, -- its channel took it, so a bill may show it however it ended
    ADD unannounced boolean NOT NULL DEFAULT false, -- the shop has yet to be told that it has begun
    ADD open_calls  integer NOT NULL DEFAULT 0;     -- recent sendings that have had no answer

-- WeChat Pay closes only a refund that it had accepted.
UPDATE refunds SET accepted = true WHERE status = 'FAILED' AND detail = 'CLOSED';
-- Nothing says whether these were answered, or accepted. The next answer to each will.
UPDATE refunds SET open_calls = 1, accepted = detail = '' WHERE status = 'PENDING' AND sent_at IS NOT NULL;

-- A refund that had failed may be recorded as paid after all, within its payment.
DROP TRIGGER refund_outcome_is_final ON refunds;
CREATE TRIGGER refund_outcome_is_final AFTER UPDATE OF status ON refunds FOR EACH ROW
    WHEN (OLD.status <> NEW.status AND OLD.status <> 'PENDING' AND NEW.ending <> 'recorded') EXECUTE FUNCTION refuse();
CREATE TRIGGER recorded_refund_stays_within_payment AFTER UPDATE OF status ON refunds FOR EACH ROW
    WHEN (OLD.status = 'FAILED') EXECUTE FUNCTION check_refund_cap();

-- The refund calls that all servers have lately made for one merchant, where its channel limits those that fail.
CREATE TABLE refund_pace (
    merchant     text PRIMARY KEY,
    succeeded_at timestamptz,
    failed_at    timestamptz,
    calls        timestamptz[] NOT NULL DEFAULT '{}', -- when each began or failed, of those that have not succeeded
    next_turn    timestamptz                          -- given to the last refund that had to wait
);

ALTER TABLE tickets
    ADD alert_due  boolean NOT NULL DEFAULT false,
    ADD alerted_at timestamptz;
CREATE INDEX tickets_to_alert ON tickets (id) WHERE alert_due;
CREATE INDEX tickets_by_alert ON tickets (alerted_at) WHERE alerted_at IS NOT NULL;
