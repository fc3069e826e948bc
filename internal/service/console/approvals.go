package console

import (
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// proposalsShown is how many proposals are shown with their evidence. The list of tickets takes any number.
const proposalsShown = 15

func (c *Console) approvalRoutes() []route {
	return []route{
		{path: "/approvals", role: staff.View, show: c.showApprovals},
		{path: "/brakes/set", role: staff.Operate, show: c.showApprovals, act: c.moveBrake(true)},
		{path: "/brakes/release", role: staff.Approve, show: c.showApprovals, act: c.moveBrake(false)},
	}
}

type approvalsPage struct {
	Proposals []dossier
	Total     int64
	Brakes    []brake.Status
}

func (c *Console) showApprovals(v *visit) error {
	proposed, err := c.Desk.List(v, ticketflow.Filter{State: string(tickets.Proposed)}, string(tickets.ByAmount), "", proposalsShown)
	if err != nil {
		return err
	}
	p := approvalsPage{Total: proposed.Total}
	for _, t := range proposed.Tickets {
		found, err := c.Desk.Show(v, t.ID)
		if err != nil {
			return err
		} else if found.State == tickets.Proposed {
			p.Proposals = append(p.Proposals, v.dossierOf(found))
		}
	}
	if p.Brakes, err = c.Desk.Brakes(v); err != nil {
		return err
	}
	return v.render("approvals", v.say("Approvals and brakes"), p)
}

func (c *Console) moveBrake(engaged bool) func(*visit) (string, error) {
	return func(v *visit) (string, error) {
		_, err := c.Desk.MoveBrake(v, brake.Change{Account: v.typed("account"), Engaged: engaged, Author: v.Person.Name, Reason: v.typed("reason")})
		if err == nil && engaged {
			v.tell("The brake is on.")
		} else if err == nil {
			v.tell("The brake is released.")
		}
		return Root + "/approvals", err
	}
}
