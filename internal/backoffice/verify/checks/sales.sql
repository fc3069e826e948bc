SELECT format('user %s in sale %s', user_id, sale_id), format('holds %s in orders and is counted as holding %s; the limit is %s', held, counted, user_limit)
FROM (
    SELECT sale_id, user_id, sum(held) AS held, sum(counted) AS counted FROM (
        SELECT unnest(sales) COLLATE "C" AS sale_id, user_id COLLATE "C", unnest(quantities) AS held, 0 AS counted
        FROM orders WHERE status <> 'CANCELLED' AND '' <> ANY(sales)
        UNION ALL
        SELECT sale_id, user_id, 0, taken FROM sale_allowances
    ) units WHERE sale_id <> '' GROUP BY sale_id, user_id
) users LEFT JOIN sales ON sales.id = sale_id
WHERE (held = counted AND held <= user_limit) IS NOT TRUE
