package server

import (
	"net/http"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

func (s *server) ticketBatchRoutes() []route {
	return []route{
		onBatch("resolve", route{
			roles: operators, summary: "Accept or write off many tickets, or propose it if their sum needs a second person.",
		}, func(c *call, in api.ManyDecision) (ticketflow.Outcome, error) {
			return s.Desk.ResolveMany(c, in.Selection, c.caller, kinds.Action(in.Action), in.Reason)
		}),
		onBatch("approve", route{
			roles: approvers, summary: "Approve the proposals to accept, or to write off, many tickets.",
		}, func(c *call, in api.ManyDecision) (ticketflow.Outcome, error) {
			return s.Desk.ApproveMany(c, in.Selection, c.caller, kinds.Action(in.Action), in.Reason)
		}),
		onBatch("reject", route{
			roles: approvers, summary: "Turn down the proposals to accept or write off many tickets.",
		}, func(c *call, in api.ManyDecision) (ticketflow.Outcome, error) {
			return s.Desk.RejectMany(c, in.Selection, c.caller, in.Reason)
		}),
		onBatch("assign", route{
			roles: operators, summary: "Give many tickets one owner, or none.",
		}, func(c *call, in api.ManyAssignment) (ticketflow.Outcome, error) {
			return s.Desk.AssignMany(c, in.Selection, c.caller, in.Owner)
		}),
	}
}

func onBatch[In any](verb string, r route, handle func(*call, In) (ticketflow.Outcome, error)) route {
	r.method, r.path, r.timeout = http.MethodPost, "/v1/ticket-batches/"+verb, bulkTimeout
	return withJSON(r, func(c *call, in In) (ticketflow.Outcome, error) {
		c.takeTime()
		return handle(c, in)
	})
}
