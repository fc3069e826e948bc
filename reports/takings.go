package reports

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/reconcile"
)

// Takings is the money that came in through the channels and the bank, as their statements show it. Spending stored value brings in none.
type Takings struct {
	Day      reconcile.Day // zero in a sum of several days
	Account  string        // empty in a sum of all accounts
	Currency string

	Taken, TopUps, Refunds, Fees int64 // TopUps is a part of Taken
	InTransit                    int64 // at the end
	FollowsPayouts               bool  // without which InTransit is not known
}

// Net is what is left of the takings.
func (t Takings) Net() int64 { return t.Taken - t.Refunds - t.Fees }

// Rate gives the fees as a share of the takings less the refunds, since a refund returns its fee. It is false if nothing is left to share.
func (t Takings) Rate() (reconcile.Rate, bool) {
	if t.Taken <= t.Refunds || t.Fees < 0 {
		return 0, false
	}
	const steps, millionthsInStep = 1e4, 100 // hundredths of a per cent
	return reconcile.Rate(math.Round(float64(t.Fees)/float64(t.Taken-t.Refunds)*steps) * millionthsInStep), true
}

// TakingsByDay gives each account's takings on each day that it has any figure.
func TakingsByDay(r *reconcile.Result) (all []Takings) {
	for i := range r.Days {
		d := &r.Days[i]
		t := Takings{
			Day: d.Day, Account: d.Account, Currency: d.Currency, Taken: d.Payments - d.OutOfScope, TopUps: d.TopUps, Refunds: d.Refunds, Fees: d.Fees,
			InTransit: d.TransitClosing, FollowsPayouts: d.HasFunds || d.PaidOut != 0 || d.TransitClosing != 0,
		}
		for _, step := range d.Other {
			if step.Class == reconcile.ClassCharges {
				t.Fees -= step.Amount
			}
		}
		if d.Channel == reconcile.ChannelBank { // a reversed transfer was never taken
			t.Taken, t.Refunds = t.Taken-t.Refunds, 0
		}
		if d.Channel != reconcile.ChannelWallet && (t.Taken != 0 || t.Refunds != 0 || t.Fees != 0 || t.InTransit != 0 || d.HasFunds) {
			all = append(all, t)
		}
	}
	return all
}

// TakingsByAccount sums the days of each account, the largest first.
func TakingsByAccount(r *reconcile.Result) []Takings { return sumTakings(r, true) }

// TakingsInAll gives one sum for each currency, the largest first.
func TakingsInAll(r *reconcile.Result) []Takings { return sumTakings(r, false) }

func sumTakings(r *reconcile.Result, byAccount bool) (sums []Takings) {
	for _, t := range TakingsByDay(r) {
		if !byAccount {
			t.Account = ""
		}
		at := slices.IndexFunc(sums, func(s Takings) bool { return s.Account == t.Account && s.Currency == t.Currency })
		if at < 0 {
			at, sums = len(sums), append(sums, Takings{Account: t.Account, Currency: t.Currency})
		}
		s := &sums[at]
		s.Taken, s.TopUps, s.Refunds, s.Fees = s.Taken+t.Taken, s.TopUps+t.TopUps, s.Refunds+t.Refunds, s.Fees+t.Fees
		if s.FollowsPayouts = s.FollowsPayouts || t.FollowsPayouts; t.Day == r.To {
			s.InTransit += t.InTransit
		}
	}
	slices.SortFunc(sums, func(a, b Takings) int {
		return cmp.Or(cmp.Compare(b.Taken, a.Taken), strings.Compare(a.Currency, b.Currency), strings.Compare(a.Account, b.Account))
	})
	return sums
}
