package bench

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/channels/sandbox"
)

const (
	noticeSKUs    = 100
	noticeAccount = "wechat"
)

// notices pays orders with signed WeChat Pay notices. Placing the orders and signing are not timed.
func (b *bench) notices(ctx context.Context) (Result, error) {
	for sku := range noticeSKUs {
		if err := b.restock(ctx, sku, b.Requests/noticeSKUs+1); err != nil {
			return Result{}, err
		}
	}
	placed, err := b.drive(ctx, b.oneEach(noticeSKUs), maxDuration)
	if err != nil {
		return Result{}, err
	}
	if placed.Outcomes["201"] != b.Requests {
		return Result{}, fmt.Errorf("not every order to be paid was taken: %v", placed.Outcomes)
	}
	signed, err := b.signNotices(ctx)
	if err != nil {
		return Result{}, err
	}
	return b.drive(ctx, traffic{count: len(signed), request: func(request, _ []byte, n int) []byte { return append(request, signed[n]...) }}, b.Duration)
}

func (b *bench) signNotices(ctx context.Context) ([][]byte, error) {
	box, err := sandbox.New(sandbox.Config{Keys: b.Keys})
	if err != nil {
		return nil, err
	}
	signed := make([][]byte, b.Requests)
	signers, ctx := errgroup.WithContext(ctx)
	for first, step := 0, runtime.GOMAXPROCS(0); first < step; first++ {
		signers.Go(func() error {
			for n := first; n < len(signed) && ctx.Err() == nil; n += step {
				header, body, err := box.Sign(sandbox.Notice{Capture: sandbox.Capture{Account: noticeAccount, OrderID: b.id(n), TransactionID: b.id(n), Amount: price}})
				if err != nil {
					return err
				}
				var headers strings.Builder
				_ = header.Write(&headers) // a Builder cannot fail
				signed[n] = appendRequest(nil, "/hooks/"+noticeAccount, headers.String(), body)
			}
			return ctx.Err()
		})
	}
	return signed, signers.Wait()
}
