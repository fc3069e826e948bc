package wiring

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/jobs"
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
	})
	// Repairs commit one at a time, so more workers would only hold connections.
	s.Jobs.AddQueue(queueRepairs, 4)
	jobs.Handle(s.Jobs, jobs.Timeout, func(ctx context.Context, job repairTicket) error { return s.Desk.Repair(ctx, job.TicketID) })
	jobs.Sweep(s.Jobs, jobs.Lane{Queue: queueRepairs, Priority: 1}, repairsPerSweep, s.Desk.ClaimRepairs, func(r ticketflow.Repair) repairTicket { return repairTicket(r) })
	return s.Registry.Register(s.Desk)
}

func ticketPolicy(settings *config.Config) ticketflow.Policy {
	repair, brake := settings.Repair, settings.Brake
	return ticketflow.Policy{
		ApprovalAbove: settings.Tickets.ApprovalAbove,
		Repair:        ticketflow.RepairLimits{OnlyPropose: repair.Mode == config.RepairPropose, MaxAmount: repair.MaxAmount, MaxDailyAmount: repair.MaxDailyAmount},
		Brake:         ticketflow.BrakeLimits{MaxFindings: brake.MaxFindings, MaxShare: brake.MaxShare.Rate, MaxAmount: brake.MaxAmount},
	}
}
