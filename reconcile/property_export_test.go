package reconcile

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// untidyDay adds to a random day what real exports and banks have: several rows, tenders, figures, other numbers, credits and reversals.
func untidyDay(r *rand.Rand, days int) inputs {
	in := randomDay(r, days)
	in.layout, in.refunds, in.items, in.flows = OrderLayout{Amount: HolderRow, Prepaid: HolderRow, Refunded: HolderRow}, nil, nil, nil
	for i, order := range in.orders {
		order.Currency, order.Status = "CNY", pick(r, order.Status, order.Status, OrderClosed)
		order.Account = pick(r, order.Account, order.Account, ChannelBank)
		order.Prepaid, order.Refunded, order.TopUp = pick[int64](r, 0, 0, 0, 20), pick[int64](r, 0, 0, 50, 100), r.IntN(9) == 0
		if in.orders[i] = order; r.IntN(3) == 0 {
			order.Variant, order.Row, order.Prepaid = 1, order.Row+1e6, 0
			order.Account, order.TransactionID = pick(r, order.Account, "wechat", "wallet"), pick(r, order.TransactionID, order.OrderID+"-T2")
			in.orders = append(in.orders, order)
		}
	}
	for i := range in.lines {
		in.lines[i].OrderID += pick(r, "", "", "", "_2")
	}
	for row := range int64(25) {
		text := fmt.Sprint("SO", r.IntN(20), pick(r, "", "", fmt.Sprint(" SO", r.IntN(20))))
		entry := pick(r, credit, credit, reversal)(days, pick[int64](r, 50, 100, 200), pick(r, "", "Tea Ltd"), text)
		entry.Row = row
		in.bank = append(in.bank, entry)
	}
	return in
}

// decideSome draws decisions on what is open, and pairs as suggested.
func decideSome(r *rand.Rand, open []Finding) (decisions []Decision) {
	for _, f := range open {
		d := decision(f.Key, pick(r, Accept, WriteOff))
		if f.Suggestion != nil {
			d = pairWith(f.Key, f.Suggestion.With)
		}
		if d.IfKnown = true; r.IntN(4) == 0 {
			decisions = append(decisions, d)
		}
	}
	return decisions
}

// Every run checks that its bridges close.
func TestUntidyDaysCloseAndDependOnNoOrderCoreOrSpill(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, options := rand.New(rand.NewPCG(seed, 1)), exportOptions()
			options.Tolerance = pick[Tolerance](r, 0, 2000)
			var seen [4]int
			for days := range 6 {
				in := untidyDay(r, days)
				options.Decisions = nil
				options.Decisions = decideSome(r, mustRun(t, options, in).Open)
				result := mustRun(t, options, in)
				for i, n := range []int{len(result.Decided), len(result.Reversals), len(result.Unclaimed), int(result.Counts.TopUps)} {
					seen[i] += n
				}

				in.orders, in.lines, in.bank = shuffled(r, in.orders), shuffled(r, in.lines), shuffled(r, in.bank)
				other := options
				other.Workers, other.Memory, other.TempDir = 2+r.IntN(3), pick[int64](r, 1, DefaultMemory), t.TempDir()
				same(t, written(t, mustRun(t, other, in)), written(t, result))
				options = next(t, options, result)
			}
			equal(t, min(seen[0], seen[1], seen[2], seen[3]) > 0, true)
		})
	}
}

func TestPairingSpills(t *testing.T) {
	const orders = 120_000 // enough to fill each partition's first block
	var in inputs
	for n := range orders {
		transaction := fmt.Sprintf("42000025000120260314%08d", n)
		in.orders = append(in.orders, with(paid(noon), func(o *Order) { o.OrderID, o.TransactionID = "E"+transaction, transaction }))
		in.lines = append(in.lines, with(charge(transaction, noon), under("P"+transaction)))
	}
	result := mustRun(t, with(exportOptions(), func(o *Options) { o.Memory, o.TempDir = 1, t.TempDir() }), in)
	equal(t, outcome(result), "")
	equal(t, result.Counts.MatchedPayments, orders)
}

func TestTheShortcutForOrdinaryOrdersChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 2))
	for days := range Day(2) {
		in := inputs{others: map[string][]Line{"unionpay": {}}, layout: OrderLayout{Refunded: HolderOrder}}
		for n := range int64(1500) {
			id := fmt.Sprint("SO", n)
			order, line, goods := paid(noon), charge(id, noon), flow(FlowReserve, 1)
			order.OrderID, order.TransactionID, order.SKU, order.Quantity, order.Row = id, id, "TEA", 1, n
			line.OrderID, goods.OrderID, line.Row, goods.Row = id, id, n, n
			changes := []func(){
				func() { order.Amount++ }, func() { order.Prepaid = 1 }, func() { order.Refunded = 1 }, func() { order.TopUp = true },
				func() { order.Currency = pick(r, "", "HKD") }, func() { order.Account = "unionpay" }, func() { order.TransactionID = pick(r, "", "T") },
				func() { order.Status = pick(r, OrderInit, OrderRefunded, OrderClosed) }, func() { order.PaidAt = at(r.IntN(3)-1, "23:30:00") },
				func() { line.Fee += pick[int64](r, -2, -1, 1, 2) }, func() { line.Kind = LineRefund }, func() { line.Time = at(1, "00:00:01") },
				func() { goods.Quantity++ }, func() { goods.At = at(1, "12:00:00") }, func() { in.bank = append(in.bank, credit(0, 10000, "", id)) },
			}
			for range r.IntN(3) {
				pick(r, changes...)()
			}
			if in.orders, in.flows = append(in.orders, order), append(in.flows, goods); r.IntN(4) == 0 {
				in.others["unionpay"] = append(in.others["unionpay"], line)
			} else {
				in.lines = append(in.lines, line)
			}
		}
		options := with(defaults(), func(o *Options) { o.LastDay, o.Books.Refunds, o.Books.AllRefunds = firstDay+days, false, false })
		want := written(t, mustRun(t, with(options, func(o *Options) { o.byRulesAlone = true }), in))
		same(t, written(t, mustRun(t, options, in)), want)
	}
}
