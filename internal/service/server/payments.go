package server

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
)

func (s *server) paymentRoutes() []route {
	return append(s.refundRoutes(),
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders/{id}/payments", urgency: trade, roles: shopOnly, status: http.StatusCreated, timeout: channelTimeout,
			summary: "Start a payment on an account, and get what the buyer needs in order to pay. A wallet pays at once, or holds its part.",
		}, s.startPayment),
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders/{id}/offline-payments", urgency: trade, roles: shopOnly, status: http.StatusCreated,
			summary: "Record that a bank transfer has paid an order. The nightly run looks for it on the bank's statement.",
		}, s.payOffline),
	)
}

func (s *server) startPayment(c *call, in api.NewPayment) (api.Checkout, error) {
	in.Account = s.inBooks(in.Account)
	if slices.Contains(s.Cashier.Wallets(), in.Account) {
		if err := refuseUnused(in, "a payment from a wallet"); err != nil {
			return api.Checkout{}, err
		}
		return s.payFromWallet(c, in)
	}
	if in.Amount != nil {
		return api.Checkout{}, refusal.ErrInvalidField.With("is used only by a wallet; a channel takes all that is left to pay").At("amount")
	}
	method := cmp.Or(in.Method, channels.MethodQR)
	used, known := fieldsOfMethod[method]
	switch {
	case method == channels.MethodJSAPI && in.PayerID == "":
		return api.Checkout{}, refusal.ErrInvalidField.With("must be given for the method jsapi").At("payer_id")
	case !known:
		return api.Checkout{}, refusal.ErrInvalidField.With("must be qr, page, h5, jsapi or app").At("method")
	}
	if err := refuseUnused(in, "the method "+string(method), append([]string{"method", "description", "appid"}, used...)...); err != nil {
		return api.Checkout{}, err
	}
	checkout, order, err := s.Cashier.StartPayment(c, in.Account, channels.PaymentRequest{
		OrderID: c.path("id"), Method: method, Description: in.Description,
		AppID: in.AppID, PayerID: in.PayerID, PayerIP: in.PayerIP, ReturnURL: in.ReturnURL,
	})
	return api.Checkout{
		OrderID: order.ID, Account: in.Account, Status: order.Status, ExpiresAt: order.ExpiresAt.UTC(),
		Number: checkout.Number, Method: method, QRCode: checkout.QRCode, URL: checkout.URL, Launch: checkout.Launch,
	}, err
}

// fieldsOfMethod names what each method takes besides the fields that all do.
var fieldsOfMethod = map[channels.Method][]string{
	channels.MethodQR: nil, channels.MethodApp: nil, channels.MethodPage: {"return_url"},
	channels.MethodH5: {"payer_ip", "return_url"}, channels.MethodJSAPI: {"payer_id"},
}

func refuseUnused(in api.NewPayment, by string, used ...string) error {
	for _, field := range []struct{ name, value string }{
		{"method", string(in.Method)}, {"description", in.Description}, {"appid", in.AppID},
		{"payer_id", in.PayerID}, {"payer_ip", in.PayerIP}, {"return_url", in.ReturnURL},
	} {
		if field.value != "" && !slices.Contains(used, field.name) {
			return refusal.ErrInvalidField.With("is not used by %s; leave it out", by).At(field.name)
		}
	}
	return nil
}

// inBooks gives the name under which an account's records are kept.
func (s *server) inBooks(account string) string { return cmp.Or(s.Renamed[account], account) }

// payFromWallet gives the status that it left the order in, whatever has happened since, because a repeat gets the first answer.
func (s *server) payFromWallet(c *call, in api.NewPayment) (api.Checkout, error) {
	payment := fsm.PayFromWallet{OrderID: c.path("id"), Account: in.Account, Origin: fsm.Origin{Author: c.caller.Name}}
	if in.Amount != nil {
		if err := refusal.CheckAmount("amount", *in.Amount); err != nil { // zero would take the whole
			return api.Checkout{}, err
		}
		payment.Amount = *in.Amount
	}
	result, err := s.Cashier.PayFromWallet(c, payment)
	c.noteRepeat(result.Outcome)
	checkout := api.Checkout{OrderID: result.Order.ID, Account: in.Account, Status: fsm.Paid, ExpiresAt: result.Order.ExpiresAt.UTC()}
	if result.Order.Prepaid > 0 {
		checkout.Status = fsm.Init
	}
	return checkout, err
}

func (s *server) payOffline(c *call, in api.NewOfflinePayment) (api.Payment, error) {
	if _, err := c.author(in.Author); err != nil {
		return api.Payment{}, err
	}
	result, err := s.Machine.Apply(c, fsm.PayOffline{OrderID: c.path("id"), Reference: in.Reference, Amount: in.Amount, Author: in.Author})
	if err != nil {
		return api.Payment{}, err
	}
	c.noteRepeat(result.Outcome)
	return api.PaymentOf(*result.Order.Payment(fsm.Offline, in.Reference)), nil
}
