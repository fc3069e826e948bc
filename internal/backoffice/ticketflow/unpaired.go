package ticketflow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// Loose is a record that could be paired: the finding of an open ticket, or a credit that the bank shows and nothing claims.
type Loose struct {
	TicketID int64 // zero for a credit
	Finding  *reconcile.Finding
	Credit   *reconcile.BankLine
}

// Key is what [Desk.Pair] calls the record.
func (l Loose) Key() string {
	if l.Credit != nil {
		return l.Credit.Key
	}
	return l.Finding.Key
}

// Match is a record of the books and the money that is suggested for it.
type Match struct{ Books, Money Loose }

// Unpaired is the two sides of pairing, each newest first.
type Unpaired struct {
	Suggested            []Match
	Books, Money         []Loose // records that lack their money, and money that no record claims
	MoreBooks, MoreMoney bool    // the side has more than was asked for
}

// Unpaired gives up to limit of each side, and of the suggestions. A side's search is an amount, the start of an id, or part of a credit's text.
func (d *Desk) Unpaired(ctx context.Context, left runs.Pairables, booksSearch, moneySearch string, limit int) (u Unpaired, _ error) {
	if err := cmp.Or(refusal.CheckText("books", booksSearch, 255), refusal.CheckText("money", moneySearch, 255)); err != nil {
		return u, err
	}
	credits, err := d.freeCredits(ctx, left)
	if err != nil {
		return u, err
	}
	var lacking, unclaimed []kinds.Kind
	for kind, others := range counterparts {
		lacking, unclaimed = append(lacking, kind), append(unclaimed, others...)
	}
	if u.Books, err = d.searchLoose(ctx, lacking, booksSearch, limit+1); err != nil {
		return u, err
	}
	if u.Money, err = d.searchLoose(ctx, unclaimed, moneySearch, limit+1); err != nil {
		return u, err
	}
	for _, credit := range credits {
		if creditFits(credit.Credit, moneySearch) {
			u.Money = append(u.Money, credit)
		}
	}
	slices.SortStableFunc(u.Money, func(a, b Loose) int { return int(b.day() - a.day()) })
	u.MoreBooks, u.MoreMoney = len(u.Books) > limit, len(u.Money) > limit
	u.Books, u.Money = u.Books[:min(limit, len(u.Books))], u.Money[:min(limit, len(u.Money))]
	u.Suggested, err = d.suggested(ctx, left.Suggested, lacking, credits, limit)
	return u, err
}

func (l Loose) day() reconcile.Day {
	if l.Credit != nil {
		return l.Credit.Day
	}
	return l.Finding.Day
}

// freeCredits leaves out those that were paired, or proposed for a pair, since the run.
func (d *Desk) freeCredits(ctx context.Context, left runs.Pairables) (free []Loose, _ error) {
	var keys []string
	for _, credit := range left.Unclaimed {
		keys = append(keys, credit.Key)
	}
	if keys == nil {
		return nil, nil
	}
	rows, _ := d.config.Pool.Query(ctx, `SELECT unnest(paired_with) FROM tickets WHERE 'pair' IN (proposal, resolution) INTERSECT SELECT unnest($1::text[])`, keys)
	taken, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for i := range left.Unclaimed {
		if !slices.Contains(taken, left.Unclaimed[i].Key) {
			free = append(free, Loose{Credit: &left.Unclaimed[i]})
		}
	}
	return free, err
}

// soughtAmount is -1 for a search that is no amount.
func soughtAmount(search string) int64 {
	amount, err := money.Parse(strings.ReplaceAll(search, ",", ""), 2)
	if err != nil {
		return -1
	}
	return amount
}

func creditFits(c *reconcile.BankLine, search string) bool {
	return c.Amount == soughtAmount(search) ||
		strings.Contains(strings.ToLower(strings.Join([]string{c.ID, c.Counterparty, c.Reference, c.Text}, "\n")), strings.ToLower(search))
}

func (d *Desk) loose(ctx context.Context, condition string, args ...any) ([]Loose, error) {
	rows, _ := d.config.Pool.Query(ctx, `
		SELECT t.id, f.finding FROM tickets t JOIN ticket_findings f ON f.ticket_id = t.id
		WHERE t.state <> 'closed' AND t.proposer IN ('', 'system') AND f.ended_on IS NULL AND `+condition,
		append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (l Loose, err error) {
		err = row.Scan(&l.TicketID, &l.Finding)
		return l, err
	})
}

func (d *Desk) searchLoose(ctx context.Context, of []kinds.Kind, search string, limit int) ([]Loose, error) {
	return d.loose(ctx, `
		t.kind = ANY($1) AND f.kind = ANY($1) AND ($2 = '' OR t.amount = $3 OR t.order_id ^@ $2
			OR t.transaction_id <> '' AND t.transaction_id COLLATE "C" ^@ $2 OR t.refund_id <> '' AND t.refund_id COLLATE "C" ^@ $2)
		ORDER BY t.id DESC LIMIT $4`, of, search, soughtAmount(search), limit)
}

// suggested gives the suggestions whose two sides are both still loose.
func (d *Desk) suggested(ctx context.Context, keys []string, lacking []kinds.Kind, credits []Loose, limit int) (matches []Match, _ error) {
	booked, err := d.loose(ctx, `f.key = ANY($1) AND f.kind = ANY($2) ORDER BY t.id LIMIT $3`, keys, lacking, limit)
	if err != nil {
		return nil, err
	}
	booked = slices.DeleteFunc(booked, func(l Loose) bool { return l.Finding.Suggestion == nil })
	var wanted []string
	for _, l := range booked {
		wanted = append(wanted, l.Finding.Suggestion.With)
	}
	others, err := d.loose(ctx, `f.key = ANY($1)`, wanted)
	others = append(others, credits...)
	for i, l := range booked {
		if at := slices.IndexFunc(others, func(other Loose) bool { return other.Key() == wanted[i] }); at >= 0 {
			matches = append(matches, Match{l, others[at]})
		}
	}
	return matches, err
}
