package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/beijing"
)

// Reasons that Pay fails, besides channels.ErrAlreadyPaid and channels.ErrTradeClosed.
var (
	ErrNotStarted = errors.New("no payment was started for the order")
	ErrExpired    = errors.New("the order has expired at the channel")
)

var errOrderDiffers = errors.New("the order was started with other content")

// Capture is money that a channel took from a buyer.
type Capture struct {
	Account       string    `json:"account"`
	OrderID       string    `json:"order_id"`
	TransactionID string    `json:"transaction_id"`
	Amount        int64     `json:"amount"`
	Currency      string    `json:"currency"`
	PaidAt        time.Time `json:"paid_at"`
}

type account struct {
	Account
	notifyURL string
	identity  atomic.Pointer[identity]
	issued    *alipay.Certificates // to an Alipay merchant in certificate mode

	orders      map[string]*order
	payments    []*payment
	paymentByID map[string]*payment
	refunds     []*refund
	refundByKey map[refundKey]*refund
	billFaults  map[billKey]BillFault
}

// terms are what a merchant says in starting a payment. It must say the same when it repeats the request.
type terms struct {
	amount      int64
	description string
	method      channels.Method
	notifyURL   string
	deadline    string
	appID       string
}

type order struct {
	terms
	expiresAt     time.Time
	transactionID string // empty until the buyer acts
	closed        bool
	paid          *payment // the first capture
}

type payment struct {
	Capture
	order    *order
	promised int64 // by refunds that have not failed
	refunded int64
}

// nextID looks like a channel's number. It holds the time, so a restarted sandbox repeats none.
func (s *Sandbox) nextID(prefix string) string {
	s.sequence++
	return fmt.Sprintf("%s%s%010d", prefix, s.config.Now().In(beijing.Zone).Format("20060102150405"), s.sequence)
}

func (s *Sandbox) nextTransactionID(a *account) string {
	if a.Kind == WeChat {
		return s.nextID("4200")
	}
	return s.nextID("2200")
}

func (s *Sandbox) startOrder(a *account, orderID string, wanted terms, expiresAt time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch known := a.orders[orderID]; {
	case known == nil:
		a.orders[orderID] = &order{terms: wanted, expiresAt: expiresAt}
	case known.paid != nil:
		return channels.ErrAlreadyPaid
	case known.closed:
		return channels.ErrTradeClosed
	case known.terms != wanted:
		return errOrderDiffers
	}
	return nil
}

// tradeView is a copy of what a query shows.
type tradeView struct {
	state         channels.TradeState
	terms         terms
	transactionID string
	payment       payment
}

func (s *Sandbox) viewTrade(a *account, orderID string) tradeView {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.viewTradeLocked(a, orderID)
}

func (s *Sandbox) viewTradeLocked(a *account, orderID string) tradeView {
	o := a.orders[orderID]
	if o == nil {
		return tradeView{state: channels.TradeUnknown}
	}
	view := tradeView{state: channels.TradeUnpaid, terms: o.terms, transactionID: o.transactionID}
	switch {
	case o.paid != nil:
		view.state, view.payment = channels.TradePaid, *o.paid
	case a.Kind == Alipay && o.transactionID == "":
		view.state = channels.TradeUnknown
	case o.closed, a.Kind == Alipay && s.config.Now().After(o.expiresAt): // WeChat Pay leaves an expired order open
		view.state = channels.TradeClosed
	}
	return view
}

// closeOrder closes an order if it awaits payment, and gives the state that it found.
func (s *Sandbox) closeOrder(a *account, orderID string) channels.TradeState {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.viewTradeLocked(a, orderID).state
	if state == channels.TradeUnpaid {
		a.orders[orderID].closed = true
	}
	return state
}

// Scan is a buyer who opens an order and does not pay yet. Only from then on does Alipay know the trade.
func (s *Sandbox) Scan(accountName, orderID string) error {
	a, err := s.account(accountName)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err = s.scanLocked(a, orderID)
	return err
}

func (s *Sandbox) scanLocked(a *account, orderID string) (*order, error) {
	o := a.orders[orderID]
	switch {
	case o == nil:
		return nil, ErrNotStarted
	case o.paid != nil:
		return nil, channels.ErrAlreadyPaid
	case o.closed:
		return nil, channels.ErrTradeClosed
	case s.config.Now().After(o.expiresAt):
		return nil, ErrExpired
	case o.transactionID == "":
		o.transactionID = s.nextTransactionID(a)
	}
	return o, nil
}

// Pay is a buyer who pays a started order, if the channel would still take the money. It queues the notice.
func (s *Sandbox) Pay(accountName, orderID string) (Capture, error) {
	a, err := s.account(accountName)
	if err != nil {
		return Capture{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	o, err := s.scanLocked(a, orderID)
	if err != nil {
		return Capture{}, err
	}
	return s.captureLocked(a, o, Capture{Account: a.Name, OrderID: orderID, TransactionID: o.transactionID, Amount: o.amount}), nil
}

// Force takes money whatever the order's state: closed, expired, paid before or never started. It queues the notice.
// Account and OrderID are needed, and so is Amount unless the order was started; the rest is filled in if empty.
// Alipay has no word for a currency, so it calls any amount yuan.
func (s *Sandbox) Force(capture Capture) (Capture, error) {
	a, err := s.account(capture.Account)
	if err != nil {
		return Capture{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	o := a.orders[capture.OrderID]
	if o == nil {
		o = &order{terms: terms{amount: capture.Amount, notifyURL: a.notifyURL}}
	}
	capture.Amount = cmp.Or(capture.Amount, o.amount)
	if capture.OrderID == "" || capture.Amount <= 0 {
		return Capture{}, errors.New("a capture needs an order id and an amount above zero")
	}
	if a.paymentByID[capture.TransactionID] != nil {
		return Capture{}, fmt.Errorf("transaction %s is already captured", capture.TransactionID)
	}
	a.orders[capture.OrderID] = o
	if capture.TransactionID == "" {
		capture.TransactionID = s.nextTransactionID(a)
	}
	return s.captureLocked(a, o, capture), nil
}

func (s *Sandbox) captureLocked(a *account, o *order, capture Capture) Capture {
	capture.Currency = cmp.Or(capture.Currency, wire.CNY)
	if capture.PaidAt.IsZero() {
		capture.PaidAt = s.config.Now()
	}
	capture.PaidAt = capture.PaidAt.Truncate(time.Second) // all that the protocols carry
	paid := &payment{Capture: capture, order: o}
	a.payments, a.paymentByID[capture.TransactionID] = append(a.payments, paid), paid
	if o.paid == nil {
		o.paid = paid
	}
	s.queueLocked(Notice{URL: o.notifyURL, Capture: capture, terms: o.terms})
	return capture
}

// Books is a copy of everything that moved, by account and then in the order in which it happened.
type Books struct {
	Captures []Capture `json:"captures"`
	Refunds  []Refund  `json:"refunds"`
}

// Books gives every capture, and every refund that a channel accepted.
func (s *Sandbox) Books() Books {
	s.mu.Lock()
	defer s.mu.Unlock()
	books := Books{Captures: []Capture{}, Refunds: []Refund{}}
	for _, a := range s.accounts {
		for _, p := range a.payments {
			books.Captures = append(books.Captures, p.Capture)
		}
		for _, r := range a.refunds {
			books.Refunds = append(books.Refunds, r.Refund)
		}
	}
	return books
}
