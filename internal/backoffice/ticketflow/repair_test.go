package ticketflow_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

// lose pays a new order, and gives the finding for its lost notice.
func (o office) lose(account, orderID string) (reconcile.Finding, sandbox.Notice) {
	o.T.Helper()
	o.Place(orderID)
	c, notice := o.capture(account, orderID, st.Price)
	return unkept(reconcile.CallbackLost, c), notice
}

// payLate cancels a new order and then pays it.
func (o office) payLate(account, orderID string) (reconcile.Finding, sandbox.Notice) {
	o.T.Helper()
	o.Place(orderID)
	st.Equal(o.T, "cancel", o.Cancel(orderID), nil)
	c, notice := o.capture(account, orderID, st.Price)
	return unkept(reconcile.PaidAfterCancel, c), notice
}

// freeze cancels a new order, and undoes the release of its stock.
func (o office) freeze(orderID string) reconcile.Finding {
	o.T.Helper()
	o.Place(orderID)
	st.Equal(o.T, "cancel", o.Cancel(orderID), nil)
	o.exec(fmt.Sprintf(`SET LOCAL session_replication_role = replica; DELETE FROM stock_flow WHERE order_id = '%[1]s' AND kind = 'RELEASE';
		UPDATE stock SET available = available - 1, locked = locked + 1 WHERE segment = (SELECT segment FROM orders WHERE id = '%[1]s')`, orderID))
	return stockFinding(reconcile.StockNotReleased, orderID)
}

func stockFinding(kind reconcile.Kind, orderID string) reconcile.Finding {
	return reconcile.Finding{Kind: kind, Key: "stock/" + orderID, Day: firstDay, OrderID: orderID, SKU: st.SKU, Stock: &reconcile.Quantities{Ordered: 1}}
}

func (o office) fileHarmless() {
	o.T.Helper()
	lost, _ := o.lose("wechat", "ORDER1")
	late, _ := o.payLate("alipay", "ORDER2")
	st.Equal(o.T, "summary", o.file(result(firstDay, lost, late, o.freeze("ORDER3"))), ticketflow.Summary{Opened: 3, Repairs: 3})
}

func (o office) expectPutRight() {
	o.T.Helper()
	o.settle()
	st.Equal(o.T, "the lost callback's order", o.Order("ORDER1").Status, fsm.Paid)
	st.Equal(o.T, "the late payment", o.Order("ORDER2").Payments[0].Status, fsm.PaymentReturned)
	st.Equal(o.T, "stock", o.Stock(st.SKU), fsm.Levels{Available: 99, Sold: 1})
}

func TestTheHarmlessIsRepaired(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.fileHarmless()
	o.expectPutRight()
	o.expect("CALLBACK_LOST closed repaired", "PAID_AFTER_CANCEL closed repaired", "STOCK_NOT_RELEASED closed repaired")
	step := o.Order("ORDER1").History[1]
	st.Equal(t, "origin", step.Cause+" by "+step.Author, "ticket 1 by system")
}

func TestProposeOnlyChangesNothingUntilAPersonActs(t *testing.T) {
	t.Parallel()
	o := newOffice(t, func(c *config.Config) { c.Repair.Mode = config.RepairPropose })
	o.fileHarmless()
	o.Work()
	o.expect("CALLBACK_LOST proposed apply", "PAID_AFTER_CANCEL proposed refund", "STOCK_NOT_RELEASED proposed release")
	st.Equal(t, "payments", o.count("payments"), 0)
	st.Equal(t, "stock", o.Stock(st.SKU).Locked, 2)

	anna := o.hire("anna", staff.Approve)
	st.Equal(t, "approve", anna.approve(1)+anna.approve(2), "")
	st.Equal(t, "resolve", o.hire("olga", staff.Operate).resolve(3, kinds.Release), "")
	o.expectPutRight()
}

func TestTheServiceIsNotAFirstPerson(t *testing.T) {
	t.Parallel()
	o := newOffice(t, approvalAbove(0), func(c *config.Config) { c.Repair.Mode = config.RepairPropose })
	anna, bo := o.hire("anna", staff.Approve), o.hire("bo", staff.Approve)
	lost, _ := o.lose("wechat", "ORDER1")
	o.file(result(firstDay, lost))
	o.Work()
	st.Equal(t, "first", anna.approve(1), "")
	st.Equal(t, "first again", anna.approve(1), "own_proposal")
	st.Equal(t, "second", bo.approve(1), "")
	st.Equal(t, "history", bo.history(1), []string{"system opened", "system proposed", "anna proposed", "bo approved"})
}

func TestARepairIsDeclinedWithItsReason(t *testing.T) {
	t.Parallel()
	for reason, spoil := range map[string]func(office, *reconcile.Finding){
		"repair.max_amount": func(o office, _ *reconcile.Finding) {
			o.Settings.Repair.MaxAmount = st.Price - 1
			o.Server = o.AddServer()
		},
		"another transaction": func(_ office, f *reconcile.Finding) { f.TransactionID += "0" },
		"the channel now says": func(o office, f *reconcile.Finding) {
			o.Place("ORDER2")
			c, _ := o.capture("wechat", "ORDER2", 1)
			f.OrderID, f.TransactionID = c.OrderID, c.TransactionID
		},
		"no answer in 8 tries": func(o office, _ *reconcile.Finding) { o.silenceChannels(true) },
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			o := newOffice(t)
			lost, _ := o.lose("wechat", "ORDER1")
			spoil(o, &lost)
			o.file(result(firstDay, lost))
			for range 9 {
				o.Pass(2 * time.Hour)
			}
			o.expect("CALLBACK_LOST open")
			st.Equal(t, "payments", o.count("payments"), 0)
			if history := o.hire("vera", staff.View).show(1).History; len(history) != 2 || !strings.Contains(history[1].Note, reason) {
				t.Fatalf("history: %+v", history)
			}
		})
	}
}

func TestARepairOutlivesASilentChannelAndAKilledServer(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.fileHarmless()
	st.Equal(t, "a claim whose jobs are lost", pgx.BeginFunc(t.Context(), o.Pool, func(tx pgx.Tx) error {
		_, err := o.Desk.ClaimRepairs(t.Context(), tx, 10)
		return err
	}), nil)
	o.Pass(29 * time.Second)
	st.Equal(t, "repairs during the lease", o.count("repairs"), 0)
	o.silenceChannels(true)
	o.Pass(time.Second)
	st.Equal(t, "repairs with no channel", o.count("repairs"), 1)
	o.silenceChannels(false)
	o.Pass(time.Minute)
	o.expectPutRight()
}

func TestTheDailyCapHoldsOverTwoServers(t *testing.T) {
	t.Parallel()
	o := newOffice(t, func(c *config.Config) { c.Repair.MaxDailyAmount = 5 * st.Price })
	var found []reconcile.Finding
	for i := range 20 {
		lost, _ := o.lose(st.Channels[i%2], fmt.Sprint("ORDER", i))
		found = append(found, lost)
	}
	o.file(result(firstDay, found...))
	var all sync.WaitGroup
	for _, server := range []*st.Server{o.Server, o.AddServer()} {
		for id := range int64(20) {
			all.Go(func() {
				if err := server.Desk.Repair(t.Context(), id+1); err != nil {
					t.Error(err)
				}
			})
		}
	}
	all.Wait()
	st.Equal(t, "paid", o.count("orders WHERE status = 'PAID'"), 5)
	st.Equal(t, "declined", o.count("ticket_history WHERE action = 'declined' AND note LIKE '%max_daily_amount%'"), 15)

	o.Skip(14 * time.Hour) // to midnight in the business zone
	lost, _ := o.lose("wechat", "TOMORROW")
	lost.Day++
	o.file(result(firstDay+1, lost))
	o.Work()
	st.Equal(t, "the next day's", o.Order("TOMORROW").Status, fsm.Paid)
}

func TestTheBrakeHoldsAnAccountsWorkUntilItsRelease(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	anna := o.hire("anna", staff.Approve)
	lost, _ := o.lose("wechat", "ORDER1")
	elsewhere, _ := o.lose("alipay", "ORDER2")
	mismatch := missing(1, 1)[0]
	mismatch.Kind = reconcile.AmountMismatch
	night := result(firstDay, lost, elsewhere, mismatch)
	st.Equal(t, "brakes", len(o.file(night).Brakes), 1)
	_, notice := o.payLate("wechat", "ORDER3")
	o.notify(notice)
	o.Sell("ORDER4", "wechat")
	st.Equal(t, "the shop's refund", o.Refund("ORDER4", "REFUND4", 100), nil)
	o.settle()
	o.expect("CALLBACK_LOST open", "CALLBACK_LOST closed repaired", "AMOUNT_MISMATCH open")
	st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), 1)
	held := st.Must(api.Get[api.Brakes](t.Context(), anna.Client, "/v1/brakes"))(t).Brakes[2]
	st.Equal(t, "status", fmt.Sprint(held.Account, held.Engaged, held.HeldRefunds, held.HeldRepairs), "wechattrue 1 1")

	st.Equal(t, "release of a typo", anna.brake("release", "wechta"), "account_not_found")
	st.Equal(t, "release", anna.brake("release", "wechat")+anna.brake("release", "wechat"), "")
	st.Equal(t, "alerts", o.count("river_job WHERE kind = 'raise_alert' AND args::text LIKE '%anna released%'"), 1)
	st.Equal(t, "the same night again", o.file(night), ticketflow.Summary{})
	o.Work()
	st.Equal(t, "order", o.Order("ORDER1").Status, fsm.Paid)
	st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), 2)
	o.settle()
}

func TestStockHasABrakeOfItsOwn(t *testing.T) {
	t.Parallel()
	o := newOffice(t, func(c *config.Config) { c.Brake.MaxFindings = 1 })
	brakes := o.file(result(firstDay, o.freeze("ORDER1"), o.freeze("ORDER2"))).Brakes
	st.Equal(t, "brake", brakes[0].Account, brake.Stock)
	st.Equal(t, "a job in hand", o.Desk.Repair(t.Context(), 1), nil)
	o.Work()
	st.Equal(t, "locked", o.Stock(st.SKU).Locked, 2)
	st.Equal(t, "release", o.hire("anna", staff.Approve).brake("release", brake.Stock), "")
	o.Work()
	st.Equal(t, "stock", o.Stock(st.SKU), fsm.Levels{Available: 100})
}
