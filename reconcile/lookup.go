package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// Some rows do not name their order: a UnionPay refund has only its own number and its payment's, and a bank credit has free text.
// They are held until everything is in, and one pass over the orders finds theirs.

// clue is something that can lead to an order.
type clue struct {
	table table // tableOrders: an order id. tableRefunds: a refund id. tableLines: a transaction id
	text  string
}

// directory gives, for each clue that is wanted, the orders that have it.
type directory struct {
	mu     sync.Mutex
	orders map[clue]*[]string
}

func (d *directory) want(clues ...clue) {
	for _, c := range clues {
		if c.text != "" {
			d.orders[c] = new([]string)
		}
	}
}

func (d *directory) note(c clue, orderID string) {
	if found := d.orders[c]; found != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		if len(*found) < 2 && !slices.Contains(*found, orderID) { // two are enough to know that it is ambiguous
			*found = append(*found, strings.Clone(orderID))
		}
	}
}

// find gives the order of the first clue that leads to exactly one.
func (d *directory) find(clues ...clue) string {
	for _, c := range clues {
		if found := d.orders[c]; found != nil && len(*found) == 1 {
			return (*found)[0]
		}
	}
	return ""
}

func lineClues(refundID, transactionID string) []clue {
	return []clue{{tableRefunds, refundID}, {tableLines, transactionID}}
}

// strayClues gives the clues of a carried line whose order was not found on its own day.
func (c *carriedOrder) strayClues() []clue {
	if orderIDOf(c.key) != "" || len(c.Lines) == 0 {
		return nil
	}
	return lineClues(c.Lines[0].RefundID, c.Lines[0].TransactionID)
}

// findOrders puts the carry, the held lines and the bank's credits with their orders.
func (r *run) findOrders(ctx context.Context) error {
	d := &directory{orders: map[clue]*[]string{}}
	for _, c := range r.carried {
		d.want(c.strayClues()...)
	}
	for _, f := range r.feeds {
		for _, line := range f.orderless {
			d.want(lineClues(line.RefundID, line.TransactionID)...)
		}
	}
	for _, line := range r.bankLines {
		for _, word := range r.orderWords(line) {
			d.want(clue{tableOrders, word})
		}
	}
	if len(d.orders) > 0 {
		if err := r.fillDirectory(ctx, d); err != nil {
			return err
		}
	}

	lane := r.lanes[0]
	for i, c := range r.carried {
		*pack[packedHead](lane.byOrder, cmp.Or(d.find(c.strayClues()...), c.key), "", "") = newHead(tableCarried, 0, "", int64(i))
	}
	for _, f := range r.feeds {
		for _, line := range f.orderless {
			key := cmp.Or(d.find(lineClues(line.RefundID, line.TransactionID)...), noOrder+cmp.Or(line.RefundID, line.TransactionID))
			lane.addLine(key, &line.Line, line.source)
		}
	}
	for _, line := range r.bankLines {
		if orderID := soleOrder(d, r.orderWords(line)); orderID != "" {
			line.assigned = true
			lane.addLine(orderID, &Line{
				TransactionID: line.ID, Currency: line.Currency, Amount: line.Amount, FeeBase: line.Amount,
				Time: line.Time, Row: line.Source.Row, Kind: LinePayment,
			}, line.source)
		}
	}
	return nil
}

func (r *run) orderWords(line *bankLine) []string {
	if line.Amount <= 0 || !r.includes(line.Day) || !r.options.Books.Orders {
		return nil
	}
	return line.words()
}

// soleOrder gives the one order that the words name. Of an id and a part of it, such as A-1 and A, the longer counts.
func soleOrder(d *directory, words []string) string {
	words = slices.DeleteFunc(words, func(word string) bool { return d.find(clue{tableOrders, word}) == "" })
	if len(words) == 0 {
		return ""
	}
	longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
	parts := idWords(longest)
	if slices.ContainsFunc(words, func(word string) bool { return word != longest && !slices.Contains(parts, word) }) {
		return ""
	}
	return longest
}

func (r *run) fillDirectory(ctx context.Context, d *directory) error {
	for _, c := range r.carried {
		if orderIDOf(c.key) == "" {
			continue
		}
		c.each(func(e *entry) { d.noteEntry(c.key, e.table, e.TransactionID, e.RefundID) })
	}
	visit := func(key string, values [][]byte) {
		for _, value := range values {
			switch t := headOf(value).table; t {
			case tableOrders, tableRefunds:
				_, transaction, refund := unpack[packedMoney](value)
				d.noteEntry(key, t, transaction, refund)
			case tableLines:
				_, transaction, _ := unpack[packedLine](value)
				d.noteEntry(key, t, transaction, "")
			}
		}
	}
	return r.byOrder.Each(ctx, slices.Repeat([]spool.Visit{visit}, len(r.lanes)))
}

func (d *directory) noteEntry(orderID string, t table, transactionID, refundID string) {
	d.note(clue{tableLines, transactionID}, orderID)
	switch t {
	case tableOrders:
		d.note(clue{tableOrders, orderID}, orderID)
	case tableRefunds:
		d.note(clue{tableRefunds, refundID}, orderID)
	}
}
