-- A row's due time is its job: a sweep queues whatever is due. No retry waits longer than an hour.
SELECT subject, CASE WHEN due_at IS NULL THEN 'is unfinished, and will never be due' ELSE format('is unfinished, and not due until %s', due_at) END
FROM (
    SELECT format('attempt on %s of order %s', account, order_id) AS subject, due_at FROM attempts WHERE status = 'OPEN'
    UNION ALL
    SELECT format('refund %s of order %s', id, order_id), due_at FROM refunds WHERE status = 'PENDING'
    UNION ALL
    SELECT format('event %s of order %s', position, order_id), due_at FROM events WHERE delivered_at IS NULL
) unfinished
WHERE due_at IS NULL OR due_at > @now::timestamptz + interval '1 day'
