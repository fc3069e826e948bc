package sandboxserver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
)

const (
	maxCommandBytes = 64 << 10
	commandTimeout  = 30 * time.Second
)

// Payment is a buyer's payment. Without an account it goes to the first that would take it.
type Payment struct {
	Account string `json:"account"`
	OrderID string `json:"order_id"`
	Force   bool   `json:"force"`  // whatever the order's state
	Amount  int64  `json:"amount"` // with Force: in place of the order's
}

// RefundEnding ends a refund that hangs or is abnormal.
type RefundEnding struct {
	RefundID   string `json:"refund_id"`
	Succeeded  bool   `json:"succeeded"`
	ToMerchant bool   `json:"to_merchant"` // WeChat Pay pays it into the merchant's own account
}

// PortalRefund is a refund of an order's first payment that a person makes on the channel's own site.
type PortalRefund struct {
	OrderID  string `json:"order_id"`
	RefundID string `json:"refund_id"`
	Amount   int64  `json:"amount"` // the whole payment if zero
}

func (s *server) routes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("/", s.box)
	routes.Handle("POST /control/pay", command(s, s.pay))
	routes.Handle("POST /control/finish-refund", command(s, s.finishRefund))
	routes.Handle("POST /control/portal-refund", command(s, s.refundInPortal))
	routes.Handle("POST /control/books", command(s, func(struct{}) (sandbox.Books, error) { return s.box.Books(), nil }))
	routes.Handle("POST /control/faults", command(s, func(faults Faults) (struct{}, error) {
		s.faults.Store(&faults)
		s.log.Printf("faults: %s", faults)
		return struct{}{}, nil
	}))
	return routes
}

func command[In, Out any](s *server, carryOut func(In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			http.Error(w, "the sandbox at this address was started from another folder", http.StatusUnauthorized)
			return
		}
		var in In
		var out Out
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxCommandBytes)).Decode(&in)
		if err == nil {
			out, err = carryOut(in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		_ = json.NewEncoder(w).Encode(out) // it fails only if the caller has gone
	}
}

func (s *server) pay(payment Payment) (sandbox.Capture, error) {
	if payment.Force {
		return s.box.Force(sandbox.Capture{Account: payment.Account, OrderID: payment.OrderID, Amount: payment.Amount})
	}
	if payment.Account != "" {
		return s.box.Pay(payment.Account, payment.OrderID)
	}
	refusal := sandbox.ErrNotStarted
	for _, account := range s.box.Accounts() {
		capture, err := s.box.Pay(account.Name, payment.OrderID)
		if err == nil {
			return capture, nil
		}
		if !errors.Is(err, sandbox.ErrNotStarted) {
			refusal = err
		}
	}
	return sandbox.Capture{}, refusal
}

func (s *server) finishRefund(ending RefundEnding) (struct{}, error) {
	for _, account := range s.box.Accounts() {
		if ending.ToMerchant && s.box.DivertRefund(account.Name, ending.RefundID) == nil ||
			!ending.ToMerchant && s.box.FinishRefund(account.Name, ending.RefundID, ending.Succeeded) == nil {
			return struct{}{}, nil
		}
	}
	return struct{}{}, fmt.Errorf("there is no unfinished refund %q", ending.RefundID)
}

func (s *server) refundInPortal(refund PortalRefund) (struct{}, error) {
	for _, paid := range s.box.Books().Captures {
		if paid.OrderID == refund.OrderID {
			return struct{}{}, s.box.RefundInPortal(paid.Account, paid.TransactionID, refund.RefundID, cmp.Or(refund.Amount, paid.Amount))
		}
	}
	return struct{}{}, fmt.Errorf("order %q has no payment", refund.OrderID)
}

// Client commands the sandbox that runs from a folder.
type Client struct{ Dir string }

// Pay pays an order.
func (c Client) Pay(ctx context.Context, payment Payment) (capture sandbox.Capture, err error) {
	err = c.send(ctx, "pay", payment, &capture)
	return capture, err
}

// FinishRefund ends an unfinished refund.
func (c Client) FinishRefund(ctx context.Context, ending RefundEnding) error {
	return c.send(ctx, "finish-refund", ending, &struct{}{})
}

// RefundInPortal refunds a payment behind the service's back.
func (c Client) RefundInPortal(ctx context.Context, refund PortalRefund) error {
	return c.send(ctx, "portal-refund", refund, &struct{}{})
}

// SetFaults replaces the faults.
func (c Client) SetFaults(ctx context.Context, faults Faults) error {
	return c.send(ctx, "faults", faults, &struct{}{})
}

// Books gives every capture and refund.
func (c Client) Books(ctx context.Context) (books sandbox.Books, err error) {
	err = c.send(ctx, "books", struct{}{}, &books)
	return books, err
}

func (c Client) send(ctx context.Context, name string, in, out any) error {
	address, addressErr := readLine(c.Dir, urlFile)
	token, tokenErr := readLine(c.Dir, tokenFile)
	if addressErr != nil || tokenErr != nil {
		return fmt.Errorf("no sandbox has run from %s; start `reconctl sandbox`, or name its folder with --dir", c.Dir)
	}
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address+"/control/"+name, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Client{Timeout: commandTimeout}).Do(request)
	if err != nil {
		return fmt.Errorf("the sandbox is not answering; is `reconctl sandbox` running? (%w)", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(io.LimitReader(response.Body, maxCommandBytes))
		return errors.New(strings.TrimSpace(string(message)))
	}
	return json.NewDecoder(response.Body).Decode(out)
}
