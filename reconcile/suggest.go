package reconcile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/money"
)

const (
	suggestWithin = 3 * 24 * time.Hour
	mostEdits     = 2
	// mostCompared bounds the search for a near id. So many of one amount are a flood, whose cause is no typing mistake.
	mostCompared = 200
)

// unpaired is a one-sided finding or an unclaimed credit.
type unpaired struct {
	key      string
	ids      []string
	evidence Evidence
	finding  *Finding
}

// pool holds what could be paired with one another: the books' records of one amount and leg, or the statements'.
type pool struct {
	amount   int64
	currency string
	leg      Leg
	booked   bool
}

// suggest gives each one-sided finding that is open its likely counterpart, if there is one.
func (r *Result) suggest() {
	pools := map[pool][]unpaired{}
	for i := range r.Open {
		f := &r.Open[i]
		if s := f.Suggestion; s != nil && (s.Basis == BasisOnlyAmount || s.Basis == BasisNearID) {
			f.Suggestion = nil
		}
		booked := f.Kind == PaymentMissing || f.Kind == RefundMissing
		side := f.Statement
		switch {
		case booked:
			side = f.Books
		case f.Repaid || !slices.Contains([]Kind{OrderMissing, CallbackLost, PaidAfterCancel, DuplicatePayment, RefundUnknown}, f.Kind):
			continue
		}
		if side != nil && side.Amount >= f.Amount {
			at := pool{f.Amount, f.Currency, f.Kind.Leg(), booked}
			pools[at] = append(pools[at], unpaired{f.Key, []string{f.OrderID}, *side, f})
		}
	}
	for _, credit := range r.Unclaimed {
		at := pool{credit.Amount, credit.Currency, LegPayments, false}
		if booked := pools[pool{credit.Amount, credit.Currency, LegPayments, true}]; booked != nil {
			pools[at] = append(pools[at], unpaired{key: credit.Key, ids: idWords(credit.Reference + " " + credit.Text), evidence: Evidence{
				Account: credit.Account, TransactionID: credit.ID, Amount: credit.Amount, Currency: credit.Currency,
				Time: credit.Day.Start(booked[0].evidence.Time.Location()), Source: credit.Source,
			}})
		}
	}
	for _, members := range pools {
		slices.SortStableFunc(members, func(a, b unpaired) int { return a.evidence.Time.Compare(b.evidence.Time) })
	}
	byKey := map[string]*Suggestion{}
	for at, members := range pools {
		at.booked = !at.booked
		for _, member := range members {
			if f := member.finding; f != nil && f.Suggestion == nil {
				f.Suggestion = member.suggestFrom(pools[at])
			}
		}
	}
	for i := range r.Open {
		if f := &r.Open[i]; f.Suggestion != nil {
			byKey[f.Key] = f.Suggestion
		}
	}
	for i := range r.Findings {
		r.Findings[i].Suggestion = byKey[r.Findings[i].Key]
	}
}

// suggestFrom picks among the other side's records, which are in order of time.
func (u *unpaired) suggestFrom(others []unpaired) *Suggestion {
	from := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(others, t, func(other unpaired, t time.Time) int { return other.evidence.Time.Compare(t) })
		return i
	}
	day := DayOf(u.evidence.Time).Start(u.evidence.Time.Location())
	others = others[from(day.Add(-suggestWithin)):from(day.Add(suggestWithin+24*time.Hour))]
	var best *Suggestion
	fewest := mostEdits + 1
	for i := 0; i < len(others) && len(others) <= mostCompared; i++ {
		for _, id := range others[i].ids {
			switch n := edits(strings.ToLower(u.ids[0]), strings.ToLower(id)); {
			case id == "" || u.ids[0] == "" || n > mostEdits:
			case n < fewest:
				fewest, best = n, newSuggestion(others[i].key, BasisNearID, others[i].evidence, id, 0)
			case n == fewest && best != nil && best.With != others[i].key: // two are as near
				best = nil
			}
		}
	}
	// A buyer may pay another way than the books say, but a refund goes back the way that the money came.
	if best == nil && len(others) == 1 && (u.finding.Kind.Leg() != LegRefunds || others[0].evidence.Account == u.evidence.Account) {
		return newSuggestion(others[0].key, BasisOnlyAmount, others[0].evidence, "", 0)
	}
	return best
}

// edits counts the characters to add, drop or change to make one id the other, or gives more than mostEdits.
func edits(a, b string) int {
	if abs(int64(len(a)-len(b))) > mostEdits {
		return mostEdits + 1
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			diagonal, row[j+1] = row[j+1], min(row[j]+1, row[j+1]+1, diagonal+int(bit(a[i] != b[j])))
		}
	}
	return row[len(b)]
}

func newSuggestion(with string, basis Basis, other Evidence, nearID string, difference int64) *Suggestion {
	s := &Suggestion{With: with, Basis: basis, Other: other, NearID: nearID, Difference: difference}
	amount := money.Format(other.Amount, other.Currency) + " " + other.Currency
	by := money.Format(abs(difference), other.Currency) + " more"
	if difference < 0 {
		by = money.Format(-difference, other.Currency) + " less"
	}
	switch basis {
	case BasisOnlyAmount:
		s.Why = fmt.Sprintf("%s is the only unpaired record of %s within three days.", other.Source, amount)
	case BasisNearID:
		s.Why = fmt.Sprintf("%s is for %s too, within three days, and has the id %s.", other.Source, amount, nearID)
	case BasisNamed:
		s.Why = fmt.Sprintf("The credit of %s on %s names this order among others, and is %s than they add up to.", amount, other.Source, by)
	case BasisNearest:
		s.Why = fmt.Sprintf("The credit of %s on %s is from the same channel, and is the nearest in amount: %s.", amount, other.Source, by)
	}
	return s
}
