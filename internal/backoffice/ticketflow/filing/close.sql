-- $1 is the time, $2 the note for a finding that was cleared, and $3 the note for one that is gone.
WITH settled AS (
    UPDATE changeable t SET state = 'closed', closed_at = $1, resolution = 'settled', proposal = '', proposer = '', repair_due_at = NULL
    FROM ended WHERE t.id = ended.ticket_id AND state <> 'closed'
    AND NOT EXISTS (SELECT FROM ticket_findings WHERE ticket_id = t.id AND ended_on IS NULL OFFSET 0)
    AND NOT (cause LIKE 'refund/%' AND EXISTS (SELECT FROM refunds WHERE refunds.id = t.refund_id COLLATE "C" AND status = 'PENDING' OFFSET 0))
    RETURNING t.id, cleared)
INSERT INTO ticket_history (ticket_id, at, author, action, note)
SELECT id, $1, 'system', 'settled', CASE WHEN cleared THEN $2 ELSE $3 END FROM settled
