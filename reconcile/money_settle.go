package reconcile

import (
	"maps"
	"slices"
)

// The settlement leg's share of each [MoneyDay]. The leg keeps running sums, so a day is what they grew by.

// runningSums are one purse's, since the run began.
type runningSums struct {
	Settlement
	other            map[Class]Total
	payable, transit int64
}

func (s *settler) runningSums() map[purse]*runningSums {
	all := map[purse]*runningSums{}
	of := func(whose purse) *runningSums {
		if all[whose] == nil {
			all[whose] = &runningSums{other: map[Class]Total{}}
		}
		return all[whose]
	}
	for whose, summary := range s.summaries {
		of(whose).Settlement = *summary
	}
	for at, step := range s.steps {
		total := of(at.purse).other[at.class]
		total.add(step.Total)
		of(at.purse).other[at.class] = total
	}
	for _, p := range s.Payable {
		of(purse{p.Account, p.Currency}).payable += p.Amount
	}
	for _, p := range s.Payouts {
		of(purse{p.Sent.Account, p.Sent.Currency}).transit += p.Sent.Amount
	}
	return all
}

// noteMoney records the day, given the sums as it began.
func (s *settler) noteMoney(before map[purse]*runningSums) {
	after := s.runningSums()
	for whose := range before {
		if after[whose] == nil {
			after[whose] = &runningSums{}
		}
	}
	for whose, now := range after {
		was, a := before[whose], s.accountNamed(whose.account)
		if was == nil {
			was = &runningSums{}
		}
		day := s.money.on(a, whose.currency, s.day)
		day.Payments, day.Refunds, day.Fees = now.Payments-was.Payments, now.Refunds-was.Refunds, now.Fees-was.Fees
		day.HasFunds, day.Trades, day.Breaks, day.FeesPutOff = s.has(a, CoversFunds), now.Trades-was.Trades, now.Breaks-was.Breaks, now.payable-was.payable
		for _, class := range slices.Sorted(maps.Keys(now.other)) {
			if grown := (Total{now.other[class].Count - was.other[class].Count, now.other[class].Amount - was.other[class].Amount}); grown.Count > 0 {
				day.Other = append(day.Other, Step{class, grown})
			}
		}
		day.TransitOpening, day.PaidOut, day.TransitClosing = was.transit, now.PaidOut-was.PaidOut, now.transit
		day.Lapsed = day.TransitOpening + day.PaidOut - day.TransitClosing
		for _, arrival := range day.Arrivals {
			day.Lapsed -= arrival.Sent
		}
	}
	for _, b := range s.Balances {
		day := s.money.on(s.accountNamed(b.Account), b.Currency, s.day)
		day.HasBalance, day.Closing = true, b.Amount
	}
}

// noteArrival records the credits that settled some payouts or, with a sign of -1, that were taken back.
func (s *settler) noteArrival(sign int64, payouts []*payout, credits ...*bankLine) {
	sent := payouts[0].Sent
	day := s.money.on(s.accountNamed(sent.Account), sent.Currency, s.day)
	first := len(day.Arrivals)
	for _, credit := range credits {
		day.Arrivals = append(day.Arrivals, Arrival{Bank: credit.Account, Credited: sign * credit.Amount})
	}
	for _, p := range payouts {
		day.Arrivals[first].Sent += sign * p.Sent.Amount
	}
}

// listMoney adds the trades, which are known by the day already.
func (s *settler) listMoney() {
	for at, sums := range s.trades {
		if at.account.traits.Settles != SettlesInOneFile && at.account.channel != ChannelBank && at.account.channel != ChannelWallet {
			s.money.on(at.account, at.currency, at.day).add(&MoneyDay{Payments: sums.payments, Refunds: sums.refunds, Fees: sums.fees})
		}
	}
	s.result.Days = append(s.result.Days, s.money.list()...)
}
