// Package verify checks the service's promises from the rows alone. It is plain SQL, and imports nothing from
// the code that wrote those rows, so a mistake there is not repeated here.
package verify

import (
	"context"
	"embed"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// maxExamples is how many rows a check names; it counts them all.
const maxExamples = 20

// Each query gives a subject and a detail for every row at fault, and may use @now.
//
//go:embed checks/*.sql
var queries embed.FS

var checks = []Check{
	{Name: "payments", Rule: "every payment is kept by its order, refunded, or on a ticket"},
	{Name: "paid_orders", Rule: "a paid order has one payment unless it is free, and is REFUNDED just when all of it has gone back"},
	{Name: "attempts", Rule: "every number at a channel leads to its order, and a paid attempt has its payment"},
	{Name: "prices", Rule: "a repriced order has its last price, and no attempt at an old one is left open"},
	{Name: "refunds", Rule: "refunds fit their payment and never exceed it, and none goes out without an approval that it needs"},
	{Name: "history", Rule: "every order's history is a legal path to its state"},
	{Name: "stock_balances", Rule: "stock equals its flow and is not negative"},
	{Name: "order_stock", Rule: "each order has moved the stock that its state calls for"},
	{Name: "returns", Rule: "goods come back once, by a return or a refund that succeeded"},
	{Name: "sales", Rule: "no user holds more of a sale than its limit"},
	{Name: "wallet_balances", Rule: "each wallet equals its entries and is not negative"},
	{Name: "wallet_entries", Rule: "each movement is two entries that sum to zero"},
	{Name: "wallet_orders", Rule: "wallets have had their orders' holds, payments, top-ups and refunds, once"},
	{Name: "tickets", Rule: "a ticket's history names who closed it, and nobody approves their own proposal"},
	{Name: "events", Rule: "nothing is announced twice"},
	{Name: "unfinished_work", Rule: "all unfinished work is scheduled"},
	{Name: "guards", Rule: "the database's own guards are switched on"},
	{Name: "overdue_work", Rule: "a server is keeping up with the work that is due", Advisory: true},
}

// Run makes every check on one read-only snapshot, so the service may go on trading. An error means that the
// checks could not be made; a broken promise is in the report.
func Run(ctx context.Context, pool *pgxpool.Pool, now time.Time) (Report, error) {
	report := Report{At: now.UTC(), OK: true}
	err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		// Each query reads whole tables once, so hashing in memory pays and compiling does not.
		if _, err := tx.Exec(ctx, `SET LOCAL statement_timeout = 0; SET LOCAL work_mem = '64MB'; SET LOCAL jit = off`); err != nil {
			return err
		}
		err := tx.QueryRow(ctx, `SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM payments), (SELECT count(*) FROM refunds)`).
			Scan(&report.Orders, &report.Payments, &report.Refunds)
		if err != nil {
			return err
		}
		for _, check := range checks {
			if err := check.run(ctx, tx, now); err != nil {
				return fmt.Errorf("check %s: %w", check.Name, err)
			}
			report.Checks = append(report.Checks, check)
			report.OK = report.OK && !check.Failed()
		}
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	return report, nil
}

func (c *Check) run(ctx context.Context, tx pgx.Tx, now time.Time) error {
	query, err := queries.ReadFile("checks/" + c.Name + ".sql")
	if err != nil {
		return err
	}
	// Planned afresh each time, because a plan kept from when the tables were small would be slow now.
	rows, _ := tx.Query(ctx, fmt.Sprintf("SELECT count(*) OVER (), * FROM (\n%s) fault ORDER BY 2, 3 LIMIT %d", query, maxExamples),
		pgx.QueryExecModeExec, pgx.NamedArgs{"now": now})
	c.Examples, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (fault Fault, err error) {
		err = row.Scan(&c.Faults, &fault.Subject, &fault.Detail)
		return fault, err
	})
	return err
}
