package flashsale

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/shop/redislink"
)

// holdTime outlasts a request and the transaction that it may leave running. Then the database is asked.
const holdTime = 10 * time.Second

// ErrUnavailable refuses a sale's orders while Redis is down or being rebuilt.
var ErrUnavailable = refusal.New(refusal.Unavailable, "sale_unavailable", "the sale cannot take orders just now; send the same request again")

// The verdicts of admission.lua, besides "held" and the refusals.
const (
	exists = "exists" // the database has the answer
	queued = "queued"
)

var refusalOfVerdict = map[string]error{
	"not_ready":                ErrUnavailable,
	fsm.ErrSaleNotStarted.Code: fsm.ErrSaleNotStarted,
	fsm.ErrSaleEnded.Code:      fsm.ErrSaleEnded,
	fsm.ErrUserLimit.Code:      fsm.ErrUserLimit,
	fsm.ErrSoldOut.Code:        fsm.ErrSoldOut,
	fsm.ErrIDReused.Code:       fsm.ErrIDReused.At("order_id"),
}

// Place makes an order as the machine does, once each sale that it buys in has admitted it. If mayQueue is set
// and it buys in just one, it is queued instead, and queuedIn names that sale.
func (g *Gate) Place(ctx context.Context, order fsm.NewOrder, mayQueue bool) (result fsm.Result, queuedIn string, err error) {
	sales, err := g.salesOf(ctx, order)
	if err != nil {
		return result, "", err
	}
	var request string
	if mayQueue && len(sales) == 1 {
		request = encodeRequest(order)
	}
	var holding []*sale
	for _, s := range sales {
		var verdict string
		if verdict, err = s.take(ctx, order, request, g.Now()); err != nil || verdict == exists {
			break
		}
		if verdict == queued {
			return result, s.ID, nil
		}
		holding = append(holding, s)
	}
	if err == nil {
		result, err = g.Machine.Place(ctx, order)
	}
	for _, s := range holding {
		// If this fails, the hold runs out and the database is asked.
		_ = s.endHold(context.WithoutCancel(ctx), order, result.Outcome, err)
	}
	return result, "", err
}

func (g *Gate) salesOf(ctx context.Context, order fsm.NewOrder) (sales []*sale, err error) {
	if g.Redis == nil {
		return nil, nil
	}
	if err := order.Validate(); err != nil {
		return nil, err
	}
	listed, err := g.list(ctx)
	if err != nil {
		return nil, err
	}
	for _, item := range order.Items {
		if s := listed.bySKU[item.SKU]; s != nil {
			sales = append(sales, s)
		}
	}
	// In one order, so that two buyers do not each hold what the other lacks.
	slices.SortFunc(sales, func(a, b *sale) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(sales), nil
}

func (s *sale) take(ctx context.Context, order fsm.NewOrder, request string, now time.Time) (verdict string, err error) {
	var closed string
	if now.Before(s.StartsAt) {
		closed = fsm.ErrSaleNotStarted.Code
	} else if !now.Before(s.EndsAt) {
		closed = fsm.ErrSaleEnded.Code
	}
	answer, err := s.run(ctx, "take", order.ID, s.claimOf(order), strconv.FormatInt(s.UserLimit, 10), closed, millis(now.Add(holdTime)), request)
	if errors.Is(err, redislink.ErrDown) {
		return "", ErrUnavailable
	} else if err != nil {
		return "", err
	}
	return answer[0], refusalOfVerdict[answer[0]]
}

// claimOf is what an order takes in this sale, as Redis keeps it.
func (s *sale) claimOf(order fsm.NewOrder) string {
	var quantity int64
	for _, item := range order.Items {
		if item.SKU == s.SKU {
			quantity += item.Quantity
		}
	}
	return strconv.FormatInt(quantity, 10) + " " + order.UserID
}

// endHold ends a hold by the database's answer. After a failure nobody knows that answer, so the hold stays.
func (s *sale) endHold(ctx context.Context, order fsm.NewOrder, outcome fsm.Outcome, answer error) (err error) {
	switch {
	case answer == nil && outcome == fsm.Applied:
		_, err = s.run(ctx, "record", "0", order.ID, s.claimOf(order))
	case answer == nil:
		// A repeat may be of an order that has since been cancelled, so the database is asked at once.
		_, err = s.run(ctx, "end_hold", order.ID)
	case refusal.Is(answer):
		var doubt string
		if len(order.Items) == 1 && (errors.Is(answer, fsm.ErrSoldOut) || errors.Is(answer, fsm.ErrUserLimit)) {
			doubt = "Redis should have refused it"
		}
		_, err = s.run(ctx, "give_back", order.ID, doubt)
	}
	return err
}
