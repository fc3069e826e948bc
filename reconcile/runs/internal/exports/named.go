package exports

import (
	"strings"
	"sync"
	"unicode"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/zeebo/xxh3"

	"github.com/reconctl/reconctl/reconcile"
)

// shortestWord keeps the stray letters and digits of a bank's text from being asked for as order ids.
const shortestWord = 4

// hashes is a set of texts that does not hold them.
type hashes map[uint64]struct{}

func (h hashes) add(text []byte) { h[xxh3.Hash(text)] = struct{}{} }

func (h hashes) has(text string) bool {
	_, ok := h[xxh3.HashString(text)]
	return ok
}

// Named gathers the orders that the statements and the carry name, and that the day's queries did not return.
type Named struct {
	orders, transactions hashes // that the queries returned

	mu       sync.Mutex
	missing  map[string]string // order ids, each with its line's transaction id if it has one
	refunded map[string]bool   // order ids whose refunds may be of another day
	payments int
}

func (n *Named) want(orderID, transactionID string) {
	if orderID != "" && !n.orders.has(orderID) && !n.transactions.has(transactionID) && n.missing[orderID] == "" {
		n.missing[strings.Clone(orderID)] = strings.Clone(transactionID)
	}
}

// Carry names the orders that wait or have a finding open, so that a correction in the books is seen.
func (n *Named) Carry(carry *reconcile.Carry) error {
	if carry == nil {
		return nil
	}
	return carry.EachOrder(func(order *reconcile.CarriedOrder) error {
		n.want(order.OrderID, "")
		n.refunded[order.OrderID] = true
		return nil
	})
}

// Statement takes a record of a trade bill's lines or of a bank's rows. Lines out of scope are another business's, and
// are not asked for. It may be called from several goroutines.
func (n *Named) Statement(record arrow.Record, scope reconcile.Scope) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !record.Schema().HasField("refund_id") {
		for row := range reconcile.Rows[reconcile.Movement](record) {
			n.wantWords(row.OrderID + " " + row.Reference + " " + row.Text)
		}
		return
	}
	for line := range reconcile.Rows[reconcile.Line](record) {
		if !scope.Includes(line.OrderID) {
			continue
		}
		if n.want(line.OrderID, line.TransactionID); line.Kind == reconcile.LinePayment {
			n.payments++
		} else {
			n.refunded[strings.Clone(line.OrderID)] = true
		}
	}
}

// wantWords takes each word of a bank's text that could be an order's id.
func (n *Named) wantWords(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	}) {
		if len(word) >= shortestWord && strings.ContainsFunc(word, unicode.IsDigit) {
			n.want(word, "")
			n.want(strings.ToUpper(word), "")
		}
	}
}
