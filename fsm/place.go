package fsm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/internal/pg/segments"
)

const (
	defaultExpiry = 15 * time.Minute
	// maxExpiry is the longest that both channels keep a payment open.
	maxExpiry = 15 * 24 * time.Hour
)

// NewOrder is a request for an order.
type NewOrder struct {
	ID        string
	UserID    string
	Amount    int64
	Free      bool // the amount is zero, and the order is paid at once. It must be said, so that a forgotten amount gives nothing away
	Currency  string
	Items     []Item // none for a service
	TopUp     bool   // it has no items, and its payment is credited to the user's wallet
	Metadata  Metadata
	ExpiresIn time.Duration // 15 minutes if zero

	priced []Item
}

// Validate refuses an order that is wrong in itself, as Place does.
func (n NewOrder) Validate() error {
	var badAmount error
	if !n.Free {
		badAmount = refusal.CheckAmount("amount", n.Amount)
	} else if n.Amount != 0 {
		badAmount = ErrInvalidAmount.With("must be zero for a free order").At("amount")
	}
	if err := cmp.Or(CheckOrderID(n.ID), refusal.CheckName("user_id", n.UserID), badAmount,
		refusal.CheckCurrency("currency", n.Currency), checkItems(n.Items), n.Metadata.check()); err != nil {
		return err
	}
	if n.TopUp && (n.Free || len(n.Items) > 0) {
		return refusal.ErrInvalidField.With("is for an order with an amount and no items").At("top_up")
	}
	if n.ExpiresIn != 0 && (n.ExpiresIn < time.Second || n.ExpiresIn > maxExpiry) {
		return refusal.ErrInvalidField.With("must be from 1 to %d seconds", maxExpiry/time.Second).At("expires_in")
	}
	return nil
}

// Place makes an order and reserves its stock. The outcome is Applied or Repeated, and either way the result
// holds the order as it was when it was made.
func (m *Machine) Place(ctx context.Context, order NewOrder) (Result, error) {
	if err := order.Validate(); err != nil {
		return Result{}, err
	}
	return m.placing.Do(ctx, order.normal())
}

// PlaceTx is Place inside the caller's transaction, which must be READ COMMITTED. The transaction keeps its own settings,
// and can go on after an error. It holds a lock on stock until it ends, so keep it short.
func (m *Machine) PlaceTx(ctx context.Context, tx pgx.Tx, order NewOrder) (result Result, err error) {
	if err := order.Validate(); err != nil {
		return Result{}, err
	}
	requests := []NewOrder{order.normal()}
	err = batch.AsGuest(ctx, tx, func(tx pgx.Tx, retry bool) error {
		seen, statements := m.readMarket(requests)
		if err := tx.SendBatch(ctx, statements).Close(); err != nil {
			return err
		}
		if result, err = seen.judge(requests[0]); result.Outcome != Applied {
			return err
		}
		answers, err := m.placeLocked(ctx, tx, requests, seen.shelves, retry)
		if err != nil {
			return err
		}
		result = answers[0].Value
		return answers[0].Err
	})
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

func (n NewOrder) normal() NewOrder {
	if slices.ContainsFunc(n.Items, hasPrice) {
		n.priced = slices.Clone(n.Items)
	}
	n.Items, n.ExpiresIn = mergeItems(n.Items), cmp.Or(n.ExpiresIn, defaultExpiry)
	return n
}

// commitOrders first answers what it can from a plain read, so that a refusal or a repeat costs no lock and
// no write. Only orders that may succeed go on to a transaction.
func (m *Machine) commitOrders(ctx context.Context, requests []NewOrder, retry bool) ([]batch.Answer[Result], error) {
	seen, statements := m.readMarket(requests)
	if err := m.pool.SendBatch(ctx, statements).Close(); err != nil {
		return nil, err
	}
	answers := make([]batch.Answer[Result], len(requests))
	var hopeful []NewOrder
	var positions []int
	for i, request := range requests {
		if answers[i].Value, answers[i].Err = seen.judge(request); answers[i].Value.Outcome == Applied {
			hopeful, positions = append(hopeful, request), append(positions, i)
		}
	}
	if len(hopeful) == 0 {
		return answers, nil
	}
	err := m.transact(ctx, func(tx pgx.Tx) error {
		placed, err := m.placeLocked(ctx, tx, hopeful, seen.shelves, retry)
		for i, answer := range placed {
			answers[positions[i]] = answer
		}
		return err
	})
	return answers, err
}

// readMarket gives a market, and the statements that fill it without a lock.
func (m *Machine) readMarket(requests []NewOrder) (*market, *pgx.Batch) {
	seen, statements, skus := newMarket(m.now()), batch.Statements(), slices.Collect(maps.Keys(demand(requests)))
	seen.shelves.read(statements, skus)
	seen.read(statements, requests, skus)
	return seen, statements
}

// placeLocked locks the stock, decides each request again, and writes.
func (m *Machine) placeLocked(ctx context.Context, tx pgx.Tx, requests []NewOrder, seen shelves, retry bool) ([]batch.Answer[Result], error) {
	market, segment, err := m.lockMarket(ctx, tx, requests, seen, retry)
	if err != nil {
		return nil, err
	}
	c, answers := newChanges(market.now), make([]batch.Answer[Result], len(requests))
	for i, request := range requests {
		if answers[i].Value, answers[i].Err = market.place(request, segment, c); errors.Is(answers[i].Err, batch.ErrStale) {
			return nil, answers[i].Err
		}
	}
	return answers, m.write(ctx, tx, c, true)
}

var errOtherSegments = fmt.Errorf("the segment ran short: %w", batch.ErrStale)

// lockMarket locks this writer's own segment of each SKU, or all of them where its own may not be enough.
func (m *Machine) lockMarket(ctx context.Context, tx pgx.Tx, requests []NewOrder, seen shelves, retry bool) (*market, int, error) {
	segment, err := segments.Claim(ctx, tx, "reconctl.stock")
	if err != nil {
		return nil, 0, err
	}
	var skus, scarce []string
	for sku, units := range demand(requests) {
		if skus = append(skus, sku); retry || seen[sku].available[segment] < units {
			scarce = append(scarce, sku)
		}
	}
	locked, statements := newMarket(m.now()), batch.Statements()
	locked.shelves.lock(statements, skus, segment, scarce)
	locked.read(statements, requests, skus)
	return locked, segment, tx.SendBatch(ctx, statements).Close()
}

func demand(requests []NewOrder) map[string]int64 {
	units := map[string]int64{}
	for _, request := range requests {
		for _, item := range request.Items {
			units[item.SKU] += item.Quantity
		}
	}
	return units
}
