SELECT format('refund %s of order %s, SKU %s', refund_id, order_id, sku), format('should have put back %s, and has put back %s', sum(owed), sum(moved))
FROM (
    SELECT id AS refund_id, order_id, unnest(skus) COLLATE "C" AS sku, unnest(quantities) AS owed, 0 AS moved FROM refunds WHERE status = 'SUCCEEDED'
    UNION ALL
    SELECT 'return ' || (back ->> 'id'), id, item ->> 'sku', (item ->> 'quantity')::bigint, 0
    FROM orders, jsonb_array_elements(returns) back, jsonb_array_elements(back -> 'items') item WHERE returns IS NOT NULL
    UNION ALL
    SELECT cause, order_id, sku, 0, quantity FROM stock_flow WHERE kind = 'RETURN'
) movements
GROUP BY refund_id, order_id, sku
HAVING sum(owed) <> sum(moved)
