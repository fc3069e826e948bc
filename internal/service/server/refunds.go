package server

import (
	"cmp"
	"net/http"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/accounts"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
)

func (s *server) refundRoutes() []route {
	return []route{
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders/{id}/refunds", urgency: essential, roles: shopOnly, status: http.StatusCreated,
			summary: "Refund part or all of an order's payment.",
		}, s.requestRefund),
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders/{id}/refunds/{refund_id}/approve", urgency: essential, roles: approvers,
			summary: "Let a refund that waits for an approver go out.",
		}, s.approveRefund),
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders/{id}/refunds/{refund_id}/reject", urgency: essential, roles: approvers,
			summary: "Fail a refund that waits for an approver.",
		}, func(c *call, in api.Grounds) (api.Refund, error) { return s.reviewRefund(c, fsm.Rejected, in.Reason) }),
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders/{id}/returns", urgency: trade, roles: shopOnly, status: http.StatusCreated,
			summary: "Put goods of a paid order back in stock, with no refund.",
		}, s.returnGoods),
	}
}

// author gives the person at the shop whom a request names, or else its caller.
func (c *call) author(named string) (string, error) {
	if staff.Same(named, fsm.System) {
		return "", refusal.ErrInvalidField.With("is the service's own name").At("author")
	}
	author := cmp.Or(named, c.caller.Name)
	return author, refusal.CheckName("author", author)
}

func (s *server) requestRefund(c *call, in api.NewRefund) (api.Refund, error) {
	author, err := c.author(in.Author)
	if err == nil {
		err = accounts.CheckRefund(c, s.Pool, c.path("id"), in.RefundID)
	}
	if err != nil {
		return api.Refund{}, err
	}
	result, err := s.Machine.Apply(c, fsm.RequestRefund{
		OrderID: c.path("id"), RefundID: in.RefundID, Amount: in.Amount, Items: in.Items, Reason: in.Reason, Reference: in.Reference,
		Origin: fsm.Origin{Author: author},
	})
	if err != nil {
		return api.Refund{}, err
	}
	c.noteRepeat(result.Outcome)
	// A repeat gets the first answer, which was given before any approver or channel was asked.
	first := *result.Order.Refund(in.RefundID)
	if first.Approval != "" {
		first.Approval, first.Approver = fsm.ApprovalWaiting, ""
	}
	if first.NeedsChannel() || first.Approval != "" {
		first = asPending(first)
	}
	return api.RefundOf(first), nil
}

func asPending(refund fsm.Refund) fsm.Refund {
	refund.Status, refund.Detail, refund.FinishedAt = fsm.RefundPending, "", time.Time{}
	return refund
}

func (s *server) approveRefund(c *call, in api.None) (api.Refund, error) {
	if err := readJSON(c, &in); err != nil {
		return api.Refund{}, err
	}
	return s.reviewRefund(c, fsm.Approved, "")
}

func (s *server) reviewRefund(c *call, to fsm.Approval, reason string) (api.Refund, error) {
	result, err := s.Machine.Apply(c, fsm.ReviewRefund{OrderID: c.path("id"), RefundID: c.path("refund_id"), To: to, Approver: c.caller.Name, Reason: reason})
	if err != nil {
		return api.Refund{}, err
	}
	c.noteRepeat(result.Outcome)
	first := *result.Order.Refund(c.path("refund_id"))
	if to == fsm.Approved && first.NeedsChannel() {
		first = asPending(first)
	}
	return api.RefundOf(first), nil
}

func (s *server) returnGoods(c *call, in api.NewReturn) (fsm.GoodsReturn, error) {
	author, err := c.author(in.Author)
	if err != nil {
		return fsm.GoodsReturn{}, err
	}
	result, err := s.Machine.Apply(c, fsm.ReturnGoods{OrderID: c.path("id"), ID: in.ID, Items: in.Items, Reason: in.Reason, Author: author})
	if err != nil {
		return fsm.GoodsReturn{}, err
	}
	c.noteRepeat(result.Outcome)
	return *result.Order.Return(in.ID), nil
}
