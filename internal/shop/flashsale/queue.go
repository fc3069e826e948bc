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
)

const (
	entriesPerPass = 250
	// consumerLease is how long a server may be silent before another takes its entries.
	consumerLease = 10 * time.Second
)

// QueueStatus is what became of a queued order.
type QueueStatus string

// The statuses of a queued order.
const (
	Queued  QueueStatus = "QUEUED"
	Placed  QueueStatus = "PLACED"
	Refused QueueStatus = "REFUSED"
	Lost    QueueStatus = "LOST"
)

// Progress is what became of a queued order.
type Progress struct {
	Status  QueueStatus
	Order   fsm.Order      // if it is placed
	Refusal *refusal.Error // if it is refused
}

// request is an order as Redis keeps it. Servers of two releases may share a queue, so its fields stay as they are.
type request struct {
	OrderID   string       `json:"order_id"`
	UserID    string       `json:"user_id"`
	Amount    int64        `json:"amount"`
	Currency  string       `json:"currency"`
	Items     []fsm.Item   `json:"items"`
	ExpiresIn int64        `json:"expires_in,omitempty"` // seconds
	Metadata  fsm.Metadata `json:"metadata,omitempty"`
}

// entry is a queued order in a consumer's hands.
type entry struct {
	id      string
	order   fsm.NewOrder
	outcome fsm.Outcome
	refused *refusal.Error
}

func encodeRequest(o fsm.NewOrder) string {
	encoded, _ := json.Marshal(request{o.ID, o.UserID, o.Amount, o.Currency, o.Items, int64(o.ExpiresIn / time.Second), o.Metadata}) // text and numbers cannot fail
	return string(encoded)
}

func decodeRequest(encoded string) (fsm.NewOrder, error) {
	var r request
	err := json.Unmarshal([]byte(encoded), &r)
	return fsm.NewOrder{
		ID: r.OrderID, UserID: r.UserID, Amount: r.Amount, Currency: r.Currency, Items: r.Items, ExpiresIn: time.Duration(r.ExpiresIn) * time.Second,
		Free: r.Amount == 0, Metadata: r.Metadata,
	}, err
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
		order, err := decodeRequest(fields[1])
		if err != nil {
			return false, err
		}
		e := &entry{id: fields[0], order: order}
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
			return s.endHold(ctx, e.order, "", e.refused)
		}
		return s.endHold(ctx, e.order, e.outcome, nil)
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
	decisions := make([]fsm.Placement, len(entries))
	for i, e := range entries {
		if decisions[i].Order = e.order; e.refused != nil {
			decisions[i].RefusalCode = e.refused.Code
		}
	}
	return g.Machine.AnnouncePlacements(ctx, decisions)
}

// Poll tells what became of a queued order. It asks Redis first, since an entry leaves there only after its
// order is committed.
func (g *Gate) Poll(ctx context.Context, saleID, orderID string) (answer Progress, _ error) {
	if refusal.CheckName("sale_id", saleID) != nil {
		return answer, fsm.ErrSaleNotFound
	}
	if err := fsm.CheckOrderID(orderID); err != nil {
		return answer, err
	}
	var silence error
	if g.Redis != nil {
		var known []string
		switch known, silence = g.newSale(fsm.Sale{ID: saleID}).run(ctx, "poll", orderID); {
		case silence != nil || known[0] == "":
		case known[0] == queued:
			return Progress{Status: Queued}, nil
		default:
			return Progress{Status: Refused, Refusal: decodeRefusal(known[0])}, nil
		}
	}
	placed, err := g.Machine.Order(ctx, orderID)
	switch {
	case err == nil:
		return Progress{Status: Placed, Order: placed.Order}, nil
	case !errors.Is(err, fsm.ErrOrderNotFound):
		return answer, err
	case silence != nil:
		return answer, cmp.Or[error](unlessDown(silence), ErrUnavailable)
	}
	if err = g.Pool.QueryRow(ctx, `SELECT FROM sales WHERE id = $1`, saleID).Scan(); errors.Is(err, pgx.ErrNoRows) {
		return answer, fsm.ErrSaleNotFound
	}
	return Progress{Status: Lost}, err
}
