package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// Difference is a change, on one day, in the money that findings of one kind hold in question. Over is positive, and short negative.
//
// With no Decision, findings were raised, changed or cleared. With one, people took that amount out of question, or their decision
// lapsed and gave it back. So the first sort less the second, over every day since the first, is the sum of the open findings.
type Difference struct {
	Day      Day    `json:"day,omitzero"`
	Account  string `json:"account"`
	Currency string `json:"currency"`
	Kind     Kind   `json:"kind"`
	Side     Side   `json:"side"` // of the findings
	TopUp    bool   `json:"top_up,omitempty"`
	Decision Action `json:"decision,omitempty"`
	Amount   int64  `json:"amount"`
}

// Surplus gives the finding's amount with the sign of its side, or zero if no money differs.
func (f *Finding) Surplus() int64 {
	switch f.Side {
	case SideOver:
		return f.Amount
	case SideShort:
		return -f.Amount
	}
	return 0
}

// differences holds no two that differ only in their amount, and no zero.
type differences []Difference

func (list *differences) add(d Difference) {
	if d.Amount == 0 {
		return
	}
	for i, other := range slices.Backward(*list) {
		if other.Amount = d.Amount; other == d {
			if (*list)[i].Amount += d.Amount; (*list)[i].Amount == 0 {
				*list = slices.Delete(*list, i, i+1)
			}
			return
		}
	}
	*list = append(*list, d)
}

func (f *Finding) difference(day Day, sign int64) Difference {
	return Difference{Day: day, Account: f.Account, Currency: f.Currency, Kind: f.Kind, Side: f.Side, TopUp: f.TopUp, Amount: sign * f.Surplus()}
}

// noteChange records how the findings that were open differ from those that are.
func (list *differences) noteChange(day Day, before, now []Finding) {
	for i := range before {
		list.add(before[i].difference(day, -1))
	}
	for i := range now {
		list.add(now[i].difference(day, 1))
	}
}

func compareDifferences(a, b Difference) int {
	return cmp.Or(cmp.Compare(a.Day, b.Day), strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency),
		cmp.Compare(a.Kind.Rank(), b.Kind.Rank()), strings.Compare(string(a.Side), string(b.Side)), cmp.Compare(bit(a.TopUp), bit(b.TopUp)),
		strings.Compare(string(a.Decision), string(b.Decision)))
}

func sortDifferences(list []Difference) []Difference {
	list = fold(list, compareDifferences, func(d, other *Difference) { d.Amount += other.Amount })
	return slices.DeleteFunc(list, func(d Difference) bool { return d.Amount == 0 })
}

// noteHeld records what a ruling has taken out of question or given back since the last run, given what it holds now.
func (d *decider) noteHeld(r *ruling, held differences) {
	for _, share := range r.Held {
		share.Day, share.Amount = d.To, -share.Amount
		d.Differences = append(d.Differences, share)
	}
	r.Held = sortDifferences(held)
	for _, share := range r.Held {
		share.Day = d.To
		d.Differences = append(d.Differences, share)
	}
}

// hasRetired reports whether the ruling's findings have gone only because it is old. What it decided then stands.
func (d *decider) hasRetired(r *ruling) bool {
	s := d.subjects[r.Key]
	return !r.Over && !d.isRecent(r) && s.ended == nil && (r.About.Count > 0 || !s.isOpen)
}
