package reconcile

import (
	"slices"
	"strings"
	"unicode"
)

// reverse finds the latest opposite entry that a reversal undoes. A statement may list a day's newest first.
func (r *run) reverse(reversal *bankLine, at int) {
	end := at
	for end < len(r.bankLines) && r.bankLines[end].Day == reversal.Day {
		end++
	}
	orders := reversal.orderIDs()
	sameOrders := func(line *bankLine) bool {
		return orders != nil && line.cancels(reversal) && slices.Equal(line.orderIDs(), orders)
	}
	someOrder := func(line *bankLine) bool { return line.cancels(reversal) && line.isForAny(orders) } // a bank may cut its text short
	withCharge := func(line *bankLine) bool {
		return reversal.Reversal == Returned && line.Amount > 0 && line.Amount < -reversal.Amount && line.isForAny(orders)
	}
	sameReference := func(line *bankLine) bool {
		return line.cancels(reversal) && (orders == nil || line.orderIDs() == nil) && line.sharesReference(reversal)
	}
	sameParty := func(line *bankLine) bool {
		return line.cancels(reversal) && (orders == nil || line.orderIDs() == nil) && line.Counterparty != "" && line.Counterparty == reversal.Counterparty
	}
	sameID := func(line *bankLine) bool { // of an order that the books lack as yet
		return line.cancels(reversal) && line.orderIDs() == nil && (line.Counterparty == "" || reversal.Counterparty == "") &&
			slices.ContainsFunc(line.words(), func(word string) bool { return looksLikeID(word) && reversal.quotes(word) })
	}
	for _, fits := range []func(*bankLine) bool{sameOrders, someOrder, withCharge, sameReference, sameParty, sameID} {
		for _, candidates := range [][]*bankLine{r.bankLines[:at], r.bankLines[at+1 : end]} {
			for _, line := range slices.Backward(candidates) {
				if line.undoneOn != 0 || line.Account != reversal.Account || line.Currency != reversal.Currency || !fits(line) {
					continue
				}
				if line.Reversal != 0 { // to take back a reversal is to book the entry again
					reversal.Reversal = 0
				} else {
					line.undoneOn, reversal.undoes = max(reversal.Day, r.first), line
				}
				return
			}
		}
	}
}

func (l *bankLine) cancels(other *bankLine) bool {
	return l.Amount == -other.Amount || l.Amount+l.Charges == -(other.Amount+other.Charges)
}

func (l *bankLine) isForAny(orders []string) bool {
	return slices.ContainsFunc(l.orderIDs(), func(id string) bool { return slices.Contains(orders, id) })
}

// sharesReference also takes a text that the reversal quotes whole.
func (l *bankLine) sharesReference(reversal *bankLine) bool {
	return l.ID != "" && l.ID == reversal.ID || reversal.quotes(l.ID) || l.Text != "" && strings.Contains(reversal.Text, l.Text) ||
		slices.ContainsFunc(strings.Fields(l.Reference), func(word string) bool { return slices.Contains(strings.Fields(reversal.Reference), word) })
}

// looksLikeID takes letters and digits together, which no date or plain word has.
func looksLikeID(word string) bool {
	return !couldBeChance(word) && strings.ContainsAny(word, "0123456789") && strings.ContainsFunc(word, unicode.IsLetter) &&
		!strings.ContainsFunc(word, func(c rune) bool { return c > unicode.MaxASCII })
}

// revoke tells the orders that a reversed credit paid or, if the credit is not known, those that the reversal names.
// If those have a credit of another amount, only a person can say what was taken back.
func (r *run) revoke(reversal *bankLine) {
	line, orders := r.bankEntry(reversal, LineRevoked, max(reversal.Day, r.first)), reversal.orderIDs()
	line.Amount, line.Credit = -reversal.Amount-reversal.Charges, unknownCredit
	switch credit := reversal.undoes; {
	case credit != nil:
		line.Credit, orders = credit.Key, credit.Orders
	case !reversal.sure || slices.ContainsFunc(r.bankLines, func(l *bankLine) bool { return l.Orders != nil && l.undoneOn == 0 && l.isForAny(orders) }):
		r.result.Warnings = append(r.result.Warnings, Warning{
			Code: WarnReversalUnmatched, Account: reversal.Account, Day: reversal.Day, File: reversal.Source.File, Count: 1, Incomplete: true,
		})
		return
	}
	for _, orderID := range orders {
		r.pairing.send(r.lanes[0].deferred, orderID, heldLine{entry: line})
	}
}

// unknownCredit is the Credit of a revocation whose credit no statement held.
const unknownCredit = noOrder
