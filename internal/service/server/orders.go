package server

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
	"github.com/reconctl/reconctl/internal/shop/limits"
)

func (s *server) orderRoutes() []route {
	return append(s.listRoutes(), []route{
		{
			method: http.MethodPost, path: "/v1/orders", urgency: trade, roles: shopOnly, status: http.StatusCreated, handle: s.placeOrder,
			request: reflect.TypeFor[api.NewOrder](), response: reflect.TypeFor[api.OrderSummary](), queued: reflect.TypeFor[api.QueuedOrder](),
			summary: "Make an order and reserve its stock. In a sale, Prefer: respond-async may get 202 and a Location to poll.",
		},
		withJSON(route{
			method: http.MethodGet, path: "/v1/orders/{id}", urgency: trade, roles: anyToken,
			summary: "Read an order with its history, payments and refunds, by its id or by the number of any of its attempts.",
		}, s.getOrder),
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders/{id}/cancel", urgency: trade, roles: shopOnly, timeout: channelTimeout,
			summary: "Close an unpaid order at its channels, cancel it and release its stock.",
		}, s.cancelOrder),
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders/{id}/repricings", urgency: trade, roles: shopOnly, status: http.StatusCreated, timeout: channelTimeout,
			summary: "Change an unpaid order's amount, and close its attempts. A payment of the old price goes back.",
		}, s.repriceOrder),
	}...)
}

func (s *server) placeOrder(c *call) error {
	in, err := readOrder(c)
	if err != nil {
		return err
	}
	if in.TopUp && len(s.Cashier.Wallets()) == 0 {
		return errNoWallets
	}
	wait, err := s.Limiter.AllowOrder(c, c.request, in.UserID)
	if err != nil {
		c.Header().Set("Retry-After", strconv.Itoa(max(int(math.Ceil(wait.Seconds())), 1)))
		return err
	}
	var result fsm.Result
	var queuedIn string
	if s.Limiter.On(limits.RedisAdmission) {
		result, queuedIn, err = s.Sales.Place(c, in.Request(), prefersAsync(c.request.Header) && s.Limiter.On(limits.QueuedOrders))
	} else {
		result, err = s.Machine.Place(c, in.Request())
	}
	switch {
	case err != nil:
		return err
	case queuedIn != "":
		c.Header().Set("Preference-Applied", "respond-async")
		c.Header().Set("Location", "/v1/sales/"+url.PathEscape(queuedIn)+"/requests/"+in.OrderID)
		writeJSON(c, http.StatusAccepted, "application/json", api.QueuedOrder{SaleID: queuedIn, OrderID: in.OrderID, Status: flashsale.Queued})
	default:
		c.noteRepeat(result.Outcome)
		writeJSON(c, c.status, "application/json", api.SummaryOf(result.Order))
	}
	return nil
}

// readOrder makes sure that an amount of zero was written, since one that was forgotten must not give the goods away.
func readOrder(c *call) (in api.NewOrder, _ error) {
	body, err := readBody(c, maxBodyBytes)
	if err == nil {
		err = decodeJSON(body, &in)
	}
	if err != nil || in.Amount != 0 {
		return in, err
	}
	var written struct{ Amount *int64 }
	if json.Unmarshal(body, &written) != nil || written.Amount == nil {
		return in, refusal.ErrInvalidAmount.With("must be given; write 0 for a free order").At("amount")
	}
	return in, nil
}

// prefersAsync reads the Prefer header of RFC 7240.
func prefersAsync(header http.Header) bool {
	for preference := range strings.SplitSeq(strings.Join(header["Prefer"], ","), ",") {
		if name, _, _ := strings.Cut(preference, ";"); strings.EqualFold(strings.TrimSpace(name), "respond-async") {
			return true
		}
	}
	return false
}

func (s *server) getOrder(c *call, _ api.None) (api.Order, error) {
	order, err := s.Machine.Order(c, c.path("id"))
	if errors.Is(err, fsm.ErrOrderNotFound) && fsm.HasOwnNumberShape(c.path("id")) {
		var id string
		if id, err = s.Machine.OrderOfNumber(c, c.path("id")); err == nil {
			order, err = s.Machine.Order(c, id)
		}
	}
	return api.OrderOf(order), err
}

func (s *server) cancelOrder(c *call, in api.None) (api.OrderSummary, error) {
	if err := readJSON(c, &in); err != nil { // so that a field is refused, and not dropped
		return api.OrderSummary{}, err
	}
	result, err := s.Cashier.Cancel(c, c.path("id"), fsm.Origin{Author: c.caller.Name})
	c.noteRepeat(result.Outcome)
	return api.SummaryOf(result.Order), err
}

func (s *server) repriceOrder(c *call, in api.NewPrice) (fsm.Repricing, error) {
	result, err := s.Cashier.Reprice(c, fsm.Reprice{OrderID: c.path("id"), ID: in.ID, Amount: in.Amount, Reason: in.Reason, Author: c.caller.Name})
	if err != nil {
		return fsm.Repricing{}, err
	}
	c.noteRepeat(result.Outcome)
	return *result.Order.Repricing(in.ID), nil
}
