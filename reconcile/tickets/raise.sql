WITH was AS (SELECT state FROM tickets WHERE cause = $1 FOR NO KEY UPDATE),
raised AS (
    INSERT INTO tickets AS t (cause, kind, severity, account, order_id, transaction_id, refund_id, sku, amount, currency, evidence, opened_at,
                              movement_id, alert_due)
    -- Reading "was" here makes it the state from before this statement.
    SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $14, $15 FROM (SELECT count(*) FROM was) AS locked
    ON CONFLICT (cause) DO UPDATE
    SET state = 'open', closed_at = NULL, resolution = '', proposal = '', proposer = '', repair_due_at = NULL,
        kind = $2, severity = $3, amount = $9, currency = $10, evidence = $11, alert_due = $15
    WHERE t.state = 'closed'
       OR t.kind <> $2 AND array_position('{low,medium,high}'::text[], $3) >= array_position('{low,medium,high}'::text[], t.severity)
    RETURNING id)
INSERT INTO ticket_history (ticket_id, at, author, action, note)
SELECT id, $12, $13, CASE WHEN EXISTS (SELECT FROM was WHERE state <> 'closed') THEN 'updated' ELSE 'opened' END, $11 FROM raised
