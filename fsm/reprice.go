package fsm

import (
	"cmp"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// maxRepricings bounds the order's row, which holds them.
const maxRepricings = 20

// ErrTooManyRepricings refuses a repricing past maxRepricings.
var ErrTooManyRepricings = refusal.New(refusal.Conflict, "too_many_repricings", "the order has been repriced too often; cancel it and place another")

// Repricing is one change of an unpaid order's amount.
type Repricing struct {
	ID     string    `json:"id"`
	Was    int64     `json:"was"`
	Amount int64     `json:"amount"`
	Reason string    `json:"reason,omitempty"`
	Author string    `json:"author"`
	At     time.Time `json:"at"`
}

// Reprice changes the amount of an unpaid order. The attempts that ask for the old one are closed, and a payment of one of
// them goes back. Close them first, or a buyer who has just paid is refunded.
type Reprice struct {
	OrderID string
	ID      string // unique within the order, so that a late repeat does not undo a later change
	Amount  int64
	Reason  string
	Author  string
}

func (e Reprice) subject() subject { return subject{orderID: e.OrderID} }

func (e Reprice) validate() error {
	return cmp.Or(refusal.CheckName("id", e.ID), refusal.CheckAmount("amount", e.Amount), refusal.CheckText("reason", e.Reason, maxReason),
		refusal.CheckText("author", e.Author, 64), checkOrderID(e.OrderID))
}

// WouldChange reports whether the event would change the order's amount, as the order stands.
func (e Reprice) WouldChange(o Order, now time.Time) bool {
	outcome, _ := e.judge(&o, now)
	return e.validate() == nil && outcome == Applied && e.Amount != o.Amount
}

func (e Reprice) judge(o *Order, now time.Time) (Outcome, error) {
	switch same := o.Repricing(e.ID); {
	case same != nil && same.Amount == e.Amount && same.Reason == e.Reason:
		return Repeated, nil
	case same != nil:
		return "", ErrIDReused.At("id")
	case o.Status == Paid || o.Status == Refunded:
		return "", ErrAlreadyPaid
	case len(o.Repricings) >= maxRepricings:
		return "", ErrTooManyRepricings
	}
	if err := o.checkPayable(now); err != nil {
		return "", err
	}
	if e.Amount <= o.Prepaid {
		return "", ErrAlreadyPrepaid.With("must be more than the %d that the wallet pays; cancel the order to release that", o.Prepaid).At("amount")
	}
	return Applied, nil
}

func (e Reprice) decide(o *Order, c *changes) (Outcome, error) {
	if outcome, err := e.judge(o, c.now); outcome != Applied {
		return outcome, err
	}
	if e.Amount != o.Amount {
		c.outdateAttempts(o)
	}
	change := Repricing{ID: e.ID, Was: o.Amount, Amount: e.Amount, Reason: e.Reason, Author: cmp.Or(e.Author, System), At: c.now.UTC()}
	o.Amount, o.Repricings = e.Amount, append(o.Repricings, change)
	c.repricings = append(c.repricings, repricingRow{o.ID, change})
	return Applied, nil
}

// outdateAttempts has those closed that ask for what is due now, which is about to change.
func (c *changes) outdateAttempts(o *Order) {
	for i := range o.Attempts {
		if attempt := &o.Attempts[i]; attempt.oldPrice == 0 {
			attempt.oldPrice = o.Due()
			c.attempts.add(o.ID, o)
			c.replace(o, attempt)
		}
	}
}

// Repricing finds one of the order's repricings, or gives nil.
func (o *Order) Repricing(id string) *Repricing {
	return find(o.Repricings, func(r *Repricing) bool { return r.ID == id })
}

// asPlaced gives the order as the request that made it was answered.
func (o *Order) asPlaced() Order {
	first := *o
	first.Prepaid, first.PrepaidAccount = 0, ""
	if len(o.Repricings) > 0 {
		first.Amount, first.Repricings = o.Repricings[0].Was, nil
	}
	if first.Amount > 0 {
		first.Status, first.PaidAt = Init, time.Time{}
	}
	return first
}

type repricingRow struct {
	orderID string
	Repricing
}

// writeRepricings must come before any change of state, after which the amount is fixed.
func (c *changes) writeRepricings(statements *pgx.Batch) {
	for _, r := range c.repricings {
		expectRows(statements.Queue(`UPDATE orders SET amount = $2, repricings = coalesce(repricings, '[]') || $3::jsonb WHERE id = $1`,
			r.orderID, r.Amount, jsonOf(r.Repricing, 1)), "orders", 1)
	}
}
