package channels_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/reconctl/reconctl/channels/sandbox"
)

func BenchmarkReadNotice(b *testing.B) {
	box := must(sandbox.New(sandbox.Config{}))
	for account, gateway := range must(box.Gateways()) {
		b.Run(account, func(b *testing.B) {
			header, body, err := box.Sign(sandbox.Notice{Capture: must(box.Force(sandbox.Capture{Account: account, OrderID: orderID, Amount: price}))})
			failsWith(b, err, nil)
			b.ReportAllocs()
			for b.Loop() {
				must(gateway.ReadNotice(header, body))
			}
		})
	}
}

func BenchmarkSandboxHolds100000PaidOrders(b *testing.B) {
	keys := must(smallKeys())
	for b.Loop() {
		box := must(sandbox.New(sandbox.Config{Keys: keys}))
		for i := range 100_000 {
			must(box.Force(sandbox.Capture{Account: "wechat", OrderID: fmt.Sprintf("ORDER_%08d", i), Amount: price}))
			box.TakeNotices()
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "MiB")
		runtime.KeepAlive(box)
	}
}
