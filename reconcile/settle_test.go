package reconcile

import "testing"

func moved(kind MovementKind, transaction string, amount, balance, when int64) Movement {
	return Movement{Kind: kind, TransactionID: transaction, Currency: "CNY", Amount: amount, Balance: balance, HasBalance: true, Time: when}
}

func credit(days int, amount int64, from, text string) Movement {
	return Movement{Kind: MovementOther, Currency: "CNY", Amount: amount, Counterparty: from, Text: text, Time: at(days, "00:00:00")}
}

func noBooks(o *Options) { o.Books = Books{} }

func TestTradesAgainstTheFundFlow(t *testing.T) {
	line, late := charge("T1", noon), at(0, "23:59:59")
	in := func(when int64) Movement { return moved(MovementPayment, "T1", 10000, 10000, when) }
	fee := func(when int64) Movement { return moved(MovementFee, "T1", -60, 9940, when+1) }
	other := func(amount, balance, when int64) Movement { return moved(MovementOther, "", amount, balance, when) }
	play(t, []scenario{
		{name: "a payment less its fee", options: noBooks, days: []day{
			on("", inputs{lines: []Line{line, line}, funds: []Movement{in(noon), fee(noon)}}),
		}},
		{name: "a trade that moved nothing, until the next day", options: noBooks, days: []day{
			on("FUNDS_MISSING", inputs{lines: []Line{line}, funds: []Movement{}}),
			on("cleared:FUNDS_MISSING", inputs{funds: []Movement{in(at(1, "12:00:00")), fee(at(1, "12:00:00"))}}),
		}},
		{name: "a movement with no trade", options: noBooks, days: []day{
			on("FUNDS_UNKNOWN", inputs{funds: []Movement{in(noon)}}),
			on("", inputs{funds: []Movement{}}),
		}},
		{name: "another amount", options: noBooks, days: []day{
			on("FUNDS_AMOUNT_MISMATCH", inputs{lines: []Line{line}, funds: []Movement{moved(MovementPayment, "T1", 9000, 9000, noon)}}),
		}},
		{name: "across midnight", options: noBooks, days: []day{
			on("waits:in_transit", inputs{lines: []Line{charge("T1", late)}, funds: []Movement{}}),
			on("", inputs{funds: []Movement{in(late + 2), fee(late + 2)}}),
		}},
		{name: "no fund flow, no finding", options: noBooks, days: []day{
			on("", inputs{lines: []Line{line}}),
		}},
		{name: "a day opens as the last closed, over quiet days too", options: noBooks, days: []day{
			on("", inputs{funds: []Movement{other(5, 105, noon)}}),
			on("", inputs{funds: []Movement{}}),
			on("BALANCE_BREAK", inputs{funds: []Movement{other(5, 111, at(2, "12:00:00"))}}),
			on("", inputs{funds: []Movement{other(5, 116, at(3, "12:00:00"))}}),
		}},
		{name: "and over a day with no fund flow", options: noBooks, days: []day{
			on("", inputs{funds: []Movement{other(5, 105, noon)}}),
			on("", inputs{}),
			on("BALANCE_BREAK", inputs{funds: []Movement{other(5, 999, at(2, "12:00:00"))}}),
		}},
		{name: "a break within a day", options: noBooks, days: []day{
			on("BALANCE_BREAK", inputs{funds: []Movement{other(5, 105, noon), other(5, 111, noon+1)}}),
		}},
	})
}

func TestAFundFlowMayRunNewestFirst(t *testing.T) {
	newer := with(moved(MovementOther, "", 7, 112, noon), func(m *Movement) { m.Row = 1 })
	older := with(moved(MovementOther, "", 5, 105, noon), func(m *Movement) { m.Row = 2 })
	result := mustRun(t, defaults(), inputs{funds: []Movement{newer, older}})
	equal(t, result.Settlements[0], Settlement{Account: "wechat", Currency: "CNY", HasFunds: true, Opening: 100, Other: 12, Closing: 112})
}

func TestPayouts(t *testing.T) {
	const tenpay = "财付通支付科技有限公司"
	out := moved(MovementPayout, "W123456", -5000, 0, noon)
	play(t, []scenario{
		{name: "credited after the weekend", days: []day{
			on("waits:in_transit", inputs{funds: []Movement{out}, bank: []Movement{}}),
			quiet(2, "waits:in_transit"),
			on("", inputs{bank: []Movement{credit(3, 5000, tenpay, "")}}),
		}},
		{name: "an amount alone proves nothing, and a late credit clears", days: []day{
			on("waits:in_transit", inputs{funds: []Movement{out}, bank: []Movement{credit(0, 5000, "a customer", "")}}),
			quiet(3, "waits:in_transit"),
			on("PAYOUT_MISSING", inputs{bank: []Movement{}}),
			on("", inputs{bank: []Movement{}}),
			on("cleared:PAYOUT_MISSING", inputs{bank: []Movement{credit(6, 5000, tenpay, "")}}),
		}},
		{name: "another amount under its number", days: []day{
			on("PAYOUT_AMOUNT_MISMATCH", inputs{funds: []Movement{out}, bank: []Movement{credit(0, 4000, "", "提现W123456")}}),
			on("", inputs{bank: []Movement{}}),
		}},
		{name: "a payout that came back", days: []day{
			on("waits:in_transit", inputs{funds: []Movement{out}, bank: []Movement{}}),
			on("", inputs{funds: []Movement{moved(MovementPayout, "W123456", 5000, 5000, at(1, "12:00:00"))}, bank: []Movement{}}),
		}},
		{name: "no bank statement in its days, no finding", days: []day{
			on("waits:in_transit", inputs{funds: []Movement{out}}),
			quiet(3, "waits:in_transit"),
			quiet(2, ""),
			on("", inputs{bank: []Movement{}}),
		}},
	})
}

func TestUnionPay(t *testing.T) {
	through := func(when int64) Order { return with(paid(when), func(o *Order) { o.Account = "unionpay" }) }
	booked := with(refund("R1", "", 10000, RefundSucceeded, noon), func(r *Refund) { r.Account = "unionpay" })
	orderless := with(payback("R1", 10000, noon), func(l *Line) { l.OrderID = "" })
	void := with(orderless, func(l *Line) { l.Kind, l.Fee = LineRevoked, -60 })
	evening := at(0, "23:30:00")
	play(t, []scenario{
		{name: "after 23:00 a payment is the next day's", days: []day{
			on("waits:cut_off", inputs{orders: []Order{through(evening)}, others: map[string][]Line{"unionpay": {}}}),
			on("", inputs{others: map[string][]Line{"unionpay": {charge("T1", evening)}}, bank: []Movement{credit(1, 9940, "银联商务", "")}}),
		}},
		{name: "and is missed on that day", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{through(at(-1, "23:30:00"))}, others: map[string][]Line{"unionpay": {}}}),
		}},
		{name: "its grace ends at 23:00", days: []day{
			on("waits:cut_off", inputs{orders: []Order{through(at(0, "22:50:00"))}, others: map[string][]Line{"unionpay": {}}}),
			on("PAYMENT_MISSING", inputs{others: map[string][]Line{"unionpay": {}}}),
		}},
		{name: "a refund is found by its number, and is taken from the next payout", days: []day{
			on("", inputs{orders: []Order{through(at(-1, "12:00:00"))}, refunds: []Refund{booked}, others: map[string][]Line{"unionpay": {orderless}}}),
			on("ORDER_MISSING", inputs{others: map[string][]Line{"unionpay": {with(charge("T2", at(1, "12:00:00")), func(l *Line) { l.OrderID, l.FeeBase = "B", 10100 })}}, bank: []Movement{credit(1, 40, "UnionPay", "")}}),
		}},
		{name: "an unknown refund is cleared when the books have it", days: []day{
			on("REFUND_UNKNOWN", inputs{others: map[string][]Line{"unionpay": {orderless}}}),
			on("cleared:REFUND_UNKNOWN", inputs{orders: []Order{through(at(-1, "12:00:00"))}, refunds: []Refund{booked}, others: map[string][]Line{"unionpay": {}}}),
		}},
		{name: "a void is found by its transaction", days: []day{
			on("", inputs{others: map[string][]Line{"unionpay": {charge("T1", noon), void}}}),
		}},
	})
}

func TestBankCredits(t *testing.T) {
	transfer := func(id string) Order {
		return with(paid(noon), func(o *Order) { o.OrderID, o.Account, o.TransactionID = id, "bank", "" })
	}
	names := func(text string) Movement { return credit(0, 10000, "a customer", text) }
	play(t, []scenario{
		{name: "a credit pays the order that it names", days: []day{
			on("", inputs{orders: []Order{transfer("SO-17")}, bank: []Movement{names("货款SO-17，谢谢")}}),
		}},
		{name: "not one whose id is a part of the word", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{transfer("SO17")}, bank: []Movement{names("SO170")}}),
		}},
		{name: "of an id and its part, the longer", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{transfer("SO-17"), transfer("SO-17-2")}, bank: []Movement{names("PAY-SO-17-2")}}),
		}},
		{name: "two orders are not guessed between", days: []day{
			on("PAYMENT_MISSING PAYMENT_MISSING", inputs{orders: []Order{transfer("SO17"), transfer("SO18")}, bank: []Movement{names("SO17 SO18")}}),
		}},
		{name: "two transfers alike are two payments", days: []day{
			on("DUPLICATE_PAYMENT DUPLICATE_PAYMENT", inputs{orders: []Order{transfer("SO17")}, bank: []Movement{names("SO17"), names("SO17"), names("SO17")}}),
		}},
		{name: "a late credit finds a carried order", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{transfer("SO1700")}, bank: []Movement{}}),
			on("AMOUNT_MISMATCH cleared:PAYMENT_MISSING", inputs{bank: []Movement{credit(1, 9000, "", "SO1700")}}),
		}},
	})
}

func TestOtherBankLinesAreUnassigned(t *testing.T) {
	result := mustRun(t, defaults(), inputs{orders: []Order{paid(at(-1, "12:00:00"))}, bank: []Movement{credit(0, 10000, "", "interest"), credit(0, -10000, "", "A")}})
	equal(t, outcome(result), "")
	equal(t, len(result.Unassigned), 2)
}

func TestABankStatementThatReachesBackMakesUpForDaysWithNone(t *testing.T) {
	friday := mustRun(t, defaults(), inputs{funds: []Movement{moved(MovementPayout, "", -5000, 0, noon)}, bank: []Movement{}})
	saturday := mustRun(t, next(t, defaults(), friday), inputs{})
	equal(t, saturday.Carry.NotChecked[0], NotChecked{Account: "bank", Leg: LegBank, Day: firstDay + 1})
	sunday := mustRun(t, next(t, defaults(), saturday), inputs{undated: true, bank: []Movement{credit(1, 5000, "Tenpay", ""), credit(2, 1, "", "interest")}})
	equal(t, sunday.Payouts[0].State, PayoutArrived)
	equal(t, len(sunday.Carry.NotChecked), 0)
}
