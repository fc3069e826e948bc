package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/service/console"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const (
	// undecidedDays is how many days' tickets the demo's clerk leaves for its visitor.
	undecidedDays = 5
	// approvalAbove is low, so that the demo's small amounts need a second person.
	approvalAbove = 150_00
)

var (
	clerk    = staff.Person{Name: "lina", Role: staff.Operate}
	approver = staff.Person{Name: "wang", Role: staff.Approve}
)

// serve plays a month on the skipping clock, and then leaves the server running until ctx ends.
func (s *stage) serve(ctx context.Context, listener net.Listener) error {
	password := strings.ToLower(rand.Text()[:12])
	for _, person := range []staff.Person{clerk, approver} {
		if err := s.hire(ctx, person, password); err != nil {
			return err
		}
	}
	playMonth := s.tradeForAMonth
	if s.OutsideBooks {
		playMonth = s.importAMonth
	}
	if err := playMonth(ctx); err != nil {
		return err
	}
	if err := s.proposeTheLargest(ctx); err != nil {
		return err
	}
	s.ahead.Store(max(0, s.ahead.Load()))
	fmt.Fprintf(s.Out, "\n\n%s\n", s.words().Say("The console is at %s", "http://"+listener.Addr().String()+console.Root))
	fmt.Fprintln(s.Out, s.words().Say("Sign in as the clerk %s, or as the approver %s. The password of both is %s", clerk.Name, approver.Name, password))
	if s.OutsideBooks {
		fmt.Fprintln(s.Out, s.words().Say("Yesterday still waits for Alipay's bills. To try an import, drop the files of %s on the page Import.", s.heldBack))
	}
	fmt.Fprintln(s.Out, s.words().Say("Ctrl-C stops the demo and deletes its database."))
	return s.server.Run(ctx, listener)
}

func (s *stage) words() text.Language { return text.Language(s.Language) }

func (s *stage) hire(ctx context.Context, person staff.Person, password string) error {
	if _, err := staff.Add(ctx, s.server.Pool, person, "demo", s.now()); err != nil {
		return err
	}
	code, err := staff.Invite(ctx, s.server.Pool, person.Name, s.now())
	if err == nil {
		_, err = staff.SetPassword(ctx, s.server.Pool, code, password, s.now())
	}
	return err
}

// work does the jobs that are due, in place of the server, which does not run yet.
func (s *stage) work(ctx context.Context) error {
	for idle := 0; idle < 2; {
		s.ahead.Add(int64(time.Second))
		worked, err := s.server.Jobs.Step(ctx)
		if err != nil {
			return err
		} else if idle++; worked {
			idle = 0
		}
	}
	return nil
}

// endMorning has the night's work done and, on all but the last days, has the staff decide what it found.
func (s *stage) endMorning(ctx context.Context, daysLeft int) error {
	fmt.Fprint(s.Out, ".")
	if err := s.work(ctx); err != nil || daysLeft < undecidedDays {
		return err
	}
	open, err := s.server.Desk.List(ctx, ticketflow.Filter{State: string(tickets.Open)}, "", "", 100)
	for i := 0; i < len(open.Tickets) && err == nil; i++ {
		var decided ticketflow.Case
		decided, err = s.server.Desk.Resolve(ctx, open.Tickets[i].ID, clerk, kinds.Accept, s.words().Say("Checked in the channel's portal, and put right there."))
		if err == nil && decided.State == tickets.Proposed {
			_, err = s.server.Desk.Approve(ctx, decided.ID, approver, kinds.Accept, "")
		}
		if refusal.Is(err) { // it is left for the visitor
			err = nil
		}
	}
	if err != nil {
		return err
	}
	brakes, err := s.server.Desk.Brakes(ctx)
	for i := 0; i < len(brakes) && err == nil; i++ {
		if release := brakes[i].Change; release.Engaged {
			release.Engaged, release.Author, release.Reason = false, approver.Name, s.words().Say("Checked in the channel's portal, and put right there.")
			_, err = s.server.Desk.MoveBrake(ctx, release)
		}
	}
	return err
}

// proposeTheLargest leaves the approver something to approve.
func (s *stage) proposeTheLargest(ctx context.Context) error {
	open, err := s.server.Desk.List(ctx, ticketflow.Filter{State: string(tickets.Open)}, string(tickets.ByAmount), "", 100)
	if err != nil {
		return err
	}
	for _, t := range open.Tickets {
		found, err := s.server.Desk.Show(ctx, t.ID)
		if err != nil {
			return err
		}
		if len(found.Findings) > 0 && found.Findings[0].Suggestion == nil && t.Kind.RisksMoney() && slices.Contains(found.Actions, kinds.WriteOff) {
			_, err := s.server.Desk.Resolve(ctx, t.ID, clerk, kinds.WriteOff, s.words().Say("Neither the channel nor the buyer can explain it."))
			return err
		}
	}
	return nil
}
