SELECT format('run of %s, %s of %s in %s', day, bridge ->> 'leg', bridge ->> 'account', bridge ->> 'currency'), format('leaves %s unaccounted for', remainder)
FROM (SELECT DISTINCT ON (day) id, day FROM runs WHERE finished_at IS NOT NULL ORDER BY day, id DESC) newest
JOIN runs USING (id, day),
     jsonb_path_query((result -> 'bridges')::jsonb, '$[*] ? (@ != null)') bridge,
     LATERAL (SELECT (bridge #>> '{statement,amount}')::numeric - (bridge #>> '{books,amount}')::numeric - coalesce(sum(step::numeric), 0) AS remainder
              FROM jsonb_path_query(bridge, '$.steps[*].amount') step) totals
WHERE remainder <> 0
