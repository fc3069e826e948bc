SELECT format('wallet movement %s/%s', kind, cause), format('has %s entries that sum to %s', count(*), sum(amount))
FROM wallet_entries
GROUP BY kind, cause
HAVING count(*) <> 2 OR sum(amount) <> 0 OR min(currency) <> max(currency)
UNION ALL
SELECT format('wallet movement reversal/%s', cause), 'does not undo the movement that it names'
FROM wallet_entries undo
WHERE kind = 'reversal' AND amount > 0 AND NOT EXISTS (
    SELECT FROM wallet_entries done
    WHERE done.kind = split_part(undo.cause, '/', 1) AND done.cause = substr(undo.cause, strpos(undo.cause, '/') + 1)
      AND (done.holder, done.counterparty, done.currency, -done.amount) = (undo.holder, undo.counterparty, undo.currency, undo.amount))
