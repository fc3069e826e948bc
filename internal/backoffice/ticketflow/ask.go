package ticketflow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// askTimeout leaves a job or a request the time to record the channel's answer.
const askTimeout = 10 * time.Second

var (
	errUnconfirmed       = refusal.New(refusal.Conflict, "payment_unconfirmed", "the channel does not confirm the payment")
	errRefundUnconfirmed = refusal.New(refusal.Conflict, "refund_unconfirmed", "the channel does not confirm the refund")
)

// answers is what the channel has said about a ticket. Money moves only on its word, never on a bill alone.
type answers struct {
	payment   *fsm.Pay       // a payment that only a bill has shown
	unpayable *fsm.Unpayable // for abandon and repaid
	refunded  int64          // for record: the refund's amount
}

// ask puts to the channel whatever an action needs. No transaction may be open.
func (d *Desk) ask(ctx context.Context, t tickets.Ticket, action kinds.Action) (said answers, err error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	switch {
	case stopsRefund(action):
		said.unpayable, err = d.askUnpayable(ctx, t)
	case action == kinds.Record:
		if said.refunded, err = d.askRefund(ctx, t); err == nil {
			said.payment, err = d.askUnrecorded(ctx, t)
		}
	case isPayment(t):
		// A line that the channel disowns can still be written off or accepted.
		if said.payment, err = d.askUnrecorded(ctx, t); errors.Is(err, errUnconfirmed) && (action == kinds.WriteOff || action == kinds.Accept) {
			err = nil
		}
	}
	return said, err
}

func (d *Desk) channelOf(t tickets.Ticket) (payments.Account, error) {
	account, ok := d.config.Cashier.Find(t.Account)
	switch {
	case ok:
		return account, nil
	case slices.Contains(d.config.Accounts, t.Account) && !slices.Contains(d.config.Cashier.Wallets(), t.Account):
		return account, payments.ErrChannelUnavailable.With(
			"the channel must be asked, and the keys of account %s cannot be read here; use --server, or see `reconctl doctor`", t.Account)
	}
	return account, errUnconfirmed.With("account %s has no channel to ask", t.Account)
}

// askUnrecorded gives nil if the books have the ticket's payment, and errUnconfirmed if the channel does not have it either.
func (d *Desk) askUnrecorded(ctx context.Context, t tickets.Ticket) (*fsm.Pay, error) {
	detail, err := d.config.Machine.Order(ctx, t.OrderID)
	if err != nil && !errors.Is(err, fsm.ErrOrderNotFound) {
		return nil, err
	}
	if detail.Payment(t.Account, t.TransactionID) != nil {
		return nil, nil
	}
	account, err := d.channelOf(t)
	if err != nil {
		return nil, err
	}
	// A ticket names the order and the transaction, so each number that the order has had is tried.
	for _, attempt := range detail.Attempts {
		if attempt.Number != "" {
			if payment, err := askNumber(ctx, account, t, attempt.Number); !errors.Is(err, errUnconfirmed) {
				return payment, err
			}
		}
	}
	return askNumber(ctx, account, t, t.OrderID)
}

func askNumber(ctx context.Context, account payments.Account, t tickets.Ticket, number string) (*fsm.Pay, error) {
	switch trade, err := account.QueryTrade(ctx, number); {
	case errors.Is(err, channels.ErrInvalidRequest):
		return nil, errUnconfirmed.With("the channel cannot be asked about order %q", t.OrderID)
	case err != nil:
		return nil, payments.ErrChannelUnavailable
	case trade.State != channels.TradePaid:
		return nil, errUnconfirmed.With("the channel says that the trade of order %s is %s", t.OrderID, trade.State)
	case trade.Payment.TransactionID != t.TransactionID:
		return nil, errUnconfirmed.With("the channel says that order %s was paid by another transaction, %s", t.OrderID, trade.Payment.TransactionID)
	default:
		return &fsm.Pay{Capture: account.Capture(t.OrderID, trade.Payment), Refunded: trade.Refunded}, nil
	}
}

// numberOf gives the number by which the channel knows the ticket's payment.
func (d *Desk) numberOf(ctx context.Context, t tickets.Ticket) (string, error) {
	detail, err := d.config.Machine.Order(ctx, t.OrderID)
	if err != nil && !errors.Is(err, fsm.ErrOrderNotFound) {
		return "", err
	}
	if payment := detail.Payment(t.Account, t.TransactionID); payment != nil {
		return cmp.Or(payment.Number, t.OrderID), nil
	}
	if !slices.ContainsFunc(detail.Attempts, func(a fsm.Attempt) bool { return a.Number != "" }) {
		return t.OrderID, nil
	}
	unrecorded, err := d.askUnrecorded(ctx, t)
	if unrecorded == nil {
		return t.OrderID, err
	}
	return cmp.Or(unrecorded.Number, t.OrderID), nil
}

func (d *Desk) askUnpayable(ctx context.Context, t tickets.Ticket) (*fsm.Unpayable, error) {
	account, err := d.channelOf(t)
	if err != nil {
		return nil, err
	}
	word, err := d.config.Cashier.ConfirmUnpayable(ctx, account, t.OrderID, t.RefundID)
	if err != nil {
		return nil, err
	}
	return &word, nil
}

// askRefund gives the amount that the channel has paid to the buyer under the ticket's refund number.
func (d *Desk) askRefund(ctx context.Context, t tickets.Ticket) (int64, error) {
	account, err := d.channelOf(t)
	if err != nil {
		return 0, err
	}
	number, err := d.numberOf(ctx, t)
	if err != nil {
		return 0, err
	}
	switch result, err := account.QueryRefund(ctx, channels.RefundRequest{RefundID: t.RefundID, OrderID: number, TransactionID: t.TransactionID}); {
	case err != nil:
		return 0, payments.ErrChannelUnavailable
	case result.State != channels.RefundSucceeded || result.Amount <= 0:
		return 0, errRefundUnconfirmed.With("only a refund that has reached the buyer can be recorded, and the channel says that %s is %s",
			t.RefundID, cmp.Or(result.Reason, string(result.State)))
	default:
		return result.Amount, nil
	}
}
