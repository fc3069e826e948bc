package ticketflow

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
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
// Call it last in a READ COMMITTED transaction: it holds up new tickets, and refunds if it sets a brake, until the commit.
func (d *Desk) File(ctx context.Context, tx pgx.Tx, result *reconcile.Result) (Summary, error) {
	f := filing{tx: tx, result: result, limits: d.config.Policy.Brake, now: d.config.Now(), outsideBooks: d.config.OutsideBooks}
	for _, step := range []func(context.Context) error{
		f.loadFindings,
		f.renewSuggestions,
		f.compareWithFiled,
		f.setBrakes, // before any ticket is locked, since everyone takes the brakes first
		f.lockTickets,
		f.reviseTickets,
		f.openTickets,
		f.recordFindings,
		f.closeTickets,
		f.cleanUp,
	} {
		if err := step(ctx); err != nil {
			return Summary{}, fmt.Errorf("file the tickets of %s: %w", result.To, err)
		}
	}
	return f.summary, d.announce(ctx, tx, f.summary.Brakes...)
}

// filing works on the temporary tables of prepare.sql. A flood of findings outruns the lasting tables' statistics, so
// each side of a join has an index, and OFFSET 0 keeps each EXISTS a look-up. No plan is then quadratic.
type filing struct {
	tx      pgx.Tx
	result  *reconcile.Result
	limits  BrakeLimits
	now     time.Time
	summary Summary

	outsideBooks bool
}

var (
	//go:embed filing/prepare.sql
	prepareSQL string
	//go:embed filing/compare.sql
	compareSQL string
	//go:embed filing/tally.sql
	tallySQL string
	//go:embed filing/lock.sql
	lockSQL string
	//go:embed filing/revise.sql
	reviseSQL string
	//go:embed filing/open.sql
	openSQL string
	//go:embed filing/link.sql
	linkSQL string
	//go:embed filing/close.sql
	closeSQL string
)

// uncached has a statement planned for the temporary tables as they now are.
const uncached = pgx.QueryExecModeDescribeExec

func date(day reconcile.Day) time.Time { return day.Start(time.UTC) }

func (f *filing) loadFindings(ctx context.Context) error {
	if _, err := f.tx.Exec(ctx, lockDesk+";\n"+prepareSQL); err != nil {
		return err
	}
	next, stop := f.result.Whole().Open.Pull()
	defer stop()
	position := -1
	if _, err := f.tx.CopyFrom(ctx, pgx.Identifier{"news"}, []string{
		"position", "key", "scope", "day", "finding_kind", "finding",
		"unkept", "repairable", "mismatch", "counts_for_brake",
		"cause", "kind", "severity", "account", "order_id", "transaction_id", "refund_id", "sku", "amount", "currency", "evidence",
	}, pgx.CopyFromFunc(func() ([]any, error) {
		finding, err := next()
		if position++; finding == nil {
			return nil, err
		}
		t := ticketFor(finding, f.outsideBooks)
		encoded, err := json.Marshal(finding)
		return []any{
			position, finding.Key, scopeOf(finding), date(finding.Day), string(finding.Kind), encoded,
			finding.Kind.IsUnkeptPayment(), t.Kind.IsRepairable() && !f.outsideBooks, t.Kind.IsMismatch(), t.Kind.CountsForBrake(),
			t.Cause, string(t.Kind), string(t.Severity), t.Account, t.OrderID, t.TransactionID, t.RefundID, t.SKU, t.Amount, t.Currency, t.Evidence,
		}, err
	})); err != nil {
		return err
	}
	_, err := f.tx.Exec(ctx, `CREATE INDEX ON news (key); CREATE INDEX ON news (cause); ANALYZE news (key, cause)`)
	return err
}

// renewSuggestions keeps what a ticket's pair would take up to date, since a counterpart may come days after its finding.
func (f *filing) renewSuggestions(ctx context.Context) error {
	_, err := f.tx.Exec(ctx, `
		UPDATE ticket_findings old SET finding = news.finding FROM news
		WHERE old.key = news.key AND old.ended_on IS NULL AND (old.kind, old.amount) = (news.finding_kind, news.amount)
		AND old.finding->'suggestion'->>'with' IS DISTINCT FROM news.finding->'suggestion'->>'with'`, uncached)
	return err
}

// compareWithFiled leaves in news only what is new or has changed, and fills ended.
func (f *filing) compareWithFiled(ctx context.Context) error {
	var cleared, checked []string
	if err := f.result.Whole().Visit(reconcile.Visitors{Cleared: func(f *reconcile.Finding) { cleared = append(cleared, strings.Clone(f.Key)) }}); err != nil {
		return err
	}
	for _, check := range f.result.Checks {
		if check.Checked {
			checked = append(checked, scope(check.Leg, check.Account))
		}
	}
	if _, err := f.tx.Exec(ctx, compareSQL, uncached, date(f.result.To), cleared, checked); err != nil {
		return err
	}
	_, err := f.tx.Exec(ctx, `ANALYZE ended`)
	return err
}

func (f *filing) setBrakes(ctx context.Context) error {
	rows, _ := f.tx.Query(ctx, tallySQL, uncached, brake.Stock)
	tallies, err := pgx.CollectRows(rows, pgx.RowToStructByPos[tally])
	if err != nil {
		return err
	}
	for _, change := range f.brakesFor(tallies) {
		if set, err := brake.Apply(ctx, f.tx, change); err != nil {
			return fmt.Errorf("set the brake of %s: %w", change.Account, err)
		} else if set {
			f.summary.Brakes = append(f.summary.Brakes, change)
		}
	}
	return nil
}

// lockTickets comes before any ticket is judged by its payment. A callback that holds a payment writes its ticket in the
// same commit, so it is either seen by the later steps, or finds the ticket closed and opens it again.
func (f *filing) lockTickets(ctx context.Context) error {
	statements := &pgx.Batch{}
	tickets.BeginFiling(statements)
	if err := f.tx.SendBatch(ctx, statements).Close(); err != nil {
		return err
	}
	_, err := f.tx.Exec(ctx, lockSQL)
	return err
}

func (f *filing) reviseTickets(ctx context.Context) error {
	return f.tx.QueryRow(ctx, reviseSQL, uncached, f.now).Scan(&f.summary.Opened, &f.summary.Updated, &f.summary.Repairs)
}

func (f *filing) openTickets(ctx context.Context) error {
	var opened, repairs int
	err := f.tx.QueryRow(ctx, openSQL, uncached, f.now).Scan(&opened, &repairs)
	f.summary.Opened += opened
	f.summary.Repairs += repairs
	return err
}

func (f *filing) recordFindings(ctx context.Context) error {
	if _, err := f.tx.Exec(ctx, linkSQL); err != nil {
		return err
	}
	_, err := f.tx.Exec(ctx, `UPDATE ticket_findings SET ended_on = $1 WHERE key IN (SELECT key FROM ended)`, uncached, date(f.result.To))
	return err
}

// closeTickets closes those that have no finding left, unless their payment or refund is unfinished.
func (f *filing) closeTickets(ctx context.Context) error {
	day := f.result.To.String()
	closed, err := f.tx.Exec(ctx, closeSQL, uncached, f.now, "The run of "+day+" cleared it.", "A new version of the run of "+day+" no longer finds it.")
	f.summary.Closed = int(closed.RowsAffected())
	return err
}

func (f *filing) cleanUp(ctx context.Context) error {
	_, err := f.tx.Exec(ctx, `DROP VIEW revisions, worst_news, changeable; DROP TABLE news, ended`)
	return err
}
