package fsm

import (
	"cmp"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

// Approval says where a refund stands that needs an approver. It is empty for any other.
type Approval string

// The states of an approval.
const (
	ApprovalWaiting Approval = "waiting"
	Approved        Approval = "approved"
	Rejected        Approval = "rejected"
)

// ApprovalRecheck is how often a refund that waits for an approver comes due. A decision does not wait for that.
const ApprovalRecheck = time.Hour

// The refusals of an approver's decision.
var (
	ErrRefundNotFound = refusal.New(refusal.NotFound, "refund_not_found", "the order has no such refund")
	ErrNotWaiting     = refusal.New(refusal.Conflict, "refund_not_waiting", "the refund is not waiting for an approver")
	ErrOwnRefund      = refusal.New(refusal.Conflict, "own_refund", "a refund must be approved by someone other than its author")
)

// needsApprover weighs all of an order's refunds together, so that splitting one does not get round the limit.
func (c *changes) needsApprover(o *Order, amount int64) bool {
	return c.approvalAbove != nil && o.paid()-o.leftToRefund()+amount > c.approvalAbove[o.Currency]
}

// ReviewRefund approves or rejects a refund that waits. One that is rejected has failed, and its amount can be refunded again.
type ReviewRefund struct {
	OrderID  string
	RefundID string
	To       Approval // Approved or Rejected
	Approver string
	Reason   string // for a rejection
}

func (e ReviewRefund) subject() subject { return subject{orderID: e.OrderID} }

func (e ReviewRefund) validate() error {
	switch {
	case e.To != Approved && e.To != Rejected:
		return refusal.ErrInvalidField.With("a waiting refund cannot become %q", e.To).At("to")
	case (e.To == Rejected) == (strings.TrimSpace(e.Reason) == ""):
		return refusal.ErrInvalidField.With("must be given for a rejection, and only then").At("reason")
	}
	return cmp.Or(refusal.CheckName("approver", e.Approver), refusal.CheckText("reason", e.Reason, maxReason), checkOrderID(e.OrderID))
}

func (e ReviewRefund) decide(o *Order, c *changes) (Outcome, error) {
	refund := o.Refund(e.RefundID)
	switch {
	case refund == nil:
		return "", ErrRefundNotFound
	case refund.Approval == e.To:
		return Repeated, nil
	case refund.Approval != ApprovalWaiting || refund.Status != RefundPending:
		return "", ErrNotWaiting
	case e.To == Approved && strings.EqualFold(e.Approver, refund.Origin.Author):
		return "", ErrOwnRefund
	}
	refund.Approval, refund.Approver = e.To, e.Approver
	if e.To == Rejected {
		refund.Detail = "rejected by " + e.Approver + ": " + e.Reason
		c.refundFailed(o, refund, kinds.RefundFailed, refund.Detail)
		c.saveRefund(refund)
		return Applied, nil
	}
	refund.dueAt = c.now.Add(lease)
	c.saveRefund(refund)
	c.dispatchRefund(o, refund)
	return Applied, nil
}
