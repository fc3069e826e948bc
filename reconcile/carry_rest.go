package reconcile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// The long parts of a carry pass into a run and out of it one record at a time.

// carryRest stands for a carry's Orders and Settlement while they are on disk.
type carryRest struct {
	count      int64
	orders     Each[CarriedOrder]
	settlement func(io.Writer) error // nil if there is none
}

// Len counts the carry's orders, wherever they are.
func (c *Carry) Len() int64 {
	if c.rest != nil {
		return c.rest.count
	}
	return int64(len(c.Orders))
}

// EachOrder gives the carry's orders, wherever they are.
func (c *Carry) EachOrder(visit func(*CarriedOrder) error) error {
	if c.rest != nil {
		return c.rest.orders(visit)
	}
	return eachOf(c.Orders)(visit)
}

// Only gives a carry with some of the orders, as a [Part] needs. It is for [Options.Carry] alone.
func (c *Carry) Only(keep func(orderID string) bool) *Carry {
	share := *c
	share.Orders, share.Settlement, share.rest = nil, nil, &carryRest{orders: func(visit func(*CarriedOrder) error) error {
		return c.EachOrder(func(order *CarriedOrder) error {
			if !keep(order.OrderID) {
				return nil
			}
			return visit(order)
		})
	}}
	if c.hasSettlement() {
		share.rest.settlement = c.writeSettlement
	}
	return &share
}

func (c *Carry) hasSettlement() bool {
	return c.rest != nil && c.rest.settlement != nil || len(c.Settlement) > 0 && string(c.Settlement) != "null"
}

func (c *Carry) writeSettlement(w io.Writer) (err error) {
	if c.rest != nil && c.rest.settlement != nil {
		return c.rest.settlement(w)
	} else if c.hasSettlement() {
		_, err = w.Write(c.Settlement)
	}
	return err
}

// load brings the rest into memory.
func (c *Carry) load() (err error) {
	rest := c.rest
	if c.rest = nil; rest.settlement != nil {
		var text bytes.Buffer
		err = rest.settlement(&text)
		c.Settlement = text.Bytes()
	}
	return cmp.Or(err, rest.orders.into(&c.Orders))
}

// carryRest gives what the run leaves.
func (r *run) carryRest(ctx context.Context) *carryRest {
	l, small := r.lists, encode(&r.settlement)
	rest := &carryRest{count: l.orders.Len(), orders: eachIn(ctx, l.orders)}
	if r.options.Part == PartOrders || l.trades.Len()+l.credits.Len() == 0 && string(small) == "{}" {
		return rest
	}
	rest.settlement = func(w io.Writer) error {
		out := &objectWriter{w: w, next: "{"}
		var err error
		if l.trades.Len() > 0 {
			err = writeMember(out, "trades", eachIn(ctx, l.trades))
		}
		if l.credits.Len() > 0 && err == nil {
			err = writeMember(out, "credits", eachIn(ctx, l.credits))
		}
		if string(small) == "{}" {
			out.next = ""
		}
		return cmp.Or(err, out.write(small[1:]))
	}
	return rest
}

func (e *Engine) takeCarriedOrder(stored *CarriedOrder) error {
	var s story
	if err := json.Unmarshal(stored.State, &s); err != nil || len(stored.OrderID) > spool.MaxKey || s.Order == nil && s.Others != nil {
		return fmt.Errorf("the carry of order %.40q is damaged; run the day before again", stored.OrderID)
	}
	for i := range s.Refunds {
		s.Refunds[i].table = tableRefunds
	}
	for i := range s.Lines {
		if s.Lines[i].table = tableLines; orderIDOf(stored.OrderID) == "" {
			e.wanted.wantOrderOf(s.Lines[i].RefundID, s.Lines[i].TransactionID)
		}
	}
	s.each(func(carried *entry) { e.accounts.number(carried.Account) })
	for _, f := range s.Open {
		e.accounts.number(f.Account)
	}
	e.lanes[0].hasTransactions = true // or may have
	packValue(e.lanes[0], byOrder, stored.OrderID, tableCarried, &s)
	return nil
}

var errDamagedSettlement = errors.New("the carry's settlement is damaged; run the day before again")

func (e *Engine) takeCarriedSettlement(carry *Carry) error {
	if !carry.hasSettlement() {
		return nil
	}
	text, in := io.Pipe()
	done := make(chan struct{})
	defer func() { _, _ = text.Close(), <-done }()
	go func() {
		defer close(done)
		in.CloseWithError(carry.writeSettlement(in))
	}()
	small, err := scanObject(text, func(name string, in *jsontext.Decoder) (bool, error) {
		switch name {
		case "trades":
			return true, scanMember(in, e.takeCarriedTrade)
		case "credits":
			return true, scanMember(in, e.takeCarriedCredit)
		}
		return false, nil
	})
	s := &e.settlement
	if err != nil || json.Unmarshal(small, s) != nil || slices.Contains(s.Payouts, nil) || slices.Contains(s.Payable, nil) {
		return errDamagedSettlement
	}
	for _, known := range slices.Concat(s.Balances, s.Debts) {
		e.accounts.number(known.Account)
	}
	e.numberSenders(s.Payouts)
	return nil
}

func (e *Engine) takeCarriedTrade(trade *openTrade) bool {
	if len(trade.Key) > spool.MaxKey {
		return false
	}
	e.accounts.number(trade.Account)
	packValue(e.lanes[0], byTransaction, trade.Key, tableCarried, trade)
	return true
}

func (e *Engine) takeCarriedCredit(credit *bankLine) bool {
	if slices.Contains(credit.Payouts, nil) || slices.ContainsFunc(credit.Orders, func(id string) bool { return len(id) > spool.MaxKey }) {
		return false
	}
	e.accounts.number(credit.Account)
	e.numberSenders(credit.Payouts)
	credit.carried = true
	e.carriedCredits.Add(credit)
	return true
}

func (e *Engine) numberSenders(payouts []*payout) {
	for _, p := range payouts {
		e.accounts.number(p.Sent.Account)
	}
}
