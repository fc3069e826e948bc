SELECT format('wallet movement %s/%s', kind, cause), format('should have moved %s for %s, and has moved %s', sum(owed), holder, sum(moved))
FROM (
    SELECT 'payment' COLLATE "C" AS kind, id AS cause, 'user:' || user_id COLLATE "C" AS holder, currency COLLATE "C", -amount AS owed, 0 AS moved
    FROM orders WHERE channel = 'wallet'
    UNION ALL
    SELECT 'refund', r.id, 'user:' || o.user_id, r.currency, r.amount, 0
    FROM refunds r JOIN orders o ON o.id = r.order_id WHERE r.channel = 'wallet' AND r.status = 'SUCCEEDED'
    UNION ALL
    SELECT kind, cause, holder, currency, 0, amount FROM wallet_entries WHERE kind IN ('payment', 'refund') AND holder LIKE 'user:%'
) movements
GROUP BY kind, cause, holder, currency
HAVING sum(owed) <> sum(moved)
