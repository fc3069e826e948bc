package fsm_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func (s *shop) begin() pgx.Tx {
	tx := st.Must(s.pool.Begin(s.t.Context()))(s.t)
	s.t.Cleanup(func() { _ = tx.Rollback(s.t.Context()) })
	return tx
}

func TestAnOrderStandsOrFallsWithItsCallersTransaction(t *testing.T) {
	s := newShop(t, 1)
	tx := s.begin()
	st.Must(s.PlaceTx(t.Context(), tx, orderOf("ORDER1", "CUP")))(t)
	st.Equal(t, "rollback", tx.Rollback(t.Context()), nil)
	st.Equal(t, "stock after the rollback", s.stock("CUP"), fsm.Levels{Available: 1})

	tx = s.begin()
	for _, want := range []fsm.Outcome{fsm.Applied, fsm.Repeated} {
		st.Equal(t, "outcome", st.Must(s.PlaceTx(t.Context(), tx, orderOf("ORDER1", "CUP")))(t).Outcome, want)
	}
	_, err := s.PlaceTx(t.Context(), tx, orderOf("ORDER2", "CUP"))
	st.Equal(t, "one too many is sold out", errors.Is(err, fsm.ErrSoldOut), true)
	st.Equal(t, "commit", tx.Commit(t.Context()), nil)
	st.Equal(t, "stock", s.stock("CUP"), fsm.Levels{Locked: 1})
}

func TestCallersTransactionsThatRaceSellEachUnitAndEachOrderOnce(t *testing.T) {
	s := newShop(t, 3)
	var buyers sync.WaitGroup
	for i := range 10 {
		buyers.Go(func() {
			for range 20 { // a wait of over a second for a lock is an error, and the caller tries again
				err := pgx.BeginFunc(t.Context(), s.pool, func(tx pgx.Tx) error {
					_, err := s.PlaceTx(t.Context(), tx, orderOf(fmt.Sprint("ORDER", i/2), "CUP"))
					return err
				})
				if err == nil || errors.Is(err, fsm.ErrSoldOut) {
					return
				}
			}
			t.Error("a buyer never got an answer")
		})
	}
	buyers.Wait()
	st.Equal(t, "orders", s.count(`SELECT count(*) FROM orders`), 3)
	st.Equal(t, "stock", s.stock("CUP"), fsm.Levels{Locked: 3})
}

func TestACallersTransactionKeepsItsSettings(t *testing.T) {
	s := newShop(t, 5)
	st.Must(payments.NewWallets(s.pool, nil).TopUp(t.Context(), payments.TopUp{ID: "gift", UserID: "buyer", Amount: 500, Currency: "CNY"}))(t)
	tx := s.begin()
	st.Must(tx.Exec(t.Context(), `SET LOCAL lock_timeout = '7s'`))(t)
	settings := func() (all string) {
		st.Equal(t, "reading", tx.QueryRow(t.Context(), `
			SELECT concat(string_agg(name || '=' || setting, ' '), current_setting('reconctl.ledger', true)) FROM pg_settings`).Scan(&all), nil)
		return all
	}
	before := settings()
	st.Must(s.PlaceTx(t.Context(), tx, orderOf("ORDER1", "CUP")))(t)
	st.Equal(t, "the same after PlaceTx", settings() == before, true)
	st.Must(s.ApplyTx(t.Context(), tx, fsm.PayFromWallet{OrderID: "ORDER1", Account: "wallet"}))(t)
	st.Equal(t, "the same after ApplyTx", settings() == before, true)
	st.Must(s.CorrectStock(t.Context(), tx, "ORDER1", "CUP", fsm.Origin{Cause: "check", Author: "ann"}))(t)
	st.Equal(t, "the same after CorrectStock", settings() == before, true)
}

func TestATransactionThatCannotSeeOthersCommitsIsRefused(t *testing.T) {
	s := newShop(t, 1)
	err := pgx.BeginTxFunc(t.Context(), s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
		_, err := s.PlaceTx(t.Context(), tx, orderOf("ORDER1", "CUP"))
		return err
	})
	st.Equal(t, "error", fmt.Sprint(err), "the transaction must be READ COMMITTED, and is repeatable read")
}

func TestAWalletCannotBeSaidToHavePaid(t *testing.T) {
	s := newShop(t, 1)
	s.place("ORDER1")
	claim := payment("ORDER1", "T1")
	claim.Channel = "wallet"
	_, err := s.Apply(t.Context(), claim)
	st.Equal(t, "refused", errors.Is(err, fsm.ErrInvalidField), true)
	st.Equal(t, "payments", s.count(`SELECT count(*) FROM payments`), 0)
}
