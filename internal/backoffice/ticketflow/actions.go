package ticketflow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

var errUnfit = refusal.New(refusal.Conflict, "action_unfit", "the action does not fit the ticket")

func isPayment(t tickets.Ticket) bool {
	return t.Cause == tickets.PaymentCause(t.Account, t.TransactionID)
}

func stopsRefund(action kinds.Action) bool { return action == kinds.Abandon || action == kinds.Repaid }

func hasPendingRefund(ctx context.Context, db tickets.Querier, t tickets.Ticket) (bool, error) {
	if t.Cause != tickets.RefundCause(t.RefundID) {
		return false, nil
	}
	rows, _ := db.Query(ctx, `SELECT EXISTS (SELECT FROM refunds WHERE id = $1 AND status = 'PENDING')`, t.RefundID)
	return pgx.CollectOneRow(rows, pgx.RowTo[bool])
}

// usualActions narrows a kind's actions to those that the ticket itself shows to fit.
func (d *Desk) usualActions(t tickets.Ticket) []kinds.Action {
	actions := slices.DeleteFunc(t.Kind.Actions(), func(action kinds.Action) bool {
		switch {
		case action == kinds.Accept:
			return false
		case action == kinds.WriteOff:
			return t.Amount == 0 && !isPayment(t)
		case action == kinds.Apply || action == kinds.Refund:
			return !isPayment(t)
		case action == kinds.Record && (t.RefundID == "" || t.TransactionID == ""):
			return true
		}
		return d.config.OutsideBooks
	})
	if isPairable(t.Kind) {
		actions = append(actions, kinds.Pair)
	}
	return actions
}

// actionsFor narrows them by the state of its refund or payment. A refund can be stopped for as long as it is pending,
// even if its ticket has been accepted.
func (d *Desk) actionsFor(ctx context.Context, db tickets.Querier, t tickets.Ticket) ([]kinds.Action, error) {
	pending, err := hasPendingRefund(ctx, db, t)
	switch {
	case err != nil:
		return nil, err
	case t.State == tickets.Closed && pending:
		return []kinds.Action{kinds.Abandon, kinds.Repaid}, nil
	case t.State == tickets.Closed:
		return []kinds.Action{}, nil
	}
	credited, err := isTopUp(ctx, db, t)
	return slices.DeleteFunc(d.usualActions(t), func(action kinds.Action) bool {
		return stopsRefund(action) && !pending || credited && (action == kinds.Apply || action == kinds.Refund)
	}), err
}

// isTopUp reports whether a payment with no order has been credited to a wallet, so that a refund would pay its buyer twice.
func isTopUp(ctx context.Context, db tickets.Querier, t tickets.Ticket) (bool, error) {
	if !isPayment(t) || t.Kind == kinds.DuplicatePayment {
		return false, nil
	}
	return wallet.HasTopUp(ctx, db, t.OrderID)
}

// checkFits refuses an action that a person may not start on the ticket as it stands. What the service proposed is only advice.
func (d *Desk) checkFits(ctx context.Context, db tickets.Querier, t tickets.Ticket, action kinds.Action) error {
	fitting, err := d.actionsFor(ctx, db, t)
	fits := slices.Contains(fitting, action)
	switch {
	case err != nil:
		return err
	case t.State == tickets.Proposed && t.Proposer != fsm.System, t.State == tickets.Closed && !fits:
		return refuseState(ctx, db, t)
	case fits:
		return nil
	}
	names := make([]string, len(fitting))
	for i, a := range fitting {
		names[i] = string(a)
	}
	return errUnfit.With("for this %s it must be one of %s, not %.20q", t.Kind, strings.Join(names, ", "), action).At("action")
}

// needsSecond weighs all that an action puts at stake. Accepting a loss is writing it off by another name, and applying
// one fen to an order hands over the order's goods.
func (d *Desk) needsSecond(h *hand, action kinds.Action, said answers) bool {
	allows := d.config.Policy.ApprovalAbove.allows
	return action == kinds.Reverse || stopsRefund(action) ||
		h.Kind.RisksMoney() && !allows(max(h.Amount, said.refunded), h.Currency) ||
		isPayment(h.Ticket) && h.paymentStatus == fsm.PaymentHeld && !allows(h.paymentAmount, h.paymentCurrency) ||
		isPayment(h.Ticket) && said.payment != nil && !allows(said.payment.Amount, said.payment.Currency) ||
		action == kinds.Apply && !allows(h.orderAmount, h.orderCurrency)
}

// carryOut does what an action says, through the state machine or the ledger, and tells what came of it.
func (d *Desk) carryOut(ctx context.Context, tx pgx.Tx, h *hand, action kinds.Action, said answers, author string) (string, error) {
	origin := h.origin(author)
	switch {
	case action == kinds.Reverse:
		_, err := d.config.Ledger.Reverse(ctx, tx, h.MovementID, origin.Cause, author)
		return "The movement is reversed.", err
	case action == kinds.Release || action == kinds.Deduct:
		return d.correctStock(ctx, tx, h, action, origin)
	case action == kinds.Pair:
		return d.closePair(ctx, tx, h, author)
	case stopsRefund(action):
		return d.stopRefund(ctx, tx, action, *said.unpayable, origin)
	case action == kinds.Record:
		return d.recordRefund(ctx, tx, h, said, origin)
	case isPayment(h.Ticket):
		return d.decidePayment(ctx, tx, h, action, said.payment, origin)
	}
	if pending, err := hasPendingRefund(ctx, tx, h.Ticket); err != nil || !pending {
		return "", err
	}
	return "The refund will go on being tried, and the channel may still pay it. If the buyer has been repaid another way, resolve this ticket with repaid now.", nil
}

func (d *Desk) correctStock(ctx context.Context, tx pgx.Tx, h *hand, action kinds.Action, origin fsm.Origin) (string, error) {
	flow, err := d.config.Machine.CorrectStock(ctx, tx, h.OrderID, h.SKU, origin)
	if err != nil {
		return "", err
	}
	wanted, done := fsm.Release, "Released"
	if action == kinds.Deduct {
		wanted, done = fsm.Reserve, "Took"
	}
	if len(flow) == 0 || flow[0].Kind != wanted {
		return "", errUnfit.With("order %s has nothing of %s to %s; count the goods, adjust the stock if need be, and accept the ticket", h.OrderID, h.SKU, action)
	}
	return fmt.Sprintf("%s %d of %s.", done, flow[0].Quantity, h.SKU), nil
}

func (d *Desk) stopRefund(ctx context.Context, tx pgx.Tx, action kinds.Action, word fsm.Unpayable, origin fsm.Origin) (string, error) {
	ending, outcome := fsm.RefundAbandoned, "The refund has failed, and will not be tried again."
	if action == kinds.Repaid {
		ending, outcome = fsm.RefundRepaid, "The refund counts as paid, and will not be tried again."
	}
	_, err := d.config.Machine.ApplyTx(ctx, tx, fsm.StopRefund{Unpayable: word, As: ending, Origin: origin})
	return outcome, err
}

// recordRefund first holds the refund's payment, if the books lack that as well.
func (d *Desk) recordRefund(ctx context.Context, tx pgx.Tx, h *hand, said answers, origin fsm.Origin) (string, error) {
	if said.payment != nil {
		if _, err := d.config.Machine.ApplyTx(ctx, tx, fsm.Pay{Capture: said.payment.Capture, Refunded: true, Origin: origin}); err != nil {
			return "", err
		}
	}
	result, err := d.config.Machine.ApplyTx(ctx, tx, fsm.RecordRefund{
		OrderID: h.OrderID, Account: h.Account, TransactionID: h.TransactionID, RefundID: h.RefundID, Amount: said.refunded, Origin: origin,
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("The refund of %s is booked. %s", inWords(said.refunded, h.Currency), describePayment(result.Order, h.Ticket)), nil
}

// decidePayment records a payment that only a bill had shown as held, so that the person's decision, not the outcome
// table, settles it, and a notice that comes later is a repeat.
func (d *Desk) decidePayment(ctx context.Context, tx pgx.Tx, h *hand, action kinds.Action, unrecorded *fsm.Pay, origin fsm.Origin) (string, error) {
	if credited, err := isTopUp(ctx, tx, h.Ticket); err != nil {
		return "", err
	} else if credited && action == kinds.Refund { // since it was proposed
		return "", errUnfit.With("the payment has been credited to a wallet as the top-up %s; accept the ticket", h.OrderID)
	}
	status := h.paymentStatus
	if status == "" && unrecorded != nil {
		switch held, err := d.config.Machine.ApplyTx(ctx, tx, fsm.Pay{Capture: unrecorded.Capture, Origin: origin, Hold: true}); {
		case err != nil:
			return "", err
		case held.Outcome != fsm.Repeated:
			status = fsm.PaymentHeld
		// Two accounts of one merchant are sent the same bill, and so is an account that was renamed.
		case action == kinds.Apply || action == kinds.Refund:
			return "", errUnfit.With("the payment is already recorded on another account; see order %s, and accept the ticket", h.OrderID)
		default:
			return "The payment is already recorded on another account.", nil
		}
	}
	decision := fsm.Decide{OrderID: h.OrderID, Account: h.Account, TransactionID: h.TransactionID, Origin: origin}
	switch {
	case action == kinds.Apply:
		decision.To = fsm.PaymentKept
	case action == kinds.Refund:
		decision.To = fsm.PaymentReturning
	case status == fsm.PaymentHeld:
		decision.To = fsm.PaymentWrittenOff
	default:
		return "", nil
	}
	result, err := d.config.Machine.ApplyTx(ctx, tx, decision)
	if err != nil {
		return "", err
	}
	return describePayment(result.Order, h.Ticket), nil
}

func describePayment(o fsm.Order, t tickets.Ticket) string {
	payment := o.Payment(t.Account, t.TransactionID)
	text := fmt.Sprintf("The payment of %s is %s", inWords(payment.Amount, payment.Currency), payment.Status)
	for _, refund := range o.Refunds {
		if refund.TransactionID == t.TransactionID && refund.Automatic && refund.Status == fsm.RefundPending {
			text += " by refund " + refund.ID
		}
	}
	if o.Status != "" {
		text += ", and the order is " + string(o.Status)
	}
	return text + "."
}
