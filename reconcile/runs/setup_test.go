package runs_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

var (
	beijing = config.Default().Zone.Location
	first   = reconcile.DayOf(st.Start.In(beijing))
)

// shop is a stocked world with an operator, and a webhook that keeps its alerts.
type shop struct {
	*st.World
	operator api.Client

	mu   sync.Mutex
	sent []string
}

func newShop(t *testing.T, adjust ...func(*config.Config)) *shop {
	t.Parallel()
	s := &shop{}
	s.World = st.New(t, append(adjust, s.listen(t))...)
	s.operator = s.as(staff.Operate)
	s.Restock(st.SKU, 1000)
	return s
}

func (s *shop) listen(t *testing.T) func(*config.Config) {
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var alert struct{ Severity, Title string }
		if err := json.NewDecoder(request.Body).Decode(&alert); err != nil {
			t.Error(err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if !strings.HasPrefix(alert.Title, "Stock") { // the audit's
			s.sent = append(s.sent, alert.Severity+": "+alert.Title)
		}
	}))
	t.Cleanup(hook.Close)
	return func(c *config.Config) {
		c.Alerts = []config.Alert{{Kind: config.AlertWebhook, URL: config.NewSecret(hook.URL)}}
	}
}

func proposeOnly(c *config.Config) { c.Repair.Mode = config.RepairPropose }

func (s *shop) as(role staff.Role) api.Client {
	return s.Client(st.Must(staff.Add(s.T.Context(), s.Pool, staff.Person{Name: string(role) + "r", Role: role}, "test", s.Now()))(s.T))
}

// jump moves the clock to a time of day, such as "09:30", with no server at work.
func (s *shop) jump(day reconcile.Day, clock string) {
	if len(clock) == 5 {
		clock += ":00"
	}
	s.Skip(st.Must(time.ParseInLocation(time.DateTime, day.String()+" "+clock, beijing))(s.T).Sub(s.Now()))
}

func (s *shop) at(day reconcile.Day, clock string) {
	s.T.Helper()
	s.jump(day, clock)
	s.Work()
}

// night lets a day be run in the usual way: at 02:00, and again once its bills are out.
func (s *shop) night(day reconcile.Day) {
	s.T.Helper()
	s.at(day+1, "02:00")
	s.at(day+1, "10:05")
}

// loseCallback has a buyer pay an order that the service never sent to a channel, and so never asks about.
func (s *shop) loseCallback(id, account string) {
	s.T.Helper()
	order := st.NewOrder(id)
	order.ExpiresIn = new(int64(24 * 3600))
	st.Must(api.Post[api.OrderSummary](s.T.Context(), s.Shop, "/v1/orders", order))(s.T)
	s.capture(id, account)
}

// capture takes money at the channel, and drops its notice.
func (s *shop) capture(id, account string) {
	s.T.Helper()
	st.Must(s.Sandbox.Force(sandbox.Capture{Account: account, OrderID: id, Amount: st.Price}))(s.T)
	s.Sandbox.TakeNotices()
}

func (s *shop) spoil(account string, day reconcile.Day, fault sandbox.BillFault) {
	s.T.Helper()
	must(s.T, s.Sandbox.SetBillFault(account, channels.BillRequest{Day: day.Start(beijing)}, fault))
}

// holdBills makes the bills of these accounts late, and of no others.
func (s *shop) holdBills(accounts ...string) {
	s.Sandbox.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
		if slices.Contains(accounts, call.Account) {
			return sandbox.FaultBillLate
		}
		return sandbox.FaultNone
	})
}

func without(orderID string) sandbox.BillFault {
	return sandbox.BillFault{Edit: func(lines []sandbox.BillLine) []sandbox.BillLine {
		return slices.DeleteFunc(lines, func(line sandbox.BillLine) bool { return line.OrderID == orderID })
	}}
}

func (s *shop) download(day reconcile.Day) []byte {
	s.T.Helper()
	var bill bytes.Buffer
	must(s.T, st.Must(s.Sandbox.Gateways())(s.T)["wechat"].FetchBill(s.T.Context(), channels.BillRequest{Kind: channels.BillTrade, Day: day.Start(beijing)}, &bill))
	return bill.Bytes()
}

func (s *shop) upload(query string, content []byte) (receipt runs.Receipt, _ error) {
	answer, err := s.operator.Open(s.T.Context(), http.MethodPost, "/v1/statements?"+query, "application/octet-stream", bytes.NewReader(content))
	if err != nil {
		return receipt, err
	}
	defer answer.Close() //nolint:errcheck // only read
	return receipt, json.NewDecoder(answer).Decode(&receipt)
}

func (s *shop) get(path string) []byte {
	s.T.Helper()
	answer := st.Must(s.operator.Open(s.T.Context(), http.MethodGet, path, "", nil))(s.T)
	defer answer.Close() //nolint:errcheck // only read
	return st.Must(io.ReadAll(answer))(s.T)
}

func (s *shop) start(day reconcile.Day) {
	s.T.Helper()
	st.Must(api.Post[runs.Status](s.T.Context(), s.operator, "/v1/runs", api.NewRun{Date: day.String()}))(s.T)
	s.Work()
}

func (s *shop) run(day reconcile.Day) api.Run {
	s.T.Helper()
	return st.Must(api.Get[api.Run](s.T.Context(), s.operator, "/v1/runs/"+day.String()))(s.T)
}

// expect checks a day's state, version, accounts checked and new findings, as in "finished v1 [wechat] [KIND order]".
func (s *shop) expect(day reconcile.Day, want string) {
	s.T.Helper()
	run := s.run(day)
	got := string(run.Day.State)
	if run.Result != nil {
		got += fmt.Sprintf(" v%d %v %v", run.Day.Runs[0].Version, run.Day.Runs[0].Checked, named(run.Result.Findings))
	}
	st.Equal(s.T, day.String(), got, want)
}

func named(findings []reconcile.Finding) (names []string) {
	for _, f := range findings {
		names = append(names, string(f.Kind)+" "+f.OrderID)
	}
	return names
}

// expectAlerts checks the alerts that were sent since it was last called.
func (s *shop) expectAlerts(want ...string) {
	s.T.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	st.Equal(s.T, "alerts", s.sent, want)
	s.sent = nil
}

func (s *shop) expectTickets(want ...string) {
	s.T.Helper()
	var got []string
	for _, t := range st.Must(tickets.List(s.T.Context(), s.Pool, tickets.Filter{IncludeClosed: true}))(s.T) {
		got = append(got, fmt.Sprint(t.Kind, " ", t.OrderID, " ", t.State))
	}
	st.Equal(s.T, "tickets", got, want)
}

func (s *shop) count(rows string) (n int) {
	s.T.Helper()
	must(s.T, s.Pool.QueryRow(s.T.Context(), "SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// billsFrom is a gateway whose bills come from a function.
type billsFrom struct {
	channels.Gateway
	fetch func(own channels.Gateway, request channels.BillRequest, w *bytes.Buffer) error
}

func (g billsFrom) FetchBill(_ context.Context, request channels.BillRequest, w io.Writer) error {
	var bill bytes.Buffer
	err := g.fetch(g.Gateway, request, &bill)
	if err == nil {
		_, err = bill.WriteTo(w)
	}
	return err
}
