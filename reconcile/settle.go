package reconcile

import (
	"context"
	"slices"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// carriedSettlement is the settlement leg's share of the carry, but for its open trades and the bank's credits (carry_rest.go).
type carriedSettlement struct {
	Balances []Evidence          `json:"balances,omitempty"` // at the end of the day
	Debts    []Evidence          `json:"debts,omitempty"`    // days that netted below zero
	Payouts  []*payout           `json:"payouts,omitempty"`
	Open     []Finding           `json:"open,omitempty"` // of balances and payouts
	Payable  []*feePayable       `json:"payable,omitempty"`
	Unseen   map[string]fundsGap `json:"unseen,omitempty"` // by account
	BankSeen Day                 `json:"bank_seen,omitzero"`
}

// purse is one account's money in one currency.
type purse struct{ account, currency string }

// settler follows the accounts' money from day to day.
type settler struct {
	*today
	*carriedSettlement
	verdict
	summaries   map[purse]*Settlement
	funds       map[Day]map[purse]*balanceDay
	unread      *disklist.Cursor[heldMovement] // the fund flows' rows, but for the trades'
	withdrawals []Evidence                     // today's
	steps       map[stepKey]*FundsStep
	restored    map[string]bool // the keys of the chargebacks that were reversed today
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
	if r.options.Part == PartOrders {
		return nil
	}
	if err := r.stage(ctx, stageFunds); err != nil {
		return err
	}
	var found harvest
	s := &settler{carriedSettlement: &r.settlement, summaries: map[purse]*Settlement{}, steps: map[stepKey]*FundsStep{}}
	s.funds, s.unread = r.fundsByDay(), r.fundsRows.Start()
	for i := range r.days {
		s.today = &r.days[i]
		s.reset()
		before := s.runningSums()
		s.followBalances()
		s.followFeesPayable(r.totals.fees)
		s.followOtherFunds()
		s.followPayouts()
		s.Open = s.review(s.day, s.Open, s.staysOpen)
		s.Open = slices.DeleteFunc(s.Open, func(f Finding) bool { return s.isRetired(&f) })
		s.forgetOldPayouts()
		s.noteMoney(before)
		found.addVerdict(&s.verdict, (*differences)(&r.result.Differences))
	}
	found.open, found.waiting = s.Open, s.listPayoutsOnTheWay()
	r.take(&found)
	for _, line := range r.bankLines {
		r.listBankLine(line, s.Payouts)
	}
	s.listMoney()
	s.listFundsSteps()
	for _, payable := range s.Payable {
		if payable.Amount != 0 {
			s.summary(payable.Account, payable.Currency).FeesPayable = payable.Amount
		}
	}

	for at, sums := range r.trades {
		if at.account.traits.Settles != SettlesInOneFile {
			s.summary(at.account.name, at.currency).addTrades(sums)
		}
	}
	for _, summary := range s.summaries {
		r.result.Settlements = append(r.result.Settlements, *summary)
	}
	return s.unread.Err()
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
