SELECT 'ticket ' || id, problem FROM (
    SELECT t.id, CASE
        WHEN last.action IS NULL THEN 'has no history'
        WHEN (t.state = 'closed') <> (last.action IN ('resolved', 'approved', 'repaired', 'settled'))
            THEN format('is %s, and was last %s', t.state, last.action)
        WHEN last.action = 'approved' AND (last.action_before = 'proposed' AND lower(last.author) <> lower(last.author_before)) IS NOT TRUE
            THEN format('was approved by %s, and proposed by no other', last.author)
    END AS problem
    FROM tickets t LEFT JOIN (
        SELECT DISTINCT ON (ticket_id) ticket_id, action, author, lead(action) OVER back AS action_before, lead(author) OVER back AS author_before
        FROM ticket_history WHERE action IN ('opened', 'proposed', 'rejected', 'resolved', 'approved', 'repaired', 'settled')
        WINDOW back AS (PARTITION BY ticket_id ORDER BY id DESC) ORDER BY ticket_id, id DESC
    ) last ON last.ticket_id = t.id
) judged WHERE problem IS NOT NULL
