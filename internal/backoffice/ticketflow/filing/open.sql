-- $1 is the time. It gives how many tickets were opened, and how many of those are to be repaired.
WITH opened AS (
    INSERT INTO tickets (cause, kind, severity, account, order_id, transaction_id, refund_id, sku, amount, currency, evidence, opened_at, repair_due_at)
    SELECT cause, kind, severity, account, order_id, transaction_id, refund_id, sku, amount, currency, evidence, $1,
           CASE WHEN repairable THEN $1::timestamptz END
    FROM worst_news WHERE NOT EXISTS (SELECT FROM tickets WHERE tickets.cause = worst_news.cause OFFSET 0) ORDER BY position
    RETURNING id, evidence, repair_due_at),
noted AS (INSERT INTO ticket_history (ticket_id, at, author, action, note) SELECT id, $1, 'system', 'opened', evidence FROM opened)
SELECT count(*), count(repair_due_at) FROM opened
