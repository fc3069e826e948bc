package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/disklist"
	"github.com/reconctl/reconctl/internal/base/money"
)

const (
	suggestWithinDays = 3
	mostEdits         = 2
	// mostCompared bounds the search for a near id. So many of one amount are a flood, whose cause is no typing mistake.
	mostCompared = 200
)

// suggester gives each one-sided finding that is open its likely counterpart, if there is one. It goes through the findings
// and what they could be paired with side by side, one pool at a time.
type suggester struct {
	findings  *disklist.List[listed]
	unpaired  *disklist.List[unpaired]
	unclaimed Each[BankLine]
	anyUnpaid bool // the books have a payment that a credit could be
}

// pool is what the records that could be paired with one another have in common.
type pool struct {
	amount   int64
	currency string
	leg      Leg
}

func (p pool) key(k disklist.Key) disklist.Key {
	return k.Int(p.amount).Text(p.currency).Text(string(p.leg))
}

func (p pool) compare(other pool) int {
	return cmp.Or(cmp.Compare(p.amount, other.amount), strings.Compare(p.currency, other.currency), strings.Compare(string(p.leg), string(other.leg)))
}

func poolOf(f *Finding) pool { return pool{f.Amount, f.Currency, f.Kind.Leg()} }

// unpaired is a one-sided finding or an unclaimed credit.
type unpaired struct {
	pool
	booked   bool
	day      Day
	key      string
	text     string // the order id, or a credit's remittance
	isCredit bool
	evidence Evidence

	ids, plainIDs []string `flat:"-"` // once they are needed
}

func newSuggester(store *disklist.Store, unclaimed Each[BankLine]) *suggester {
	return &suggester{
		findings:  disklist.New(store, func(k disklist.Key, f *listed) disklist.Key { return poolOf(&f.Finding).key(k) }),
		unpaired:  disklist.New(store, func(k disklist.Key, u *unpaired) disklist.Key { return u.pool.key(k).Int(int64(u.day)) }),
		unclaimed: unclaimed,
	}
}

// onlySide gives nil for a finding that nothing could be paired with.
func (f *Finding) onlySide() (side *Evidence, booked bool) {
	switch f.Kind {
	case PaymentMissing, RefundMissing:
		side, booked = f.Books, true
	case OrderMissing, CallbackLost, PaidAfterCancel, DuplicatePayment, RefundUnknown:
		side = f.Statement
	}
	if side == nil || side.Amount < f.Amount || f.Repaid && !booked {
		return nil, false
	}
	return side, booked
}

// take reports whether the finding is one-sided. If so, finish gives it back.
func (s *suggester) take(f *listed) bool {
	side, booked := f.onlySide()
	if side != nil {
		s.findings.Add(f)
		s.unpaired.Add(&unpaired{pool: poolOf(&f.Finding), booked: booked, day: DayOf(side.Time), key: f.Key, text: f.OrderID, evidence: *side})
		s.anyUnpaid = s.anyUnpaid || f.Kind == PaymentMissing
	}
	return side != nil
}

func (s *suggester) finish(ctx context.Context, give func(*listed)) error {
	if s.anyUnpaid {
		if err := s.unclaimed.note(s.takeCredit); err != nil {
			return err
		}
	}
	others := s.unpaired.Start()
	var current pool
	var sides [2][]*unpaired
	err := drain(ctx, s.findings, func(f *listed) {
		if next := poolOf(&f.Finding); next != current {
			current, sides = next, readPool(others, next)
		}
		if side, booked := f.onlySide(); f.Suggestion == nil {
			f.Suggestion = suggestFrom(sides[bit(!booked)], &f.Finding, side)
		}
		give(f)
	})
	return errors.Join(err, others.Err(), s.unpaired.Close())
}

func (s *suggester) takeCredit(credit *BankLine) {
	s.unpaired.Add(&unpaired{
		pool: pool{credit.Amount, credit.Currency, LegPayments}, day: credit.Day, key: credit.Key, text: credit.Reference + " " + credit.Text, isCredit: true,
		evidence: Evidence{Account: credit.Account, TransactionID: credit.ID, Amount: credit.Amount, Currency: credit.Currency, Source: credit.Source},
	})
}

// readPool gives the statements' side and the books', each by day. Of a day that has too many to compare, it keeps just enough to show that.
func readPool(others *disklist.Cursor[unpaired], wanted pool) (sides [2][]*unpaired) {
	for ; others.Item != nil && others.Item.compare(wanted) <= 0; others.Next() {
		u, side := others.Item, &sides[bit(others.Item.booked)]
		if first := len(*side) - mostCompared - 1; u.pool == wanted && (first < 0 || (*side)[first].day != u.day) {
			*side = append(*side, u)
		}
	}
	return sides
}

// suggestFrom picks among the other side's records.
func suggestFrom(others []*unpaired, f *Finding, side *Evidence) *Suggestion {
	from := func(day Day) int {
		i, _ := slices.BinarySearchFunc(others, day, func(other *unpaired, day Day) int { return cmp.Compare(other.day, day) })
		return i
	}
	day, orderID := DayOf(side.Time), strings.ToLower(f.OrderID)
	others = others[from(day-suggestWithinDays):from(day+suggestWithinDays+1)]
	var best *unpaired
	var nearID string
	fewest := mostEdits + 1
	for i := 0; i < len(others) && len(others) <= mostCompared && orderID != ""; i++ {
		for at, id := range others[i].readIDs() {
			switch n := edits(orderID, id, mostEdits); {
			case id == "" || n > mostEdits:
			case n < fewest:
				fewest, best, nearID = n, others[i], others[i].ids[at]
			case n == fewest && best != nil && best.key != others[i].key: // two are as near
				best = nil
			}
		}
	}
	basis := BasisNearID
	// A buyer may pay another way than the books say, but a refund goes back the way that the money came.
	if best == nil && len(others) == 1 && (f.Kind.Leg() != LegRefunds || others[0].evidence.Account == side.Account) {
		best, basis, nearID = others[0], BasisOnlyAmount, ""
	}
	if best == nil {
		return nil
	}
	other := best.evidence
	if best.isCredit {
		other.Time = best.day.Start(side.Time.Location())
	}
	return newSuggestion(best.key, basis, other, nearID, 0)
}

// readIDs gives the record's ids in lower case.
func (u *unpaired) readIDs() []string {
	if u.ids == nil {
		if u.ids = []string{u.text}; u.isCredit {
			u.ids = idWords(u.text)
		}
		for _, id := range u.ids {
			u.plainIDs = append(u.plainIDs, strings.ToLower(id))
		}
	}
	return u.plainIDs
}

// edits counts the characters to add, drop or change to make one id the other, or gives more than most.
func edits(a, b string, most int) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	switch a, b = a[same:], b[same:]; {
	case a == "" || b == "":
		return len(a) + len(b)
	case most == 0 || abs(int64(len(a)-len(b))) > int64(most):
		return most + 1
	}
	return 1 + min(edits(a[1:], b[1:], most-1), edits(a[1:], b, most-1), edits(a, b[1:], most-1))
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
