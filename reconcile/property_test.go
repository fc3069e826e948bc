package reconcile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomDay draws each side's rows apart from the others', from so few values that they meet in every way.
func randomDay(r *rand.Rand, days int) inputs {
	var row int64
	nextRow := func() int64 { row++; return row }
	when := func(days int) int64 {
		return at(days, pick(r, "00:00:01", "12:00:00", "12:00:00", "22:55:00", "23:55:00"))
	}
	booked := func() int64 { return when(days + pick(r, -1, 0, 0, 0, 1)) }
	amount := func() int64 { return pick[int64](r, 100, 100, 100, 50) }
	account := func() string { return pick(r, "wechat", "wechat", "wechat", "wallet", "unionpay") }
	in := inputs{others: map[string][]Line{}, noWeChat: r.IntN(6) == 0, covers: pick(r, CoversTrades, CoversTrades, CoversTrades, CoversPayments)}
	for n := range 70 {
		id := fmt.Sprint(pick(r, "SO", "SO", "SO", "POS"), n)
		transaction := func() string { return id + pick(r, "-T1", "-T1", "-T2") }
		if r.IntN(2) == 0 {
			in.orders = append(in.orders, Order{
				OrderID: id, TransactionID: pick(r, "", transaction()), Account: account(), Currency: pick(r, "CNY", "CNY", "CNY", "HKD"),
				Amount: amount(), PaidAt: booked(), Status: pick(r, OrderInit, OrderPaid, OrderPaid, OrderCancelled, OrderRefunded), Row: nextRow(),
			})
			in.items = append(in.items, Item{OrderID: id, SKU: pick(r, "TEA", "CUP"), Quantity: 1, Row: nextRow()})
		}
		for i := range pick(r, 0, 0, 1, 2) {
			in.refunds = append(in.refunds, Refund{
				OrderID: id, RefundID: fmt.Sprint("R", i), TransactionID: pick(r, "", transaction()), Account: account(), Amount: amount(),
				RefundedAt: booked(), Status: pick(r, RefundPending, RefundSucceeded, RefundSucceeded, RefundFailed), Row: nextRow(),
			})
		}
		for range r.IntN(3) {
			in.flows = append(in.flows, Flow{OrderID: id, SKU: pick(r, "TEA", "CUP"), Kind: FlowKind(1 + r.IntN(5)), Quantity: 1, Row: nextRow()})
		}
		for range r.IntN(4) {
			line := Line{
				OrderID: id, TransactionID: transaction(), Currency: "CNY", Amount: amount(), FeeBase: 100, Fee: pick[int64](r, 1, 1, 1, 9),
				Time: when(days), Kind: pick(r, LinePayment, LinePayment, LinePayment, LineRefund, LineRefund, LineRevoked, LineFailedRefund), Row: nextRow(),
			}
			if line.Kind == LineRefund || line.Kind == LineFailedRefund {
				line.RefundID = pick(r, "R0", "R1")
			}
			if name := account(); name != "wechat" {
				in.others[name] = append(in.others[name], line)
			} else if in.lines = append(in.lines, line); r.IntN(2) == 0 {
				in.funds = append(in.funds, Movement{TransactionID: line.TransactionID, Currency: "CNY", Amount: 99, Time: when(days), Kind: MovementPayment, Row: nextRow()})
			}
		}
	}
	return in
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func shuffled[T any](r *rand.Rand, rows []T) []T {
	rows = slices.Clone(rows)
	r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

// eachRandomDay gives days in turn, each with the carry of the one before. Running one checks that its bridges close.
func eachRandomDay(t *testing.T, check func(t *testing.T, r *rand.Rand, options Options, in inputs, want string)) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, options := rand.New(rand.NewPCG(seed, 0)), defaults()
			options.Scope.IgnorePrefixes = []string{"POS"}
			for days := range 9 {
				in := randomDay(r, days)
				in.flows = append(in.flows, bulky().flows...)
				result := mustRun(t, options, in)
				check(t, r, options, in, written(t, result))
				options = next(t, options, result)
			}
		})
	}
}

// written gives all that a run leaves behind.
func written(t *testing.T, result *Result) string {
	text, err := json.Marshal(result)
	must(t, err)
	return string(text) + carryFile(t, result.Carry)
}

func same(t *testing.T, got, want string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("the results differ:\n%.400s\n%.400s", got[max(0, i-200):], want[max(0, i-200):])
		}
	}
	equal(t, len(got), len(want))
}

func TestRowOrderCoresAndSpillingChangeNothing(t *testing.T) {
	eachRandomDay(t, func(t *testing.T, r *rand.Rand, options Options, in inputs, want string) {
		in.orders, in.items, in.refunds = shuffled(r, in.orders), shuffled(r, in.items), shuffled(r, in.refunds)
		in.flows, in.lines, in.funds = shuffled(r, in.flows), shuffled(r, in.lines), shuffled(r, in.funds)
		for name, lines := range in.others {
			in.others[name] = shuffled(r, lines)
		}
		options.Workers, options.Memory, options.TempDir = 2+r.IntN(3), pick[int64](r, 1, DefaultMemory), t.TempDir()
		same(t, written(t, mustRun(t, options, in)), want)
	})
}

func TestPartsMergeIntoTheWhole(t *testing.T) {
	eachRandomDay(t, func(t *testing.T, _ *rand.Rand, options Options, in inputs, want string) {
		part := func(which Part, in inputs, keeps func(orderID string) bool) *Result {
			o := options
			if o.Part = which; o.Carry != nil {
				o.Carry = o.Carry.Only(keeps)
			}
			return mustRun(t, o, in)
		}
		lines := in
		lines.orders, lines.items, lines.refunds, lines.flows = nil, nil, nil, nil
		parts := []*Result{part(PartSettlement, lines, func(string) bool { return false })}
		for n := range byte(3) {
			keeps := func(id string) bool { return id[len(id)-1]%3 == n }
			keepsLine := func(l Line) bool { return keeps(l.OrderID) }
			share := inputs{
				orders: only(in.orders, func(o Order) bool { return keeps(o.OrderID) }), items: only(in.items, func(i Item) bool { return keeps(i.OrderID) }),
				refunds: only(in.refunds, func(r Refund) bool { return keeps(r.OrderID) }), flows: only(in.flows, func(f Flow) bool { return keeps(f.OrderID) }),
				lines: only(in.lines, keepsLine), others: map[string][]Line{}, covers: in.covers, noWeChat: in.noWeChat,
			}
			for name, lines := range in.others {
				share.others[name] = only(lines, keepsLine)
			}
			parts = append(parts, part(PartOrders, share, keeps))
		}
		same(t, written(t, Merge(parts...)), want)

		merger := NewMerger(Options{Day: options.Day, Memory: 1, TempDir: t.TempDir()})
		defer func() { must(t, merger.Close()) }()
		for _, part := range parts {
			var stored bytes.Buffer
			must(t, part.Write(&stored, part.Whole()))
			rest, err := ScanResult(&stored, merger.Visitors())
			must(t, err)
			rest.Carry = part.Carry
			must(t, merger.Add(rest))
		}
		merged, err := merger.Finish(t.Context(), nil)
		must(t, err)
		same(t, written(t, restored(t, merged)), want)
	})
}

func only[T any](rows []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return !keep(row) })
}

func TestEveryOpenFindingIsReportedOnceAndAccountedFor(t *testing.T) {
	r, options, open := rand.New(rand.NewPCG(7, 0)), defaults(), map[string]Kind{}
	for days := range 12 {
		var in inputs
		if days < 6 {
			in = randomDay(r, days)
		}
		result := mustRun(t, options, in)
		for _, f := range result.Findings {
			if open[f.Key] == f.Kind {
				t.Fatalf("day %d: %s is reported again", days, f.Key)
			}
			open[f.Key] = f.Kind
		}
		for _, f := range slices.Concat(result.Cleared, result.SetAside) {
			equal(t, open[f.Key], f.Kind)
			delete(open, f.Key)
		}
		equal(t, len(result.Open), len(open))
		options = next(t, options, result)
	}
}
