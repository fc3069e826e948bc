package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
)

const (
	// noticeDelay is how long every server may take to learn of a sale.
	noticeDelay = time.Second
	// drainPolls outlast the takeover of a dead server's queued orders.
	drainPolls, drainPause = 300, 100 * time.Millisecond
)

// sale has a crowd go for a few units, one each. Every tenth buyer sends two orders at once, and all insist
// until they get an answer.
func (b *bench) sale(ctx context.Context, queued bool) (Result, error) {
	if err := b.restock(ctx, 0, b.Units); err != nil {
		return Result{}, err
	}
	now := time.Now()
	terms := fsm.Sale{ID: b.id(0), SKU: b.id(0), StartsAt: now.Add(-time.Minute), EndsAt: now.Add(2 * maxDuration), UserLimit: 1}
	if _, err := api.Post[fsm.Sale](ctx, b.shop, "/v1/sales", terms); err != nil {
		return Result{}, err
	}
	if len(b.Servers) > 1 {
		time.Sleep(noticeDelay)
	}
	headers := b.headers
	if queued {
		headers += "Prefer: respond-async\r\n"
	}
	crowd := traffic{count: b.Requests + b.Requests/10, insist: true, request: func(request, scratch []byte, n int) []byte {
		return appendRequest(request, "/v1/orders", headers, b.appendOrder(scratch, n, n-(n+1)/11, 0))
	}}
	result, err := b.drive(ctx, crowd, b.Duration)
	if err != nil {
		return result, err
	}
	if result.Ordered, err = b.awaitOrders(ctx, min(result.Outcomes["201"]+result.Outcomes["202"], b.Units)); err != nil {
		return result, err
	}
	if want := min(b.Units, b.Requests); result.Requests == crowd.count && result.Ordered != int64(want) {
		return result, fmt.Errorf("%d units were ordered, not %d, after the answers %v", result.Ordered, want, result.Outcomes)
	}
	return result, nil
}

// awaitOrders gives the units ordered, once those that were queued are among them.
func (b *bench) awaitOrders(ctx context.Context, accepted int) (ordered int64, err error) {
	for range drainPolls {
		stock, err := api.Get[api.Stock](ctx, b.shop, "/v1/stock/"+b.id(0))
		if ordered = stock.Locked + stock.Sold; err != nil || ordered >= int64(accepted) {
			return ordered, err
		}
		time.Sleep(drainPause)
	}
	return ordered, nil
}
