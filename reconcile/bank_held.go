package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// Most of a bank's rows pay their orders or nothing, whatever the other rows are, and pass through one at a time.
// These tests pick the few that must stay in memory: those that a reversal may undo, and those that may be a payout.

// undoable knows the run's reversals.
type undoable struct {
	orders   map[string]bool // that they name
	byAmount map[int64][]undoing
	returns  []undoing
}

type undoing struct {
	reversal *bankLine
	links    []func(*bankLine) bool
}

func (r *run) newUndoable(reversals []*bankLine) *undoable {
	u := &undoable{orders: map[string]bool{}, byAmount: map[int64][]undoing{}}
	for _, reversal := range reversals {
		mentioned := r.ordersMentioned(reversal)
		for _, id := range mentioned {
			u.orders[id] = true
		}
		next := undoing{reversal, reversal.links(mentioned)}
		for _, amount := range reversal.amounts() {
			u.byAmount[-amount] = append(u.byAmount[-amount], next)
		}
		if reversal.Reversal == Returned {
			u.returns = append(u.returns, next)
		}
	}
	return u
}

// holdUndoable identifies every line, keeps those that a reversal may undo, and passes on the others.
func (r *run) holdUndoable(ctx context.Context, pass func(*bankLine)) error {
	for _, reversal := range r.bankLines {
		r.identify(reversal)
	}
	defer r.sortBankLines()
	u, undecided := r.newUndoable(r.bankLines), disklist.New[bankLine](r.store, nil)
	err := drain(ctx, r.bankRows, func(line *bankLine) {
		switch r.identify(line); {
		case u.includes(line):
			r.bankLines = append(r.bankLines, line)
		case u.returns != nil:
			undecided.Add(line)
		default:
			pass(line)
		}
	})
	returns := u.unanswered(r.bankLines)
	return errors.Join(err, drain(ctx, undecided, func(line *bankLine) {
		if mayUndo(returns, line) {
			r.bankLines = append(r.bankLines, line)
		} else {
			pass(line)
		}
	}))
}

// amounts gives the line's, with the bank's charges and without.
func (l *bankLine) amounts() []int64 { return slices.Compact([]int64{l.Amount, l.Amount + l.Charges}) }

// includes reports whether the line is for the orders of a reversal, or is of the amount of one that may undo it.
func (u *undoable) includes(line *bankLine) bool {
	return len(u.byAmount) > 0 && (slices.ContainsFunc(line.orderIDs(), func(id string) bool { return u.orders[id] }) ||
		slices.ContainsFunc(line.amounts(), func(amount int64) bool { return mayUndo(u.byAmount[amount], line) }))
}

// unanswered gives the returns that none of the lines cancels by its orders. They may carry a charge, and so undo a line of any amount.
func (u *undoable) unanswered(lines []*bankLine) []undoing {
	byOrder := map[string][]*bankLine{}
	for _, line := range lines {
		if ids := line.orderIDs(); len(ids) > 0 {
			byOrder[ids[0]] = append(byOrder[ids[0]], line)
		}
	}
	return slices.DeleteFunc(u.returns, func(next undoing) bool {
		ids := next.reversal.orderIDs()
		return len(ids) > 0 && slices.ContainsFunc(byOrder[ids[0]], func(line *bankLine) bool {
			return line.Day <= next.reversal.Day && next.reversal.undoesByOrders(line)
		})
	})
}

func mayUndo(reversals []undoing, line *bankLine) bool {
	return slices.ContainsFunc(reversals, func(next undoing) bool {
		return slices.ContainsFunc(next.links, func(linked func(*bankLine) bool) bool {
			return next.reversal.latestOpposite([]*bankLine{line}, linked) != nil
		})
	})
}

// payoutSigns are what a credit may show of any payout that the run will follow.
type payoutSigns struct {
	senders []*payout // one for each account
	numbers map[string]bool
}

func (s *payoutSigns) add(channel, account, number string) {
	if !slices.ContainsFunc(s.senders, func(p *payout) bool { return p.Channel == channel && p.Sent.Account == account }) {
		s.senders = append(s.senders, &payout{Channel: channel, Sent: Evidence{Account: account}})
	}
	if s.numbers == nil {
		s.numbers = map[string]bool{}
	}
	if number != "" {
		s.numbers[number] = true
	}
}

func (s *payoutSigns) addAll(payouts []*payout) {
	for _, p := range payouts {
		s.add(p.Channel, p.Sent.Account, p.Sent.TransactionID)
	}
}

// expectPayouts adds those that no row shows: the carried ones, and the daily nets.
func (r *run) expectPayouts() {
	r.payoutSigns.addAll(r.settlement.Payouts)
	for _, a := range r.accounts {
		if a.traits.Settles == SettlesByDailyNet {
			r.payoutSigns.add(a.channel, a.name, "")
		}
	}
}

func (r *run) mayBePayout(credit *bankLine) bool {
	signs := &r.payoutSigns
	isNumber := func(word string) bool { return signs.numbers[word] }
	return r.pairing.hand.targets[credit.Key] != nil ||
		slices.ContainsFunc(signs.senders, func(p *payout) bool { return r.isFrom(credit, p) }) ||
		len(signs.numbers) > 0 && (isNumber(credit.ID) || slices.ContainsFunc(credit.words(), isNumber))
}
