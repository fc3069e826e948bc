package wallet_test

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/segments"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	"github.com/reconctl/reconctl/internal/wallet"
)

var noon = time.Date(2026, 3, 14, 4, 0, 0, 0, time.UTC)

type fixture struct {
	*wallet.Ledger
	t    *testing.T
	pool *pgxpool.Pool
}

func setup(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	pool := pgtest.Pool(t)
	return fixture{wallet.New(pool, func() time.Time { return noon }), t, pool}
}

func topUp(id, user string, amount int64) wallet.Movement {
	return wallet.Movement{Kind: wallet.TopUp, Cause: id, From: wallet.Funding, To: wallet.User(user), Amount: amount, Currency: "CNY"}
}

func deduction(id, user string, amount int64) wallet.Movement {
	return wallet.Movement{Kind: wallet.Deduction, Cause: id, From: wallet.User(user), To: wallet.Sales, Amount: amount, Currency: "CNY"}
}

func (f fixture) expect(err, want error) {
	f.t.Helper()
	if !errors.Is(err, want) {
		f.t.Errorf("got %v, want %v", err, want)
	}
}

func (f fixture) move(m wallet.Movement, want error) {
	f.t.Helper()
	_, err := f.Move(f.t.Context(), m)
	f.expect(err, want)
}

func (f fixture) reverse(name string) error {
	return pgx.BeginFunc(f.t.Context(), f.pool, func(tx pgx.Tx) error {
		_, err := f.Reverse(f.t.Context(), tx, name, "ticket 1", "li")
		return err
	})
}

func (f fixture) holds(user string, amount int64) {
	f.t.Helper()
	if got, err := f.Balances(f.t.Context(), user); err != nil || !reflect.DeepEqual(got, []wallet.Balance{{"CNY", amount}}) {
		f.t.Errorf("%s holds %v, %v; want %d", user, got, err, amount)
	}
}

// hold writes credits in a transaction, and leaves it open.
func (f fixture) hold(credits ...wallet.Movement) pgx.Tx {
	f.t.Helper()
	ctx, statements := f.t.Context(), &pgx.Batch{}
	tx, err := f.pool.Begin(ctx)
	if err != nil {
		f.t.Fatal(err)
	}
	var journal wallet.Journal
	for _, m := range credits {
		f.expect(journal.Post(m), nil)
	}
	f.expect(journal.Write(ctx, tx, statements), nil)
	f.expect(tx.SendBatch(ctx, statements).Close(), nil)
	return tx
}

func TestCreditsRunSideBySideAndADeductionSeesTheirSum(t *testing.T) {
	f := setup(t)
	const writers = segments.Count / 2
	var open []pgx.Tx
	for n := range writers {
		open = append(open, f.hold(topUp(fmt.Sprint(n), "star", 10))) // on one row, the second would wait for ever
	}
	for _, tx := range open {
		f.expect(tx.Commit(t.Context()), nil)
	}
	f.holds("star", 10*writers)
	f.move(deduction("more", "star", 10*writers+1), wallet.ErrInsufficientBalance)
	f.move(deduction("all", "star", 10*writers), nil)
	f.holds("star", 0)
}

func TestCopiesOfARequestMoveMoneyOnce(t *testing.T) {
	f := setup(t)
	other := wallet.New(f.pool, time.Now)
	for _, m := range []wallet.Movement{topUp("T", "ann", 20), deduction("D", "ann", 19)} {
		var receipts [40]wallet.Receipt
		var all sync.WaitGroup
		for i := range receipts {
			all.Go(func() {
				var err error
				receipts[i], err = []*wallet.Ledger{f.Ledger, other}[i%2].Move(t.Context(), m)
				f.expect(err, nil)
			})
		}
		all.Wait()
		firsts := 0
		for _, receipt := range receipts {
			if !receipt.Repeated {
				firsts++
			}
			if !receipt.At.Equal(receipts[0].At) {
				t.Errorf("%s was answered with two times", m.Name())
			}
		}
		if firsts != 1 {
			t.Errorf("%s was made %d times", m.Name(), firsts)
		}
	}
	f.holds("ann", 1)
}

func TestAReversalHappensOnceAndNeverOverdraws(t *testing.T) {
	f := setup(t)
	f.move(topUp("T/1", "ann", 100), nil)
	f.move(deduction("D", "ann", 30), nil)
	f.expect(f.reverse("top_up/T/1"), wallet.ErrInsufficientBalance)

	var failures [6]error
	var all sync.WaitGroup
	for i := range failures {
		all.Go(func() { failures[i] = f.reverse("deduction/D") })
	}
	all.Wait()
	for _, err := range failures {
		if err != nil {
			f.expect(err, wallet.ErrAlreadyReversed)
		}
	}
	f.holds("ann", 100)

	f.expect(f.reverse("reversal/deduction/D"), wallet.ErrNotReversible)
	f.expect(f.reverse("top_up/D"), wallet.ErrMovementNotFound)
	f.expect(f.reverse("top_up/T/1"), nil)
	f.move(topUp("T/1", "ann", 100), nil) // a late retry does not bring it back
	f.holds("ann", 0)
}

func TestAWalletHasACeiling(t *testing.T) {
	f := setup(t)
	f.expect(f.hold(topUp("first", "ann", 999*refusal.MaxAmount)).Commit(t.Context()), nil)
	f.move(topUp("last", "ann", refusal.MaxAmount), nil)
	f.move(topUp("over", "ann", 1), wallet.ErrBalanceTooLarge)
}

func TestTheFlowWaitsForAnEarlierMovement(t *testing.T) {
	f := setup(t)
	slow := f.hold(topUp("slow", "ann", 1))
	f.move(topUp("quick", "ann", 2), nil)
	page, err := f.Flow(t.Context(), "ann", "", 10)
	if err != nil || len(page.Movements) != 0 || !page.HasMore {
		t.Errorf("got %+v, %v; want nothing yet", page, err)
	}
	f.expect(slow.Commit(t.Context()), nil)
	if page, err = f.Flow(t.Context(), "ann", page.NextCursor, 10); err != nil || len(page.Movements) != 2 || page.HasMore {
		t.Errorf("got %+v, %v; want both", page, err)
	}
}

func TestStatementAndOwedEndWithTheDay(t *testing.T) {
	f := setup(t)
	end := noon.Add(12 * time.Hour)
	refund := func(id, account string, at time.Time) wallet.Movement {
		return wallet.Movement{
			Kind: wallet.Refund, Cause: id, From: wallet.Sales, To: wallet.User("bo"), Amount: 7, Currency: "CNY", OrderID: "ORDER1", Account: account, At: at,
		}
	}
	f.move(topUp("T", "ann", 100), nil)
	f.move(deduction("D", "ann", 30), nil)
	f.expect(f.hold(refund("before", "wallet", noon.Add(-time.Second)), refund("first", "wallet", noon), refund("elsewhere", "gifts", noon),
		refund("last", "wallet", end.Add(-time.Microsecond)), refund("after", "wallet", end)).Commit(t.Context()), nil)

	var lines []string
	f.expect(wallet.Statement(t.Context(), f.pool, "wallet", noon, end, func(m wallet.Movement) error {
		lines = append(lines, fmt.Sprint(m.Name(), " ", m.TransactionID(), " ", m.Amount))
		return nil
	}), nil)
	if want := []string{"refund/first WORDER1 7", "refund/last WORDER1 7"}; !reflect.DeepEqual(lines, want) {
		t.Errorf("got %v, want %v", lines, want)
	}
	if owed, err := wallet.Owed(t.Context(), f.pool, end); err != nil || !reflect.DeepEqual(owed, []wallet.Balance{{"CNY", 70 + 4*7}}) {
		t.Errorf("owed %v, %v", owed, err)
	}
}

func TestTheDatabaseRefusesHandTypedChanges(t *testing.T) {
	f := setup(t)
	f.move(topUp("T", "ann", 100), nil)
	const (
		asLedger = `SET LOCAL reconctl.ledger = on; `
		entries  = `INSERT INTO wallet_entries (kind, cause, holder, counterparty, currency, amount, order_id, account, author, reason, at)
			SELECT kind, %s, holder, counterparty, currency, %s, order_id, account, author, reason, at FROM wallet_entries`
	)
	for _, c := range []struct{ statement, constraint string }{
		{`UPDATE wallet_balances SET amount = 5`, "only_the_ledger_moves_balances"},
		{`INSERT INTO wallet_balances VALUES ('user:bo', 'CNY', 0, 5)`, "only_the_ledger_moves_balances"},
		{fmt.Sprintf(entries, "'new'", "amount"), "only_the_ledger_makes_entries"},
		{asLedger + `UPDATE wallet_balances SET amount = -1`, "wallet_is_not_negative"},
		{asLedger + `DELETE FROM wallet_balances`, "wallet_balances_are_kept"},
		{asLedger + `UPDATE wallet_entries SET amount = 5`, "wallet_entries_are_append_only"},
		{asLedger + `DELETE FROM wallet_entries`, "wallet_entries_are_append_only"},
		{asLedger + `TRUNCATE wallet_entries`, "wallet_entries_are_append_only"},
		{asLedger + fmt.Sprintf(entries, "cause", "amount"), "money_moves_once_per_cause"},
		{asLedger + fmt.Sprintf(entries, "'new'", "amount + 1"), "entries_sum_to_zero"},
	} {
		_, err := f.pool.Exec(t.Context(), c.statement)
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.ConstraintName != c.constraint {
			t.Errorf("%s: got %v, want %s", c.statement, err, c.constraint)
		}
	}
	f.holds("ann", 100)
}
