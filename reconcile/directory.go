package reconcile

import (
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// directory finds the orders of a bank's entries, which have only free text, and of what a person paired.
// It holds only the orders that something may ask for.
type directory struct {
	offers  *disklist.List[offer]
	offered clueSet
	index   *disklist.Index[offer] // once every order has been offered
}

// offer is an order under one of its clues.
type offer struct {
	clue clue
	text string
	listing
}

func byClue(k disklist.Key, o *offer) disklist.Key { return k.Int(int64(o.clue)).Text(o.text) }

// listing is an order as the directory knows it.
type listing struct {
	claimant
	currency string
	amount   int64 // of the whole order
	byBank   bool
}

func (d *directory) add(o *offer) {
	d.offered.add(o.clue, o.text)
	d.offers.Add(o)
}

// find gives the orders that have a clue, by id.
func (d *directory) find(c clue, text string) (orders []listing) {
	if !d.offered.mayHave(c, text) {
		return nil
	}
	for _, o := range d.index.Find(byClue(nil, &offer{clue: c, text: c.plain(text)})) {
		orders = append(orders, o.listing)
	}
	slices.SortStableFunc(orders, func(a, b listing) int { return strings.Compare(a.orderID, b.orderID) })
	return slices.CompactFunc(orders, func(a, b listing) bool { return a.orderID == b.orderID })
}

// named gives the order with the id in any letter case, unless two differ only in case.
func (d *directory) named(id string) (listing, bool) {
	found := d.find(clueOrderID, id)
	for _, order := range found {
		if order.orderID == id || len(found) == 1 {
			return order, true
		}
	}
	return listing{}, false
}

// wantFor notes the orders that a bank's entry may be for.
func (r *run) wantFor(line *bankLine, anyReversal bool) {
	for i := 0; anyReversal && i < len(line.Orders); i++ {
		r.wanted.add(clueOrderID, line.Orders[i])
	}
	if line.Reversal != 0 || line.isFree() || line.Surplus {
		r.wanted.add(clueBankID, line.ID)
		for _, word := range line.words() {
			r.wanted.add(clueOrderID, word)
		}
	}
}

func (r *run) hasOrders() bool { return r.options.Books.Orders && r.options.Part != PartSettlement }

// eachClue calls f with those of the order's clues that something may ask for.
func (r *run) eachClue(key string, rows *orderRows, f func(c clue, text string)) {
	if r.wanted.isEmpty() || orderIDOf(key) == "" {
		return
	}
	try := func(c clue, text string) {
		if r.wanted.mayHave(c, text) {
			f(c, text)
		}
	}
	tryTransaction := func(id string) {
		try(clueBankID, id)
		try(cluePayment, id)
	}
	tryEntry := func(e *entry) {
		if e.Credit == "" {
			tryTransaction(e.TransactionID)
		}
		if e.table == tableRefunds {
			try(clueRefund, e.RefundID)
		}
	}
	if len(rows.exported) > 0 || rows.carried != nil && rows.carried.Order != nil {
		try(clueOrderID, key)
	}
	for i := range rows.exported {
		tryTransaction(rows.exported[i].transaction)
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

// isWanted reports whether a line may yet be sent to the key.
func (r *run) isWanted(key string, rows *orderRows) (wanted bool) {
	if r.wanted.mayHave(clueOrderID, key) {
		return true
	}
	r.eachClue(key, rows, func(clue, string) { wanted = true })
	return wanted
}

// offer makes an order whose rows have been folded known to whatever may ask for it.
func (w *worker) offer(key string) {
	w.eachClue(key, &w.rows, func(c clue, text string) {
		if c == clueRefund || c == cluePayment {
			w.offerToLines(key, c, text)
			return
		}
		o, transactionID := offer{clue: c, text: c.plain(text), listing: listing{claimant: claimant{orderID: key}, amount: w.rows.amount()}}, ""
		if c == clueBankID {
			transactionID = text
		}
		if tender := w.rows.tenderOf(transactionID); tender != nil {
			o.due, o.currency, o.byBank = tender.Amount, tender.Currency, tender.account.channel == ChannelBank
		}
		cloneAll(&o.text, &o.orderID)
		w.found.offers = append(w.found.offers, o)
	})
}
