SELECT format('wallet %s in %s', holder, currency),
       format('holds %s%s; its entries give %s', sum(held), CASE WHEN bool_or(overdrawn) THEN ', partly below zero' END, sum(entered))
FROM (
    SELECT holder, currency, amount AS held, 0 AS entered, amount < 0 AND holder LIKE 'user:%' AS overdrawn FROM wallet_balances
    UNION ALL
    SELECT holder, currency, 0, amount, false FROM wallet_entries
) amounts
GROUP BY holder, currency
HAVING sum(held) <> sum(entered) OR bool_or(overdrawn)
