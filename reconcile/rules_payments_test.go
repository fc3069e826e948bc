package reconcile

import "testing"

func noTransaction(o *Order) { o.TransactionID = "" }

func forLess(l *Line) { l.Amount = 9900 }

func TestPayments(t *testing.T) {
	order, line, second := paid(noon), charge("T1", noon), charge("T2", noon+40)
	fee := func(base, fee int64) Line { return with(line, func(l *Line) { l.FeeBase, l.Fee = base, fee }) }
	revoked := with(line, func(l *Line) { l.Kind = LineRevoked })
	play(t, []scenario{
		{name: "a pair matches", days: []day{
			on("", inputs{orders: []Order{order}, lines: []Line{line}}),
		}},
		{name: "books with no transaction id match", days: []day{
			on("", inputs{orders: []Order{with(order, noTransaction)}, lines: []Line{line}}),
		}},
		{name: "an order with no line", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{order}}),
		}},
		{name: "a line with no order", days: []day{
			on("ORDER_MISSING", inputs{lines: []Line{line}}),
		}},
		{name: "lines of an unpaid order", days: []day{
			on("CALLBACK_LOST DUPLICATE_PAYMENT", inputs{orders: []Order{unpaid(OrderInit)}, lines: []Line{line, second}}),
		}},
		{name: "lines of a cancelled order", days: []day{
			on("PAID_AFTER_CANCEL PAID_AFTER_CANCEL", inputs{orders: []Order{unpaid(OrderCancelled)}, lines: []Line{line, second}}),
		}},
		{name: "a second payment", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{order}, lines: []Line{second, line}}),
		}},
		{name: "currency comes before amount", days: []day{
			on("CURRENCY_MISMATCH", inputs{orders: []Order{with(order, func(o *Order) { o.Currency = "HKD" })}, lines: []Line{with(line, forLess)}}),
		}},
		{name: "amount comes before reference", days: []day{
			on("AMOUNT_MISMATCH", inputs{orders: []Order{order}, lines: []Line{with(second, forLess)}}),
		}},
		{name: "another transaction", days: []day{
			on("REFERENCE_MISMATCH", inputs{orders: []Order{order}, lines: []Line{second}}),
		}},
		{name: "another account", days: []day{
			on("REFERENCE_MISMATCH", inputs{orders: []Order{order}, others: map[string][]Line{"alipay": {line}}}),
		}},
		{name: "the transaction id is preferred to the amount", days: []day{
			on("DUPLICATE_PAYMENT AMOUNT_MISMATCH", inputs{orders: []Order{order}, lines: []Line{with(line, forLess), second}}),
		}},
		{name: "the account is preferred to the amount", days: []day{
			on("DUPLICATE_PAYMENT AMOUNT_MISMATCH", inputs{orders: []Order{with(order, noTransaction)}, lines: []Line{with(second, forLess)}, others: map[string][]Line{"alipay": {line}}}),
		}},
		{name: "the amount is preferred to the earliest", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{with(order, noTransaction)}, lines: []Line{with(line, forLess), second}}),
		}},
		{name: "a repeated line counts once", days: []day{
			on("DUPLICATE_LINE DUPLICATE_LINE", inputs{orders: []Order{order}, lines: []Line{line, line, line}}),
		}},
		{name: "a revoked payment is no payment", days: []day{
			on("", inputs{orders: []Order{unpaid(OrderCancelled)}, lines: []Line{revoked, line}}),
		}},
		{name: "a revoked payment leaves a paid order without one", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{order}, lines: []Line{line, revoked}}),
		}},
		{name: "a revocation with no payment line", days: []day{
			on("", inputs{lines: []Line{revoked}}),
		}},
		{name: "a revocation on the next day", days: []day{
			on("CALLBACK_LOST", inputs{orders: []Order{unpaid(OrderInit)}, lines: []Line{line}}),
			on("cleared:CALLBACK_LOST", inputs{lines: []Line{revoked}}),
		}},
		{name: "a fee may be one unit away", days: []day{
			on("", inputs{orders: []Order{order}, lines: []Line{fee(10000, 59)}}),
		}},
		{name: "a fee just over one unit below", days: []day{
			on("FEE_MISMATCH", inputs{orders: []Order{order}, lines: []Line{fee(10001, 59)}}),
		}},
		{name: "a fee above, beside another finding", days: []day{
			on("ORDER_MISSING FEE_MISMATCH", inputs{lines: []Line{fee(10000, 62)}}),
			on("cleared:ORDER_MISSING", inputs{orders: []Order{paid(at(1, "09:00:00"))}}),
		}},
		{name: "an order of an earlier day is not due", days: []day{
			on("", inputs{orders: []Order{paid(at(-1, "12:00:00"))}}),
		}},
		{name: "an order of an earlier day takes its own transaction", days: []day{
			on("", inputs{orders: []Order{paid(at(-1, "12:00:00"))}, lines: []Line{line}}),
		}},
		{name: "an order of an earlier day takes no other", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{paid(at(-1, "23:59:59"))}, lines: []Line{charge("T2", at(0, "00:00:01"))}}),
		}},
		{name: "with no id it takes a line within the grace", days: []day{
			on("", inputs{orders: []Order{with(paid(at(-1, "23:59:00")), noTransaction)}, lines: []Line{charge("T1", at(0, "00:09:00"))}}),
		}},
		{name: "with no id it takes no later line", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{with(paid(at(-1, "23:59:00")), noTransaction)}, lines: []Line{charge("T1", at(0, "00:09:01"))}}),
		}},
		{name: "an order whose account is not checked takes its only line", days: []day{
			on("REFERENCE_MISMATCH", inputs{orders: []Order{order}, noWeChat: true, others: map[string][]Line{"alipay": {second}}}),
		}},
		{name: "and its transaction on any account", days: []day{
			on("REFERENCE_MISMATCH", inputs{orders: []Order{order}, noWeChat: true, others: map[string][]Line{"alipay": {line}}}),
		}},
	})
}

func TestExplainedPayments(t *testing.T) {
	cancelled, line, second := unpaid(OrderCancelled), charge("T1", noon), charge("T2", noon+40)
	earlier := at(-1, "12:00:00") // so that the refunds need no lines
	done := func(id, transaction string, amount int64) Refund {
		return refund(id, transaction, amount, RefundSucceeded, earlier)
	}
	var many []Refund
	for _, id := range "abcdefghijklmnopqrst" {
		many = append(many, done(string(id), "", 500))
	}
	play(t, []scenario{
		{name: "refunds that name it add up", days: []day{
			on("", inputs{orders: []Order{paid(noon)}, lines: []Line{line, second}, refunds: []Refund{done("R1", "T2", 4000), done("R2", "T2", 6000)}}),
		}},
		{name: "a part is not enough", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{paid(noon)}, lines: []Line{line, second}, refunds: []Refund{done("R1", "T2", 9999)}}),
		}},
		{name: "a failed refund explains nothing", days: []day{
			on("PAID_AFTER_CANCEL", inputs{orders: []Order{cancelled}, lines: []Line{line}, refunds: []Refund{refund("R1", "T1", 10000, RefundFailed, 0)}}),
		}},
		{name: "with no order", days: []day{
			on("", inputs{lines: []Line{line}, refunds: []Refund{done("R1", "T1", 10000)}}),
		}},
		{name: "an unnamed refund serves only a cancelled order", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{paid(noon)}, lines: []Line{line, second}, refunds: []Refund{done("R1", "", 10000)}}),
		}},
		{name: "a refund explains one line only", days: []day{
			on("PAID_AFTER_CANCEL", inputs{orders: []Order{cancelled}, lines: []Line{line, second}, refunds: []Refund{done("R1", "", 20000)}}),
		}},
		{name: "each line finds its own refund", days: []day{
			on("", inputs{orders: []Order{cancelled}, lines: []Line{with(line, forLess), second}, refunds: []Refund{done("R1", "", 10000), done("R2", "", 9900)}}),
		}},
		{name: "many small refunds", days: []day{
			on("", inputs{orders: []Order{cancelled}, lines: []Line{line}, refunds: many}),
		}},
		{name: "a pending refund holds the line until it succeeds", days: []day{
			on("waits:pending_refund waits:pending_refund", inputs{orders: []Order{cancelled}, lines: []Line{line, payback("R1", 10000, noon)}, refunds: []Refund{refund("R1", "T1", 10000, RefundPending, 0)}}),
			quiet(2, "waits:pending_refund waits:pending_refund"),
			on("", inputs{orders: []Order{cancelled}, refunds: []Refund{refund("R1", "T1", 10000, RefundSucceeded, at(3, "09:00:00"))}}),
		}},
		{name: "or fails", days: []day{
			on("waits:pending_refund waits:pending_refund", inputs{orders: []Order{cancelled}, lines: []Line{line}, refunds: []Refund{refund("R1", "T1", 10000, RefundPending, 0)}}),
			on("PAID_AFTER_CANCEL", inputs{orders: []Order{cancelled}, refunds: []Refund{refund("R1", "T1", 10000, RefundFailed, 0)}}),
		}},
	})
}

func TestCutOff(t *testing.T) {
	late, after := at(0, "23:50:00"), at(1, "00:00:02")
	play(t, []scenario{
		{name: "an order waits for its line", days: []day{
			on("waits:cut_off", inputs{orders: []Order{paid(late)}}),
			on("", inputs{lines: []Line{charge("T1", after)}}),
		}},
		{name: "for one day", days: []day{
			on("waits:cut_off", inputs{orders: []Order{paid(late)}}),
			on("PAYMENT_MISSING", inputs{orders: []Order{paid(late)}}),
		}},
		{name: "not a second earlier", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{paid(late - 1)}}),
		}},
		{name: "nor with no grace", options: func(o *Options) { o.Grace = -1 }, days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{paid(at(0, "23:59:59"))}}),
		}},
		{name: "a line waits for its order", days: []day{
			on("waits:cut_off", inputs{orders: []Order{unpaid(OrderInit)}, lines: []Line{charge("T1", late)}}),
			on("", inputs{orders: []Order{paid(after)}}),
		}},
		{name: "and keeps the order's state", days: []day{
			on("waits:cut_off", inputs{orders: []Order{unpaid(OrderInit)}, lines: []Line{charge("T1", late)}}),
			on("CALLBACK_LOST", inputs{}),
		}},
		{name: "a cancelled order's line does not wait", days: []day{
			on("PAID_AFTER_CANCEL", inputs{orders: []Order{unpaid(OrderCancelled)}, lines: []Line{charge("T1", late)}}),
		}},
		{name: "nor a second payment", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{paid(noon)}, lines: []Line{charge("T1", noon), charge("T2", late)}}),
		}},
		{name: "nor a second payment of an earlier day's order", days: []day{
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{paid(at(-3, "12:00:00"))}, lines: []Line{charge("T2", late)}}),
		}},
		{name: "a pair is compared on the books' day", days: []day{
			on("waits:booked_later", inputs{orders: []Order{paid(at(2, "09:00:00"))}, lines: []Line{with(charge("T1", noon), forLess)}}),
			on("waits:booked_later", inputs{}),
			on("AMOUNT_MISMATCH", inputs{}),
		}},
		{name: "an order that has taken a line takes no other", days: []day{
			on("waits:booked_later", inputs{orders: []Order{paid(after)}, lines: []Line{with(charge("T2", noon), forLess)}}),
			on("DUPLICATE_PAYMENT AMOUNT_MISMATCH", inputs{orders: []Order{paid(after)}, lines: []Line{charge("T3", after)}}),
		}},
		{name: "but for that of its own transaction, which could not have come before", days: []day{
			on("waits:booked_later", inputs{orders: []Order{paid(after)}, lines: []Line{charge("T2", noon)}}),
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{paid(after)}, lines: []Line{charge("T1", after)}}),
		}},
		{name: "and not even that once the pair has been compared", days: []day{
			on("REFERENCE_MISMATCH", inputs{orders: []Order{paid(noon)}, lines: []Line{charge("T2", noon)}}),
			on("DUPLICATE_PAYMENT", inputs{orders: []Order{paid(noon)}, lines: []Line{charge("T1", after)}}),
		}},
	})
}

func TestCarriedFindings(t *testing.T) {
	order, line, tomorrow := paid(noon), charge("T1", noon), at(1, "12:00:00")
	play(t, []scenario{
		{name: "a finding is reported once, and stays open until it is settled", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{order}}),
			on("", inputs{orders: []Order{order}}),
			quiet(30, ""),
			on("cleared:PAYMENT_MISSING", inputs{orders: []Order{unpaid(OrderCancelled)}}),
		}},
		{name: "a late line clears it and is compared", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{order}}),
			on("AMOUNT_MISMATCH cleared:PAYMENT_MISSING", inputs{lines: []Line{with(charge("T1", tomorrow), forLess)}}),
		}},
		{name: "corrected books clear a mismatch", days: []day{
			on("AMOUNT_MISMATCH", inputs{orders: []Order{with(order, func(o *Order) { o.Amount = 1 })}, lines: []Line{line}}),
			quiet(2, ""),
			on("cleared:AMOUNT_MISMATCH", inputs{orders: []Order{order}}),
		}},
		{name: "a change of kind is reported", days: []day{
			on("ORDER_MISSING", inputs{lines: []Line{line}}),
			on("CALLBACK_LOST", inputs{orders: []Order{unpaid(OrderInit)}}),
			on("PAID_AFTER_CANCEL", inputs{orders: []Order{unpaid(OrderCancelled)}}),
		}},
		{name: "a carried line that comes again is a repeat", days: []day{
			on("ORDER_MISSING", inputs{lines: []Line{line}}),
			on("DUPLICATE_LINE", inputs{lines: []Line{line}}),
		}},
		{name: "what waits for an account stays while it is not checked", days: []day{
			on("waits:cut_off", inputs{lines: []Line{charge("T1", at(0, "23:59:59"))}}),
			on("waits:not_checked", inputs{orders: []Order{with(paid(tomorrow), noTransaction)}, noWeChat: true}),
			on("waits:not_checked", inputs{noWeChat: true}),
			on("", inputs{}),
		}},
		{name: "and so does an open finding", days: []day{
			on("PAYMENT_MISSING", inputs{orders: []Order{order}}),
			on("", inputs{noWeChat: true}),
			on("cleared:PAYMENT_MISSING", inputs{lines: []Line{charge("T1", at(2, "12:00:00"))}}),
		}},
		{name: "out of scope on every side", options: func(o *Options) { o.Scope.IgnorePrefixes = []string{"A"} }, days: []day{
			on("", inputs{orders: []Order{order}, lines: []Line{payback("R9", 1, noon)}, refunds: []Refund{refund("R1", "", 5, RefundPending, 0)}, flows: []Flow{flow(FlowReserve, 1)}}),
		}},
		{name: "one account's scope", options: func(o *Options) { o.AccountScopes = map[string]Scope{"alipay": {IgnorePrefixes: []string{"A"}}} }, days: []day{
			on("ORDER_MISSING", inputs{lines: []Line{line}, others: map[string][]Line{"alipay": {charge("T2", noon)}}}),
		}},
	})
}
