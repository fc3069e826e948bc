package reports

import (
	"slices"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

func (l Language) rollStoredValue(result *reconcile.Result, stated StoredValue) (all []RollForward) {
	type day = reconcile.MoneyDay
	var currencies []string
	for _, d := range result.Days {
		if d.TopUps != 0 || d.TopUpRefunds != 0 || d.Channel == reconcile.ChannelWallet {
			currencies = append(currencies, d.Currency)
		}
	}
	for _, b := range slices.Concat(stated.Opening, stated.Closing) {
		currencies = append(currencies, b.Currency)
	}
	slices.Sort(currencies)
	for _, currency := range slices.Compact(currencies) {
		days := slices.DeleteFunc(slices.Clone(result.Days), func(d day) bool { return d.Currency != currency })
		wallets := slices.DeleteFunc(slices.Clone(days), func(d day) bool { return d.Channel != reconcile.ChannelWallet })
		r := l.roll(l.say(text.OwedToWalletCustomers), currency, amountIn(stated.Opening, currency), stated.Opening != nil)
		r.move(l.say(text.TopUpsPaid), total(days, func(d *day) int64 { return d.TopUps }))
		r.move(l.say(text.TopUpsInQuestion), topUpsInQuestion(result, currency))
		r.move(l.say(text.Spending), -total(wallets, func(d *day) int64 { return d.Payments }))
		r.move(l.say(text.RefundsToStoredValue), total(wallets, func(d *day) int64 { return d.Refunds }))
		r.move(l.say(text.TopUpsPaidBack), -total(days, func(d *day) int64 { return d.TopUpRefunds }))
		if stated.Opening == nil {
			r.memo(text.NetChange, r.balance)
		}
		r.end(text.ClosingInWallets, amountIn(stated.Closing, currency), stated.Closing != nil, text.StoredValueDiffers, text.StoredValueNotGiven)
		all = append(all, r.RollForward)
	}
	return all
}

// topUpsInQuestion is what customers were credited beyond what the channels took. Writing it off does not take it from them.
func topUpsInQuestion(result *reconcile.Result, currency string) (credited int64) {
	for _, d := range result.Differences {
		switch {
		case !d.TopUp || d.Currency != currency || d.Kind == reconcile.FeeMismatch:
		case d.Decision == "":
			credited -= d.Amount
		case d.Decision == reconcile.Accept:
			credited += d.Amount
		}
	}
	return credited
}

func amountIn(balances []Balance, currency string) (amount int64) {
	for _, b := range balances {
		if b.Currency == currency {
			amount += b.Amount
		}
	}
	return amount
}
