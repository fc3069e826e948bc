package wallet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/internal/pg/segments"
)

// payerLocks is how many locks the payers share. It bounds the room that they take in PostgreSQL's lock table.
const payerLocks = 4096

// ErrFrozen refuses to take money from a wallet whose brake is on.
var ErrFrozen = refusal.New(refusal.Conflict, "wallet_frozen", "the wallet is frozen until a person releases its brake")

// Journal gathers one transaction's movements: Lock, then Post each, then Write. Its zero value is ready,
// and costs nothing if nothing is posted.
type Journal struct {
	opening   map[purse]segments.Balance // as read
	net       map[purse]int64            // what the movements add
	frozen    []string                   // payers whose brake is on
	movements []Movement
}

// purse is one holder's money in one currency.
type purse struct {
	holder   Holder
	currency string
}

// Lock queues the statements that shut out others who would take from the payers, and then read the balances
// of payers and payees. A credit waits for no payer's lock: it can only leave more than was read.
func (j *Journal) Lock(statements *pgx.Batch, payers, payees []Holder) {
	if len(payers) > 0 {
		statements.Queue(`
			SELECT count(pg_advisory_xact_lock(hashtext('reconctl.payer'), lock))
			FROM (SELECT DISTINCT hashtext(payer) & ($2::int - 1) AS lock FROM unnest($1::text[]) payer ORDER BY lock) locks`,
			distinct(payers), payerLocks)
		brake.ReadWallets(statements, distinct(payers), &j.frozen)
	}
	j.opening = map[purse]segments.Balance{}
	batch.Each(statements.Queue(`SELECT holder, currency, segment, amount FROM wallet_balances WHERE holder = ANY($1)`, distinct(payers, payees)),
		func(row pgx.Rows) error {
			var p purse
			var segment int
			var amount int64
			if err := row.Scan((*string)(&p.holder), &p.currency, &segment, &amount); err != nil {
				return err
			}
			balance := j.opening[p]
			balance[segment] = amount
			j.opening[p] = balance
			return nil
		})
}

func distinct(lists ...[]Holder) []string {
	holders := slices.Concat(lists...)
	slices.Sort(holders)
	return batch.Column(slices.Compact(holders), func(h *Holder) string { return string(*h) })
}

func (j *Journal) balance(p purse) int64 {
	opening := j.opening[p]
	return opening.Total() + j.net[p]
}

// Post adds a movement, unless it takes more than a user has, or takes from a frozen wallet without the two people that
// a reversal has had. A user who pays must have been locked.
func (j *Journal) Post(m Movement) error {
	if m.Kind != Reversal && slices.Contains(j.frozen, string(m.From)) {
		return ErrFrozen
	}
	from := purse{m.From, m.Currency}
	if held := j.balance(from); m.From.isUser() && held < m.Amount {
		return ErrInsufficientBalance.With("the wallet of %s holds %s %s, and %s is needed",
			m.From.UserID(), money.Format(held, m.Currency), m.Currency, money.Format(m.Amount, m.Currency))
	}
	if j.net == nil {
		j.net = map[purse]int64{}
	}
	j.net[from] -= m.Amount
	j.net[purse{m.To, m.Currency}] += m.Amount
	j.movements = append(j.movements, m)
	return nil
}

// Write queues the statements that record what was posted.
func (j *Journal) Write(ctx context.Context, tx pgx.Tx, statements *pgx.Batch) error {
	if len(j.movements) == 0 {
		return nil
	}
	segment, err := segments.Claim(ctx, tx, "reconctl.wallet")
	if err != nil {
		return err
	}
	statements.Queue(`SELECT set_config('reconctl.ledger', 'on', true)`) // the tables refuse any other writer
	j.writeEntries(statements)
	writeBalances(statements, j.spread(segment))
	return nil
}

// writeEntries numbers the entries in the order of decision, but inserts them by cause, so that two
// transactions which hold copies of the same requests cannot deadlock on the unique index.
func (j *Journal) writeEntries(statements *pgx.Batch) {
	text := func(field func(*Movement) string) []string { return batch.Column(j.movements, field) }
	statements.Queue(`
		WITH entry AS MATERIALIZED (
			SELECT nextval('wallet_entries_id_seq') AS id, kind, cause, side.holder, side.counterparty, currency, side.amount,
			       order_id, account, author, reason, at
			FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::text[], $8::text[], $9::text[], $10::text[],
			            $11::timestamptz[]) AS movement (kind, cause, payer, payee, currency, amount, order_id, account, author, reason, at),
			     LATERAL (VALUES (payer, payee, -amount), (payee, payer, amount)) AS side (holder, counterparty, amount))
		INSERT INTO wallet_entries (id, kind, cause, holder, counterparty, currency, amount, order_id, account, author, reason, at)
		OVERRIDING SYSTEM VALUE SELECT * FROM entry ORDER BY cause COLLATE "C", kind COLLATE "C", amount`,
		text(func(m *Movement) string { return string(m.Kind) }),
		text(func(m *Movement) string { return m.Cause }),
		text(func(m *Movement) string { return string(m.From) }),
		text(func(m *Movement) string { return string(m.To) }),
		text(func(m *Movement) string { return m.Currency }),
		batch.Column(j.movements, func(m *Movement) int64 { return m.Amount }),
		text(func(m *Movement) string { return m.OrderID }),
		text(func(m *Movement) string { return m.Account }),
		text(func(m *Movement) string { return m.Author }),
		text(func(m *Movement) string { return m.Reason }),
		batch.Column(j.movements, func(m *Movement) time.Time { return m.At }))
}

// change is what is added to one row of the balances.
type change struct {
	purse
	segment int
	amount  int64
}

// spread gives the changes in the order in which rows are locked. All go to the writer's own segment, except
// what a user pays: that comes from whichever segments hold it.
func (j *Journal) spread(own int) (changes []change) {
	for _, p := range slices.SortedFunc(maps.Keys(j.net), func(a, b purse) int {
		return cmp.Or(cmp.Compare(a.holder, b.holder), cmp.Compare(a.currency, b.currency))
	}) {
		if j.net[p] >= 0 || !p.holder.isUser() {
			changes = append(changes, change{p, own, j.net[p]})
			continue
		}
		owed := -j.net[p]
		for segment, held := range j.opening[p] {
			if taken := min(held, owed); taken > 0 {
				changes, owed = append(changes, change{p, segment, -taken}), owed-taken
			}
		}
	}
	return changes
}

// writeBalances first makes or locks each row in turn, because an UPDATE locks in no set order.
func writeBalances(statements *pgx.Batch, changes []change) {
	holders := batch.Column(changes, func(c *change) string { return string(c.holder) })
	currencies := batch.Column(changes, func(c *change) string { return c.currency })
	numbers := batch.Column(changes, func(c *change) int16 { return int16(c.segment) })
	statements.Queue(`
		INSERT INTO wallet_balances (holder, currency, segment) SELECT * FROM unnest($1::text[], $2::text[], $3::smallint[])
		ON CONFLICT (holder, currency, segment) DO UPDATE SET amount = 0 WHERE false`, holders, currencies, numbers)
	statements.Queue(`
		UPDATE wallet_balances b SET amount = b.amount + change.amount
		FROM unnest($1::text[], $2::text[], $3::smallint[], $4::bigint[]) AS change (holder, currency, segment, amount)
		WHERE b.holder = ANY($1) AND (b.holder, b.currency, b.segment) = (change.holder, change.currency, change.segment)
		  AND (b.amount + change.amount >= 0 OR b.holder NOT LIKE 'user:%')`,
		holders, currencies, numbers, batch.Column(changes, func(c *change) int64 { return c.amount }),
	).Exec(func(tag pgconn.CommandTag) error {
		if tag.RowsAffected() != int64(len(changes)) {
			return fmt.Errorf("a wallet held less than had been read: %w", batch.ErrStale)
		}
		return nil
	})
}
