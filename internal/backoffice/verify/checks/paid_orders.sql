SELECT 'order ' || id, problem FROM (
    SELECT o.id, CASE
        WHEN o.amount = 0 THEN CASE WHEN o.status <> 'PAID' OR o.transaction_id IS NOT NULL THEN 'is free, and was not simply paid at once' END
        WHEN o.status NOT IN ('PAID', 'REFUNDED') THEN CASE WHEN o.transaction_id IS NOT NULL THEN format('is %s, and names a payment', o.status) END
        WHEN p.amount IS NULL THEN format('is %s, and has kept no payment', o.status)
        WHEN (o.status = 'REFUNDED') <> (coalesce(r.refunded, 0) >= p.amount)
            THEN format('is %s, with %s of %s refunded', o.status, coalesce(r.refunded, 0), p.amount)
    END AS problem
    FROM orders o
    LEFT JOIN payments p ON p.order_id = o.id AND p.transaction_id = o.transaction_id COLLATE "C" AND p.status = 'KEPT'
    LEFT JOIN (SELECT transaction_id, channel, sum(amount) AS refunded FROM refunds WHERE status = 'SUCCEEDED' GROUP BY 1, 2) r
           ON (r.transaction_id, r.channel) = (p.transaction_id, p.channel)
) judged WHERE problem IS NOT NULL
