SELECT 'order ' || id, format('is for %s, and was last repriced to %s', amount, repricings -> -1 ->> 'amount')
FROM orders WHERE (repricings -> -1 ->> 'amount')::bigint <> amount
UNION ALL
SELECT format('attempt %s on %s of order %s', sequence, account, order_id), format('asks for the old price %s, and is not being closed', old_price)
FROM attempts WHERE old_price <> 0 AND status = 'OPEN' AND NOT replaced
