-- Sums, for the brakes, the new findings that nobody has decided. $1 names the brake on stock.
SELECT CASE news.sku WHEN '' THEN news.account ELSE $1 END, news.kind, news.currency, count(*),
       -- A payment that no order took contradicts nothing in the books.
       count(*) FILTER (WHERE mismatch AND (news.cause NOT LIKE 'payment/%' OR payment.status = 'KEPT')),
       -- A held payment is safe where it is.
       least(coalesce(sum(news.amount) FILTER (WHERE payment.status IS DISTINCT FROM 'HELD'), 0), 1e18)::bigint
FROM news
JOIN (SELECT cause FROM news EXCEPT (
    SELECT cause FROM news JOIN tickets USING (cause) WHERE state = 'closed' EXCEPT SELECT cause FROM revisions)) undecided USING (cause)
LEFT JOIN LATERAL (
    SELECT status FROM payments
    WHERE news.cause LIKE 'payment/%' AND payments.transaction_id = news.transaction_id COLLATE "C" AND payments.account = news.account LIMIT 1
) payment ON true
WHERE counts_for_brake AND (news.sku <> '' OR news.account <> '')
-- One that was counted before must not set the brake again after its release, unless it has grown or turned into a mismatch.
AND NOT EXISTS (
    SELECT FROM ticket_findings old
    WHERE old.key = news.key AND old.ended_on IS NULL AND (news.amount = old.amount OR news.amount < old.amount AND NOT mismatch) OFFSET 0)
GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
