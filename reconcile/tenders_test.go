package reconcile

import (
	"fmt"
	"testing"
)

// part gives a row of the order A for the nth of its goods.
func part(n, amount int64) Order {
	return with(paid(noon), func(o *Order) { o.Variant, o.Amount, o.Row = n, amount, n })
}

// fromExport is a run with only the orders, as a shop's one export gives them.
func fromExport(o *Options) { o.Books = Books{Orders: true} }

func exportOptions() Options { return with(defaults(), fromExport) }

func TestWhoseAFigureIs(t *testing.T) {
	// orders gives so many orders of two rows, with these amounts, each paid with 100.00.
	orders := func(first, count int, a, b int64) (in inputs) {
		for n := first; n < first+count; n++ {
			id := fmt.Sprint("SO", n)
			for i, amount := range []int64{a, b} {
				in.orders = append(in.orders, with(part(int64(i), amount), func(o *Order) { o.OrderID, o.TransactionID, o.Row = id, id, int64(2*n+i) }))
			}
			in.lines = append(in.lines, with(charge(id, noon), func(l *Line) { l.OrderID = id }))
		}
		return in
	}
	both := func(a, b inputs) inputs {
		return inputs{orders: append(a.orders, b.orders...), lines: append(a.lines, b.lines...)}
	}
	halves := both(orders(0, 2, 10000, 4000), orders(2, 1, 10000, 10000))
	for i := 1; i < len(halves.orders); i += 2 {
		halves.orders[i].Account, halves.orders[i].TransactionID = ChannelWallet, ""
	}
	for _, test := range []struct {
		name    string
		holder  Holder
		in      inputs
		refusal string
	}{
		{"it differs within most", HolderUnknown, both(orders(0, 2, 6000, 4000), orders(2, 1, 5000, 5000)), ""},
		{"it agrees within ten", HolderUnknown, orders(0, 10, 10000, 10000), ""},
		{"nine are too few", HolderUnknown, orders(0, 9, 10000, 10000), "order SO0 has 100.00 on orders.csv:0 and 100.00 on orders.csv:1, and too few"},
		{"unless the name says the order's", HolderLikelyOrder, orders(0, 1, 10000, 10000), ""},
		{"or the row's", HolderLikelyRow, orders(0, 1, 5000, 5000), ""},
		{"a row for each tender, some in equal halves", HolderUnknown, halves, ""},
		{"anything between", HolderLikelyOrder, both(orders(0, 1, 6000, 4000), orders(1, 11, 10000, 10000)), "differs within 1 orders (order SO0 has 60.00"},
		{"the mapping says the row's", HolderRow, orders(0, 12, 5000, 5000), ""},
		{"the mapping says the order's, and rows differ", HolderOrder, orders(0, 1, 6000, 4000), `list "amount" in per_line`},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.in.layout.Amount = test.holder
			result, err := tryRun(t, exportOptions(), test.in)
			if test.refusal != "" {
				failsWith(t, err, test.refusal)
				failsWith(t, err, "per_line")
				return
			}
			must(t, err)
			equal(t, outcome(result), "")
			equal(t, result.Counts.MatchedPayments, int64(len(test.in.lines)))
		})
	}
}

func TestRowsOfOneOrder(t *testing.T) {
	perLine, line := OrderLayout{Amount: HolderRow}, []Line{charge("T1", noon)}
	bare := Order{OrderID: "A", Variant: 2, Blank: FigureAmount}
	result := mustRun(t, exportOptions(), inputs{orders: []Order{bare, part(1, 10000), part(1, 10000)}, lines: line, layout: perLine})
	equal(t, outcome(result), "")
	equal(t, result.Counts, Counts{Orders: 1, OrderRows: 3, RepeatedRows: 1, Lines: 1, MatchedPayments: 1})

	stale := with(part(1, 10000), func(o *Order) { o.Status, o.Account, o.TransactionID, o.PaidAt = OrderInit, "", "", 0 })
	for want, orders := range map[string][]Order{
		"with other content":       {part(1, 10000), stale},
		"tells them apart":         {part(1, 6000), part(1, 4000)},
		`"status" is empty`:        {bare},
		`"paid_at" is empty`:       {paid(0)},
		"one currency":             {part(1, 1), with(part(2, 1), func(o *Order) { o.Currency = "HKD" })},
		"more than the order's":    {with(paid(noon), func(o *Order) { o.Prepaid = 10001 })},
		"a top-up of another amou": {part(1, 5), with(paid(noon), func(o *Order) { o.TopUp = true })},
	} {
		_, err := tryRun(t, exportOptions(), inputs{orders: orders, layout: perLine})
		failsWith(t, err, want)
	}

	_, err := tryRun(t, exportOptions(), inputs{orders: []Order{part(1, 5), part(2, 5)}, layout: OrderLayout{Amount: HolderUnknown, TopUps: true}})
	failsWith(t, err, "under [top_ups]")

	unpaidPart := with(part(2, 4000), func(o *Order) { o.Status, o.PaidAt = OrderInit, 0 })
	for amount, want := range map[int64]string{10000: "", 6000: "", 5000: "AMOUNT_MISMATCH"} {
		in := inputs{orders: []Order{part(1, 6000), unpaidPart}, lines: []Line{with(line[0], func(l *Line) { l.Amount = amount })}, layout: perLine}
		equal(t, outcome(mustRun(t, defaults(), in)), want)
	}

	goods := func(o *Order) { o.SKU, o.Quantity = "TEA", 2 }
	result = mustRun(t, defaults(), inputs{orders: []Order{with(paid(noon), goods), with(paid(noon), goods)}, lines: line, flows: []Flow{flow(FlowReserve, 1)}})
	equal(t, *result.Findings[0].Stock, Quantities{Ordered: 2, Taken: 1})
}

func TestTenders(t *testing.T) {
	partly := with(paid(noon), func(o *Order) { o.Prepaid = 3000 })
	of := func(transaction string, amount, when int64) Line {
		return with(charge(transaction, when), func(l *Line) { l.Amount = amount })
	}
	via := func(account, transaction string, amount int64) Order {
		return with(part(0, amount), func(o *Order) { o.Account, o.TransactionID = account, transaction })
	}
	stages := []Order{with(via("wechat", "", 7000), func(o *Order) { o.PaidAt = at(1, "12:00:00") }), with(via("wechat", "", 3000), func(o *Order) { o.Variant = 1 })}
	play(t, []scenario{
		{name: "the prepaid part needs no line", days: []day{on("", inputs{orders: []Order{partly}, lines: []Line{of("T1", 7000, noon)}})}},
		{name: "charged in full beside it", days: []day{on("AMOUNT_MISMATCH", inputs{orders: []Order{partly}, lines: []Line{charge("T1", noon)}})}},
		{name: "a row for each tender, one of them late", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{via("wechat", "T1", 7000), via("alipay", "T2", 3000)}, others: map[string][]Line{"alipay": {of("T2", 3000, noon)}}}),
			on("cleared:PAYMENT_MISSING", inputs{lines: []Line{of("T1", 7000, at(1, "12:00:00"))}, others: map[string][]Line{"alipay": {}}}),
		}},
		{name: "a way of paying that was given up", days: []day{
			on("", inputs{orders: []Order{paid(noon), with(via("alipay", "", 10000), func(o *Order) { o.Status, o.PaidAt = OrderClosed, 0 })},
				lines: []Line{charge("T1", noon)}, others: map[string][]Line{"alipay": {}}}),
		}},
		{name: "instalments over three days", days: []day{
			on("AMOUNT_MISMATCH", inputs{orders: []Order{paid(noon)}, lines: []Line{of("T1", 2000, noon)}}),
			on("", inputs{lines: []Line{of("T2", 3000, at(1, "12:00:00"))}}),
			on("cleared:AMOUNT_MISMATCH", inputs{lines: []Line{of("T3", 5000, at(2, "12:00:00"))}}),
		}},
		{name: "a deposit and a balance on rows of their own", days: []day{
			on("", inputs{orders: stages, lines: []Line{of("T1", 3000, noon)}, layout: OrderLayout{Amount: HolderRow}}),
			on("", inputs{orders: stages, lines: []Line{of("T2", 7000, at(1, "12:00:00"))}, layout: OrderLayout{Amount: HolderRow}}),
		}},
		{name: "a second payment whose refund failed, beside an unchecked first", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{via("alipay", "T2", 10000)}, refunds: []Refund{refund("R1", "T1", 10000, RefundFailed, 0)}, lines: []Line{charge("T1", noon)}}),
		}},
		{name: "parts that come to too much", days: []day{on("AMOUNT_MISMATCH", inputs{orders: []Order{paid(noon)}, lines: []Line{of("T1", 3000, noon), of("T2", 8000, noon)}})}},
		{name: "too little on an unpaid order", days: []day{on("AMOUNT_MISMATCH", inputs{orders: []Order{unpaid(OrderInit)}, lines: []Line{of("T1", 1990, noon)}})}},
		{name: "a refund of both tenders has a line for one", days: []day{
			on("", inputs{orders: []Order{partly}, refunds: []Refund{refund("R1", "", 10000, RefundSucceeded, noon)}, lines: []Line{of("T1", 7000, noon), payback("R1", 7000, noon)}}),
		}},
	})

	result := mustRun(t, defaults(), inputs{orders: []Order{partly}, lines: []Line{of("T1", 7000, noon)}})
	equal(t, result.Complete(), true)
	equal(t, fmt.Sprint(result.Checks[0]), "{payments wallet false true statement [2026-03-14] [{CNY {1 3000}}]}")

	_, err := tryRun(t, defaults(), inputs{orders: []Order{via("wechat", "", 10000), via("alipay", "", 10000)}})
	failsWith(t, err, "one amount for both")

	result = mustRun(t, defaults(), inputs{orders: []Order{with(paid(noon), func(o *Order) { o.TopUp = true })}, lines: []Line{charge("T1", noon)}})
	equal(t, bridgeOf(result, "wechat", LegPayments), "0 top_ups+10000 = 10000")

	result = mustRun(t, defaults(), inputs{orders: []Order{via("cash", "T1", 10000)}, lines: []Line{of("T1", 7000, noon)}})
	equal(t, result.Findings[0].Amount, 3000)
	equal(t, bridgeOf(result, "wechat", LegPayments), "0 other_account+10000 AMOUNT_MISMATCH-3000 = 7000")

	result = mustRun(t, with(defaults(), func(o *Options) { o.Tolerance = 500 }), inputs{orders: []Order{paid(noon)}, lines: []Line{of("T1", 9995, noon)}})
	equal(t, outcome(result)+bridgeOf(result, "wechat", LegPayments), "10000 small-5 = 9995")
}

func TestRefundedFigure(t *testing.T) {
	export := func(refunded int64, lines ...Line) inputs {
		return inputs{orders: []Order{with(paid(noon), func(o *Order) { o.Refunded = refunded })}, lines: lines, layout: OrderLayout{Refunded: HolderOrder}}
	}
	closed := func(lines ...Line) inputs {
		return inputs{orders: []Order{with(paid(noon), func(o *Order) { o.Status = OrderClosed })}, lines: lines}
	}
	pay := charge("T1", noon)
	back := func(id string, amount int64, days int) Line { return payback(id, amount, at(days, "13:00:00")) }
	refunded := with(paid(noon), func(o *Order) { o.Status = OrderRefunded })
	in := func(status OrderStatus, row Order) Order { return with(row, func(o *Order) { o.Status = status }) }
	periodTable := func(o *Options) { o.Books.AllRefunds = false }
	play(t, []scenario{
		{name: "lines of several days add up to it", options: fromExport, days: []day{
			on("", export(3000, pay, back("R1", 3000, 0))), on("", export(3000)), on("", export(5000, back("R2", 2000, 2))), on("", export(5000)),
		}},
		{name: "the export is later than the day", options: fromExport, days: []day{on("waits:refund_line", export(3000, pay)), on("", export(3000, back("R1", 3000, 1)))}},
		{name: "a figure with no line", options: fromExport, days: []day{
			on("waits:refund_line", export(3000, pay)), on("waits:refund_line", export(3000)), on("REFUND_MISSING", export(3000)),
			on("cleared:REFUND_MISSING", export(3000, back("R1", 3000, 3))),
		}},
		{name: "a line beyond it", options: fromExport, days: []day{
			on("REFUND_UNKNOWN", export(3000, pay, back("R1", 500, 0), back("R2", 3000, 0))), on("cleared:REFUND_UNKNOWN", export(3500)),
		}},
		{name: "one that grows is reported again", options: fromExport, days: []day{
			on("waits:refund_line", export(3000, pay)), quiet(1, "waits:refund_line"), quiet(1, "REFUND_MISSING"), on("REFUND_MISSING", export(8000)), on("", export(7000)),
		}},
		{name: "more than the order", options: fromExport, days: []day{
			on("", export(8000, pay, back("R1", 8000, 0))), on("OVER_REFUND", export(15000, back("R2", 7000, 1))), quiet(1, ""),
		}},
		{name: "but for a second payment that went back", options: fromExport, days: []day{
			on("", export(10000, pay, charge("T2", noon), with(back("R1", 10000, 0), func(l *Line) { l.TransactionID = "T2" }))),
			on("", export(13000, back("R2", 3000, 1))),
		}},
		{name: "the closed and the refunded rows add up", options: fromExport, days: []day{
			on("", inputs{orders: []Order{in(OrderClosed, part(1, 1000)), in(OrderRefunded, part(2, 3000)), part(3, 6000)}, lines: []Line{pay, back("R1", 4000, 0)}, layout: OrderLayout{Amount: HolderRow}}),
		}},
		{name: "a closed row has no share of an amount that stands once", options: fromExport, days: []day{
			on("", inputs{orders: []Order{in(OrderClosed, part(1, 10000)), with(part(2, 0), func(o *Order) { o.Blank = FigureAmount })}, lines: []Line{pay, back("R1", 4000, 0)}}),
		}},
		{name: "the top-ups' column says nothing of orders", options: fromExport, days: []day{
			on("", inputs{lines: []Line{back("R1", 4000, 0)}, layout: OrderLayout{Refunded: HolderOrder, TopUps: true}}),
		}},
		{name: "paid before the first day", options: func(o *Options) { fromExport(o); o.Day++ }, days: []day{on("", export(3000))}},
		{name: "what was prepaid needs no line", options: fromExport, days: []day{
			on("", with(export(3000, with(pay, func(l *Line) { l.Amount = 7000 })), func(in *inputs) { in.orders[0].Prepaid = 3000 })),
		}},
		{name: "closed with no column counts the lines of earlier days", options: fromExport, days: []day{
			on("", inputs{orders: []Order{paid(noon)}, lines: []Line{pay, back("R1", 4000, 0)}}), on("", closed(back("R2", 6000, 1))), on("", closed()),
		}},
		{name: "closed and never refunded", options: fromExport, days: []day{
			on("waits:refund_line", closed(pay)), on("waits:refund_line", closed()), on("REFUND_MISSING", closed()),
		}},
		{name: "a table of the period alone", options: periodTable, days: []day{
			on("waits:refund_line", inputs{orders: []Order{refunded}, lines: []Line{pay}}),
			on("", inputs{orders: []Order{refunded}, refunds: []Refund{refund("R1", "", 10000, RefundSucceeded, at(1, "08:00:00"))}, lines: []Line{back("R1", 10000, 1)}}),
			{inputs: inputs{orders: []Order{refunded}}, times: 3},
		}},
		{name: "whose rows wait over midnight", options: periodTable, days: []day{
			on("waits:cut_off", inputs{orders: []Order{paid(noon)}, refunds: []Refund{refund("R1", "", 100, RefundSucceeded, at(0, "23:59:59"))}, lines: []Line{pay}}),
			on("", inputs{orders: []Order{paid(noon)}, lines: []Line{back("R1", 100, 1)}}),
		}},
	})

	for days, want := range map[Day]string{2: "waits:refund_line", 3: "REFUND_MISSING"} {
		equal(t, outcome(mustRun(t, with(exportOptions(), func(o *Options) { o.LastDay = firstDay + days }), export(3000, pay))), want)
	}
}

func TestFeeTerms(t *testing.T) {
	line := func(product string, fee int64) inputs {
		return inputs{orders: []Order{paid(noon)}, lines: []Line{with(charge("T1", noon), func(l *Line) { l.Product, l.Fee, l.Rate, l.HasRate = product, fee, 3800, true })}}
	}
	terms := func(terms ...FeeTerm) func(*Options) { return func(o *Options) { o.FeeTerms = terms } }
	play(t, []scenario{
		{name: "from a date", options: terms(FeeTerm{"wechat", "", firstDay, 5400}), days: []day{on("", line("", 54))}},
		{name: "not before it", options: terms(FeeTerm{"wechat", "", firstDay + 1, 5400}), days: []day{on("FEE_MISMATCH", line("", 54))}},
		{name: "a product's own", options: terms(FeeTerm{"wechat", "", firstDay, 5400}, FeeTerm{"wechat", "native", 0, 2000}), days: []day{on("", line("NATIVE", 20))}},
		{name: "the line's own rate", options: func(o *Options) { o.FeeRates = nil }, days: []day{on("FEE_MISMATCH", line("APP", 60))}},
	})
	result := mustRun(t, with(defaults(), func(o *Options) { o.FeeRates = nil }), line("APP", 38))
	equal(t, outcome(result)+fmt.Sprint(result.Rates), "[{wechat APP 0.38% CNY {1 10000} 38}]")
}
