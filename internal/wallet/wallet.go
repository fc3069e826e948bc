// Package wallet keeps wallets in double entry.
//
// A movement is two entries that sum to zero, and its cause is unique. Entries are never changed: a mistake is
// undone by a reversal. A balance is spread over segments, so that any number of writers can credit it at once,
// and whoever takes from it sees them all.
//
// Locks are taken in one order: the payers, the entries by cause, then balances by holder, currency and segment.
package wallet

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/batch"
)

const (
	// writers is two, so that one batch is decided while another waits for the disk.
	writers = 2
	// maxBalance is where a wallet stops taking top-ups and transfers, well inside what JavaScript holds exactly.
	maxBalance = 1000 * refusal.MaxAmount
)

// Ledger reads and moves wallet balances. Any number may share a database, and each is safe for concurrent use.
type Ledger struct {
	pool  *pgxpool.Pool
	now   func() time.Time
	queue *batch.Queue[Movement, Receipt]
}

// Receipt is a movement as it was first recorded.
type Receipt struct {
	Movement
	Repeated bool
}

// New makes a Ledger on a migrated database.
func New(pool *pgxpool.Pool, now func() time.Time) *Ledger {
	// As precise as the database, so that an answer equals what is read back.
	l := &Ledger{pool: pool, now: func() time.Time { return now().Truncate(time.Microsecond) }}
	l.queue = batch.NewQueue(writers, l.commit)
	return l
}

// Move makes a top-up, deduction or transfer once, and returns when it is committed. Movements that arrive
// together share a transaction.
func (l *Ledger) Move(ctx context.Context, m Movement) (Receipt, error) {
	if err := m.validate(); err != nil {
		return Receipt{}, err
	}
	return l.queue.Do(ctx, m)
}

func (l *Ledger) commit(ctx context.Context, requests []Movement, _ bool) (answers []batch.Answer[Receipt], err error) {
	// Each read after a lock must see what the last holder wrote.
	err = pgx.BeginTxFunc(ctx, l.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		answers, err = l.apply(ctx, tx, requests)
		return err
	})
	return answers, err
}

// apply looks for repeats after it has the payers' locks, so the copy of a request that emptied a wallet is told
// that it succeeded. Copies that no lock keeps apart meet at the unique index, and the loser is tried again.
func (l *Ledger) apply(ctx context.Context, tx pgx.Tx, requests []Movement) ([]batch.Answer[Receipt], error) {
	var payers, payees []Holder
	for _, m := range requests {
		if m.From.isUser() {
			payers = append(payers, m.From)
		}
		if m.To.isUser() {
			payees = append(payees, m.To)
		}
	}
	var journal Journal
	known, statements := recorded{}, batch.Statements()
	journal.Lock(statements, payers, payees)
	known.read(statements, batch.Column(requests, func(m *Movement) string { return m.Cause }))
	if err := tx.SendBatch(ctx, statements).Close(); err != nil {
		return nil, err
	}
	answers, now := make([]batch.Answer[Receipt], len(requests)), l.now()
	for i, m := range requests {
		m.At = now
		answers[i].Value, answers[i].Err = known.decide(m, &journal)
	}
	statements = &pgx.Batch{}
	if err := journal.Write(ctx, tx, statements); err != nil || statements.Len() == 0 {
		return answers, err
	}
	return answers, tx.SendBatch(ctx, statements).Close()
}

// recorded holds movements by name.
type recorded map[string]Movement

func (known recorded) read(statements *pgx.Batch, causes []string) {
	batch.Each(statements.Queue(`SELECT `+entryColumns+` FROM wallet_entries WHERE cause = ANY($1) AND amount > 0`, causes),
		func(row pgx.Rows) error {
			e, err := scanEntry(row)
			known[e.Name()] = e.Movement
			return err
		})
}

func (known recorded) decide(m Movement, journal *Journal) (Receipt, error) {
	first, seen := known[m.Name()]
	switch {
	case seen && m.repeats(first):
		return Receipt{first, true}, nil
	case seen:
		return Receipt{}, refusal.ErrIDReused.At("id")
	case m.Kind != Reversal && m.To.isUser() && journal.balance(purse{m.To, m.Currency})+m.Amount > maxBalance:
		return Receipt{}, ErrBalanceTooLarge.With("a wallet may hold at most %d minor units", maxBalance).At("amount")
	}
	if err := journal.Post(m); err != nil {
		return Receipt{}, err
	}
	known[m.Name()] = m
	return Receipt{Movement: m}, nil
}
