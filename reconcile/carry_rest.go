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

	"github.com/reconctl/reconctl/internal/base/disklist"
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
		err := cmp.Or(writeMember(ctx, out, "trades", l.trades), writeMember(ctx, out, "credits", l.credits))
		if string(small) == "{}" {
			out.next = ""
		}
		return cmp.Or(err, out.write(small[1:]))
	}
	return rest
}

// objectWriter writes JSON in pieces, each after the punctuation that the one before it left.
type objectWriter struct {
	w    io.Writer
	next string
}

func (o *objectWriter) write(text []byte) error {
	_, err := o.w.Write(append([]byte(o.next), text...))
	o.next = ","
	return err
}

func writeMember[T openTrade | bankLine](ctx context.Context, out *objectWriter, name string, list *disklist.List[T]) error {
	if list.Len() == 0 {
		return nil
	}
	out.next += `"` + name + `":[`
	err := list.Each(ctx, func(item *T) error { return out.write(encode(item)) })
	out.next = ""
	return cmp.Or(err, out.write([]byte("]")))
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
	var text io.Reader = bytes.NewReader(carry.Settlement)
	switch {
	case carry.rest != nil && carry.rest.settlement != nil:
		out, in := io.Pipe()
		done := make(chan struct{})
		defer func() { _, _ = out.Close(), <-done }()
		go func() {
			defer close(done)
			in.CloseWithError(carry.rest.settlement(in))
		}()
		text = out
	case len(carry.Settlement) == 0 || string(carry.Settlement) == "null":
		return nil
	}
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

// scanMember gives each element of an array to take, which reports whether it is whole.
func scanMember[T openTrade | bankLine](in *jsontext.Decoder, take func(*T) bool) error {
	if opening, err := in.ReadToken(); err != nil || opening.Kind() != '[' {
		return errDamagedSettlement
	}
	for in.PeekKind() != ']' {
		var item *T
		if value, err := in.ReadValue(); err != nil || json.Unmarshal(value, &item) != nil || item == nil || !take(item) {
			return errDamagedSettlement
		}
	}
	_, err := in.ReadToken()
	return err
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
