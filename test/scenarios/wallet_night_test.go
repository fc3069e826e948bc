package scenarios_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

func walletSell(w *st.World, id string) {
	w.T.Helper()
	w.Place(id)
	st.Must(walletPay(w.T.Context(), w.Server, id))(w.T)
}

func walletTickets(w *st.World) (all []string) {
	w.T.Helper()
	for _, ticket := range st.Must(tickets.List(w.T.Context(), w.Pool, tickets.Filter{IncludeClosed: true}))(w.T) {
		all = append(all, string(ticket.Kind)+" "+ticket.OrderID)
	}
	return all
}

func TestWalletTradeAcrossMidnightGivesNoFinding(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 10_000)
	day := reconcile.DayOf(w.Now().In(w.Settings.Zone.Location))
	walletSell(w, "ORDER1")
	walletSell(w, "ORDER2")
	w.Sell("ORDER3", "wechat")
	w.Place("ORDER4")
	st.Equal(t, "refund", st.Code(w.Refund("ORDER1", "REFUND1", st.Price, fsm.Item{SKU: st.SKU, Quantity: 1})), "")
	st.Equal(t, "deduction", walletPost(w, "buyer/deductions", api.NewMovement{ID: "D1", Amount: 20, Currency: "CNY"}), "")
	st.Equal(t, "transfer", walletPost(w, "buyer/transfers", api.NewTransfer{ID: "T1", To: "other", Amount: 300, Currency: "CNY"}), "")
	w.Pass(14*time.Hour - time.Millisecond)
	walletSell(w, "ORDER5")
	w.Place("ORDER6")
	w.Pass(time.Millisecond)
	st.Must(walletPay(t.Context(), w.Server, "ORDER6"))(t)
	st.Equal(t, "refund", st.Code(w.Refund("ORDER2", "REFUND2", 500)), "")

	for _, hours := range []int{2, 9, 15, 9} { // each day's run starts, and then the other channels' bills are out
		w.Pass(time.Duration(hours) * time.Hour)
	}
	for _, d := range []reconcile.Day{day, day + 1} {
		run := st.Must(w.Runs.Status(t.Context(), d))(t).Runs[0]
		st.Equal(t, fmt.Sprint("the wallet is checked on ", d), slices.Contains(run.Checked, "wallet"), true)
		st.Equal(t, fmt.Sprint("findings on ", d), run.Findings, 0)
	}
	st.Equal(t, "tickets", walletTickets(w), nil)

	token := st.Must(staff.Add(t.Context(), w.Pool, staff.Person{Name: "li", Role: staff.View}, "test", w.Now()))(t)
	body := st.Must(w.Client(token).Open(t.Context(), http.MethodGet, "/v1/reports/"+day.String(), "", nil))(t)
	book := st.Must(excelize.OpenReader(bytes.NewReader(st.Must(io.ReadAll(body))(t))))(t)
	// 100.00 less two orders and the deduction.
	if sheet := fmt.Sprint(st.Must(book.GetRows(book.GetSheetName(0)))(t)); !regexp.MustCompile(`Stored value \(contract liability\) \(CNY\) +60\.00`).MatchString(sheet) {
		t.Errorf("the total owed is not in %s", sheet)
	}
}

func TestWalletStatementIsAWitnessApartFromTheOrders(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 10_000)
	walletSell(w, "ORDER1")
	w.Place("ORDER2")
	st.Must(w.Machine.Apply(t.Context(), fsm.Pay{Capture: fsm.Capture{ // paid in the books, with nothing taken from the wallet
		OrderID: "ORDER2", Channel: "forged", Account: "wallet", TransactionID: "WORDER2", Amount: st.Price, Currency: "CNY",
	}}))(t)
	w.Pass(16 * time.Hour)
	st.Equal(t, "the run misses its line", slices.Contains(walletTickets(w), "PAYMENT_MISSING ORDER2"), true)
}
