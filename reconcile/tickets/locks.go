package tickets

import "github.com/jackc/pgx/v5"

// A run's filing makes and changes many tickets in one transaction. Two rules keep other writers from deadlocking with it:
// one that may make a ticket waits for the whole filing before it locks any, and one that locks several does so by id.

// BeginFiling queues a statement that waits for those who are making tickets, and shuts them out until the commit.
// A brake is set before it, never after.
func BeginFiling(statements *pgx.Batch) {
	statements.Queue(`SELECT pg_advisory_xact_lock(hashtext('reconctl.tickets'))`)
}

// HoldOffFiling queues a statement that waits for any filing, and keeps the next one waiting until the commit.
func HoldOffFiling(statements *pgx.Batch) {
	statements.Queue(`SELECT pg_advisory_xact_lock_shared(hashtext('reconctl.tickets'))`)
}

// Lock queues a statement that locks the tickets of some causes.
func Lock(statements *pgx.Batch, causes []string) {
	statements.Queue(`SELECT FROM tickets WHERE cause = ANY($1) ORDER BY id FOR NO KEY UPDATE`, causes)
}
