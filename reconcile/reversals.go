package reconcile

import (
	"slices"
	"strings"
	"unicode"
)

// undoReversed gives each reversal its entry. Only those of the opposite amount are searched, unless a return may carry a charge.
func (r *run) undoReversed() {
	wanted := map[int64][]int{} // places in bankLines, by their amount with the bank's charges and without
	for _, line := range r.bankLines {
		if line.Reversal != 0 {
			wanted[-line.Amount], wanted[-line.Amount-line.Charges] = nil, nil
		}
	}
	for at, line := range r.bankLines {
		for _, amount := range line.amounts() {
			if places, isWanted := wanted[amount]; isWanted {
				wanted[amount] = append(places, at)
			}
		}
	}
	for at, line := range r.bankLines {
		if line.Reversal == 0 {
			continue
		}
		places := slices.Concat(wanted[-line.Amount], wanted[-line.Amount-line.Charges])
		slices.Sort(places)
		candidates := r.candidatesFor(at, slices.Compact(places))
		if line.Reversal == Returned && !slices.ContainsFunc(candidates, line.undoesByOrders) {
			places = places[:0]
			for i := range r.bankLines {
				places = append(places, i)
			}
			candidates = r.candidatesFor(at, places)
		}
		r.reverse(line, candidates)
	}
}

// candidatesFor gives the entries that the one at a place may undo, the likeliest last. A statement may list a day's newest first.
func (r *run) candidatesFor(at int, places []int) []*bankLine {
	var earlier, later []*bankLine
	for _, i := range places {
		if line := r.bankLines[i]; i < at {
			earlier = append(earlier, line)
		} else if i > at && line.Day == r.bankLines[at].Day {
			later = append(later, line)
		}
	}
	return append(later, earlier...)
}

func (l *bankLine) undoesByOrders(line *bankLine) bool {
	orders := l.orderIDs()
	return orders != nil && line.undoneOn == 0 && line.Account == l.Account && line.cancels(l) && slices.Equal(line.orderIDs(), orders)
}

// ordersMentioned adds, to the orders that a reversal is for, any others in its text.
func (r *run) ordersMentioned(reversal *bankLine) []string {
	mentioned := reversal.orderIDs()
	for _, order := range r.pairing.directory.ordersNamed(reversal) {
		mentioned = append(mentioned, order.orderID)
	}
	return mentioned
}

// links gives the ways in which an entry may be the one that the reversal undoes, the strongest first.
func (l *bankLine) links(mentioned []string) []func(*bankLine) bool {
	orders := l.orderIDs()
	isOpen := func(line *bankLine) bool { return orders == nil || line.orderIDs() == nil }
	return []func(*bankLine) bool{
		l.undoesByOrders,
		func(line *bankLine) bool { return line.isForAny(mentioned) }, // a bank may cut its text short
		func(line *bankLine) bool { return isOpen(line) && line.sharesReference(l) },
		func(line *bankLine) bool {
			return isOpen(line) && line.Counterparty != "" && line.Counterparty == l.Counterparty
		},
		func(line *bankLine) bool { return line.orderIDs() == nil && line.sharesID(l) },
	}
}

// reverse finds the entry that a reversal undoes, by the strongest link that any has to it.
func (r *run) reverse(reversal *bankLine, candidates []*bankLine) {
	for _, linked := range reversal.links(r.ordersMentioned(reversal)) {
		switch line := reversal.latestOpposite(candidates, linked); {
		case line == nil:
			continue
		case line.Reversal != 0: // to take back a reversal is to book the entry again
			reversal.Reversal = 0
		default:
			line.undoneOn, reversal.undoes = max(reversal.Day, r.first), line
		}
		return
	}
}

// latestOpposite gives the last linked entry of the reversal's amount or, for a return, the nearest that leaves room for the bank's charge.
func (l *bankLine) latestOpposite(candidates []*bankLine, linked func(*bankLine) bool) (nearest *bankLine) {
	for _, line := range slices.Backward(candidates) {
		charge := -l.Amount - line.Amount
		charged := l.Reversal == Returned && line.Reversal == 0 && line.Amount > 0 && charge > 0 && (charge < line.Amount || line.isForAny(l.orderIDs()))
		switch {
		case line.undoneOn != 0 || line.Account != l.Account || line.Currency != l.Currency || !charged && !line.cancels(l) || !linked(line):
		case line.cancels(l):
			return line
		case nearest == nil || line.Amount > nearest.Amount:
			nearest = line
		}
	}
	return nearest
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

// sharesID reports whether both may name an order that the books lack as yet.
func (l *bankLine) sharesID(reversal *bankLine) bool {
	return (l.Counterparty == "" || reversal.Counterparty == "") &&
		slices.ContainsFunc(l.words(), func(word string) bool { return looksLikeID(word) && reversal.quotes(word) })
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
	if orders != nil {
		r.noteReceipt(reversal, line.Day)
	}
	for _, orderID := range orders {
		r.lanes[0].send(deferred, orderID, &heldLine{entry: line})
	}
}

// unknownCredit is the Credit of a revocation whose credit no statement held.
const unknownCredit = noOrder
