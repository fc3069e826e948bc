package sandbox

import (
	"errors"
	"fmt"
	"time"

	"github.com/reconctl/reconctl/channels"
)

var (
	errNoPayment     = errors.New("no such payment")
	errRefundDiffers = errors.New("the refund's number was used for another payment or amount")
	errOverRefund    = errors.New("the refund exceeds what is left of the payment")
	errLowBalance    = errors.New("the merchant's balance is too low")
)

// Refund is a refund that a channel accepted. Only one whose State is channels.RefundSucceeded paid the buyer;
// channels.RefundAttention stands for an abnormal one.
type Refund struct {
	Account         string               `json:"account"`
	OrderID         string               `json:"order_id"`
	TransactionID   string               `json:"transaction_id"`
	RefundID        string               `json:"refund_id"`
	ChannelRefundID string               `json:"channel_refund_id"`
	Amount          int64                `json:"amount"`
	State           channels.RefundState `json:"state"`
	ToMerchant      bool                 `json:"to_merchant,omitempty"` // it succeeded, but paid the merchant and not the buyer
	AcceptedAt      time.Time            `json:"accepted_at"`
	FinishedAt      time.Time            `json:"finished_at,omitzero"`
}

type refund struct {
	Refund
	payment   *payment
	notifyURL string
}

type refundKey struct{ transactionID, refundID string }

// keyOf follows the channels: a refund's number is unique in a WeChat Pay account, but only in an Alipay trade.
func (a *account) keyOf(transactionID, refundID string) refundKey {
	if a.Kind == WeChat {
		transactionID = ""
	}
	return refundKey{transactionID, refundID}
}

// findPayment prefers the transaction to the order. It gives the zero Capture if there is none.
func (s *Sandbox) findPayment(a *account, orderID, transactionID string) Capture {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := a.paymentByID[transactionID]
	if o := a.orders[orderID]; o != nil && transactionID == "" {
		found = o.paid
	}
	if found == nil {
		return Capture{}
	}
	return found.Capture
}

// refundView is a copy of a refund and of its payment as they stand.
type refundView struct {
	Refund
	payment payment
	isNew   bool
}

func (s *Sandbox) viewRefund(a *account, transactionID, refundID string) (refundView, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := a.refundByKey[a.keyOf(transactionID, refundID)]
	if r == nil {
		return refundView{}, false
	}
	return refundView{Refund: r.Refund, payment: *r.payment}, true
}

type refundOrder struct {
	transactionID, refundID, notifyURL string
	amount                             int64
}

// acceptRefund pays out once for each number, and never beyond the payment.
func (s *Sandbox) acceptRefund(a *account, wanted refundOrder, fault Fault) (refundView, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := a.keyOf(wanted.transactionID, wanted.refundID)
	paid, known := a.paymentByID[wanted.transactionID], a.refundByKey[key]
	switch {
	case paid == nil:
		return refundView{}, errNoPayment
	case known != nil && (known.payment != paid || known.Amount != wanted.amount):
		return refundView{}, errRefundDiffers
	case known != nil:
		return refundView{Refund: known.Refund, payment: *paid}, nil
	case wanted.amount > paid.Amount-paid.promised:
		return refundView{payment: *paid}, errOverRefund
	case fault == FaultLowBalance:
		return refundView{}, errLowBalance
	}
	r := &refund{payment: paid, notifyURL: wanted.notifyURL, Refund: Refund{
		Account: a.Name, OrderID: paid.OrderID, TransactionID: paid.TransactionID, RefundID: wanted.refundID,
		ChannelRefundID: s.nextID("50300"), Amount: wanted.amount,
		State: channels.RefundProcessing, AcceptedAt: s.config.Now().Truncate(time.Second),
	}}
	a.refunds, a.refundByKey[key] = append(a.refunds, r), r
	paid.promised += r.Amount
	switch fault {
	case FaultRefundHangs:
	case FaultRefundAbnormal:
		s.moveRefundLocked(a, r, channels.RefundAttention)
	case FaultRefundFails:
		s.moveRefundLocked(a, r, channels.RefundRefused)
	default:
		s.moveRefundLocked(a, r, channels.RefundSucceeded)
	}
	return refundView{Refund: r.Refund, payment: *paid, isNew: true}, nil
}

func (s *Sandbox) moveRefundLocked(a *account, r *refund, state channels.RefundState) {
	r.State = state
	paid := r.payment
	if state != channels.RefundAttention {
		r.FinishedAt = s.config.Now().Truncate(time.Second)
	}
	switch state {
	case channels.RefundSucceeded:
		paid.refunded += r.Amount
	case channels.RefundRefused:
		paid.promised -= r.Amount
	}
	notice := Notice{URL: r.notifyURL, Capture: paid.Capture, Refund: r.Refund, terms: paid.order.terms, refunded: paid.refunded}
	if a.Kind == Alipay {
		// Alipay tells only of success, at the payment's address, and not of a QR payment's last refund.
		notice.URL = paid.order.notifyURL
		tellsOfClosing := paid.order.method == channels.MethodH5 || paid.order.method == channels.MethodApp
		if state != channels.RefundSucceeded || paid.refunded == paid.Amount && !tellsOfClosing {
			return
		}
	}
	if notice.URL != "" {
		s.queueLocked(notice)
	}
}

// FinishRefund ends a refund that hangs or is abnormal, and queues any notice.
func (s *Sandbox) FinishRefund(accountName, refundID string, succeeded bool) error {
	state := channels.RefundRefused
	if succeeded {
		state = channels.RefundSucceeded
	}
	return s.endRefund(accountName, refundID, state, false)
}

// DivertRefund ends an unfinished WeChat Pay refund by paying it into the merchant's own account, and queues its notice.
func (s *Sandbox) DivertRefund(accountName, refundID string) error {
	return s.endRefund(accountName, refundID, channels.RefundSucceeded, true)
}

func (s *Sandbox) endRefund(accountName, refundID string, state channels.RefundState, toMerchant bool) error {
	a, err := s.account(accountName)
	if err != nil {
		return err
	}
	if toMerchant && a.Kind != WeChat {
		return fmt.Errorf("account %s is not at WeChat Pay, the one channel that pays a refund to the merchant", a.Name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range a.refunds {
		if r.RefundID == refundID && r.FinishedAt.IsZero() {
			r.ToMerchant = toMerchant
			s.moveRefundLocked(a, r, state)
			return nil
		}
	}
	return fmt.Errorf("account %s has no unfinished refund %q", a.Name, refundID)
}

// RefundInPortal refunds a payment as a person does on the channel's own site. WeChat Pay sends no notice of it.
func (s *Sandbox) RefundInPortal(accountName, transactionID, refundID string, amount int64) error {
	a, err := s.account(accountName)
	if err != nil {
		return err
	}
	if amount <= 0 || refundID == "" {
		return errors.New("a refund needs a number, and an amount above zero")
	}
	_, err = s.acceptRefund(a, refundOrder{transactionID: transactionID, refundID: refundID, amount: amount}, FaultNone)
	return err
}

// receivedBy is WeChat Pay's user_received_account.
func (r Refund) receivedBy() string {
	if r.ToMerchant {
		return "商户结算银行账户"
	}
	return "支付用户零钱"
}
