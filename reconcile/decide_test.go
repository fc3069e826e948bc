package reconcile

import (
	"fmt"
	"testing"
)

func decision(key string, action Action) Decision {
	return Decision{Key: key, Action: action, Reason: "checked", By: "cashier", Source: Source{"decisions.csv", 2}}
}

func pairWith(key string, others ...string) Decision {
	return with(decision(key, Pair), func(d *Decision) { d.With = others })
}

func deciding(options Options, decisions ...Decision) Options {
	options.Decisions = decisions
	return options
}

func standing(r *Result) string {
	return fmt.Sprintf("%d new, %d open, %d decided", len(r.Findings), len(r.Open), len(r.Decided))
}

func TestADecisionHoldsUntilItsFindingChanges(t *testing.T) {
	of := func(amount int64) inputs {
		return inputs{orders: []Order{with(paid(noon), func(o *Order) { o.Amount = amount })}}
	}
	writeOff := decision("payment/A", WriteOff)
	result := mustRun(t, deciding(defaults(), writeOff, writeOff), of(10000))
	equal(t, standing(result), "0 new, 0 open, 1 decided")
	equal(t, bridgeOf(result, "wechat", LegPayments), "10000 written_off-10000 = 0")

	result = mustRun(t, next(t, defaults(), result), of(10000))
	equal(t, standing(result), "0 new, 0 open, 1 decided")
	for _, want := range []string{"1 new, 1 open, 0 decided", "0 new, 1 open, 0 decided"} {
		result = mustRun(t, deciding(next(t, defaults(), result), writeOff), of(20000))
		equal(t, standing(result), want)
	}

	writeOff.Reason = "the new amount too"
	result = mustRun(t, deciding(next(t, defaults(), result), writeOff), inputs{})
	equal(t, standing(result), "0 new, 0 open, 1 decided")

	options := next(t, defaults(), result)
	must(t, options.Carry.Withdraw("payment/A"))
	equal(t, standing(mustRun(t, options, inputs{})), "0 new, 1 open, 0 decided")

	options = next(t, defaults(), result)
	options.LastDay = options.Day + memoryDays
	result = mustRun(t, options, inputs{})
	equal(t, standing(result)+fmt.Sprint(result.Carry.Orders, result.Carry.Decisions == nil), "0 new, 0 open, 0 decided[] true")
}

func TestADecisionOnWhatHasChangedSinceIsNotTaken(t *testing.T) {
	old := with(decision("payment/A", Accept), func(d *Decision) { d.Saw = &Seen{Kind: PaymentMissing, Amount: 100} })
	result := mustRun(t, deciding(defaults(), old), inputs{orders: []Order{paid(noon)}})
	equal(t, standing(result)+" "+string(result.Warnings[0].Code), "1 new, 1 open, 0 decided decision_outdated")
}

func TestOneDecisionClosesAFlood(t *testing.T) {
	second := with(paid(noon), func(o *Order) { o.OrderID, o.TransactionID = "B", "T2" })
	result := mustRun(t, deciding(defaults(), decision("2026-03-14/PAYMENT_MISSING", Accept)), inputs{orders: []Order{paid(noon), second}})
	equal(t, standing(result), "0 new, 0 open, 2 decided")
	result = mustRun(t, next(t, defaults(), result), inputs{lines: []Line{charge("T1", at(1, "12:00:00"))}})
	equal(t, standing(result), "1 new, 1 open, 0 decided")
}

func TestPairingByHand(t *testing.T) {
	stray := with(charge("T9", noon), under("X"))
	in := inputs{
		orders:  []Order{paid(noon), wholesale("SO7001", 500), wholesale("SO7002", 700)},
		refunds: []Refund{refund("AS1", "", 100, RefundSucceeded, noon)},
		lines:   []Line{stray, with(payback("R1", 90, noon), func(l *Line) { l.OrderID, l.TransactionID = "Y", "T8" })},
		bank:    []Movement{with(credit(0, 1200, "", "goods"), func(m *Movement) { m.TransactionID = "C1" })},
	}
	pairs := []Decision{pairWith("line/X/wechat/T9", "payment/A"), pairWith("payment/SO7001", "C1"), pairWith("payment/SO7002", "C1"), pairWith("refund/A/AS1", "line/Y/wechat/T8/R1")}
	sameDay := mustRun(t, deciding(defaults(), pairs...), in)
	first := mustRun(t, defaults(), in)
	equal(t, standing(first), "6 new, 6 open, 0 decided")
	nextDay := mustRun(t, deciding(next(t, defaults(), first), pairs...), inputs{bank: []Movement{}})
	for _, result := range []*Result{sameDay, nextDay} {
		equal(t, outcome(result)+" "+standing(result), "REFUND_AMOUNT_MISMATCH 1 new, 1 open, 4 decided")
		equal(t, result.Counts.MatchedPayments, 3)
		again := mustRun(t, deciding(next(t, defaults(), result), pairs...), inputs{bank: []Movement{}})
		equal(t, outcome(again)+standing(again), "0 new, 1 open, 4 decided")
	}
	undone := inputs{bank: []Movement{reversal(2, 1200, "", "冲正 goods")}}
	equal(t, standing(mustRun(t, deciding(next(t, defaults(), nextDay), pairs...), undone)), "2 new, 3 open, 2 decided")
	pairs[1].Reason = "the buyer wrote to us"
	equal(t, standing(mustRun(t, deciding(next(t, defaults(), nextDay), pairs...), inputs{})), "0 new, 1 open, 4 decided")
	equal(t, standing(Chain(first, nextDay)), "1 new, 1 open, 4 decided")
}

func TestDecisionsThatStopTheRun(t *testing.T) {
	for want, d := range map[string]Decision{
		`decisions.csv:2: column "key": "payment/B" is the key of no finding`: decision("payment/B", Accept),
		`"reason" is empty`:     with(decision("payment/A", Accept), func(d *Decision) { d.Reason = " " }),
		`"by" is empty`:         with(decision("payment/A", Accept), func(d *Decision) { d.By = "" }),
		"is not accept":         decision("payment/A", "ignore"),
		"the other side":        pairWith("payment/A"),
		"cannot be paired with": pairWith("payment/A", "C404"),
	} {
		_, err := tryRun(t, deciding(defaults(), d), inputs{orders: []Order{paid(noon)}})
		failsWith(t, err, want)
	}
}

func TestDecidingAResultAgainKeepsItsDecisions(t *testing.T) {
	options := defaults()
	first := mustRun(t, options, inputs{orders: []Order{paid(noon)}})
	decisions := []Decision{{Key: first.Open[0].Key, Action: WriteOff, Reason: "lost", By: "li", IfKnown: true}}
	must(t, first.Decide(decisions))
	second := mustRun(t, next(t, options, first), inputs{})
	must(t, second.Decide(decisions))
	if third := mustRun(t, next(t, options, second), inputs{}); len(second.Differences)+len(third.Differences)+len(third.Open) > 0 || len(third.Decided) != 1 {
		t.Errorf("differences %v and %v, open %v", second.Differences, third.Differences, third.Open)
	}
}
