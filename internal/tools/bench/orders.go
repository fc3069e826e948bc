package bench

import (
	"context"
	"strconv"

	"github.com/reconctl/reconctl/internal/service/api"
)

// price is the amount of every order, in fen.
const price = 100

// orders has every buyer want one SKU, of which there is enough.
func (b *bench) orders(ctx context.Context) (Result, error) {
	if err := b.restock(ctx, 0, b.Requests); err != nil {
		return Result{}, err
	}
	return b.drive(ctx, b.oneEach(1), b.Duration)
}

// refusals has every buyer want a SKU whose one unit is gone.
func (b *bench) refusals(ctx context.Context) (Result, error) {
	if err := b.restock(ctx, 0, 1); err != nil {
		return Result{}, err
	}
	first := traffic{count: 1, request: func(request, scratch []byte, _ int) []byte {
		return appendRequest(request, "/v1/orders", b.headers, b.appendOrder(scratch, b.Requests, 0, 0))
	}}
	if _, err := b.drive(ctx, first, maxDuration); err != nil {
		return Result{}, err
	}
	return b.drive(ctx, b.oneEach(1), b.Duration)
}

// oneEach is an order from each buyer, over the given number of SKUs in turn.
func (b *bench) oneEach(skus int) traffic {
	return traffic{count: b.Requests, request: func(request, scratch []byte, n int) []byte {
		return appendRequest(request, "/v1/orders", b.headers, b.appendOrder(scratch, n, n, n%skus))
	}}
}

func (b *bench) restock(ctx context.Context, sku, units int) error {
	adjustment := api.Adjustment{ID: b.id(sku), Quantity: int64(units), Reason: "reconctl bench"}
	_, err := api.Post[api.Adjustment](ctx, b.shop, "/v1/stock/"+b.id(sku)+"/adjustments", adjustment)
	return err
}

// id names this run's nth order, user or SKU.
func (b *bench) id(n int) string { return string(b.appendID(nil, n)) }

func (b *bench) appendID(text []byte, n int) []byte {
	return strconv.AppendInt(append(text, b.prefix...), int64(n), 10)
}

func (b *bench) appendOrder(body []byte, order, user, sku int) []byte {
	body = b.appendID(append(body, `{"order_id":"`...), order)
	body = b.appendID(append(body, `","user_id":"`...), user)
	body = strconv.AppendInt(append(body, `","amount":`...), price, 10)
	body = b.appendID(append(body, `,"currency":"CNY","items":[{"sku":"`...), sku)
	return append(body, `","quantity":1}]}`...)
}
