package ticketflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/internal/base/backoff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const (
	// repairLease outlasts a job, and lets a killed server's repair resume within a minute.
	repairLease = 30 * time.Second
	// A silent channel is asked again after a minute, then two, and so on: about two hours in all.
	firstRetry   = time.Minute
	longestRetry = 64 * time.Minute
	maxSilences  = 8
)

var errNotRepaired = refusal.New(refusal.Conflict, "not_repaired", "it is not for the service to repair")

// Repair names a ticket whose repair is due.
type Repair struct {
	TicketID int64  `json:"ticket_id"`
	OrderID  string `json:"order_id"`
}

// ClaimRepairs moves on the due time of repairs that no brake stops, and gives them to be queued in the same commit.
func (d *Desk) ClaimRepairs(ctx context.Context, tx pgx.Tx, limit int) ([]Repair, error) {
	now := d.config.Now()
	rows, _ := tx.Query(ctx, `
		WITH claimed AS (
			UPDATE tickets SET repair_due_at = $2 WHERE id = ANY(ARRAY(
				SELECT id FROM tickets WHERE repair_due_at <= $1 AND brake NOT IN (SELECT account FROM brakes WHERE engaged)
				ORDER BY repair_due_at, id LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED))
			RETURNING id, order_id)
		SELECT * FROM claimed ORDER BY id`, now, now.Add(repairLease), limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Repair])
}

// Repair puts a harmless finding right, proposes to, or says on the ticket why it is left to a person. It is safe to repeat.
func (d *Desk) Repair(ctx context.Context, id int64) error {
	err := d.tryRepair(ctx, id)
	switch {
	case errors.Is(err, payments.ErrChannelUnavailable):
		return d.retryLater(ctx, id)
	case refusal.Is(err), batch.BrokeConstraint(err):
		return d.decline(ctx, id, err.Error())
	}
	return err
}

// retryLater counts a try that the channel did not answer.
func (d *Desk) retryLater(ctx context.Context, id int64) error {
	var silences int
	err := d.transact(ctx, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `UPDATE tickets SET repair_tries = repair_tries + 1 WHERE id = $1 AND repair_due_at IS NOT NULL RETURNING repair_tries`,
			id).Scan(&silences); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE tickets SET repair_due_at = $2 WHERE id = $1`, id, d.config.Now().Add(backoff.Doubled(firstRetry, silences-1, longestRetry)))
		return err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil || silences < maxSilences {
		return err
	}
	return d.decline(ctx, id, fmt.Sprintf("the channel gave no answer in %d tries", silences))
}

func (d *Desk) decline(ctx context.Context, id int64, why string) error {
	return d.transact(ctx, func(tx pgx.Tx) error {
		h, err := d.take(ctx, tx, id)
		if err != nil || !h.repairDue {
			return err
		}
		return h.move(ctx, tickets.Open, "", Entry{Author: fsm.System, Action: "declined", Note: "Left to a person: " + why + "."})
	})
}

func (d *Desk) tryRepair(ctx context.Context, id int64) error {
	seen, err := get(ctx, d.config.Pool, id)
	if err != nil || seen.State != tickets.Open {
		return err
	}
	if limit := d.config.Policy.Repair.MaxAmount; !limit.allows(seen.Amount, seen.Currency) {
		return errNotRepaired.With("it is more than repair.max_amount, %s", limit.inWords(seen.Currency))
	}
	said, err := d.ask(ctx, seen, kinds.Apply)
	if err != nil {
		return err
	}
	// The desk's lock makes the day's cap hold across servers. The brake's keeps one from being set between our look and our commit.
	return d.transact(ctx, func(tx pgx.Tx) error {
		var braked []string
		statements := &pgx.Batch{}
		statements.Queue(lockDesk)
		brake.Read(statements, &braked)
		if err := tx.SendBatch(ctx, statements).Close(); err != nil {
			return err
		}
		h, err := d.take(ctx, tx, id)
		if err != nil || !h.repairDue {
			return err
		}
		if h.Amount != seen.Amount || slices.Contains(braked, h.brake) {
			_, err := tx.Exec(ctx, `UPDATE tickets SET repair_due_at = $2 WHERE id = $1`, id, h.now)
			return err
		}
		if h.SKU != "" {
			return d.repairStock(ctx, h)
		}
		return d.repairPayment(ctx, h, said)
	})
}

// repairStock asks no channel: CANCELLED is final, and a payment that comes later is refunded.
func (d *Desk) repairStock(ctx context.Context, h *hand) error {
	if h.orderStatus != fsm.Cancelled {
		return errNotRepaired.With("the order is not CANCELLED")
	}
	if d.config.Policy.Repair.OnlyPropose {
		return d.propose(ctx, h, kinds.Release, answers{}, Entry{Author: fsm.System, Note: "The order is CANCELLED."})
	}
	outcome, err := d.correctStock(ctx, h.tx, h, kinds.Release, h.origin(fsm.System))
	if err != nil {
		return err
	}
	return h.repaired(ctx, outcome)
}

func (d *Desk) repairPayment(ctx context.Context, h *hand, said answers) error {
	capture := said.payment
	switch paid := h.orderStatus == fsm.Paid || h.orderStatus == fsm.Refunded; {
	case h.paymentStatus == fsm.PaymentKept && paid, h.paymentStatus == fsm.PaymentReturning, h.paymentStatus == fsm.PaymentReturned:
		note := "The payment has been recorded meanwhile, and is " + string(h.paymentStatus) + "."
		return h.move(ctx, tickets.Closed, "settled", Entry{Author: fsm.System, Action: "settled", Note: note})
	case h.paymentStatus != "":
		return errNotRepaired.With("the payment is already recorded as %s", h.paymentStatus)
	case capture == nil:
		return errNotRepaired.With("the bill names no transaction")
	case capture.Refunded: // holding it raises the ticket to a kind that is not repaired
		if result, err := d.config.Machine.ApplyTx(ctx, h.tx, *capture); err != nil || result.Outcome == fsm.Ticketed {
			return err
		}
		return errNotRepaired.With("the payment is recorded for another order")
	case capture.Amount != h.Amount || capture.Currency != h.Currency:
		return errNotRepaired.With("the channel now says that the payment is of %s", inWords(capture.Amount, capture.Currency))
	case capture.Amount != h.orderDue:
		return errNotRepaired.With("the payment does not fit an order")
	case d.config.Policy.Repair.OnlyPropose:
		action := kinds.Refund
		if h.orderStatus == fsm.Init {
			action = kinds.Apply
		}
		return d.propose(ctx, h, action, said, Entry{Author: fsm.System, Note: "The channel confirms the payment, and the order is " + string(h.orderStatus) + "."})
	}
	if err := d.checkDailyCap(ctx, h); err != nil {
		return err
	}
	result, err := d.config.Machine.ApplyTx(ctx, h.tx, fsm.Pay{Capture: capture.Capture, Origin: h.origin(fsm.System)})
	if err != nil {
		return err
	}
	if result.Outcome != fsm.Applied && result.Outcome != fsm.Returning {
		return errNotRepaired.With("the payment does not fit its order, or is recorded for another")
	}
	return h.repaired(ctx, "The channel confirmed it. "+describePayment(result.Order, h.Ticket))
}

func (d *Desk) checkDailyCap(ctx context.Context, h *hand) error {
	zone, limit := d.config.Zone, d.config.Policy.Repair.MaxDailyAmount
	var spent int64
	err := h.tx.QueryRow(ctx, `SELECT coalesce(sum(r.amount), 0) FROM repairs r JOIN tickets t ON t.id = r.ticket_id WHERE at >= $1 AND currency = $2`,
		reconcile.DayOf(h.now.In(zone)).Start(zone), h.Currency).Scan(&spent)
	if err == nil && !limit.allows(spent+h.Amount, h.Currency) {
		return errNotRepaired.With("it would take today's repairs past repair.max_daily_amount, %s", limit.inWords(h.Currency))
	}
	return err
}

func (h *hand) repaired(ctx context.Context, note string) error {
	if _, err := h.tx.Exec(ctx, `INSERT INTO repairs (ticket_id, at, amount) VALUES ($1, $2, $3)`, h.ID, h.now, h.Amount); err != nil {
		return err
	}
	return h.move(ctx, tickets.Closed, "repaired", Entry{Author: fsm.System, Action: "repaired", Note: note})
}
