package sandbox

import (
	"errors"
	"html/template"
	"net/http"
	"net/url"

	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/money"
)

var cashierPage = template.Must(template.New("").Parse(`<!doctype html>
<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>reconctl sandbox</title>
<h1>{{.Account}}: order {{.OrderID}}</h1>
<p>{{.Description}}</p>
{{if .Outcome}}<p>{{.Outcome}}</p>
{{else}}<form method="post"><button>Pay {{.Yuan}} CNY of play money</button></form>
{{end}}`))

// payLink stands in for a QR code's text and for an H5 address.
func (s *Sandbox) payLink(a *account, orderID string) string {
	return s.config.URL + "/pay/" + url.PathEscape(a.Name) + "/" + url.PathEscape(orderID)
}

// serveCashier is the buyer's wallet: a GET scans the order and a POST pays it.
func (s *Sandbox) serveCashier(w http.ResponseWriter, r *http.Request) {
	a, err := s.account(r.PathValue("account"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	page := struct{ Account, OrderID, Description, Yuan, Outcome string }{Account: a.Name, OrderID: r.PathValue("order")}
	ordered := s.viewTrade(a, page.OrderID).terms
	page.Description, page.Yuan = ordered.description, money.Format(ordered.amount, wire.CNY)
	if r.Method == http.MethodPost {
		var capture Capture
		capture, err = s.Pay(a.Name, page.OrderID)
		page.Outcome = "Paid " + page.Yuan + " CNY in transaction " + capture.TransactionID + "."
	} else {
		err = s.Scan(a.Name, page.OrderID)
	}
	status := http.StatusOK
	if err != nil {
		status, page.Outcome = http.StatusConflict, "Cannot pay: "+err.Error()+"."
	}
	if errors.Is(err, ErrNotStarted) {
		status = http.StatusNotFound
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = cashierPage.Execute(w, page) // it fails only if the buyer has gone
}
