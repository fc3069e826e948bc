-- Each movement is looked for on its user's side. An imported one has the merchant's funding there instead.
WITH of_wallet AS (
    SELECT id, status, amount, currency, prepaid, top_up, channel, transaction_id, 'user:' || user_id COLLATE "C" AS holder,
           EXISTS (SELECT FROM order_history WHERE (order_id, version) = (id, 2) AND cause = 'imported') AS imported
    FROM orders WHERE channel = 'wallet' OR prepaid > 0 OR top_up
), owed (kind, cause, holder, currency, amount) AS (
    SELECT 'payment', id, CASE WHEN imported THEN 'merchant:funding' WHEN prepaid > 0 THEN 'merchant:held' ELSE holder END, currency,
           CASE WHEN prepaid > 0 THEN -prepaid ELSE -amount END
    FROM of_wallet WHERE status IN ('PAID', 'REFUNDED') AND NOT top_up
    UNION ALL
    SELECT 'hold', id, holder, currency, -prepaid FROM of_wallet WHERE prepaid > 0 AND NOT imported
    UNION ALL
    SELECT 'release', id, holder, currency, prepaid FROM of_wallet WHERE prepaid > 0 AND status = 'CANCELLED'
    UNION ALL
    SELECT 'refund', CASE r.channel WHEN 'wallet' THEN r.id ELSE r.id || '-W' END, CASE r.cause WHEN 'imported' THEN 'merchant:funding' ELSE holder END,
           r.currency, CASE r.channel WHEN 'wallet' THEN r.amount ELSE r.to_wallet END
    FROM refunds r JOIN of_wallet o ON o.id = r.order_id WHERE r.status = 'SUCCEEDED' AND r.ending <> 'recorded'
    UNION ALL
    SELECT 'paid_top_up', o.id, holder, o.currency, p.amount FROM of_wallet o JOIN payments p ON p.order_id = o.id AND p.status = 'KEPT' WHERE top_up
    UNION ALL
    SELECT 'top_up_refund', o.id, holder, o.currency, -r.amount
    FROM refunds r JOIN of_wallet o ON o.id = r.order_id WHERE top_up AND r.status <> 'FAILED' AND r.transaction_id = o.transaction_id COLLATE "C"
)
SELECT format('wallet movement %s/%s', kind, cause), format('should have moved %s for %s, and has moved %s', sum(owed), holder, sum(moved))
FROM (
    SELECT kind COLLATE "C", cause COLLATE "C", holder COLLATE "C", currency COLLATE "C", amount AS owed, 0 AS moved FROM owed
    UNION ALL
    SELECT kind, cause, holder, currency, 0, amount FROM wallet_entries
    WHERE kind IN ('payment', 'refund') AND holder <> 'merchant:sales' OR kind IN ('hold', 'release', 'paid_top_up') AND holder LIKE 'user:%'
    UNION ALL -- a top-up's refunds are summed, since one that failed has been reversed
    SELECT 'top_up_refund', order_id, holder, currency, 0, amount FROM wallet_entries
    WHERE holder LIKE 'user:%' AND (kind = 'top_up_refund' OR kind = 'reversal' AND order_id <> '')
) movements
GROUP BY kind, cause, holder, currency
HAVING sum(owed) <> sum(moved)
