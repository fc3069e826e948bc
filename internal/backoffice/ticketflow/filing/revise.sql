-- $1 is the time. It gives how many tickets were opened again, updated, and left to be repaired.
WITH revised AS (
    UPDATE tickets SET kind = r.kind, severity = r.severity, amount = r.amount, currency = r.currency, evidence = r.evidence,
           state = 'open', closed_at = NULL, resolution = '', proposal = '', proposer = '',
           repair_due_at = CASE WHEN repairable THEN $1::timestamptz END, repair_tries = 0
    FROM revisions r WHERE tickets.id = r.id
    RETURNING r.id, was_closed, repairable, r.evidence),
noted AS (
    INSERT INTO ticket_history (ticket_id, at, author, action, note)
    SELECT id, $1, 'system', CASE WHEN was_closed THEN 'opened' ELSE 'updated' END, evidence FROM revised)
SELECT count(*) FILTER (WHERE was_closed), count(*) FILTER (WHERE NOT was_closed), count(*) FILTER (WHERE repairable) FROM revised
