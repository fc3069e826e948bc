package reconcile

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

// wrongBill has so many orders, and as many lines of other orders.
func wrongBill(orders int) (in inputs) {
	for n := range orders {
		amount := int64(100 + n*7919%orders)
		in.orders = append(in.orders, with(paid(noon), func(o *Order) { o.OrderID, o.TransactionID, o.Amount = fmt.Sprint("A", n), fmt.Sprint("T", n), amount }))
		in.lines = append(in.lines, with(charge(fmt.Sprint("X", n), noon), func(l *Line) { l.OrderID, l.Amount = fmt.Sprint("OTHER", n), amount }))
	}
	return in
}

// abridgedRun also reads its carry from a file, and keeps its lists on disk.
func abridgedRun(t *testing.T, options Options, in inputs) *Result {
	if options.Carry != nil {
		file := carryFile(t, options.Carry)
		var err error
		options.Carry, err = OpenCarry(io.NewSectionReader(strings.NewReader(file), 0, int64(len(file))))
		must(t, err)
	}
	options.Abridge, options.Memory, options.TempDir = true, 1, t.TempDir()
	result := mustRun(t, options, in)
	t.Cleanup(func() { must(t, result.Close()) })
	return result
}

// restored gives an abridged result with its whole lists.
func restored(t *testing.T, short *Result) *Result {
	r := *short
	r.dropLists()
	must(t, r.addLists(short.Whole()))
	r.sort()
	return &r
}

func TestAnAbridgedResultStillHoldsEverything(t *testing.T) {
	eachRandomDay(t, func(t *testing.T, _ *rand.Rand, options Options, in inputs, want string) {
		same(t, written(t, restored(t, abridgedRun(t, options, in))), want)
	})
	r, options := rand.New(rand.NewPCG(6, 1)), exportOptions()
	for days := range 4 {
		in := untidyDay(r, days)
		result := mustRun(t, options, in)
		same(t, written(t, restored(t, abridgedRun(t, options, in))), written(t, result))
		options = next(t, options, result)
	}
}

func TestAFloodIsAbridgedToItsLargestAndOneDecisionClosesIt(t *testing.T) {
	const orders = MaxListed + 700
	in, options := wrongBill(orders), defaults()
	whole, short := mustRun(t, options, in), abridgedRun(t, options, in)
	same(t, written(t, short), written(t, whole.Abridged()))
	equal(t, len(short.Open), 2*MaxListed)
	equal(t, Count(short.Tally().Open), 2*orders)
	for _, f := range short.Open {
		if f.Amount < 100+orders-MaxListed {
			t.Fatalf("%s is listed, with only %d at stake", f.Key, f.Amount)
		}
	}
	equal(t, fmt.Sprint(short.Floods()), "[{2026-03-14/PAYMENT_MISSING 2026-03-14 PAYMENT_MISSING 2700 [{CNY {2700 3913650}}]} "+
		"{2026-03-14/ORDER_MISSING 2026-03-14 ORDER_MISSING 2700 [{CNY {2700 3913650}}]}]")
	failsWith(t, short.Decide(nil), "abridged")

	options.Decisions = []Decision{decision("2026-03-14/ORDER_MISSING", Accept)}
	decided := abridgedRun(t, options, in)
	equal(t, len(decided.Floods()), 1)
	equal(t, decided.Tally().Decided, orders)
	equal(t, decided.Decided[0].Key, "2026-03-14/ORDER_MISSING")
	equal(t, bridgeOf(decided, "wechat", LegPayments), "3913650 accepted+3913650 PAYMENT_MISSING-3913650 = 3913650")
}

func TestAFewFindingsAmongManyMatchesAreNoFlood(t *testing.T) {
	in := wrongBill(1200)
	for n := 110; n < len(in.lines); n++ {
		in.lines[n].OrderID, in.lines[n].TransactionID = in.orders[n].OrderID, in.orders[n].TransactionID
	}
	result := mustRun(t, defaults(), in)
	equal(t, len(result.Open), 220)
	equal(t, len(result.Floods()), 0)
}
