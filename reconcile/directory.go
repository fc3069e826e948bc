package reconcile

import (
	"slices"
	"strings"
	"sync"
)

// directory finds the orders of what does not name one in a column of its own: a UnionPay refund has only its own number
// and its payment's, and a bank's credit has free text. It holds only the orders that something asks for.
type directory struct {
	mu                         sync.Mutex
	ids, refunds, transactions index // ids are in lower case, since payers type them
}

type index map[string]*[]listing

// listing is an order as the directory knows it.
type listing struct {
	claimant
	currency string
	amount   int64 // of the whole order
	byBank   bool
}

func (x index) want(text string) {
	if text != "" {
		x[text] = new([]listing)
	}
}

func (x index) find(text string) []listing {
	if found := x[text]; found != nil {
		return *found
	}
	return nil
}

// findID spares the many orders that nothing asks for an allocation.
func (d *directory) findID(id string) *[]listing {
	var buffer [MaxIDBytes + 1]byte
	lower := buffer[:copy(buffer[:], id)]
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return d.ids[string(lower)]
}

func (d *directory) wantID(id string) {
	if len(id) <= MaxIDBytes {
		d.ids.want(strings.Map(func(c rune) rune {
			if 'A' <= c && c <= 'Z' {
				return c + 'a' - 'A'
			}
			return c
		}, id))
	}
}

// named gives the order with the id in any letter case, unless two differ only in case.
func (d *directory) named(id string) (listing, bool) {
	if found := d.findID(id); found != nil && len(id) <= MaxIDBytes {
		for _, order := range *found {
			if order.orderID == id || len(*found) == 1 {
				return order, true
			}
		}
	}
	return listing{}, false
}

func (d *directory) isEmpty() bool { return len(d.ids)+len(d.refunds)+len(d.transactions) == 0 }

func (r *run) openDirectory() {
	d := &r.pairing.directory
	d.ids, d.refunds, d.transactions = index{}, index{}, index{}
	if !r.options.Books.Orders || r.options.Part == PartSettlement {
		return
	}
	for _, f := range r.feeds {
		for _, line := range f.orderless {
			d.refunds.want(line.refundID)
			d.transactions.want(line.transactionID)
		}
	}
	for _, c := range r.carried {
		for i := 0; orderIDOf(c.key) == "" && i < len(c.Lines); i++ {
			d.refunds.want(c.Lines[i].RefundID)
			d.transactions.want(c.Lines[i].TransactionID)
		}
	}
	anyReversal := slices.ContainsFunc(r.bankLines, func(line *bankLine) bool { return line.Reversal != 0 })
	for _, line := range r.bankLines {
		for i := 0; anyReversal && i < len(line.Orders); i++ {
			d.wantID(line.Orders[i])
		}
		if line.Reversal != 0 || line.isFree() || line.Surplus {
			d.transactions.want(line.ID)
			for _, word := range line.words() {
				d.wantID(word)
			}
		}
	}
	for _, targets := range r.pairing.hand.targets {
		for _, target := range targets {
			d.wantID(target.orderID)
		}
	}
}

// eachEntry calls f with the entries of the directory under which the order belongs.
func (d *directory) eachEntry(key string, rows *orderRows, f func(found *[]listing, transactionID string)) {
	if d.isEmpty() || orderIDOf(key) == "" {
		return
	}
	try := func(found *[]listing, transactionID string) {
		if found != nil {
			f(found, transactionID)
		}
	}
	tryEntry := func(e *entry) {
		if e.Credit == "" {
			try(d.transactions[e.TransactionID], e.TransactionID)
		}
		if e.table == tableRefunds {
			try(d.refunds[e.RefundID], "")
		}
	}
	if len(rows.exported) > 0 || rows.carried != nil && rows.carried.Order != nil {
		try(d.findID(key), "")
	}
	for i := range rows.exported {
		try(d.transactions[rows.exported[i].transaction], rows.exported[i].transaction)
	}
	for _, entries := range [][]entry{rows.refunds, rows.lines} {
		for i := range entries {
			tryEntry(&entries[i])
		}
	}
	if rows.carried != nil {
		rows.carried.each(tryEntry)
	}
}

// wants reports whether a line may yet be sent to the key.
func (d *directory) wants(key string, rows *orderRows) (wanted bool) {
	if len(d.ids) > 0 && d.findID(key) != nil {
		return true
	}
	d.eachEntry(key, rows, func(*[]listing, string) { wanted = true })
	return wanted
}

// note lists an order whose rows have been folded.
func (d *directory) note(key string, rows *orderRows) {
	d.eachEntry(key, rows, func(found *[]listing, transactionID string) {
		order := listing{claimant: claimant{orderID: strings.Clone(key)}, amount: rows.amount()}
		if tender := rows.tenderOf(transactionID); tender != nil {
			order.due, order.currency, order.byBank = tender.Amount, tender.Currency, tender.account.channel == ChannelBank
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if at, listed := slices.BinarySearchFunc(*found, key, func(l listing, id string) int { return strings.Compare(l.orderID, id) }); !listed {
			*found = slices.Insert(*found, at, order)
		}
	})
}

// orderOf gives the key of the only order with the line's refund number or else its transaction, or the key that it came under.
func (d *directory) orderOf(line *heldLine) string {
	for _, found := range [][]listing{d.refunds.find(line.RefundID), d.transactions.find(line.TransactionID)} {
		if len(found) == 1 && orderIDOf(line.home) == "" {
			return found[0].orderID
		}
	}
	return line.home
}
