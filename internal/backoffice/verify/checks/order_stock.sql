SELECT format('order %s, SKU %s', order_id, sku), format('should have taken %s and sold %s; its flow has taken %s, sold %s and returned %s',
           sum(to_take), sum(to_sell), sum(taken), sum(sold), sum(returned))
FROM (
    SELECT id AS order_id, unnest(skus) COLLATE "C" AS sku,
           unnest(quantities) * (status <> 'CANCELLED')::int AS to_take, unnest(quantities) * (status IN ('PAID', 'REFUNDED'))::int AS to_sell,
           0 AS taken, 0 AS sold, 0 AS returned
    FROM orders
    UNION ALL
    SELECT order_id, sku, 0, 0, CASE kind WHEN 'RESERVE' THEN quantity WHEN 'RELEASE' THEN -quantity ELSE 0 END,
           CASE kind WHEN 'CONFIRM' THEN quantity ELSE 0 END, CASE kind WHEN 'RETURN' THEN quantity ELSE 0 END
    FROM stock_flow WHERE kind <> 'ADJUST'
) movements
GROUP BY order_id, sku
HAVING sum(taken) <> sum(to_take) OR sum(sold) <> sum(to_sell) OR sum(returned) > sum(sold)
