SELECT count(*) FROM (
    SELECT FROM tickets WHERE id IN (SELECT id FROM tickets JOIN news USING (cause) UNION SELECT ticket_id FROM ended)
    ORDER BY id FOR NO KEY UPDATE) locked
