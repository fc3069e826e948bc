package reconcile

import "testing"

func TestRefunds(t *testing.T) {
	order, tomorrow, late := paid(at(-5, "12:00:00")), at(1, "12:00:00"), at(0, "23:59:59")
	done, line := refund("R1", "T1", 6000, RefundSucceeded, noon), payback("R1", 6000, noon)
	pending, failed := refund("R1", "T1", 6000, RefundPending, 0), refund("R1", "T1", 6000, RefundFailed, 0)
	again, againLine := refund("R2", "", 6000, RefundSucceeded, noon), payback("R2", 6000, noon)
	refunded := with(order, func(o *Order) { o.Status = OrderRefunded })
	longAgo := func(r *Refund) { r.RefundedAt = at(-2, "12:00:00") }
	play(t, []scenario{
		{name: "a pair matches", days: []day{
			on("", inputs{orders: []Order{order}, refunds: []Refund{done}, lines: []Line{line}}),
		}},
		{name: "a refund with no line", days: []day{
			on("REFUND_MISSING", inputs{orders: []Order{order}, refunds: []Refund{done}}),
			on("cleared:REFUND_MISSING", inputs{lines: []Line{payback("R1", 6000, tomorrow)}}),
		}},
		{name: "a failed line is no line", days: []day{
			on("REFUND_MISSING", inputs{orders: []Order{order}, refunds: []Refund{done}, lines: []Line{with(line, func(l *Line) { l.Kind = LineFailedRefund })}}),
		}},
		{name: "a refunded order with no unfailed refund", days: []day{
			on("REFUND_MISSING", inputs{orders: []Order{refunded}, refunds: []Refund{failed}}),
			on("", inputs{orders: []Order{refunded}, refunds: []Refund{failed}}),
		}},
		{name: "a line with no refund", days: []day{
			on("REFUND_UNKNOWN", inputs{orders: []Order{order}, lines: []Line{line}}),
			on("cleared:REFUND_UNKNOWN", inputs{orders: []Order{order}, refunds: []Refund{done}}),
		}},
		{name: "a line of a failed refund", days: []day{
			on("REFUND_UNKNOWN", inputs{orders: []Order{order}, refunds: []Refund{failed}, lines: []Line{line}}),
		}},
		{name: "another amount", days: []day{
			on("REFUND_AMOUNT_MISMATCH", inputs{orders: []Order{order}, refunds: []Refund{done}, lines: []Line{payback("R1", 6001, noon)}}),
		}},
		{name: "a repeated line", days: []day{
			on("DUPLICATE_LINE", inputs{orders: []Order{order}, refunds: []Refund{done}, lines: []Line{line, line}}),
		}},
		{name: "a refund waits for its line", days: []day{
			on("waits:cut_off", inputs{orders: []Order{order}, refunds: []Refund{with(done, func(r *Refund) { r.RefundedAt = late })}}),
			on("", inputs{lines: []Line{payback("R1", 6000, late+2)}}),
		}},
		{name: "a line waits for its refund", days: []day{
			on("waits:cut_off", inputs{orders: []Order{order}, lines: []Line{payback("R1", 6000, late)}}),
			on("REFUND_UNKNOWN", inputs{}),
		}},
		{name: "a line booked later", days: []day{
			on("waits:booked_later", inputs{orders: []Order{order}, refunds: []Refund{with(done, func(r *Refund) { r.RefundedAt = tomorrow })}, lines: []Line{payback("R1", 1, noon)}}),
			on("REFUND_AMOUNT_MISMATCH", inputs{}),
		}},
		{name: "stuck on the seventh day, once", days: []day{
			on("waits:pending_refund", inputs{orders: []Order{order}, refunds: []Refund{pending}, lines: []Line{line}}),
			quiet(6, "waits:pending_refund"),
			on("REFUND_STUCK waits:pending_refund", inputs{orders: []Order{order}, refunds: []Refund{pending}}),
			quiet(2, "waits:pending_refund"),
			on("cleared:REFUND_STUCK", inputs{orders: []Order{order}, refunds: []Refund{done}}),
		}},
		{name: "a pending refund that succeeds with no line", days: []day{
			on("waits:pending_refund", inputs{orders: []Order{order}, refunds: []Refund{pending}}),
			on("REFUND_MISSING", inputs{orders: []Order{order}, refunds: []Refund{done}}),
		}},
		{name: "a pending refund that fails with a line", days: []day{
			on("waits:pending_refund", inputs{orders: []Order{order}, refunds: []Refund{pending}, lines: []Line{line}}),
			on("REFUND_UNKNOWN", inputs{orders: []Order{order}, refunds: []Refund{failed}}),
		}},
		{name: "more than was paid", days: []day{
			on("OVER_REFUND", inputs{orders: []Order{order}, refunds: []Refund{done, again}, lines: []Line{line, againLine}}),
			on("", inputs{orders: []Order{order}, refunds: []Refund{done, again}}),
		}},
		{name: "more than was paid, in books with no transaction id", days: []day{
			on("OVER_REFUND", inputs{orders: []Order{with(order, noTransaction)}, refunds: []Refund{done, again}, lines: []Line{line, againLine}}),
		}},
		{name: "but none of them due", days: []day{
			on("", inputs{orders: []Order{order}, refunds: []Refund{with(done, longAgo), with(again, longAgo)}}),
		}},
		{name: "or one of another payment", days: []day{
			on("", inputs{orders: []Order{order}, refunds: []Refund{done, with(again, func(r *Refund) { r.TransactionID = "T2" })}, lines: []Line{line, againLine}}),
		}},
		{name: "a SUCCESS bill checks no refund", days: []day{
			on("", inputs{orders: []Order{refunded}, refunds: []Refund{done}, covers: CoversPayments}),
		}},
		{name: "a REFUND bill checks no payment", days: []day{
			on("REFUND_MISSING", inputs{orders: []Order{paid(noon)}, refunds: []Refund{done}, covers: CoversRefunds}),
		}},
		{name: "no refunds file, no findings", options: func(o *Options) { o.Books.Refunds = false }, days: []day{
			on("", inputs{orders: []Order{refunded}, lines: []Line{line}}),
		}},
		{name: "a refund with no currency is in its order's", days: []day{
			on("", inputs{orders: []Order{with(order, func(o *Order) { o.Currency = "JPY" })}, refunds: []Refund{done}, lines: []Line{with(line, func(l *Line) { l.Currency, l.Amount = "JPY", 60 })}}),
		}},
	})
}
