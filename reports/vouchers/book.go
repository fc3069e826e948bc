package vouchers

import (
	"github.com/reconctl/reconctl/reconcile"
)

// Book gives the entries of a run's days, each naming the run.
//
// Money is booked as the statements show it, on the day that it moved. A finding then moves its amount from where it was booked
// to suspense, and a decision or a late record moves it out again.
func Book(result *reconcile.Result) Journal {
	journal, run := Journal{To: result.To}, result.Run
	if !result.HasDays() {
		gap := Gap{Missing: MissingRun}
		for day := result.From; day <= result.To; day++ {
			gap.Days = append(gap.Days, day)
		}
		journal.addGap(gap)
		return journal
	}
	var all entries
	for i := range result.Days {
		day := &result.Days[i]
		e := all.of(Entry{Day: day.Day, Account: day.Account, Currency: day.Currency, Run: run})
		e.bookTrades(day)
		e.bookFundFlow(day)
		e.bookPayouts(day)
	}
	for _, d := range result.Differences {
		all.of(Entry{Day: d.Day, Account: d.Account, Currency: d.Currency, Run: run}).bookDifference(d)
	}
	journal.Entries = all.list()
	for _, check := range result.Checks {
		// A refund is booked from its line, whether or not the books have a table of refunds.
		if !check.Checked && check.Leg != reconcile.LegStock && check.Missing != reconcile.RoleRefunds && check.Account != reconcile.ChannelWallet {
			journal.addGap(Gap{check.Account, check.Missing, check.Days})
		}
	}
	return journal
}

// post debits one role and credits another. A negative amount goes the other way.
func (e *Entry) post(why Purpose, debit, credit Role, amount int64) {
	e.add(Posting{why, debit, e.Account, amount})
	e.add(Posting{why, credit, e.Account, -amount})
}

func event(name string) Purpose { return Purpose{Event: name} }

func (e *Entry) bookTrades(day *reconcile.MoneyDay) {
	holder, sales, refunds := Channel, "sales", "refunds"
	switch {
	case day.Channel == reconcile.ChannelWallet:
		holder, sales, refunds = StoredValue, "spending", "refunds_to_stored_value"
	case day.Channel == reconcile.ChannelBank:
		holder, sales, refunds = Bank, "receipts", "reversals"
	case day.HasBalance && !day.HasFunds: // the next fund flow's opening balance will hold this day's money
		holder = Clearing
	}
	e.post(event(sales), holder, Revenue, day.Payments-day.TopUps-day.OutOfScope)
	e.post(event("top_ups"), holder, StoredValue, day.TopUps)
	e.post(event("out_of_scope"), holder, OtherFunds, day.OutOfScope)
	e.post(event(refunds), Revenue, holder, day.Refunds-day.TopUpRefunds)
	e.post(event("top_up_refunds"), StoredValue, holder, day.TopUpRefunds)
	e.post(event("fees"), Fees, holder, day.Fees)
}

// bookFundFlow takes the channel's balance the rest of the way from what the trades come to, to what the fund flow shows.
func (e *Entry) bookFundFlow(day *reconcile.MoneyDay) {
	if !day.HasFunds {
		return
	}
	e.post(event("fees_put_off"), Channel, FeesPayable, day.FeesPutOff)
	e.post(event("timing"), Channel, Clearing, day.Trades-day.Net()-day.FeesPutOff)
	for _, step := range day.Other {
		other := OtherFunds
		switch step.Class {
		case reconcile.ClassCharges:
			other = Fees
		case reconcile.Class(reconcile.Chargeback):
			other = Revenue
		}
		e.post(event(string(step.Class)), Channel, other, step.Amount)
	}
	e.post(event("breaks"), Channel, Clearing, day.Breaks)
}

func (e *Entry) bookPayouts(day *reconcile.MoneyDay) {
	e.post(event("payouts"), InTransit, Channel, day.PaidOut)
	for _, arrival := range day.Arrivals {
		why := event("arrivals")
		e.add(Posting{why, Bank, arrival.Bank, arrival.Credited})
		e.add(Posting{why, Fees, e.Account, arrival.Sent - arrival.Credited})
		e.add(Posting{why, InTransit, e.Account, -arrival.Sent})
	}
}

func (e *Entry) bookDifference(d reconcile.Difference) {
	home, booked := homeOf(d)
	switch {
	case !booked:
	case d.Decision == "":
		e.post(Purpose{string(d.Side), d.Kind}, home, Suspense, d.Amount)
	case d.Decision != reconcile.WriteOff:
		e.post(Purpose{"accepted", d.Kind}, Suspense, home, d.Amount)
	case d.Side == reconcile.SideOver:
		e.post(Purpose{"written_off", d.Kind}, Suspense, Gain, d.Amount)
	default:
		e.post(Purpose{"written_off", d.Kind}, Suspense, Loss, d.Amount)
	}
}

// homeOf gives the role that the statements' money was booked to, or would have been. A wrong fee stays among the fees, as it was charged.
func homeOf(d reconcile.Difference) (_ Role, booked bool) {
	switch d.Kind {
	case reconcile.FeeMismatch:
		return "", false
	case reconcile.FundsMissing, reconcile.FundsUnknown, reconcile.FundsAmountMismatch, reconcile.BalanceBreak:
		return Clearing, true
	case reconcile.FundsUnexplained:
		return OtherFunds, true
	case reconcile.PayoutMissing:
		return InTransit, true
	case reconcile.PayoutAmountMismatch:
		return Fees, true
	}
	if d.TopUp {
		return StoredValue, true
	}
	return Revenue, true
}
