package fsm

import (
	"strings"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// Cancel cancels an unpaid order and releases its stock. Close its attempts first, or a buyer who has just
// paid is refunded.
type Cancel struct {
	OrderID string
	Origin  Origin
}

func (e Cancel) subject() subject { return subject{orderID: e.OrderID} }
func (e Cancel) validate() error  { return checkOrderID(e.OrderID) }

func (e Cancel) decide(o *Order, c *changes) (Outcome, error) {
	switch {
	case !o.exists():
		return "", ErrOrderNotFound
	case o.Status == Cancelled:
		return Repeated, nil
	case !c.cancel(o, e.Origin.orSystem("requested")):
		return "", ErrAlreadyPaid
	}
	return Applied, nil
}

// Expire cancels an unpaid order that is past its expiry. It is Ignored until each attempt's channel has
// answered, or has stayed silent for a bounded time.
type Expire struct {
	OrderID string
}

func (e Expire) subject() subject { return subject{orderID: e.OrderID} }
func (e Expire) validate() error  { return checkOrderID(e.OrderID) }

func (e Expire) decide(o *Order, c *changes) (Outcome, error) {
	unasked := find(o.Attempts, func(a *Attempt) bool { return a.Status == AttemptOpen && a.silences < maxSilences })
	if c.now.Before(o.ExpiresAt) || unasked != nil || !c.cancel(o, Origin{"expired", System}) {
		return Ignored, nil
	}
	return Applied, nil
}

func (c *changes) cancel(o *Order, origin Origin) bool {
	if !c.fire(o, cancel, origin) {
		return false
	}
	c.releasePrepaid(o, origin.Author)
	for i, sale := range o.sales {
		if sale != "" {
			c.allowances[allowanceKey{sale, o.UserID}] -= o.Items[i].Quantity
		}
	}
	return true
}

// CheckOrderID refuses an id that no order can have.
func CheckOrderID(id string) error {
	foreign := func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	}
	if id == "" || len(id) > 64 || id[0] == '-' || strings.ContainsFunc(id, foreign) { // a spreadsheet takes a leading minus for a formula
		return refusal.ErrInvalidField.With("must be 1 to 64 of A-Z a-z 0-9 _ -, and not begin with -, not %.70q", id).At("order_id")
	}
	return nil
}

// checkOrderID is for an id that must name an order: one of another form names none.
func checkOrderID(id string) error {
	if CheckOrderID(id) != nil {
		return ErrOrderNotFound
	}
	return nil
}
