SELECT format('payment %s of order %s', transaction_id, order_id), problem FROM (
    SELECT p.transaction_id, p.order_id, CASE
        WHEN p.channel = 'wallet' AND o.prepaid > 0 THEN CASE
            WHEN o.status NOT IN ('PAID', 'REFUNDED') OR (p.amount, p.currency, p.account) <> (o.prepaid, o.currency, o.prepaid_account)
                THEN format('is for %s, and its order is %s with %s from a wallet', p.amount, o.status, o.prepaid) END
        WHEN o.id IS NULL OR (o.channel, o.account, o.transaction_id) IS DISTINCT FROM (p.channel, p.account, p.transaction_id)
            THEN 'is KEPT, but is not what paid that order'
        -- Only a person, on the payment's ticket, may let another amount pay an order.
        WHEN o.currency <> p.currency OR o.amount - o.prepaid <> p.amount
             AND NOT EXISTS (SELECT FROM tickets t WHERE t.order_id = p.order_id AND t.transaction_id = p.transaction_id COLLATE "default")
            THEN format('is for %s %s, and paid an order for %s %s', p.amount, p.currency, o.amount - o.prepaid, o.currency)
    END AS problem
    FROM payments p LEFT JOIN orders o ON o.id = p.order_id
    WHERE p.status = 'KEPT'
    UNION ALL
    SELECT p.transaction_id, p.order_id, CASE
        WHEN p.status = 'RETURNED' AND returned <> p.amount THEN format('is RETURNED, but %s of %s has gone back', returned, p.amount)
        WHEN p.status = 'RETURNING' AND (on_its_way = 0 OR returned + on_its_way <> p.amount)
            THEN format('is RETURNING, but %s of %s is on its way', on_its_way, p.amount - returned)
        WHEN p.status IN ('RETURNED', 'RETURNING') THEN NULL
        -- A part of it may have been refunded in the channel's portal.
        WHEN returned + on_its_way > recorded OR returned = p.amount THEN format('is %s, and is refunded as well', p.status)
        WHEN p.status = 'HELD' AND open_tickets = 0 THEN 'is HELD with no open ticket'
        WHEN p.status = 'WRITTEN_OFF' AND all_tickets = 0 THEN 'is WRITTEN_OFF with no ticket'
        WHEN p.status NOT IN ('HELD', 'WRITTEN_OFF') THEN format('has the unknown status %s', p.status)
    END
    FROM payments p,
    LATERAL (SELECT coalesce(sum(amount) FILTER (WHERE status = 'SUCCEEDED'), 0) AS returned,
                    coalesce(sum(amount) FILTER (WHERE ending = 'recorded'), 0) AS recorded,
                    coalesce(sum(amount) FILTER (WHERE status = 'PENDING'), 0) AS on_its_way
             FROM refunds WHERE (transaction_id, channel) = (p.transaction_id, p.channel)) r,
    LATERAL (SELECT count(*) FILTER (WHERE state <> 'closed') AS open_tickets, count(*) AS all_tickets
             FROM tickets WHERE order_id = p.order_id AND transaction_id = p.transaction_id COLLATE "default") t
    WHERE p.status <> 'KEPT'
) judged WHERE problem IS NOT NULL
