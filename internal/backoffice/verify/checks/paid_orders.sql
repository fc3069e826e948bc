SELECT 'order ' || id, problem FROM (
    SELECT o.id, CASE
        WHEN o.amount = 0 THEN CASE WHEN o.status <> 'PAID' OR o.transaction_id IS NOT NULL THEN 'is free, and was not simply paid at once' END
        WHEN o.status NOT IN ('PAID', 'REFUNDED') THEN CASE WHEN o.transaction_id IS NOT NULL THEN format('is %s, and names a payment', o.status) END
        WHEN p.amount IS NULL THEN format('is %s, and has kept no payment', o.status)
        WHEN o.prepaid > 0 AND NOT EXISTS (SELECT FROM payments WHERE order_id = o.id AND channel = 'wallet')
            THEN format('is %s, and lacks its wallet''s part', o.status)
        WHEN o.prepaid > 0 AND w.promised > o.prepaid THEN format('gives %s back to a wallet that paid %s', w.promised, o.prepaid)
        WHEN (o.status = 'REFUNDED') <> (coalesce(r.refunded, 0) + coalesce(w.refunded, 0) >= p.amount + o.prepaid)
            THEN format('is %s, with %s of %s refunded', o.status, coalesce(r.refunded, 0) + coalesce(w.refunded, 0), p.amount + o.prepaid)
    END AS problem
    FROM orders o
    LEFT JOIN payments p ON p.order_id = o.id AND p.transaction_id = o.transaction_id COLLATE "C" AND p.status = 'KEPT'
    LEFT JOIN (SELECT transaction_id, channel, sum(amount) AS refunded FROM refunds WHERE status = 'SUCCEEDED' GROUP BY 1, 2) r
           ON (r.transaction_id, r.channel) = (p.transaction_id, p.channel)
    LEFT JOIN (SELECT order_id, sum(share) AS promised, sum(share) FILTER (WHERE status = 'SUCCEEDED') AS refunded
               FROM refunds, LATERAL (SELECT CASE channel WHEN 'wallet' THEN amount ELSE to_wallet END AS share) of_wallet
               WHERE share > 0 AND status <> 'FAILED' AND ending <> 'recorded' GROUP BY 1) w ON w.order_id = o.id AND o.prepaid > 0
) judged WHERE problem IS NOT NULL
