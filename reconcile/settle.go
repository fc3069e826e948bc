package reconcile

import (
	"context"
	"slices"

	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// carriedSettlement is the settlement leg's share of the carry.
type carriedSettlement struct {
	Trades   []*openTrade        `json:"trades,omitempty"`
	Balances []Evidence          `json:"balances,omitempty"` // at the end of the day
	Debts    []Evidence          `json:"debts,omitempty"`    // days that netted below zero
	Payouts  []*payout           `json:"payouts,omitempty"`
	Credits  []*bankLine         `json:"credits,omitempty"` // the bank's, of the last 90 days
	Open     []Finding           `json:"open,omitempty"`    // of balances and payouts
	Payable  []*feePayable       `json:"payable,omitempty"`
	Unseen   map[string]fundsGap `json:"unseen,omitempty"` // by account
	BankSeen Day                 `json:"bank_seen,omitzero"`
}

func (c *carriedSettlement) isWhole() bool {
	return !slices.Contains(c.Payouts, nil) && !slices.Contains(c.Payable, nil) && !slices.ContainsFunc(c.Credits, func(l *bankLine) bool { return l == nil || slices.Contains(l.Payouts, nil) }) &&
		!slices.ContainsFunc(c.Trades, func(t *openTrade) bool { return t == nil || len(t.Key) > spool.MaxKey })
}

func (c *carriedSettlement) accounts() (names []string) {
	for _, trade := range c.Trades {
		names = append(names, trade.Account)
	}
	for _, e := range slices.Concat(c.Balances, c.Debts) {
		names = append(names, e.Account)
	}
	for _, p := range c.Payouts {
		names = append(names, p.Sent.Account)
	}
	for _, credit := range c.Credits {
		names = append(names, credit.Account)
		for _, p := range credit.Payouts {
			names = append(names, p.Sent.Account)
		}
	}
	return names
}

// purse is one account's money in one currency.
type purse struct{ account, currency string }

// settler follows the accounts' money from day to day.
type settler struct {
	*today
	*carriedSettlement
	verdict
	summaries map[purse]*Settlement
	funds     map[Day]map[purse]*balanceDay
	fundsRows map[Day][]fundsMovement // all but the trades'
	steps     map[stepKey]*FundsStep
	restored  map[string]bool // the keys of the chargebacks that were reversed today
}

func (s *settler) summary(account, currency string) *Settlement {
	at := purse{account, currency}
	if s.summaries[at] == nil {
		s.summaries[at] = &Settlement{Account: account, Currency: currency}
	}
	return s.summaries[at]
}

// settle runs the settlement leg: trades against the fund flow, the balance from day to day, and payouts against the bank.
func (r *run) settle(ctx context.Context) error {
	fees, err := r.matchFunds(ctx)
	if err != nil {
		return err
	}
	s := &settler{carriedSettlement: &r.settlement, summaries: map[purse]*Settlement{}, steps: map[stepKey]*FundsStep{}}
	s.funds, s.fundsRows = r.fundsByDay(), r.fundsRowsByDay()
	for i := range r.days {
		s.today = &r.days[i]
		s.reset()
		before := s.runningSums()
		s.followBalances()
		s.followFeesPayable(fees)
		s.followOtherFunds()
		s.followPayouts()
		s.Open = s.review(s.day, s.Open, s.staysOpen)
		s.Open = slices.DeleteFunc(s.Open, func(f Finding) bool { return s.isRetired(&f) })
		s.forgetOldPayouts()
		s.noteMoney(before)
		r.result.addVerdict(&s.verdict)
	}
	s.listPayoutsOnTheWay()
	s.listBank()
	s.listMoney()
	s.listFundsSteps()
	for _, payable := range s.Payable {
		if payable.Amount != 0 {
			s.summary(payable.Account, payable.Currency).FeesPayable = payable.Amount
		}
	}
	r.result.Open = append(r.result.Open, s.Open...)

	for at, sums := range r.trades {
		if at.account.traits.Settles != SettlesInOneFile {
			s.summary(at.account.name, at.currency).addTrades(sums)
		}
	}
	for _, summary := range s.summaries {
		r.result.Settlements = append(r.result.Settlements, *summary)
	}
	if state := encode(s.carriedSettlement); string(state) != "{}" {
		r.result.Carry.Settlement = state
	}
	return nil
}

// staysOpen reports whether a finding that was not raised again today is still open.
func (s *settler) staysOpen(f *Finding) bool {
	switch f.Kind {
	case PayoutMissing:
		return false
	case Chargeback:
		return !s.restored[f.Key]
	case FundsUnexplained:
		return !s.options.expects(f.Type)
	}
	return true
}

func (s *Settlement) addTrades(sums tradeSums) {
	s.Payments, s.Refunds, s.Fees, s.Net = s.Payments+sums.payments, s.Refunds+sums.refunds, s.Fees+sums.fees, s.Net+sums.net()
}
