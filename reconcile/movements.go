package reconcile

import (
	"context"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// heldMovement is a row of a bank's statement, or one of a fund flow that is no trade's.
type heldMovement struct {
	Movement
	source uint16
	turn   int64 // among its statement's rows, since one entry may hold several transfers
}

func bySourceAndRow(k disklist.Key, m *heldMovement) disklist.Key {
	return k.Int(int64(m.source)).Int(m.Row).Int(m.Time).Int(m.turn)
}

func (r *run) feedOf(m *heldMovement) *Feed { return r.sources.values[m.source].feed }

func (r *run) sourceOfMovement(m *heldMovement) Source {
	return Source{r.sources.values[m.source].file, m.Row}
}

// sortMovements parts them into the fund flows' and the banks', now that every statement has said what it is.
func (r *run) sortMovements(ctx context.Context) error {
	r.fundsRows = disklist.New(r.store, r.inOrderOfTime)
	bank := r.newBankRows()
	err := r.movements.Each(ctx, func(m *heldMovement) error {
		f := r.feedOf(m)
		if f.statement.Covers&CoversFunds != 0 {
			if r.fundsRows.Add(m); m.Kind == MovementPayout {
				r.payoutSigns.add(f.account.channel, f.account.name, m.TransactionID)
			}
		}
		if f.statement.Covers&CoversBank != 0 {
			bank.add(m)
		}
		return nil
	})
	return inTurn(func() error { return err }, r.movements.Close, func() error { return bank.finish(ctx) })
}
