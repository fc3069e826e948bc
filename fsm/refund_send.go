package fsm

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const (
	// SendTimeout is how long after applying [SendRefund] its caller may still be calling the channel.
	SendTimeout = lease
	// callLife is how long a sending that got no answer may yet take effect: SendTimeout, and as long again at the channel.
	callLife = 2 * SendTimeout
	// brakedRecheck is a net under the release of a brake, which makes its refunds due at once.
	brakedRecheck = 10 * time.Minute
	// pausedRecheck is how soon a refund goes on after a proposal to stop it has been rejected.
	pausedRecheck = 2 * time.Minute
)

// SendRefund asks for permission to send a refund to its channel. Call the channel only if the outcome is Applied.
type SendRefund struct {
	OrderID  string
	RefundID string
	Gap      time.Duration // that the channel wants between two refunds of one payment
}

func (e SendRefund) subject() subject {
	return subject{orderID: e.OrderID, brakes: true, sending: e.RefundID}
}

func (e SendRefund) validate() error { return refusal.CheckText("order_id", e.OrderID, 64) }

func (e SendRefund) decide(o *Order, c *changes) (Outcome, error) {
	refund := o.Refund(e.RefundID)
	if refund == nil || refund.Status != RefundPending {
		return Ignored, nil
	}
	defer c.saveRefund(refund)
	switch turn := o.lastSentBeside(refund).Add(e.Gap); {
	case refund.Automatic && refund.Origin.Author == System && slices.Contains(c.braked, refund.Account):
		refund.Detail, refund.dueAt = "held by the brake", c.now.Add(brakedRecheck)
		return Braked, nil
	case refund.Approval == ApprovalWaiting:
		refund.dueAt = c.now.Add(ApprovalRecheck)
		return Postponed, nil
	case slices.Contains(c.paused, refund.ID):
		refund.dueAt = c.now.Add(pausedRecheck)
		return Postponed, nil
	case e.Gap > 0 && turn.After(c.now):
		refund.dueAt = turn
		return Postponed, nil
	}
	if !refund.isInFlight(c.now) {
		refund.openCalls = 0
	}
	refund.openCalls++
	refund.Detail, refund.sentAt, refund.dueAt = "", c.now, c.now.Add(lease)
	c.announceReturn(o, refund)
	return Applied, nil
}

// lastSentBeside gives when another refund of the same payment was last sent.
func (o *Order) lastSentBeside(refund *Refund) (last time.Time) {
	for _, other := range o.Refunds {
		if other.ID != refund.ID && other.TransactionID == refund.TransactionID && other.sentAt.After(last) {
			last = other.sentAt
		}
	}
	return last
}

func (r *Refund) isInFlight(now time.Time) bool {
	return r.openCalls > 0 && now.Before(r.sentAt.Add(callLife))
}

// readPaused finds the refunds that a person has proposed to stop. It follows the locking of their orders, which a
// proposal locks as well. Such a refund is not sent: the buyer may have been repaid already.
func readPaused(statements *pgx.Batch, refundIDs []string, paused *[]string) {
	causes := make([]string, len(refundIDs))
	for i, id := range refundIDs {
		causes[i] = tickets.RefundCause(id)
	}
	statements.Queue(`SELECT array_agg(refund_id) FROM tickets WHERE cause = ANY($1) AND proposal IN ($2, $3)`,
		causes, kinds.Abandon, kinds.Repaid).QueryRow(func(row pgx.Row) error { return row.Scan(paused) })
}

// PostponeRefund sets when a pending refund is next sent or asked about.
type PostponeRefund struct {
	OrderID  string
	RefundID string
	Until    time.Time
}

func (e PostponeRefund) subject() subject { return subject{orderID: e.OrderID} }
func (e PostponeRefund) validate() error  { return refusal.CheckText("order_id", e.OrderID, 64) }

func (e PostponeRefund) decide(o *Order, c *changes) (Outcome, error) { //nolint:unparam // Event needs the error
	refund := o.Refund(e.RefundID)
	if refund == nil || refund.Status != RefundPending || e.Until.IsZero() {
		return Ignored, nil
	}
	refund.dueAt = e.Until
	c.saveRefund(refund)
	return Postponed, nil
}

// ResumeRefunds makes an account's automatic refunds due now. Call it in the transaction that releases the brake.
func (m *Machine) ResumeRefunds(ctx context.Context, tx pgx.Tx, account string) error {
	_, err := tx.Exec(ctx, `
		UPDATE refunds SET due_at = $2
		WHERE id IN (SELECT id FROM refunds WHERE account = $1 AND automatic AND due_at > $2 FOR NO KEY UPDATE SKIP LOCKED)`, account, m.now())
	return err
}
