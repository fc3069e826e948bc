package wallet

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/batch"
)

// Reversible finds a movement by its Name, and refuses one that cannot be reversed or has been.
func Reversible(ctx context.Context, tx pgx.Tx, name string) (Movement, error) {
	_, cause, _ := strings.Cut(name, "/")
	if refusal.CheckText("movement_id", name, 100) != nil {
		return Movement{}, ErrMovementNotFound
	}
	known, statements := recorded{}, batch.Statements()
	known.read(statements, []string{cause, name})
	if err := tx.SendBatch(ctx, statements).Close(); err != nil {
		return Movement{}, err
	}
	m, found := known[name]
	_, reversed := known[Movement{Kind: Reversal, Cause: name}.Name()]
	switch {
	case !found:
		return Movement{}, ErrMovementNotFound.With("there is no movement %q; a wallet's flow gives each one's id, such as top_up/T1001", name)
	case m.Kind != TopUp && m.Kind != Deduction && m.Kind != Transfer:
		return Movement{}, ErrNotReversible
	case reversed:
		return Movement{}, ErrAlreadyReversed
	}
	return m, nil
}

// Reverse undoes a movement, in the READ COMMITTED transaction that approves it. It refuses as Reversible does,
// or if the payee no longer holds the amount.
func (l *Ledger) Reverse(ctx context.Context, tx pgx.Tx, name, reason, author string) (Movement, error) {
	m, err := Reversible(ctx, tx, name)
	if err != nil {
		return Movement{}, err
	}
	answers, err := l.apply(ctx, tx, []Movement{{
		Kind: Reversal, Cause: name, From: m.To, To: m.From, Amount: m.Amount, Currency: m.Currency, Author: author, Reason: reason,
	}})
	if batch.BrokeConstraint(err) || err == nil && (answers[0].Value.Repeated || errors.Is(answers[0].Err, refusal.ErrIDReused)) {
		return Movement{}, ErrAlreadyReversed // another came first
	}
	if err != nil {
		return Movement{}, err
	}
	return answers[0].Value.Movement, answers[0].Err
}
