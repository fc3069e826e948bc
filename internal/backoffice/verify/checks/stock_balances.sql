SELECT 'SKU ' || sku, format('has %s available, %s locked and %s sold%s; its flow gives %s, %s and %s',
           coalesce(s.available, 0), coalesce(s.locked, 0), coalesce(s.sold, 0), CASE WHEN s.lowest < 0 THEN ', partly below zero' END,
           coalesce(f.available, 0), coalesce(f.locked, 0), coalesce(f.sold, 0))
FROM (SELECT sku, sum(available) AS available, sum(locked) AS locked, sum(sold) AS sold, min(least(available, locked, sold)) AS lowest
      FROM stock GROUP BY sku) s
FULL JOIN (
    SELECT sku,
           sum(CASE kind WHEN 'RESERVE' THEN -quantity WHEN 'CONFIRM' THEN 0 ELSE quantity END) AS available,
           sum(CASE kind WHEN 'RESERVE' THEN quantity WHEN 'CONFIRM' THEN -quantity WHEN 'RELEASE' THEN -quantity ELSE 0 END) AS locked,
           sum(CASE kind WHEN 'CONFIRM' THEN quantity WHEN 'RETURN' THEN -quantity ELSE 0 END) AS sold
    FROM stock_flow GROUP BY sku
) f USING (sku)
WHERE s.lowest < 0
   OR (coalesce(s.available, 0), coalesce(s.locked, 0), coalesce(s.sold, 0)) <> (coalesce(f.available, 0), coalesce(f.locked, 0), coalesce(f.sold, 0))
