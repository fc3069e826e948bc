package fsm

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/pg/batch"
)

// Options adjust a Machine. The zero value is usable.
type Options struct {
	// Now is the clock, time.Now by default.
	Now func() time.Time
	// Enqueue queues work inside the transaction that causes it. If the work is lost,
	// [Machine.ClaimAttempts] and [Machine.ClaimRefunds] find it again.
	Enqueue func(ctx context.Context, tx pgx.Tx, tasks []Task) error
	// RefundApprovalAbove, unless it is nil, makes a refund wait for [ReviewRefund] if it takes its order's refunds past the
	// amount for their currency. For a currency that it does not name, that is zero.
	RefundApprovalAbove map[string]int64
}

// Machine applies events to the orders in one database. Any number may share the database, and each is safe
// for concurrent use.
type Machine struct {
	pool    *pgxpool.Pool
	options Options
	// New orders queue apart from events, so that a rush of buyers never delays a payment.
	placing *batch.Queue[NewOrder, Result]
	events  *batch.Queue[Event, Result]
}

// writers is two, so that one batch is decided while another waits for the disk.
const writers = 2

// New makes a Machine on a migrated database.
func New(pool *pgxpool.Pool, options Options) *Machine {
	if options.Now == nil {
		options.Now = time.Now
	}
	m := &Machine{pool: pool, options: options}
	m.placing = batch.NewQueue(writers, m.commitOrders)
	m.events = batch.NewQueue(writers, m.commitEvents)
	return m
}

// now is as precise as the database, so that an answer equals what is read back.
func (m *Machine) now() time.Time { return m.options.Now().Truncate(time.Microsecond) }

// Now reads the machine's clock.
func (m *Machine) Now() time.Time { return m.now() }

// Apply decides an event and returns once it is committed.
func (m *Machine) Apply(ctx context.Context, event Event) (Result, error) {
	if err := event.validate(); err != nil {
		return Result{}, err
	}
	return m.events.Do(ctx, event)
}

// ApplyTx decides an event inside the caller's transaction, which must be READ COMMITTED. The transaction keeps
// its own settings, and can go on after an error.
func (m *Machine) ApplyTx(ctx context.Context, tx pgx.Tx, event Event) (Result, error) {
	if err := event.validate(); err != nil {
		return Result{}, err
	}
	var answers []batch.Answer[Result]
	err := batch.AsGuest(ctx, tx, func(tx pgx.Tx, _ bool) (err error) {
		answers, err = m.apply(ctx, tx, []Event{event})
		return err
	})
	if err != nil {
		return Result{}, err
	}
	return answers[0].Value, answers[0].Err
}

func (m *Machine) commitEvents(ctx context.Context, events []Event, _ bool) (answers []batch.Answer[Result], err error) {
	err = m.transact(ctx, func(tx pgx.Tx) error {
		answers, err = m.apply(ctx, tx, events)
		return err
	})
	return answers, err
}

// transact names its isolation level, because each read after a lock must see what the last holder wrote.
func (m *Machine) transact(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, m.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, work)
}

// apply is the one way in which an order changes: lock and read, decide, write. A payment and a close both
// take the order's lock, so whichever comes second is decided on what the first committed.
func (m *Machine) apply(ctx context.Context, tx pgx.Tx, events []Event) ([]batch.Answer[Result], error) {
	c := newChanges(m.now())
	c.approvalAbove = m.options.RefundApprovalAbove
	orders, err := lockSubjects(ctx, tx, events, c)
	if err == nil {
		err = lockWallets(ctx, tx, events, orders, c)
	}
	if err != nil {
		return nil, err
	}
	answers := make([]batch.Answer[Result], len(events))
	for i, event := range events {
		order := orders[event.subject().orderID]
		outcome, err := event.decide(order, c)
		answers[i] = batch.Answer[Result]{Value: Result{outcome, order.snapshot()}, Err: err}
	}
	return answers, m.write(ctx, tx, c, false)
}
