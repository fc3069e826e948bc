-- What still needs account $1's keys, in words. $2 is the business zone.
WITH last_trade AS (
    SELECT (greatest((SELECT max(paid_at) FROM payments WHERE account = $1 AND channel <> 'wallet'),
                     (SELECT max(finished_at) FROM refunds WHERE account = $1 AND channel <> 'wallet' AND status = 'SUCCEEDED'))
            AT TIME ZONE $2)::date AS day
), counts (what, n) AS (
    SELECT 'payments that buyers can still make', count(*) FROM attempts WHERE due_at IS NOT NULL AND account = $1
    UNION ALL SELECT 'unfinished refunds', count(*) FROM refunds WHERE due_at IS NOT NULL AND account = $1
    UNION ALL SELECT 'open tickets', count(*) FROM tickets WHERE state <> 'closed' AND account = $1
)
SELECT what || ': ' || n FROM counts WHERE n > 0
UNION ALL
SELECT 'its last day of trade, ' || to_char(day, 'YYYY-MM-DD') || ', is not reconciled' FROM last_trade
WHERE day IS NOT NULL AND NOT EXISTS (SELECT FROM runs r WHERE r.day >= last_trade.day AND $1 = ANY (r.checked))
