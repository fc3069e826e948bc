package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const (
	author = "audit"
	// maxListed is how many differences an alert spells out. The tickets have them all.
	maxListed = 10
)

// run gives each new difference a ticket, and settles the tickets whose balances agree again. One that has an
// open ticket raises nothing more, so a brake that a person has released knowingly stays released.
func (a *Auditor) run(ctx context.Context, tx pgx.Tx, p pass) error {
	rows, _ := tx.Query(ctx, `SELECT substr(cause, length($1) + 1) FROM tickets WHERE state <> 'closed' AND starts_with(cause, $1)`, p.cause(""))
	suspects, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	differences, err := p.compare(ctx, tx, suspects)
	if err != nil {
		return err
	}
	byName := map[string][]difference{}
	for _, d := range differences {
		byName[d.Name] = append(byName[d.Name], d)
	}
	statements := &pgx.Batch{}
	for _, name := range suspects {
		if byName[name] == nil {
			tickets.Settle(statements, p.cause(name), "The balance agrees with its flow again.", author, p.now)
		}
		delete(byName, name)
	}
	var news []string
	var freezes []brake.Change
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		ticket := p.ticketFor(byName[name])
		tickets.Raise(statements, ticket, author)
		news = append(news, ticket.Evidence)
		if p.brakes && brake.IsOnWallet(name) {
			freezes = append(freezes, brake.Change{Account: name, Engaged: true, At: p.now, Author: author, Reason: ticket.Evidence})
		}
	}
	if len(news) > 0 {
		if err := a.raiseAlarm(ctx, tx, p, news, freezes); err != nil {
			return err
		}
	}
	return tx.SendBatch(ctx, statements).Close()
}

// ticketFor takes the differences of one SKU or holder.
func (p pass) ticketFor(differences []difference) tickets.Ticket {
	var evidence []string
	for _, d := range differences {
		evidence = append(evidence, p.describe(d))
	}
	t := p.ticket(differences[0])
	t.Cause, t.Evidence, t.OpenedAt = p.cause(differences[0].Name), strings.Join(evidence, " "), p.now
	return t
}

// raiseAlarm comes before the tickets are written, because the brake's lock is taken before any other.
func (a *Auditor) raiseAlarm(ctx context.Context, tx pgx.Tx, p pass, news []string, freezes []brake.Change) error {
	for _, freeze := range freezes {
		if _, err := brake.Apply(ctx, tx, freeze); err != nil {
			return err
		}
	}
	language := text.Language(a.config.Language)
	return a.config.Alert(ctx, tx, alerts.Message{
		ID: fmt.Sprintf("audit-%s-%d", p.name, p.now.Unix()), Severity: alerts.High, Title: p.title.In(language), Page: "/tickets?severity=high",
		Text: text.AuditTickets.In(language, len(news)) + "\n" + language.Reword(strings.Join(news[:min(len(news), maxListed)], "\n")),
	})
}
