package wiring

import (
	"context"
	"slices"
	"time"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/console"
	"github.com/reconctl/reconctl/jobs"
)

func (s *Service) addConsole() *console.Console {
	settings := s.Settings
	pages := console.New(console.Options{
		PublicURL: settings.PublicURL, Zone: settings.Zone.Location, Language: text.Language(settings.Language),
		Accounts:     slices.DeleteFunc(settings.AccountNames(), func(name string) bool { return settings.Accounts[name].Kind == config.KindWallet }),
		OutsideBooks: settings.Books.AreOutside(), ApprovalAbove: ticketPolicy(settings).ApprovalAbove,
		Pool: s.Pool, Now: s.Now, Logger: s.Logger, Machine: s.Machine, Desk: s.Desk, Runs: s.Runs, Files: s.Files, Calendar: s.Calendar,
	})
	s.Jobs.Every(time.Hour, jobs.Timeout, "tidy the console", func(ctx context.Context) (bool, error) { return false, pages.Tidy(ctx) })
	return pages
}
