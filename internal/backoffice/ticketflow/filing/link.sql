INSERT INTO ticket_findings AS old (key, ticket_id, scope, first_day, day, kind, amount, finding)
SELECT key, id, scope, day, day, finding_kind, news.amount, finding FROM news JOIN tickets USING (cause)
ON CONFLICT (key) DO UPDATE
SET first_day = CASE WHEN old.ended_on = old.first_day THEN excluded.day ELSE least(old.first_day, excluded.day) END,
    day = excluded.day, ended_on = NULL, ticket_id = excluded.ticket_id, kind = excluded.kind, amount = excluded.amount, finding = excluded.finding
