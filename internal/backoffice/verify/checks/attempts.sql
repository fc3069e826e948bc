SELECT format('payment %s of order %s', transaction_id, order_id), format('has the number %s, which no attempt of that order has', number)
FROM payments p WHERE number <> '' AND NOT EXISTS (SELECT FROM attempts WHERE (order_id, number) = (p.order_id, p.number))
UNION ALL
SELECT format('attempt %s on %s of order %s', sequence, account, order_id), problem FROM (
    SELECT a.order_id, a.account, a.sequence, CASE
        WHEN o.id IS NULL THEN 'has no order'
        WHEN a.status = 'PAID' AND paid.order_id IS NULL THEN 'is PAID, and has no payment'
    END AS problem
    FROM attempts a LEFT JOIN orders o ON o.id = a.order_id
    LEFT JOIN (SELECT DISTINCT order_id, account COLLATE "C" AS account, number FROM payments) paid
           ON (paid.order_id, paid.account, paid.number) = (a.order_id, a.account, a.number)
) judged WHERE problem IS NOT NULL
