package fsm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/internal/pg/segments"
	"github.com/reconctl/reconctl/internal/wallet"
)

const (
	causeImported = "imported"
	// sumPrefix begins the id of a refund that stands for an export's figure.
	sumPrefix = "SUM-"
)

// ErrImportConflict refuses an imported order that contradicts what the service has of it.
var ErrImportConflict = refusal.New(refusal.Conflict, "import_conflict", "the order differs from the one that the service has")

// ImportedOrder is an order as another system left it.
type ImportedOrder struct {
	NewOrder
	// Payments is empty if it is open or free. A wallet's part follows the channel's, and needs no transaction id.
	Payments []Capture
	// StartedOn names the accounts on which an open order's buyer may still hold a code to pay with.
	StartedOn []string
	Refunds   []ImportedRefund
	Author    string
}

// ImportedRefund has succeeded. One with no id stands for all that the order has had refunded.
type ImportedRefund struct {
	ID       string
	Amount   int64
	ToWallet bool
	At       time.Time
}

// ImportResult is Applied if the import added anything to the order, Repeated if it did not, or else a refusal.
type ImportResult struct {
	Outcome Outcome
	Refusal error
}

// Import adds what the service lacks of each order, in the caller's READ COMMITTED transaction. It sends no event, moves no user's
// wallet, and leaves each SKU's available stock as it was. After a refusal, roll the transaction back.
func (m *Machine) Import(ctx context.Context, tx pgx.Tx, orders []ImportedOrder) ([]ImportResult, error) {
	results, skus := make([]ImportResult, len(orders)), []string{}
	for i, order := range orders {
		results[i].Outcome = Repeated
		for _, step := range append(order.placing(), order.refunding()...) {
			results[i].Refusal = cmp.Or(results[i].Refusal, step.validate())
		}
		if results[i].Refusal == nil {
			skus = append(skus, batch.Column(order.Items, func(item *Item) string { return item.SKU })...)
		}
	}
	slices.Sort(skus)
	if _, err := tx.Exec(ctx, `INSERT INTO stock (sku, segment) SELECT sku, generate_series(0, $2::int - 1) FROM unnest($1::text[]) sku ON CONFLICT DO NOTHING`,
		slices.Compact(skus), segments.Count); err != nil {
		return nil, err
	}
	// The database lets one write take an order only one step, so the refunds have their own.
	for _, steps := range []func(ImportedOrder) []Event{ImportedOrder.placing, ImportedOrder.refunding} {
		var events []Event
		var owners []*ImportResult
		for i, order := range orders {
			for _, step := range steps(order) {
				if results[i].Refusal == nil {
					events, owners = append(events, unannounced{step}), append(owners, &results[i])
				}
			}
		}
		answers, err := m.apply(ctx, tx, events)
		if err != nil {
			return nil, err
		}
		for i, answer := range answers {
			if owners[i].Refusal = cmp.Or(owners[i].Refusal, answer.Err); answer.Value.Outcome == Applied {
				owners[i].Outcome = Applied
			}
		}
	}
	return results, nil
}

func (i ImportedOrder) placing() []Event { return []Event{importOrder(i)} }

func (i ImportedOrder) refunding() []Event {
	return batch.Column(i.Refunds, func(refund *ImportedRefund) Event { return importRefund{*refund, i.ID, i.Author} })
}

// unannounced is an event of which the shop and the channels know already.
type unannounced struct{ Event }

func (e unannounced) decide(o *Order, c *changes) (Outcome, error) {
	announcements, tasks, tickets := c.announcements, c.tasks, c.tickets
	defer func() { c.announcements, c.tasks, c.tickets = announcements, tasks, tickets }()
	return e.Event.decide(o, c)
}

type importOrder ImportedOrder

func (e importOrder) subject() subject {
	if len(e.Payments) == 0 {
		return subject{orderID: e.ID}
	}
	return subject{orderID: e.ID, transactionID: e.Payments[0].TransactionID}
}

func (e importOrder) validate() error {
	left := e.Amount
	for i, payment := range e.Payments {
		switch left -= payment.Amount; {
		case i > 1 || i == 1 && (payment.Channel != wallet.Channel || e.Payments[0].Channel == wallet.Channel):
			return ErrInvalidField.With("is paid in several parts, and the service takes one payment and one part from a wallet")
		case payment.Channel != wallet.Channel && payment.TransactionID == "":
			return ErrInvalidField.With("is empty, and a refund needs it; export the channel's number for each payment").At("transaction_id")
		}
		if err := cmp.Or(refusal.CheckAmount("amount", payment.Amount), refusal.CheckText("transaction_id", payment.TransactionID, 64)); err != nil {
			return err
		}
	}
	if left != 0 && len(e.Payments) > 0 {
		return ErrInvalidAmount.With("is not the sum of the order's payments").At("amount")
	}
	return cmp.Or(e.Validate(), refusal.CheckName("author", e.Author))
}

func (e importOrder) decide(o *Order, c *changes) (Outcome, error) {
	terms, kept, paid := e.normal(), o.keptPayment(), len(e.Payments) > 0
	switch first := o.asPlaced(); {
	case !o.exists():
	case first.Amount != e.Amount || o.Currency != e.Currency || o.UserID != e.UserID || !slices.Equal(o.Items, terms.Items):
		return "", ErrImportConflict.With("the service has this id with another user, amount or goods (%s, %s)", o.UserID, inWords(first.Amount, o.Currency))
	case !paid, kept != nil && kept.Channel == e.Payments[0].Channel && (kept.Channel == wallet.Channel || kept.TransactionID == e.Payments[0].TransactionID):
		return Repeated, nil
	case o.Status != Init || o.Due() != e.Amount:
		return "", ErrImportConflict.With("it has been paid, repriced or cancelled here since it was imported, and is %s; take its rows out, and look at it with `reconctl order show`", o.Status)
	}
	if paid && c.transactions[transactionKey{e.Payments[0].TransactionID, e.Payments[0].Channel}] {
		return "", ErrImportConflict.With("its transaction %s is recorded already, for another order or on a ticket", e.Payments[0].TransactionID)
	}
	origin := Origin{causeImported, e.Author}
	if !o.exists() {
		c.placeImported(o, terms, origin)
		for _, account := range e.StartedOn {
			// A channel could have known the order only by an id of its own form.
			if !paid && !e.Free && numberFor(o.ID, Attempt{sequence: 1}) == "" {
				o.addAttempt(account, 0, c.now)
				c.attempts.add(o.ID, o)
			}
		}
	}
	if paid || e.Free {
		c.payImported(o, e.Payments, origin)
	}
	return Applied, nil
}

// placeImported brings the order's goods with it, since the old system has taken them off the shelf.
func (c *changes) placeImported(o *Order, n NewOrder, origin Origin) {
	o.UserID, o.Status, o.Amount, o.Currency, o.Items = n.UserID, Init, n.Amount, n.Currency, n.Items
	o.CreatedAt, o.ExpiresAt, o.version, o.sales = c.now, c.now.Add(n.ExpiresIn), 1, make([]string, len(n.Items))
	for _, item := range o.Items {
		c.addFlow(Flow{SKU: item.SKU, Kind: Adjust, Quantity: item.Quantity, Origin: Origin{"import of " + o.ID, origin.Author}}, o.segment)
	}
	c.moveStock(o, Reserve, o.Items, "")
	c.placed = append(c.placed, o)
	c.history = append(c.history, historyRow{o.ID, o.version, "", Init, origin})
}

func (c *changes) payImported(o *Order, payments []Capture, origin Origin) {
	o.PaidAt = c.now
	for i, capture := range payments {
		if i == 0 {
			o.PaidAt, c.backdated = capture.PaidAt, append(c.backdated, o)
		} else {
			o.Prepaid, o.PrepaidAccount, c.prepaid = capture.Amount, capture.Account, append(c.prepaid, o)
		}
		if capture.OrderID, capture.Currency = o.ID, o.Currency; capture.Channel == wallet.Channel {
			c.spend(o, wallet.Funding, capture.Account, capture.Amount, o.PaidAt, origin.Author)
		} else {
			c.record(o, capture).Status = PaymentKept
			c.finishAttempt(o, o.attempt(capture.Account, ""), AttemptPaid)
		}
	}
	c.fire(o, pay, origin)
}

// writeBackdated must come before the change of state, which keeps a time of payment that is already there.
func (c *changes) writeBackdated(statements *pgx.Batch) {
	for _, o := range c.backdated {
		statements.Queue(`UPDATE orders SET paid_at = $2 WHERE id = $1`, o.ID, o.PaidAt)
	}
}

type importRefund struct {
	ImportedRefund
	orderID, author string
}

func (e importRefund) id() string {
	digest := sha256.Sum256(fmt.Append(nil, e.orderID, " ", e.Amount))
	return cmp.Or(e.ID, fmt.Sprintf("%s%X", sumPrefix, digest[:12]))
}

func isImportedSum(r Refund) bool {
	return r.Origin.Cause == causeImported && strings.HasPrefix(r.ID, sumPrefix)
}

func (e importRefund) subject() subject { return subject{orderID: e.orderID, refundID: e.id()} }

func (e importRefund) validate() error {
	return cmp.Or(refusal.CheckText("refund_id", e.ID, 64), refusal.CheckAmount("refunded", e.Amount))
}

func (e importRefund) decide(o *Order, c *changes) (Outcome, error) {
	amount := e.Amount
	for _, earlier := range o.Refunds {
		if e.ID == "" && earlier.Origin.Cause == causeImported {
			amount -= earlier.Total()
		}
	}
	switch same := o.Refund(e.id()); {
	case amount <= 0 || same != nil && same.Total() == amount:
		return Repeated, nil
	case e.ID != "" && slices.ContainsFunc(o.Refunds, isImportedSum):
		return "", ErrImportConflict.With("its refunds were imported as one sum, which refund %s may be part of; go on without a table of refunds", e.ID)
	case c.refundIDs[e.id()]:
		return "", ErrImportConflict.With("the service has its refund %s with another order or amount", e.id())
	}
	refund := Refund{ID: e.id(), Origin: Origin{causeImported, e.author}}
	payment, err := o.shareOut(&refund, amount)
	if err != nil {
		return "", err
	}
	if part := o.prepaidPayment(); e.ToWallet && part != nil && amount <= o.refundable(part) {
		payment, refund.Amount, refund.toWallet = part, amount, 0
	}
	// It keeps its own day, on whose bill its line is.
	defer func(now time.Time) { c.now = now }(c.now)
	c.now = e.At
	c.completeRefund(o, c.addRefund(o, payment, refund))
	return Applied, nil
}
