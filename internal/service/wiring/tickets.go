package wiring

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/jobs"
	"github.com/reconctl/reconctl/reconcile"
)

const (
	queueRepairs    = "repairs"
	repairsPerSweep = 100
)

// repairTicket tries to put a harmless finding right.
type repairTicket ticketflow.Repair

func (repairTicket) Kind() string                 { return "repair_ticket" }
func (repairTicket) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queueRepairs} }

func (s *Service) addTickets() error {
	s.Desk = ticketflow.New(ticketflow.Config{
		Policy: ticketPolicy(s.Settings), Accounts: s.Settings.AccountNames(), Zone: s.Settings.Zone.Location, Language: s.Settings.Language,
		Pool: s.Pool, Machine: s.Machine, Cashier: s.Cashier, Ledger: s.Ledger, Now: s.Now, Alert: s.alert,
		OutsideBooks: s.Settings.Books.AreOutside(),
		// The runs are made after the desk, with which they file their tickets.
		Unclaimed: func(ctx context.Context) ([]reconcile.BankLine, error) { return s.Runs.Unclaimed(ctx) },
		RunAgainSince: func(ctx context.Context, tx pgx.Tx, decided time.Time) error {
			return s.Runs.RunAgainSince(ctx, tx, decided)
		},
	})
	// Repairs commit one at a time, so more workers would only hold connections.
	s.Jobs.AddQueue(queueRepairs, 4)
	jobs.Handle(s.Jobs, jobs.Timeout, func(ctx context.Context, job repairTicket) error { return s.Desk.Repair(ctx, job.TicketID) })
	jobs.Sweep(s.Jobs, jobs.Lane{Queue: queueRepairs, Priority: 1}, repairsPerSweep, s.Desk.ClaimRepairs, func(r ticketflow.Repair) repairTicket { return repairTicket(r) })
	s.Jobs.Every(jobs.SweepInterval, jobs.Timeout, "ticket alerts", func(ctx context.Context) (bool, error) { return false, s.Desk.SendAlerts(ctx) })
	return s.Registry.Register(s.Desk)
}

func ticketPolicy(settings *config.Config) ticketflow.Policy {
	policy := ticketflow.Policy{
		ApprovalAbove: ticketflow.Limit{},
		Repair:        ticketflow.RepairLimits{OnlyPropose: settings.Repair.Mode == config.RepairPropose, MaxAmount: ticketflow.Limit{}, MaxDailyAmount: ticketflow.Limit{}},
		Brake:         ticketflow.BrakeLimits{MaxFindings: settings.Brake.MaxFindings, MaxShare: settings.Brake.MaxShare.Rate, MaxAmount: ticketflow.Limit{}},
	}
	for currency, limits := range settings.LimitsByCurrency() {
		policy.ApprovalAbove[currency] = limits.ApprovalAbove
		policy.Repair.MaxAmount[currency] = limits.RepairMaxAmount
		policy.Repair.MaxDailyAmount[currency] = limits.RepairMaxDailyAmount
		policy.Brake.MaxAmount[currency] = limits.BrakeMaxAmount
	}
	return policy
}
