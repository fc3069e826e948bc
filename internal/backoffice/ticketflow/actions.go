package ticketflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// Action is a way to resolve a ticket.
type Action string

// The actions.
const (
	Apply    Action = "apply"     // pay the order with the payment, whatever its amount
	Refund   Action = "refund"    // return the payment in full
	Release  Action = "release"   // give back the stock that the order should not hold
	Deduct   Action = "deduct"    // take the stock that the order lacks
	WriteOff Action = "write_off" // bear the difference, and leave the money where it is
	Accept   Action = "accept"    // nothing is wrong, or it was put right elsewhere
	Reverse  Action = "reverse"   // undo a wallet's movement
)

// askTimeout leaves a job or a request the time to record the channel's answer.
const askTimeout = 10 * time.Second

var (
	errUnfit       = refusal.New(refusal.Conflict, "action_unfit", "the action does not fit the ticket")
	errUnconfirmed = refusal.New(refusal.Conflict, "payment_unconfirmed", "the channel does not confirm the payment")
)

var stockActions = map[reconcile.Kind]Action{
	reconcile.StockOrphan: Release, reconcile.StockNotReleased: Release, reconcile.StockOverDeducted: Release,
	reconcile.StockNotDeducted: Deduct, reconcile.StockOverRestored: Deduct,
}

func actionsFor(t tickets.Ticket) []Action {
	switch kind := reconcile.Kind(t.Kind); {
	case t.State == tickets.Closed:
		return []Action{}
	case t.MovementID != "":
		return []Action{Reverse}
	case isPayment(t):
		return []Action{Apply, Refund, WriteOff, Accept}
	case stockActions[kind] != "":
		return []Action{stockActions[kind], Accept}
	case t.Amount > 0 && risksMoney(kind):
		return []Action{WriteOff, Accept}
	}
	return []Action{Accept}
}

func checkFits(t tickets.Ticket, action Action) error {
	fitting := actionsFor(t)
	if slices.Contains(fitting, action) {
		return nil
	}
	names := make([]string, len(fitting))
	for i, a := range fitting {
		names[i] = string(a)
	}
	return errUnfit.With("for this %s it must be one of %s, not %.20q", t.Kind, strings.Join(names, ", "), action).At("action")
}

func isPayment(t tickets.Ticket) bool {
	return t.Cause == tickets.PaymentCause(t.Account, t.TransactionID)
}

// confirm asks the channel for a ticket's payment. It gives errUnconfirmed if the channel knows no such payment, or
// there is no channel to ask.
func (d *Desk) confirm(ctx context.Context, t tickets.Ticket) (fsm.Capture, error) {
	account, ok := d.config.Cashier.Find(t.Account)
	if !ok && slices.Contains(d.config.Accounts, t.Account) && !slices.Contains(d.config.Cashier.Wallets(), t.Account) {
		return fsm.Capture{}, payments.ErrChannelUnavailable.With(
			"the channel must be asked, and the keys of account %s cannot be read here; use --server, or see `reconctl doctor`", t.Account)
	} else if !ok {
		return fsm.Capture{}, errUnconfirmed.With("account %s has no channel to ask", t.Account)
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	switch trade, err := account.QueryTrade(ctx, t.OrderID); {
	case errors.Is(err, channels.ErrInvalidRequest):
		return fsm.Capture{}, errUnconfirmed.With("the channel cannot be asked about order %q", t.OrderID)
	case err != nil:
		return fsm.Capture{}, payments.ErrChannelUnavailable
	case trade.State != channels.TradePaid:
		return fsm.Capture{}, errUnconfirmed.With("the channel says that the trade of order %s is %s", t.OrderID, trade.State)
	case trade.Payment.TransactionID != t.TransactionID:
		return fsm.Capture{}, errUnconfirmed.With("the channel says that order %s was paid by another transaction, %s", t.OrderID, trade.Payment.TransactionID)
	default:
		return account.Capture(trade.Payment), nil
	}
}

// unrecorded gives the channel's word on a ticket's payment if only a bill has shown it, and else nil. Money moves only
// on that word; a line that the channel disowns can still be written off or accepted.
func (d *Desk) unrecorded(ctx context.Context, t tickets.Ticket, action Action) (*fsm.Capture, error) {
	if !isPayment(t) {
		return nil, nil
	}
	story, err := d.config.Machine.Order(ctx, t.OrderID)
	if err != nil && !errors.Is(err, fsm.ErrOrderNotFound) {
		return nil, err
	}
	if story.Payment(t.Account, t.TransactionID) != nil {
		return nil, nil
	}
	capture, err := d.confirm(ctx, t)
	if errors.Is(err, errUnconfirmed) && (action == WriteOff || action == Accept) {
		return nil, nil
	}
	return &capture, err
}

// needsSecond weighs all that an action puts at stake. Accepting a loss is writing it off by another name, and applying
// one fen to an order hands over the order's goods.
func (d *Desk) needsSecond(h *hand, action Action, capture *fsm.Capture) bool {
	stake := h.Amount
	if !risksMoney(reconcile.Kind(h.Kind)) {
		stake = 0
	}
	if isPayment(h.Ticket) && h.paymentStatus == fsm.PaymentHeld {
		stake = max(stake, h.paymentAmount)
	}
	if capture != nil {
		stake = max(stake, capture.Amount)
	}
	if action == Apply {
		stake = max(stake, h.orderAmount)
	}
	return action == Reverse || stake > d.config.Policy.ApprovalAbove
}

// carryOut does what an action says, through the state machine or the ledger, and tells what came of it.
func (d *Desk) carryOut(ctx context.Context, tx pgx.Tx, h *hand, action Action, capture *fsm.Capture, author string) (string, error) {
	origin := h.origin(author)
	switch {
	case action == Reverse:
		_, err := d.config.Ledger.Reverse(ctx, tx, h.MovementID, origin.Cause, author)
		return "The movement is reversed.", err
	case action == Release || action == Deduct:
		return d.correctStock(ctx, tx, h, action, origin)
	case isPayment(h.Ticket):
		return d.decidePayment(ctx, tx, h, action, capture, origin)
	}
	return "", nil
}

func (d *Desk) correctStock(ctx context.Context, tx pgx.Tx, h *hand, action Action, origin fsm.Origin) (string, error) {
	flow, err := d.config.Machine.CorrectStock(ctx, tx, h.OrderID, h.SKU, origin)
	if err != nil {
		return "", err
	}
	wanted, done := fsm.Release, "Released"
	if action == Deduct {
		wanted, done = fsm.Reserve, "Took"
	}
	if len(flow) == 0 || flow[0].Kind != wanted {
		return "", errUnfit.With("order %s has nothing of %s to %s; count the goods, adjust the stock if need be, and accept the ticket", h.OrderID, h.SKU, action)
	}
	return fmt.Sprintf("%s %d of %s.", done, flow[0].Quantity, h.SKU), nil
}

// decidePayment records a payment that only a bill had shown as held, so that the person's decision, not the outcome
// table, settles it, and a notice that comes later is a repeat.
func (d *Desk) decidePayment(ctx context.Context, tx pgx.Tx, h *hand, action Action, capture *fsm.Capture, origin fsm.Origin) (string, error) {
	status := h.paymentStatus
	if status == "" && capture != nil {
		switch held, err := d.config.Machine.ApplyTx(ctx, tx, fsm.Pay{Capture: *capture, Origin: origin, Hold: true}); {
		case err != nil:
			return "", err
		case held.Outcome != fsm.Repeated:
			status = fsm.PaymentHeld
		// Two accounts of one merchant are sent the same bill, and so is an account that was renamed.
		case action == Apply || action == Refund:
			return "", errUnfit.With("the payment is already recorded on another account; see order %s, and accept the ticket", h.OrderID)
		default:
			return "The payment is already recorded on another account.", nil
		}
	}
	decision := fsm.Decide{OrderID: h.OrderID, Account: h.Account, TransactionID: h.TransactionID, Origin: origin}
	switch {
	case action == Apply:
		decision.To = fsm.PaymentKept
	case action == Refund:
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
		if refund.TransactionID == t.TransactionID && refund.Automatic && refund.Status != fsm.RefundFailed {
			text += " by refund " + refund.ID
		}
	}
	if o.Status != "" {
		text += ", and the order is " + string(o.Status)
	}
	return text + "."
}
