package reconcile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheBridgeNamesEachDifference(t *testing.T) {
	order := func(id string, amount, when int64) Order {
		return with(paid(when), func(o *Order) { o.OrderID, o.Amount = id, amount })
	}
	line := func(id string, kind LineKind, amount, when int64) Line {
		return with(charge("T1", when), func(l *Line) { l.OrderID, l.Kind, l.Amount = id, kind, amount })
	}
	options, tomorrow := defaults(), at(1, "12:00:00")
	options.Scope.IgnorePrefixes = []string{"POS"}
	first := mustRun(t, options, inputs{
		orders:  []Order{order("matched", 1, noon), order("late", 2, at(0, "23:59:59")), order("missing", 4, noon), order("less", 10, noon)},
		refunds: []Refund{refund("R1", "T1", 32, RefundSucceeded, noon)},
		lines: []Line{
			line("matched", LinePayment, 1, noon), line("less", LinePayment, 7, noon), line("POS1", LinePayment, 16, noon),
			line("A", LinePayment, 32, noon), line("void", LinePayment, 64, noon), line("void", LineRevoked, 64, noon),
			line("failed", LineFailedRefund, 128, noon),
		},
		others: map[string][]Line{"alipay": {payback("R1", 32, noon)}},
	})
	equal(t, bridgeOf(first, "wechat", LegPayments),
		"17 waiting_out-2 explained+32 revoked+64 out_of_scope+16 PAYMENT_MISSING-4 AMOUNT_MISMATCH-3 = 120")
	equal(t, bridgeOf(first, "wechat", LegRefunds), "32 revoked+64 failed+128 other_account-32 = 192")
	equal(t, bridgeOf(first, "alipay", LegRefunds), "0 other_account+32 = 32")

	second := mustRun(t, next(t, options, first), inputs{lines: []Line{line("late", LinePayment, 2, tomorrow), line("missing", LinePayment, 4, tomorrow)}})
	equal(t, bridgeOf(second, "wechat", LegPayments), "0 waiting_in+2 cleared+4 = 6")
	equal(t, second.Open[0].Age, 1)
}

func TestAFindingHoldsBothSidesAndKeepsItsKey(t *testing.T) {
	order, line := with(unpaid(OrderInit), func(o *Order) { o.Row = 7 }), with(charge("T1", noon), func(l *Line) { l.Row = 9 })
	first := mustRun(t, defaults(), inputs{orders: []Order{order}, lines: []Line{line}})
	f := first.Findings[0]
	equal(t, fmt.Sprint(f.Key, " ", f.Amount, " ", f.Side, " ", f.Books.Status, " ", f.Books.Source, " ", f.Statement.Source, " ", f.Statement.Time),
		"line/A/wechat/T1 10000 over INIT orders.csv:7 wechat.csv:9 2026-03-14 12:00:00 +0800 CST")
	second := mustRun(t, next(t, defaults(), first), inputs{orders: []Order{unpaid(OrderCancelled)}})
	equal(t, second.Findings[0].Key, f.Key)
	equal(t, second.Findings[0].Statement.Source, f.Statement.Source)
	equal(t, len(second.Open), 1)
}

func TestAnAccountNotCheckedIsNeverCleanAndLaterRunsWarn(t *testing.T) {
	first := mustRun(t, defaults(), inputs{orders: []Order{paid(noon)}, noWeChat: true})
	equal(t, first.Complete(), false)
	equal(t, fmt.Sprint(first.Checks[0]), "{payments wechat false true statement [2026-03-14] [{CNY {1 10000}}]}")
	equal(t, bridgeOf(first, "wechat", LegPayments), "none")
	equal(t, mustRun(t, defaults(), inputs{orders: []Order{unpaid(OrderInit)}, noWeChat: true}).Complete(), false)
	equal(t, mustRun(t, defaults(), inputs{orders: []Order{paid(at(-1, "12:00:00"))}, noWeChat: true}).Complete(), true)
	third := mustRun(t, next(t, defaults(), mustRun(t, next(t, defaults(), first), inputs{})), inputs{})
	equal(t, third.Complete(), true)
	equal(t, third.Warnings[0].Text, "wechat was not checked on 2026-03-14. Run that day again with its statement, then the days after it.")
}

func TestWithNoCarryAnEarlyFindingSaysSo(t *testing.T) {
	in := inputs{lines: []Line{charge("T1", at(0, "00:09:59")), charge("T2", at(0, "00:10:00"))}}
	result := mustRun(t, defaults(), in)
	equal(t, fmt.Sprint(result.Findings[0].NeedsCarry, result.Findings[1].NeedsCarry, result.Warnings[0].Count), "true false 1")
	options := defaults()
	options.Carry = &Carry{Version: CarryVersion, Day: firstDay - 1}
	equal(t, len(mustRun(t, options, in).Warnings), 0)
}

func TestTheDaysOfAStatementThatStatesNone(t *testing.T) {
	line := func(days int, clock string) Line { return charge(fmt.Sprint("T", days, clock), at(days, clock)) }
	for name, test := range map[string]struct {
		lines []Line
		want  string // the lines that are due, and the warnings; or the error
	}{
		"no rows are an empty day":          {nil, "0 0"},
		"a line across midnight is its own": {[]Line{line(-1, "23:59:59"), line(0, "12:00:00"), line(1, "00:00:01")}, "3 0"},
		"so is a refund of an earlier time": {[]Line{line(0, "12:00:00"), payback("R1", 1, at(-2, "12:00:00"))}, "2 0"},
		"a longer bill gives only the day":  {[]Line{line(-1, "12:00:00"), line(0, "12:00:00"), line(1, "12:00:00")}, "1 1"},
		"a later refund shows a longer one": {[]Line{line(0, "12:00:00"), payback("R1", 1, at(2, "12:00:00"))}, "1 1"},
		"so does another day's midnight":    {[]Line{line(-9, "00:05:00"), line(0, "12:00:00"), line(1, "23:55:00")}, "1 1"},
		"the day before is refused":         {[]Line{line(-1, "12:00:00"), line(0, "00:00:01")}, "wechat.csv is a statement of 2026-03-13, with no line on 2026-03-14"},
	} {
		t.Run(name, func(t *testing.T) {
			options := defaults()
			options.Carry = &Carry{Version: CarryVersion, Day: firstDay - 1}
			result, err := tryRun(t, options, inputs{lines: test.lines, undated: true})
			if err != nil {
				failsWith(t, err, test.want)
				return
			}
			equal(t, fmt.Sprint(result.Counts.Lines, len(result.Warnings)), test.want)
			equal(t, result.Checks[0].Checked, true)
		})
	}
}

func TestALongerRefundBillGivesOnlyTheDay(t *testing.T) {
	lines := []Line{payback("R1", 1, at(-9, "12:00:00")), payback("R2", 1, noon)}
	result := mustRun(t, defaults(), inputs{lines: lines, covers: CoversRefunds, undated: true})
	equal(t, outcome(result), "REFUND_UNKNOWN")
	equal(t, result.Warnings[0].Code, WarnRowsOutsideDays)
}

func TestARefundWithNoAccountTakesItsPayments(t *testing.T) {
	bare := func(transaction string) []Refund {
		return []Refund{with(refund("R1", transaction, 10000, RefundSucceeded, noon), func(r *Refund) { r.Account = "" })}
	}
	order, line := []Order{paid(noon)}, []Line{charge("T1", noon)}
	for want, in := range map[string]inputs{
		"wechat": {orders: order, refunds: bare(""), lines: line},
		"alipay": {orders: order, refunds: bare("T2"), lines: line, others: map[string][]Line{"alipay": {charge("T2", noon)}}},
	} {
		result := mustRun(t, defaults(), in)
		equal(t, outcome(result), "REFUND_MISSING")
		equal(t, result.Findings[0].Account, want)
	}
	_, err := tryRun(t, defaults(), inputs{refunds: bare("")})
	failsWith(t, err, `"R1" names no channel, and no order or statement gives one`)
}

func TestAFreeOrderNeedsNoPayment(t *testing.T) {
	result := mustRun(t, defaults(), inputs{orders: []Order{{OrderID: "A", Currency: "CNY", Status: OrderPaid}}})
	equal(t, outcome(result), "")
	equal(t, result.Complete(), true)
}

func TestARangeChecksOnlyTheDaysThatItsStatementSpans(t *testing.T) {
	options := defaults()
	options.LastDay = firstDay + 3
	result := mustRun(t, options, inputs{
		orders: []Order{paid(at(3, "12:00:00"))}, undated: true,
		lines: []Line{payback("R1", 1, noon), payback("R2", 1, at(2, "12:00:00"))},
	})
	equal(t, fmt.Sprint(result.Checks[0].Days, result.Complete()), "[2026-03-17] false")
	equal(t, fmt.Sprint(result.Findings[0].Day, result.Findings[1].Day), "2026-03-14 2026-03-16")
}

func TestARangeDatesWhatTheBooksShowOnlyAtItsEnd(t *testing.T) {
	options := defaults()
	options.LastDay = firstDay + 9
	frozen := with(flow(FlowReserve, 1), func(f *Flow) { f.OrderID, f.At = "B", at(4, "12:00:00") })
	result := mustRun(t, options, inputs{
		orders: []Order{paid(noon)}, refunds: []Refund{refund("R1", "T1", 1, RefundPending, 0)}, flows: []Flow{frozen},
		lines: []Line{charge("T1", noon), payback("R1", 1, at(8, "12:00:00"))},
	})
	equal(t, outcome(result), "STOCK_ORPHAN waits:pending_refund")
	equal(t, result.Findings[0].Day, firstDay+4)
}

func TestRowsThatStopTheRun(t *testing.T) {
	row := func(n, amount int64) Order { return with(paid(noon), func(o *Order) { o.Row, o.Amount = n, amount }) }
	twice := []Refund{refund("R1", "", 1, RefundPending, 0), refund("R1", "", 1, RefundFailed, 0)}
	var many []Order
	for n := range int64(26) {
		many = append(many, row(n, n))
	}
	for want, in := range map[string]inputs{
		`orders.csv:3: column "order_id": "A" is also on orders.csv:2, with other content`: {orders: []Order{row(3, 1), row(2, 2)}},
		`column "refund_id": "R1" is also on`:                                              {refunds: twice},
		"and 5 more":                                                                       {orders: many},
		`orders.csv:2: column "amount": "1000000000000001"`:                                {orders: []Order{row(2, MaxAmount+1)}},
		"too large to add up":                                                              {orders: slices.Repeat([]Order{row(2, MaxAmount)}, 3000)},
		"is longer than 254 bytes":                                                         {items: []Item{{OrderID: strings.Repeat("9", 255)}}},
		"though the order is PAID":                                                         {orders: []Order{paid(0)}},
		"is no known code":                                                                 {flows: []Flow{flow(9, 1)}},
		"the statement is given twice":                                                     {lines: []Line{charge("T1", noon)}, others: map[string][]Line{"wechat": {charge("T1", noon)}}},
	} {
		_, err := tryRun(t, defaults(), in)
		failsWith(t, err, want)
	}
	equal(t, mustRun(t, defaults(), inputs{orders: []Order{row(2, 5), row(3, 5)}}).Counts.Orders, 1)
}

func TestOptionsThatAreRefused(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"needs a day":         func(o *Options) { o.Zone = nil },
		"is before the first": func(o *Options) { o.LastDay = firstDay - 1 },
		"more than 366 days":  func(o *Options) { o.LastDay = firstDay + MaxDays },
		"the carry is from 2026-03-14, and 2026-03-14 needs the one from 2026-03-13": func(o *Options) { o.Carry = &Carry{Version: 1, Day: firstDay} },
	} {
		_, err := New(with(defaults(), change))
		failsWith(t, err, want)
	}
}

func TestRates(t *testing.T) {
	for _, text := range []string{"0.6%", "0%", "100%", "0.0038%"} {
		rate, err := ParseRate(text)
		must(t, err)
		equal(t, rate.String(), text)
	}
	for _, text := range []string{"0.6", "-1%", "101%", "0.00001%", "%"} {
		_, err := ParseRate(text)
		failsWith(t, err, "is not a percentage")
	}
}

func TestSpillFilesGoEvenAfterAnInterrupt(t *testing.T) {
	options, in := defaults(), inputs{flows: slices.Repeat(bulky().flows, 10)}
	options.Memory, options.TempDir = 1, t.TempDir()
	e, err := New(options)
	must(t, err)
	must(t, in.feed(e, options))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = e.Finish(ctx)
	equal(t, errors.Is(err, context.Canceled), true)
	must(t, e.Close())
	left, err := os.ReadDir(options.TempDir)
	must(t, err)
	equal(t, len(left), 0)

	options.TempDir += "/absent"
	_, err = tryRun(t, options, in)
	failsWith(t, err, "keep rows on disk")
}

// bulky is one order with more rows than a block holds.
func bulky() inputs { return inputs{flows: slices.Repeat([]Flow{flow(FlowReturn, 1)}, 2000)} }
