package reconcile

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkEngine runs a day of five shuffled rows an order, from rows in memory to the result, on one core.
func BenchmarkEngine(b *testing.B) {
	const orders = 500_000
	var in inputs
	r := rand.New(rand.NewPCG(1, 0))
	for n := range orders {
		id, transaction, sku := fmt.Sprintf("SO%018d", n), fmt.Sprintf("42%026d", n), fmt.Sprintf("SKU-%05d", r.IntN(5000))
		in.orders = append(in.orders, with(paid(noon), func(o *Order) { o.OrderID, o.TransactionID = id, transaction }))
		in.items = append(in.items, Item{OrderID: id, SKU: sku, Quantity: 1})
		in.flows = append(in.flows, Flow{OrderID: id, SKU: sku, Kind: FlowReserve, Quantity: 1}, Flow{OrderID: id, SKU: sku, Kind: FlowConfirm, Quantity: 1})
		if n%1000 != 0 {
			in.lines = append(in.lines, with(charge(transaction, noon), func(l *Line) { l.OrderID = id }))
		}
	}
	in.items, in.flows, in.lines = shuffled(r, in.items), shuffled(r, in.flows), shuffled(r, in.lines)
	for name, memory := range map[string]int64{"in memory": DefaultMemory, "spilled": 16 << 20} {
		b.Run(name, func(b *testing.B) {
			options := defaults()
			options.Memory, options.TempDir = memory, b.TempDir()
			b.ReportAllocs()
			for b.Loop() {
				equal(b, len(mustRun(b, options, in).Findings), orders/1000)
			}
			b.ReportMetric(float64(b.N*orders)/b.Elapsed().Seconds(), "orders/s")
		})
	}
}
