package bench

import (
	"context"
	"fmt"

	"github.com/reconctl/reconctl/internal/service/api"
)

// wallet deducts a fen at a time from one balance, which must then be less by the deductions that succeeded.
func (b *bench) wallet(ctx context.Context) (Result, error) {
	path := "/v1/wallets/" + b.id(0)
	if _, err := api.Post[api.Movement](ctx, b.shop, path+"/top-ups", api.NewMovement{ID: b.id(0), Amount: int64(b.Requests), Currency: "CNY"}); err != nil {
		return Result{}, err
	}
	deductions := path + "/deductions"
	result, err := b.drive(ctx, traffic{count: b.Requests, request: func(request, body []byte, n int) []byte {
		body = append(b.appendID(append(body, `{"id":"`...), n), `","amount":1,"currency":"CNY"}`...)
		return appendRequest(request, deductions, b.headers, body)
	}}, b.Duration)
	if err != nil {
		return result, err
	}
	wallet, err := api.Get[api.Wallet](ctx, b.shop, path)
	if err != nil {
		return result, err
	}
	taken := b.Requests
	for _, balance := range wallet.Balances {
		taken -= int(balance.Amount)
	}
	// One that failed may still have taken effect.
	if taken < result.Outcomes["201"] || taken > result.Outcomes["201"]+result.Outcomes["503 unavailable"] {
		return result, fmt.Errorf("the balance fell by %d after the answers %v", taken, result.Outcomes)
	}
	return result, nil
}
