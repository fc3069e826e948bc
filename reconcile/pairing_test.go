package reconcile

import (
	"fmt"
	"testing"
)

func under(orderID string) func(*Line) { return func(l *Line) { l.OrderID = orderID } }

// wholesale gives an order that was paid by transfer at noon on the first day.
func wholesale(id string, amount int64) Order {
	return Order{OrderID: id, Account: ChannelBank, Currency: "CNY", Amount: amount, PaidAt: noon, Status: OrderPaid}
}

func reversal(days int, amount int64, from, text string) Movement {
	return with(credit(days, -amount, from, text), func(m *Movement) { m.Reversal, m.Time = Reversed, m.Time+1 })
}

func TestPairingByTransaction(t *testing.T) {
	order, late := paid(noon), at(0, "23:59:59")
	second := with(order, func(o *Order) { o.OrderID, o.Amount = "B", 5000 })
	both := with(charge("T1", noon), func(l *Line) { l.Amount = 15000 })
	figures := func(a, b int64, lines ...Line) inputs {
		orders := []Order{order, second}
		orders[0].Refunded, orders[1].Refunded = a, b
		return inputs{orders: orders, lines: lines, layout: OrderLayout{Refunded: HolderOrder}}
	}
	twoRefunds := []Refund{refund("AS2", "", 100, RefundSucceeded, noon), refund("AS1", "", 100, RefundSucceeded, at(1, "12:00:00"))}
	play(t, []scenario{
		{name: "whatever the order ids, and its refunds follow", days: []day{
			on("", inputs{orders: []Order{order}, lines: []Line{with(charge("T1", noon), under("A_2"))}}),
			on("", inputs{orders: []Order{order}, refunds: []Refund{refund("R1", "", 100, RefundSucceeded, at(1, "12:00:00"))},
				lines: []Line{with(payback("R1", 100, at(1, "12:00:00")), under("A_2"))}}),
		}},
		{name: "a carried line finds tomorrow's order", days: []day{
			on("waits:cut_off", inputs{lines: []Line{with(charge("T1", late), under("A_2"))}}),
			on("", inputs{orders: []Order{paid(at(1, "00:00:01"))}}),
		}},
		{name: "a carried order finds tomorrow's line", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{order}}),
			on("cleared:PAYMENT_MISSING", inputs{lines: []Line{with(charge("T1", at(1, "12:00:00")), under("A_2"))}}),
		}},
		{name: "one payment for two orders", days: []day{on("", inputs{orders: []Order{order, second}, lines: []Line{with(both, under("P"))}})}},
		{name: "under the first one's number", days: []day{on("", inputs{orders: []Order{order, second}, lines: []Line{both}})}},
		{name: "its refunds go by their numbers", days: []day{on("", inputs{
			orders:  []Order{order, second},
			refunds: []Refund{refund("R1", "", 100, RefundSucceeded, noon), with(refund("R2", "", 100, RefundSucceeded, noon), func(r *Refund) { r.OrderID = "B" })},
			lines:   []Line{both, payback("R2", 100, noon), payback("R1", 100, noon)},
		})}},
		{name: "or by the orders' figures", options: fromExport, days: []day{
			on("", figures(2000, 1000, both, payback("R1", 1000, noon), payback("R2", 2000, noon))),
			on("", figures(2500, 1500, payback("R3", 500, at(1, "12:00:00")), payback("R4", 500, at(1, "12:00:00")))),
			on("", figures(10000, 5000, payback("R5", 11000, at(2, "12:00:00")))),
		}},
		{name: "unless one line could be either's", options: fromExport, days: []day{
			on("REFUND_UNKNOWN waits:refund_line waits:refund_line", figures(1000, 1000, with(both, under("P")), with(payback("R1", 1000, noon), under("P")))),
		}},
		{name: "two refunds of one amount under other numbers, a day apart", days: []day{
			on("", inputs{orders: []Order{order}, refunds: twoRefunds, lines: []Line{charge("T1", noon), payback("R1", 100, noon)}}),
			on("", inputs{orders: []Order{order}, refunds: twoRefunds, lines: []Line{payback("R2", 100, at(1, "12:00:00"))}}),
		}},
		{name: "an unclaimed line goes home", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{order}, lines: []Line{charge("T1", noon), charge("T2", noon)}}),
		}},
		{name: "a refund under another number", days: []day{
			on("", inputs{orders: []Order{order}, refunds: []Refund{refund("AS1", "", 100, RefundSucceeded, noon)}, lines: []Line{charge("T1", noon), payback("R1", 100, noon)}}),
		}},
		{name: "but not on a guess", days: []day{
			on("REFUND_MISSING REFUND_UNKNOWN REFUND_UNKNOWN", inputs{orders: []Order{order}, refunds: []Refund{refund("AS1", "", 100, RefundSucceeded, noon)},
				lines: []Line{charge("T1", noon), payback("R1", 100, noon), payback("R2", 100, noon)}}),
		}},
	})

	result := mustRun(t, exportOptions(), inputs{lines: []Line{charge("T1", noon), payback("R1", 10000, noon)}})
	equal(t, result.Findings[0].Repaid, true)
}

func TestOrdersInABanksText(t *testing.T) {
	for _, test := range []struct {
		text   string
		amount int64
		orders []Order
		want   string
	}{
		{"货款so7001", 100, []Order{wholesale("SO7001", 100)}, ""},
		{"so7001", 100, []Order{wholesale("SO7001", 100), wholesale("So7001", 100)}, "PAYMENT_MISSING PAYMENT_MISSING"},
		{"RF73SO7001", 100, []Order{wholesale("SO7001", 100)}, ""},
		{"RF73 SO70 01 thanks", 100, []Order{wholesale("SO7001", 100)}, ""},
		{"RF74SO7001", 100, []Order{wholesale("SO7001", 100)}, "PAYMENT_MISSING"},
		{"2026年3月租金", 900, []Order{wholesale("2026", 100)}, "PAYMENT_MISSING"},
		{"订单#1001，谢谢", 100, []Order{wholesale("#1001", 100)}, ""},
		{"order 100123", 100, []Order{wholesale("#100123", 100)}, ""},
		{"order 100123", 900, []Order{wholesale("#100123", 100)}, "PAYMENT_MISSING"},
		{"货款INV/2026/001.", 100, []Order{wholesale("INV/2026/001", 100)}, ""},
		{"货款ＳＯ７００１", 100, []Order{wholesale("SO7001", 100)}, ""},
		{"order 2026", 100, []Order{wholesale("2026", 100)}, ""},
		{"SO7001 SO7002", 300, []Order{wholesale("SO7001", 100), wholesale("SO7002", 200)}, ""},
		{"SO7001 SO7002", 290, []Order{wholesale("SO7001", 100), wholesale("SO7002", 200)}, "PAYMENT_MISSING PAYMENT_MISSING"},
	} {
		result := mustRun(t, defaults(), inputs{orders: test.orders, bank: []Movement{credit(0, test.amount, "", test.text)}})
		equal(t, test.text+": "+outcome(result), test.text+": "+test.want)
		if test.amount == 290 {
			s := result.Findings[1].Suggestion
			equal(t, fmt.Sprint(s.With, s.Basis, s.Difference), fmt.Sprint(result.Unclaimed[0].Key, BasisNamed, -10))
		}
	}
}

func TestCreditsOverSeveralDays(t *testing.T) {
	order, none := wholesale("SO7001", 10000), []Movement{}
	unpaidOrder := with(order, func(o *Order) { o.Status, o.PaidAt = OrderInit, 0 })
	paidLater := with(order, func(o *Order) { o.PaidAt = at(2, "12:00:00") })
	payout := moved(MovementPayout, "W1", -5000, 0, noon)
	returned := func(m Movement) Movement { return with(m, func(m *Movement) { m.Reversal = Returned }) }
	play(t, []scenario{
		{name: "a deposit comes before its order", days: []day{
			on("", inputs{bank: []Movement{credit(0, 3000, "", "定金SO7001")}}),
			on("waits:part_paid", inputs{orders: []Order{unpaidOrder}, bank: none}),
			on("", inputs{orders: []Order{paidLater}, bank: []Movement{credit(2, 7000, "", "尾款SO7001")}}),
		}},
		{name: "a short id counts once its credits add up", days: []day{
			on("", inputs{bank: []Movement{credit(0, 3000, "", "定金 B1001")}}),
			on("", inputs{bank: none}),
			on("", inputs{orders: []Order{with(paidLater, func(o *Order) { o.OrderID = "B1001" })}, bank: []Movement{credit(2, 7000, "", "尾款 B1001")}}),
		}},
		{name: "a reversal of an earlier day is reported today, and a new credit clears it", days: []day{
			on("", inputs{orders: []Order{order}, bank: []Movement{credit(0, 10000, "Tea Ltd", "SO7001")}}),
			on("", inputs{bank: none}),
			on("PAYMENT_MISSING", inputs{bank: []Movement{reversal(2, 10000, "Tea Ltd", "冲正")}}),
			on("cleared:PAYMENT_MISSING", inputs{bank: []Movement{credit(3, 10000, "", "SO7001")}}),
		}},
		{name: "a reversal names one of the credit's two orders", days: []day{
			on("", inputs{orders: []Order{order, wholesale("SO7002", 5000)}, bank: []Movement{credit(0, 15000, "", "SO7001 SO7002")}}),
			on("PAYMENT_MISSING PAYMENT_MISSING", inputs{bank: []Movement{reversal(1, 15000, "", "冲正 SO7001")}}),
		}},
		{name: "a credit is reversed before its order comes", days: []day{
			on("", inputs{bank: []Movement{credit(0, 10000, "", "货款 SO7001")}}),
			on("", inputs{bank: []Movement{reversal(1, 10000, "", "冲正 SO7001")}}),
			on("PAYMENT_MISSING", inputs{orders: []Order{paidLater}, bank: none}),
		}},
		{name: "a difference that grows is reported again", days: []day{
			on("AMOUNT_MISMATCH", inputs{orders: []Order{order}, bank: []Movement{credit(0, 3000, "", "SO7001"), credit(0, 6000, "", "SO7001")}}),
			on("AMOUNT_MISMATCH", inputs{bank: []Movement{reversal(1, 6000, "", "SO7001")}}),
			on("cleared:AMOUNT_MISMATCH", inputs{bank: []Movement{credit(2, 7000, "", "SO7001")}}),
		}},
		{name: "a credit's second order comes a day later", days: []day{
			on("AMOUNT_MISMATCH", inputs{orders: []Order{order}, bank: []Movement{credit(0, 15000, "", "SO7001 SO7002")}}),
			on("cleared:AMOUNT_MISMATCH", inputs{orders: []Order{with(wholesale("SO7002", 5000), func(o *Order) { o.PaidAt = at(1, "12:00:00") })}, bank: none}),
			on("", inputs{bank: none}),
			on("PAYMENT_MISSING PAYMENT_MISSING", inputs{bank: []Movement{reversal(3, 15000, "", "SO7001 SO7002")}}),
		}},
		{name: "a second credit for an order from before the first day", options: func(o *Options) { o.Day += 9 }, days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{order}, bank: []Movement{credit(9, 10000, "", "SO7001")}}),
		}},
		{name: "a return with the bank's charge", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{order}, bank: []Movement{
				credit(0, 10000, "", "SO7001"), returned(reversal(0, 10300, "", "SO7001")),
			}}),
		}},
		{name: "with a charge, and a short id or none", days: []day{
			on("", inputs{orders: []Order{wholesale("1001", 10000), wholesale("1002", 5000)}, bank: []Movement{credit(0, 10000, "", "pay 1001"), credit(0, 5000, "Tea Ltd", "1002")}}),
			on("PAYMENT_MISSING PAYMENT_MISSING", inputs{bank: []Movement{returned(reversal(1, 10300, "", "back 1001")), returned(reversal(1, 5300, "Tea Ltd", "back"))}}),
		}},
		{name: "a reversal of a credit from before the first day", options: func(o *Options) { o.Day++ }, days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{order}, bank: []Movement{reversal(1, 10000, "", "SO7001")}}),
		}},
		{name: "net of stated charges", days: []day{
			on("", inputs{orders: []Order{order}, bank: []Movement{with(credit(0, 9400, "", "SO7001"), func(m *Movement) { m.Charges = 600 })}}),
		}},
		{name: "a payout's credit is taken back", options: noBooks, days: []day{
			on("", inputs{funds: []Movement{payout}, bank: []Movement{credit(0, 5000, "Tenpay", "")}}),
			on("waits:in_transit", inputs{bank: []Movement{reversal(1, 5000, "Tenpay", "冲正")}}),
		}},
		{name: "one credit for two payouts", options: noBooks, days: []day{
			on("waits:in_transit", inputs{funds: []Movement{with(payout, func(m *Movement) { m.Balance = 2000 })}, bank: none}),
			on("", inputs{funds: []Movement{moved(MovementPayout, "W2", -2000, 0, at(1, "12:00:00"))}, bank: []Movement{credit(1, 7000, "Tenpay", "")}}),
		}},
	})

	result := mustRun(t, defaults(), inputs{bank: []Movement{reversal(0, 10000, "", "冲正")}})
	equal(t, result.Complete(), false)
	result = mustRun(t, defaults(), inputs{orders: []Order{order}, bank: []Movement{credit(0, 10000, "", "SO7001"), reversal(0, 4000, "", "SO7001")}})
	equal(t, result.Warnings[0].Code, WarnReversalUnmatched)

	options := with(defaults(), func(o *Options) { o.LastDay, o.Books = firstDay+20, Books{} })
	in := inputs{funds: []Movement{payout}, bank: []Movement{credit(1, 4990, "Tenpay", "")}}
	result = mustRun(t, options, in)
	equal(t, outcome(result)+" "+string(result.Open[0].Suggestion.Basis), "PAYOUT_MISSING nearest")
	options.Decisions = []Decision{pairWith(result.Open[0].Key, result.Open[0].Suggestion.With)}
	equal(t, outcome(mustRun(t, options, in)), "PAYOUT_AMOUNT_MISMATCH")
}

func TestNamedBanksCheckOrdersPaidByTransfer(t *testing.T) {
	e, err := New(exportOptions())
	must(t, err)
	defer func() { must(t, e.Close()) }()
	must(t, send(&OrderBatch{}, "orders.csv", []Order{wholesale("SO7001", 100), wholesale("SO7002", 200), wholesale("SO7003", 300)}, e.AddBooks))
	for name, row := range map[string]Movement{"icbc": credit(0, 100, "", "SO7001"), "ccb": credit(0, 200, "", "SO7002")} {
		feed := e.NewFeed()
		feed.Describe(Statement{Name: name, Account: name, Channel: ChannelBank, Covers: CoversBank, From: firstDay})
		must(t, send(&MovementBatch{}, name, []Movement{row}, feed.Add))
	}
	result, err := e.Finish(t.Context())
	must(t, err)
	equal(t, result.Complete(), true)
	equal(t, bridgeOf(result, ChannelBank, LegPayments), "600 other_account-300 PAYMENT_MISSING-300 = 0")
}

func TestSuggestions(t *testing.T) {
	suggested := func(texts ...string) string {
		in := inputs{orders: []Order{wholesale("SO7001", 100)}}
		for i, text := range texts {
			in.bank = append(in.bank, with(credit(0, 100, "", text), func(m *Movement) { m.TransactionID = fmt.Sprint("C", i) }))
		}
		if s := mustRun(t, defaults(), in).Open[0].Suggestion; s != nil {
			return s.With + " " + string(s.Basis)
		}
		return "none"
	}
	equal(t, suggested("rent"), "C0 only_amount")
	equal(t, suggested("rent", "SO701"), "C1 near_id")
	equal(t, suggested("rent", "tea"), "none")
	equal(t, suggested("SO700", "SO701"), "none")
	equal(t, suggested("rent", "so701"), "C1 near_id")

	elsewhere := map[string][]Line{"alipay": {with(payback("R9", 100, noon), under("OTHER"))}}
	result := mustRun(t, defaults(), inputs{refunds: []Refund{refund("R1", "", 100, RefundSucceeded, noon)}, others: elsewhere})
	equal(t, outcome(result), "REFUND_MISSING REFUND_UNKNOWN")
	equal(t, result.Open[0].Suggestion, nil)
}

func TestAMistypedPrefixStopsTheRun(t *testing.T) {
	options := with(defaults(), func(o *Options) { o.Scope.OnlyPrefixes = []string{"S0"} })
	_, err := tryRun(t, options, inputs{orders: []Order{paid(noon)}, lines: []Line{charge("T1", noon)}})
	failsWith(t, err, "no line of wechat has an order id that starts with S0")

	options = next(t, defaults(), mustRun(t, defaults(), inputs{orders: []Order{paid(noon)}}))
	options.Scope.IgnorePrefixes = []string{"A"}
	result := mustRun(t, options, inputs{})
	equal(t, outcome(result)+fmt.Sprint(result.Prefixes), "set_aside:PAYMENT_MISSING[{ [] [A]}]")
}
