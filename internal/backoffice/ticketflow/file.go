package ticketflow

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/reconcile"
)

// Summary is what filing a result changed.
type Summary struct {
	Opened  int            `json:"opened"`  // new tickets, and closed ones whose cause came back
	Updated int            `json:"updated"` // tickets that took another kind or amount
	Closed  int            `json:"closed"`  // tickets whose findings were cleared, or are gone from a corrected bill
	Repairs int            `json:"repairs"` // tickets that the service will try to repair
	Brakes  []brake.Change `json:"brakes,omitempty"`
}

// File brings the tickets in line with one day's result, and sets the brakes that it calls for. Filing the same result
// again changes nothing. A later result for the day replaces the earlier, for the legs and accounts that it checked.
// Call it last in a READ COMMITTED transaction: setting a brake holds up refunds until the commit.
func (d *Desk) File(ctx context.Context, tx pgx.Tx, result *reconcile.Result) (Summary, error) {
	f := filing{tx: tx, result: result, now: d.config.Now()}
	for _, step := range []func(context.Context) error{f.load, f.lock, f.revise, f.open, f.link, f.settle, f.count} {
		if err := step(ctx); err != nil {
			return Summary{}, fmt.Errorf("file the tickets of %s: %w", result.To, err)
		}
	}
	for _, change := range f.brakes(d.config.Policy.Brake) {
		if set, err := brake.Apply(ctx, tx, change); err != nil {
			return Summary{}, fmt.Errorf("set the brake of %s: %w", change.Account, err)
		} else if set {
			f.summary.Brakes = append(f.summary.Brakes, change)
		}
	}
	return f.summary, nil
}

// filing works on two temporary tables: news, the findings that are not on file as they stand, and ended, those on file that are over.
type filing struct {
	tx      pgx.Tx
	result  *reconcile.Result
	now     time.Time
	summary Summary
	tallies []tally
}

// isHeld is a condition on tickets: its payment awaits a person, whatever a run makes of it.
const isHeld = `(tickets.cause LIKE 'payment/%' AND EXISTS (
	SELECT FROM payments WHERE payments.transaction_id = tickets.transaction_id COLLATE "C"
	AND payments.account = tickets.account AND status = 'HELD' OFFSET 0))`

// afresh has a statement planned for the temporary tables as they now are.
const afresh = pgx.QueryExecModeDescribeExec

func date(day reconcile.Day) time.Time { return day.Start(time.UTC) }

func (f *filing) load(ctx context.Context) error {
	if _, err := f.tx.Exec(ctx, lockDesk+`;
		CREATE TEMPORARY TABLE news (
			position int, key text COLLATE "C", scope text, day date, finding_kind text, finding json, unkept boolean, harmless boolean,
			cause text, kind text, severity text, account text, order_id text, transaction_id text, refund_id text, sku text,
			amount bigint, currency text, evidence text);
		CREATE TEMPORARY TABLE ended (key text COLLATE "C", ticket_id bigint, cleared boolean);
		CREATE INDEX ON ended (key); CREATE INDEX ON ended (ticket_id)`); err != nil {
		return err
	}
	open := f.result.Open
	if _, err := f.tx.CopyFrom(ctx, pgx.Identifier{"news"}, []string{
		"position", "key", "scope", "day", "finding_kind", "finding", "unkept", "harmless",
		"cause", "kind", "severity", "account", "order_id", "transaction_id", "refund_id", "sku", "amount", "currency", "evidence",
	}, pgx.CopyFromSlice(len(open), func(i int) ([]any, error) {
		finding := &open[i]
		t := ticketFor(finding)
		encoded, err := json.Marshal(finding)
		return []any{
			i, finding.Key, scopeOf(finding), date(finding.Day), string(finding.Kind), encoded, isUnkept(finding.Kind), isHarmless(reconcile.Kind(t.Kind)),
			t.Cause, t.Kind, string(t.Severity), t.Account, t.OrderID, t.TransactionID, t.RefundID, t.SKU, t.Amount, t.Currency, t.Evidence,
		}, err
	})); err != nil {
		return err
	}
	// A flood of findings outruns the lasting tables' statistics. With an index on each side, and OFFSET 0 to keep each EXISTS
	// a look-up, no plan is quadratic.
	if _, err := f.tx.Exec(ctx, `CREATE INDEX ON news (key); CREATE INDEX ON news (cause); ANALYZE news (key, cause)`); err != nil {
		return err
	}
	var cleared, checked []string
	for i := range f.result.Cleared {
		cleared = append(cleared, f.result.Cleared[i].Key)
	}
	for _, check := range f.result.Checks {
		if check.Checked {
			checked = append(checked, scope(check.Leg, check.Account))
		}
	}
	// What a later day's run has said of a finding stands when an earlier day is filed again.
	_, err := f.tx.Exec(ctx, `
		WITH known AS (
			DELETE FROM news USING ticket_findings old
			WHERE old.key = news.key
			AND (old.ended_on > $1 OR old.ended_on IS NULL AND (old.day > $1 OR (old.kind, old.amount) = (news.finding_kind, news.amount))))
		INSERT INTO ended
		SELECT key, ticket_id, true FROM ticket_findings WHERE key = ANY($2) AND ended_on IS NULL AND day <= $1
		UNION ALL
		SELECT key, ticket_id, false FROM ticket_findings old
		WHERE first_day = $1 AND scope = ANY($3) AND ended_on IS NULL AND NOT EXISTS (SELECT FROM news WHERE news.key = old.key OFFSET 0)`,
		afresh, date(f.result.To), cleared, checked)
	return err
}

// lock comes before any look at the payments. A callback that holds one writes its ticket in the same commit, so it is
// either seen here or finds the ticket closed and opens it again.
func (f *filing) lock(ctx context.Context) error {
	_, err := f.tx.Exec(ctx, `
		ANALYZE ended;
		SELECT count(*) FROM (
			SELECT FROM tickets WHERE id IN (SELECT id FROM tickets JOIN news USING (cause) UNION SELECT ticket_id FROM ended)
			ORDER BY id FOR NO KEY UPDATE) locked`)
	return err
}

// revise rewords the tickets whose finding changed, and reopens those whose cause is back. What a callback or a job
// wrote is left as it is. So is a person's decision, unless the finding is of something that they did not see.
func (f *filing) revise(ctx context.Context) error {
	return f.tx.QueryRow(ctx, `
		WITH revised AS (
			UPDATE tickets SET kind = news.kind, severity = news.severity, amount = news.amount, currency = news.currency, evidence = news.evidence,
			       state = 'open', closed_at = NULL, resolution = '', proposal = '', proposer = '',
			       repair_due_at = CASE WHEN harmless THEN $1::timestamptz END, repair_tries = 0
			FROM (SELECT DISTINCT ON (cause) news.*, state = 'closed' AS was_closed FROM news JOIN tickets USING (cause) ORDER BY cause, position) news
			WHERE tickets.cause = news.cause AND NOT `+isHeld+` AND CASE
				WHEN was_closed THEN resolution IN ('settled', 'repaired', 'release', 'deduct') OR NOT unkept AND tickets.kind <> news.kind
				ELSE (tickets.kind, tickets.amount) <> (news.kind, news.amount) AND EXISTS (SELECT FROM ticket_findings WHERE ticket_id = id OFFSET 0) END
			RETURNING id, was_closed, harmless, news.evidence),
		noted AS (
			INSERT INTO ticket_history (ticket_id, at, author, action, note)
			SELECT id, $1, 'system', CASE WHEN was_closed THEN 'opened' ELSE 'updated' END, evidence FROM revised)
		SELECT count(*) FILTER (WHERE was_closed), count(*) FILTER (WHERE NOT was_closed), count(*) FILTER (WHERE harmless) FROM revised`,
		afresh, f.now).Scan(&f.summary.Opened, &f.summary.Updated, &f.summary.Repairs)
}

func (f *filing) open(ctx context.Context) error {
	// The check beforehand keeps a cause that has a ticket from using up a number.
	return f.tx.QueryRow(ctx, `
		WITH opened AS (
			INSERT INTO tickets (cause, kind, severity, account, order_id, transaction_id, refund_id, sku, amount, currency, evidence, opened_at, repair_due_at)
			SELECT cause, kind, severity, account, order_id, transaction_id, refund_id, sku, amount, currency, evidence, $1,
			       CASE WHEN harmless THEN $1::timestamptz END
			FROM news WHERE NOT EXISTS (SELECT FROM tickets WHERE tickets.cause = news.cause OFFSET 0) ORDER BY position
			ON CONFLICT (cause) DO NOTHING
			RETURNING id, evidence, repair_due_at),
		noted AS (INSERT INTO ticket_history (ticket_id, at, author, action, note) SELECT id, $1, 'system', 'opened', evidence FROM opened)
		SELECT $2 + count(*), $3 + count(repair_due_at) FROM opened`,
		afresh, f.now, f.summary.Opened, f.summary.Repairs).Scan(&f.summary.Opened, &f.summary.Repairs)
}

// link puts the findings on file. It leaves in news only those that count towards a brake: one that was counted before
// must not set it again after its release, unless it has turned into a mismatch.
func (f *filing) link(ctx context.Context) error {
	_, err := f.tx.Exec(ctx, `
		WITH counted AS (
			DELETE FROM news USING ticket_findings old
			WHERE old.key = news.key AND old.ended_on IS NULL AND (old.amount = news.amount OR news.kind NOT LIKE '%AMOUNT_MISMATCH'))
		INSERT INTO ticket_findings AS old (key, ticket_id, scope, first_day, day, kind, amount, finding)
		SELECT key, id, scope, day, day, finding_kind, news.amount, finding FROM news JOIN tickets USING (cause)
		ON CONFLICT (key) DO UPDATE
		SET first_day = CASE WHEN old.ended_on = old.first_day THEN excluded.day ELSE least(old.first_day, excluded.day) END,
		    day = excluded.day, ended_on = NULL, ticket_id = excluded.ticket_id, kind = excluded.kind, amount = excluded.amount, finding = excluded.finding`)
	return err
}

// settle closes the tickets that have no finding left, unless their payment or refund is still unfinished.
func (f *filing) settle(ctx context.Context) error {
	if _, err := f.tx.Exec(ctx, `UPDATE ticket_findings SET ended_on = $1 WHERE key IN (SELECT key FROM ended)`, afresh, date(f.result.To)); err != nil {
		return err
	}
	day := f.result.To.String()
	closed, err := f.tx.Exec(ctx, `
		WITH settled AS (
			UPDATE tickets SET state = 'closed', closed_at = $1, resolution = 'settled', proposal = '', proposer = '', repair_due_at = NULL
			FROM ended WHERE id = ended.ticket_id AND state <> 'closed' AND NOT `+isHeld+`
			AND NOT EXISTS (SELECT FROM ticket_findings WHERE ticket_id = id AND ended_on IS NULL OFFSET 0)
			AND NOT (cause LIKE 'refund/%' AND EXISTS (SELECT FROM refunds WHERE refunds.id = tickets.refund_id COLLATE "C" AND status = 'PENDING' OFFSET 0))
			RETURNING id, cleared)
		INSERT INTO ticket_history (ticket_id, at, author, action, note)
		SELECT id, $1, 'system', 'settled', CASE WHEN cleared THEN $2 ELSE $3 END FROM settled`,
		afresh, f.now, "The run of "+day+" cleared it.", "A new version of the run of "+day+" no longer finds it.")
	f.summary.Closed = int(closed.RowsAffected())
	return err
}

// count sums, for the brakes, the new findings that nobody has decided already.
func (f *filing) count(ctx context.Context) (err error) {
	rows, _ := f.tx.Query(ctx, `
		SELECT brake, news.kind, news.currency, count(*), least(sum(news.amount), 1e18)::bigint
		FROM news JOIN tickets USING (cause) WHERE state <> 'closed' AND brake <> '' GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`, afresh)
	if f.tallies, err = pgx.CollectRows(rows, pgx.RowToStructByPos[tally]); err != nil {
		return err
	}
	_, err = f.tx.Exec(ctx, `DROP TABLE news, ended`)
	return err
}
