package wiring

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/backoffice/inbox"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reconcile/runs/sqlbooks"
)

// OutsideBooks describes the books of another system, or gives nil for the service's own.
func OutsideBooks(settings *config.Config) *runs.Outside {
	books := settings.Books
	if !books.AreOutside() {
		return nil
	}
	outside := &runs.Outside{Mapping: books.Mapping, Encoding: books.Encoding, Decimal: books.Decimal, DateOrder: books.DateOrder}
	if books.Source == config.BooksSQL {
		outside.Database = &sqlbooks.Source{URL: books.URL.Reveal(), Queries: books.Queries(), Timeout: books.Timeout.Duration}
	}
	return outside
}

func (s *Service) watchInbox() {
	if s.Settings.Books.Inbox == "" {
		return
	}
	box := &inbox.Inbox{Folder: s.Settings.Books.Inbox, Runs: s.Runs, Zone: s.Settings.Zone.Location, Now: s.Now, Logger: s.Logger, Refused: s.alertOfRefusal}
	s.Jobs.Every(5*time.Second, runTimeout, "look in the inbox", func(ctx context.Context) (bool, error) { return false, box.Look(ctx) })
}

func (s *Service) alertOfRefusal(ctx context.Context, names []string, why error) error {
	message := alerts.Message{
		ID: fmt.Sprintf("inbox/%s/%d", names[0], s.Now().Unix()), Severity: alerts.Warning,
		Title: text.NightInboxRefused.In(text.Language(s.Settings.Language), strings.Join(names, ", ")), Text: text.Language(s.Settings.Language).Reword(why.Error()), Page: "/import",
	}
	return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error { return s.alert(ctx, tx, message) })
}
