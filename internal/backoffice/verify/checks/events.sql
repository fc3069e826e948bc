SELECT 'order ' || order_id COLLATE "C", format('has %s events %s %s', count(*), type COLLATE "C", refund_id COLLATE "C")
FROM events WHERE about IS NULL
GROUP BY order_id COLLATE "C", type COLLATE "C", refund_id COLLATE "C", CASE type WHEN 'payment.held' THEN transaction_id END COLLATE "C"
HAVING count(*) > 1
