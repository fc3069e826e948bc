-- $1 is the day, $2 the keys that its run cleared, and $3 the scopes that it checked.
-- What a later day's run has said of a finding stands when an earlier day is filed again.
WITH known AS (
    DELETE FROM news USING ticket_findings old
    WHERE old.key = news.key
    AND (old.ended_on > $1 OR old.ended_on IS NULL AND (old.day > $1 OR (old.kind, old.amount) = (news.finding_kind, news.amount))))
INSERT INTO ended
SELECT key, ticket_id, true FROM ticket_findings WHERE key = ANY($2) AND ended_on IS NULL AND day <= $1
UNION ALL
SELECT key, ticket_id, false FROM ticket_findings old
WHERE first_day = $1 AND scope = ANY($3) AND ended_on IS NULL AND NOT EXISTS (SELECT FROM news WHERE news.key = old.key OFFSET 0)
