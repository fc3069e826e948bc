-- The result's open findings, each with the ticket that it calls for. Those that are on file as they stand are removed next.
CREATE TEMPORARY TABLE news (
    position int, key text COLLATE "C", scope text, day date, finding_kind text, finding json,
    unkept boolean, repairable boolean, mismatch boolean, counts_for_brake boolean,
    cause text, kind text, severity text, account text, order_id text, transaction_id text, refund_id text, sku text,
    amount bigint, currency text, evidence text,
    urgency int GENERATED ALWAYS AS (CASE severity WHEN 'high' THEN 3 WHEN 'medium' THEN 2 ELSE 1 END) STORED);

-- The findings on file that are over: cleared by a late counterpart, or gone from a corrected bill.
CREATE TEMPORARY TABLE ended (key text COLLATE "C", ticket_id bigint, cleared boolean);
CREATE INDEX ON ended (key);
CREATE INDEX ON ended (ticket_id);

-- The tickets that a run may change. One whose payment is held awaits a person, whatever a run makes of it.
CREATE TEMPORARY VIEW changeable AS
SELECT * FROM tickets WHERE NOT (cause LIKE 'payment/%' AND EXISTS (
    SELECT FROM payments
    WHERE payments.transaction_id = tickets.transaction_id COLLATE "C" AND payments.account = tickets.account AND status = 'HELD' OFFSET 0));

-- Findings of one cause share a ticket, which the most severe of them words.
CREATE TEMPORARY VIEW worst_news AS SELECT DISTINCT ON (cause) * FROM news ORDER BY cause, urgency DESC, position;

-- The tickets that must be worded anew, and opened if they are closed.
CREATE TEMPORARY VIEW revisions AS
SELECT t.id, t.state = 'closed' AS was_closed, news.*
FROM worst_news news JOIN changeable t USING (cause),
     LATERAL (SELECT CASE t.severity WHEN 'high' THEN 3 WHEN 'medium' THEN 2 ELSE 1 END AS urgency) was
WHERE CASE
    -- It had been put right, and is back.
    WHEN t.resolution IN ('settled', 'repaired', 'release', 'deduct') THEN true
    -- A person's decision stands, unless they did not see this kind or amount. An unkept payment's kind only follows its order's state.
    WHEN t.state = 'closed' THEN
        NOT news.unkept AND t.kind <> news.kind
        OR t.resolution IN ('write_off', 'accept') AND (news.amount > t.amount OR EXISTS (
            SELECT FROM ticket_findings old WHERE old.key = news.key AND old.kind = news.finding_kind AND old.amount <> news.amount OFFSET 0))
    WHEN (t.kind, t.amount) = (news.kind, news.amount) THEN false
    -- An open ticket gives way to a worse cause. Otherwise what a callback or a job wrote is left as it is.
    ELSE news.urgency > was.urgency OR EXISTS (
        SELECT FROM ticket_findings old WHERE old.ticket_id = t.id AND (old.key = news.key OR news.urgency = was.urgency) OFFSET 0)
END;
