-- Events are left out, since a shop that polls for them leaves them due.
SELECT subject, format('has been due since %s', due_at)
FROM (
    SELECT format('the closing of order %s', id) AS subject, expires_at AS due_at FROM orders WHERE status = 'INIT'
    UNION ALL
    SELECT format('attempt on %s of order %s', account, order_id), due_at FROM attempts WHERE status = 'OPEN'
    UNION ALL
    SELECT format('refund %s of order %s', id, order_id), due_at FROM refunds WHERE status = 'PENDING'
    UNION ALL
    SELECT format('the repair of ticket %s', id), repair_due_at FROM tickets WHERE brake NOT IN (SELECT account FROM brakes WHERE engaged)
) unfinished
WHERE due_at < @now::timestamptz - interval '10 minutes'
