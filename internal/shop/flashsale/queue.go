package flashsale

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/internal/service/api"
)

const (
	entriesPerPass = 250
	// consumerLease is how long a server may be silent before another takes its entries.
	consumerLease = 10 * time.Second
)

// entry is a queued order in a consumer's hands.
type entry struct {
	id      string
	order   fsm.NewOrder
	outcome fsm.Outcome
	refused *refusal.Error
}

// encodeRequest writes an order as the API takes it, a form that every release can read.
func encodeRequest(order fsm.NewOrder) string {
	request := api.NewOrder{OrderID: order.ID, UserID: order.UserID, Amount: order.Amount, Currency: order.Currency, Items: order.Items}
	if order.ExpiresIn != 0 {
		request.ExpiresIn = new(int64(order.ExpiresIn / time.Second))
	}
	encoded, _ := json.Marshal(request) // text and numbers cannot fail
	return string(encoded)
}

// A refusal is kept in Redis as its code, a space and its text.
func encodeRefusal(refused *refusal.Error) string { return refused.Code + " " + refused.Error() }

func decodeRefusal(encoded string) *refusal.Error {
	code, detail, _ := strings.Cut(encoded, " ")
	return refusal.New(refusal.Conflict, code, detail)
}

// Consume places some of each sale's queued orders, and reports whether there may be more.
func (g *Gate) Consume(ctx context.Context) (more bool, err error) {
	listed, err := g.list(ctx)
	if err != nil {
		return false, err
	}
	for _, s := range listed.all {
		some, failure := g.consume(ctx, s)
		more, err = more || (some && failure == nil), errors.Join(err, unlessDown(failure))
	}
	return more, err
}

// consume decides, announces, and only then acknowledges. Each step can be done again after a crash.
func (g *Gate) consume(ctx context.Context, s *sale) (some bool, err error) {
	now := g.Now()
	work, err := s.run(ctx, "consume", g.consumer, millis(now), millis(now.Add(consumerLease)), strconv.Itoa(entriesPerPass))
	if err != nil || len(work) == 0 {
		return false, err
	}
	var entries []*entry
	for fields := range slices.Chunk(work, 3) {
		var request api.NewOrder
		if err := json.Unmarshal([]byte(fields[1]), &request); err != nil {
			return false, err
		}
		e := &entry{id: fields[0], order: request.Request()}
		if entries = append(entries, e); fields[2] != "" {
			e.refused = decodeRefusal(fields[2])
		}
	}
	decided, undecided := together(entries, func(e *entry) error { return g.decide(ctx, s, e) })
	if err := g.announce(ctx, decided); err != nil {
		return false, err
	}
	_, err = together(decided, func(e *entry) error {
		if _, err := s.run(ctx, "acknowledge", e.order.ID, e.id); err != nil {
			return err
		}
		if e.refused != nil {
			return s.settle(ctx, e.order, "", e.refused)
		}
		return s.settle(ctx, e.order, e.outcome, nil)
	})
	return true, cmp.Or(undecided, err)
}

// together does a step for every entry at once, so that they share transactions and round trips. It gives the
// entries for which it succeeded, and the first failure.
func together(entries []*entry, step func(*entry) error) (done []*entry, err error) {
	var steps sync.WaitGroup
	failures := make([]error, len(entries))
	for i, e := range entries {
		steps.Go(func() { failures[i] = step(e) })
	}
	steps.Wait()
	for i, e := range entries {
		if failures[i] == nil {
			done = append(done, e)
		}
	}
	return done, cmp.Or(failures...)
}

// decide keeps a refusal before it is announced, so that whoever takes over does not place the order after all.
func (g *Gate) decide(ctx context.Context, s *sale, e *entry) error {
	if e.refused != nil {
		return nil //nolint:nilerr // a refusal is the entry's answer, not a failure
	}
	result, err := g.Machine.Place(ctx, e.order)
	if e.outcome = result.Outcome; errors.As(err, &e.refused) {
		_, err = s.run(ctx, "refuse", e.order.ID, encodeRefusal(e.refused))
	}
	return err
}

func (g *Gate) announce(ctx context.Context, entries []*entry) error {
	_, err := g.Pool.Exec(ctx, `
		INSERT INTO events (order_id, user_id, amount, currency, reason, type, at, due_at)
		SELECT *, CASE reason WHEN '' THEN 'order.placed' ELSE 'order.refused' END, $6, $6
		FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::text[]) AS decided (order_id, user_id, amount, currency, reason)
		ORDER BY order_id ON CONFLICT DO NOTHING`,
		batch.Column(entries, func(e **entry) string { return (*e).order.ID }),
		batch.Column(entries, func(e **entry) string { return (*e).order.UserID }),
		batch.Column(entries, func(e **entry) int64 { return (*e).order.Amount }),
		batch.Column(entries, func(e **entry) string { return (*e).order.Currency }),
		batch.Column(entries, func(e **entry) string { return cmp.Or((*e).refused, &refusal.Error{}).Code }),
		g.Now())
	return err
}

// Poll tells what became of a queued order. It asks Redis first, since an entry leaves there only after its
// order is committed.
func (g *Gate) Poll(ctx context.Context, saleID, orderID string) (api.QueuedOrder, error) {
	answer := api.QueuedOrder{SaleID: saleID, OrderID: orderID}
	if refusal.CheckName("sale_id", saleID) != nil {
		return answer, fsm.ErrSaleNotFound
	}
	if err := refusal.CheckChannelID("order_id", orderID); err != nil {
		return answer, err
	}
	var silence error
	if g.Redis != nil {
		var known []string
		switch known, silence = g.newSale(fsm.Sale{ID: saleID}).run(ctx, "poll", orderID); {
		case silence != nil || known[0] == "":
		case known[0] == queued:
			answer.Status = api.Queued
			return answer, nil
		default:
			refused := decodeRefusal(known[0])
			answer.Status, answer.Code, answer.Detail = api.Refused, refused.Code, refused.Detail
			return answer, nil
		}
	}
	story, err := g.Machine.Order(ctx, orderID)
	switch {
	case err == nil:
		answer.Status, answer.Order = api.Placed, new(api.SummaryOf(story.Order))
		return answer, nil
	case !errors.Is(err, fsm.ErrOrderNotFound):
		return answer, err
	case silence != nil:
		return answer, cmp.Or[error](unlessDown(silence), ErrUnavailable)
	}
	if err = g.Pool.QueryRow(ctx, `SELECT FROM sales WHERE id = $1`, saleID).Scan(); errors.Is(err, pgx.ErrNoRows) {
		return answer, fsm.ErrSaleNotFound
	}
	answer.Status, answer.Detail = api.Lost, "the queue does not have this request; send it again with the same order_id"
	return answer, err
}
