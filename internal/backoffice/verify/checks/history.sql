-- A step has only one legal place in a path, so the path is legal if each step is, and none is missing.
SELECT 'order ' || coalesce(o.id, h.order_id),
       CASE WHEN o.id IS NULL THEN 'has a history, and does not exist'
            ELSE format('is %s at version %s, and its history is: %s', o.status, o.version, coalesce(
                (SELECT string_agg(format('%s. %s>%s', version, from_status, to_status), ', ' ORDER BY version) FROM order_history WHERE order_id = o.id),
                'empty')) END
FROM orders o
FULL JOIN (
    SELECT order_id, count(*) AS steps, bit_or(CASE
        WHEN cause = '' OR author = '' THEN 16
        WHEN (version, from_status, to_status) = (1, '', 'INIT') THEN 1
        WHEN (version, from_status, to_status) = (2, 'INIT', 'PAID') THEN 2
        WHEN (version, from_status, to_status) = (2, 'INIT', 'CANCELLED') THEN 4
        WHEN (version, from_status, to_status) = (3, 'PAID', 'REFUNDED') THEN 8
        ELSE 16 END) AS taken
    FROM order_history GROUP BY order_id
) h ON h.order_id = o.id
WHERE (h.steps = o.version AND h.taken = CASE o.status WHEN 'INIT' THEN 1 WHEN 'PAID' THEN 1 + 2 WHEN 'CANCELLED' THEN 1 + 4 WHEN 'REFUNDED' THEN 1 + 2 + 8 END)
      IS NOT TRUE
