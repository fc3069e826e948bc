SELECT format('refund %s of order %s', id, order_id), problem FROM (
    SELECT r.id, r.order_id, CASE
        WHEN p.amount IS NULL THEN 'has no payment'
        WHEN (r.order_id, r.account, r.currency) <> (p.order_id, p.account, p.currency) THEN 'differs from its payment in order, account or currency'
        WHEN r.amount <= 0 THEN format('is for %s', r.amount)
        WHEN r.approval IN ('waiting', 'rejected') AND (r.sent_at IS NOT NULL OR r.status = 'SUCCEEDED' AND r.ending = '') THEN 'went out without its approval'
        WHEN r.approval = 'approved' AND lower(r.approver) = lower(r.author) THEN 'was approved by its own author'
        WHEN r.status = 'FAILED' THEN NULL
        WHEN r.unfailed > p.amount THEN format('is among refunds of %s, from a payment of %s', r.unfailed, p.amount)
        WHEN r.automatic AND p.status = 'KEPT' AND r.ending <> 'recorded' THEN 'returns a payment that its order kept'
        WHEN NOT r.automatic AND p.status <> 'KEPT' THEN 'is the shop''s refund of a payment that no order kept'
    END AS problem
    FROM (SELECT *, sum(amount) FILTER (WHERE status <> 'FAILED') OVER (PARTITION BY transaction_id, channel) AS unfailed FROM refunds) r
    LEFT JOIN payments p USING (transaction_id, channel)
) judged WHERE problem IS NOT NULL
